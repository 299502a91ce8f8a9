#nullable enable

using System;
using System.Collections.Generic;

namespace Massforge
{
    public unsafe partial class World
    {
        private GameEvent[] _events = Array.Empty<GameEvent>();

        /// <summary>The kinds of event that are buffered. At first none is.</summary>
        public EventKinds RecordedEvents
        {
            get
            {
                Status.Check(Native.mf_world_recorded_events(Handle, out var kinds));
                return kinds;
            }

            set => Status.Check(Native.mf_world_record_events(Handle, value));
        }

        /// <summary>Raises <see cref="EventKinds.AttributeChanged"/> only for these attributes, or with none for all, as at first.</summary>
        public void WatchAttributes(ReadOnlySpan<AttributeId> attributes)
        {
            fixed (AttributeId* watched = attributes)
            {
                Status.Check(Native.mf_world_watch_attributes(Handle, (Id*)watched, (nuint)attributes.Length));
            }
        }

        /// <summary>Takes all the buffered events, oldest first. The span is good until this is called again.</summary>
        public ReadOnlySpan<GameEvent> DrainEvents()
        {
            Drain(default, out var waiting);
            if (waiting > _events.Length)
            {
                _events = new GameEvent[Math.Max(waiting, 2 * _events.Length)];
            }

            return DrainEvents(_events);
        }

        /// <summary>Takes the oldest events that fit, and gives that part of the buffer. In a crowd it is faster to call this until it gives none.</summary>
        public ReadOnlySpan<GameEvent> DrainEvents(Span<GameEvent> buffer) => buffer.Slice(0, Drain(buffer, out _));

        /// <summary>The inputs of a cue from the last drain, or of the one that the listener hears.</summary>
        public void GetInputs(in GameEvent cue, List<NamedValue> results)
        {
            using var found = Buffer<NamedValue>.Take();
            while (found.WasShort(Native.mf_world_cue_inputs(Handle, cue.Id, found.Start, found.Capacity, out found.Count))) { }
            found.CopyTo(results);
        }

        /// <summary>How many events of these kinds have been raised, recorded or not.</summary>
        public ulong EventCount(EventKinds kinds)
        {
            Status.Check(Native.mf_world_event_count(Handle, kinds, out var count));
            return count;
        }

        private int Drain(Span<GameEvent> buffer, out int waiting)
        {
            fixed (GameEvent* events = buffer)
            {
                var size = (nuint)sizeof(GameEvent);
                Status.Check(Native.mf_world_drain_events(Handle, events, (nuint)buffer.Length, size, out var count, out var left));
                waiting = checked((int)left);
                return (int)count;
            }
        }
    }
}
