#nullable enable

namespace Massforge
{
    public readonly partial struct NamedValue
    {
        /// <summary>A number for an input.</summary>
        public NamedValue(InputId input, Number value) => (_id, _reserved, _value) = (input, 0, value);

        /// <summary>A number for an attribute.</summary>
        public NamedValue(AttributeId attribute, Number value) => (_id, _reserved, _value) = (attribute, 0, value);
    }

    public readonly partial struct Entity
    {
        /// <summary>A small number that no other existing entity of its world has, for the game's own tables.</summary>
        public int Index
        {
            get
            {
                Status.Check(Native.mf_entity_index(this, out var index));
                return (int)index;
            }
        }
    }

    public readonly partial struct Countdown
    {
        /// <summary>From 1 at its start to 0 at its end, for a bar or a sweep. One that never ends stays at 1.</summary>
        public float FractionLeft => Total.Flicks == 0 ? 0 : (float)((double)Remaining.Flicks / Total.Flicks);
    }

    public readonly partial struct GameEvent
    {
        /// <summary>Why, for <see cref="EventKinds.Refused"/>.</summary>
        public Refusal Refusal => (Refusal)ReasonFor(EventKinds.Refused);

        /// <summary>Why, for <see cref="EventKinds.Cancelled"/>.</summary>
        public CancelReason CancelReason => (CancelReason)ReasonFor(EventKinds.Cancelled);

        /// <summary>Why, for <see cref="EventKinds.Removed"/>.</summary>
        public RemovalReason RemovalReason => (RemovalReason)ReasonFor(EventKinds.Removed);

        /// <summary>What, for <see cref="EventKinds.Warning"/>.</summary>
        public Warning Warning => (Warning)ReasonFor(EventKinds.Warning);

        private int ReasonFor(EventKinds kind) => Kind == kind ? Reason : 0;
    }

    public readonly partial struct TicketStatus
    {
        /// <summary>Why, once it is refused.</summary>
        public Refusal Refusal => State == TicketState.Refused ? (Refusal)Reason : Refusal.None;

        /// <summary>Why, once it is cancelled.</summary>
        public CancelReason CancelReason => State == TicketState.Cancelled ? (CancelReason)Reason : CancelReason.None;
    }
}
