#nullable enable

using System;

namespace Massforge
{
    public unsafe partial class World
    {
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

        /// <summary>How many events of these kinds have been raised, recorded or not.</summary>
        public ulong EventCount(EventKinds kinds)
        {
            Status.Check(Native.mf_world_event_count(Handle, kinds, out var count));
            return count;
        }
    }
}
