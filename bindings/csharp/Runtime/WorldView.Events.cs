#nullable enable

using System;
using System.Collections.Generic;

namespace Massforge
{
    public abstract unsafe partial class WorldView
    {
        private GameEvent[] _events = Array.Empty<GameEvent>();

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

        /// <summary>Takes the oldest events that fit, and gives that part of the buffer. Call it until it gives none.</summary>
        public ReadOnlySpan<GameEvent> DrainEvents(Span<GameEvent> buffer) => buffer.Slice(0, Drain(buffer, out _));

        /// <summary>The inputs of a cue or a launch from the last drain, or of the one that the listener hears.</summary>
        public void GetInputs(in GameEvent e, List<NamedValue> results)
        {
            using var found = Buffer<NamedValue>.Take();
            while (found.WasShort(Native.mf_world_cue_inputs(Handle, e.Id, found.Start, found.Capacity, out found.Count))) { }
            found.CopyTo(results);
        }

        /// <summary>In the same way, the labels of a hit or a heal: its action's, and then those that hooks added.</summary>
        public void GetLabels(in GameEvent e, List<LabelId> results)
        {
            using var found = Buffer<LabelId>.Take();
            while (found.WasShort(Native.mf_world_event_labels(Handle, e.Id, (Id*)found.Start, found.Capacity, out found.Count))) { }
            found.CopyTo(results);
        }

        /// <summary>In the same way, the place of a cue, a launch or a delivery, if it has one.</summary>
        public Point? PlaceOf(in GameEvent e)
        {
            Status.Check(Native.mf_world_event_place(Handle, e.Id, out var place, out var hasPlace));
            return hasPlace != 0 ? place : (Point?)null;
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
