#nullable enable

using System;

namespace Massforge
{
    public readonly partial struct NamedValue
    {
        /// <summary>A number for an input.</summary>
        public NamedValue(InputId input, Number value) => (_id, _reserved, _value) = (input, 0, value);

        /// <summary>A number for an attribute.</summary>
        public NamedValue(AttributeId attribute, Number value) => (_id, _reserved, _value) = (attribute, 0, value);
    }

    public readonly partial struct Point : IEquatable<Point>
    {
        /// <summary>A place, which in a flat game needs no third coordinate.</summary>
        public Point(Number x, Number y, Number z = default) => (_x, _y, _z) = (x, y, z);

        /// <summary>Whether both are the same place.</summary>
        public static bool operator ==(Point left, Point right) => left.Equals(right);

        /// <summary>Whether they are different places.</summary>
        public static bool operator !=(Point left, Point right) => !left.Equals(right);

        /// <inheritdoc/>
        public bool Equals(Point other) => X == other.X && Y == other.Y && Z == other.Z;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Point other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => HashCode.Combine(X, Y, Z);

        /// <inheritdoc/>
        public override string ToString() => $"({X}, {Y}, {Z})";
    }

    public readonly partial struct Payload
    {
        /// <summary>Its number, for the game's own save of its projectile. <see cref="World.PayloadNumbered"/> leads back to it after a load.</summary>
        public ulong Number
        {
            get
            {
                Status.Check(Native.mf_payload_number(this, out var number));
                return number;
            }
        }
    }

    public readonly partial struct AbilityButton
    {
        /// <summary>Whether nothing blocks it.</summary>
        public bool IsReady => Blockers.Count == 0;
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
        /// <summary>Why, for <see cref="EventKinds.Refused"/> and <see cref="EventKinds.Rejected"/>.</summary>
        public Refusal Refusal => (Refusal)ReasonFor(EventKinds.Refused | EventKinds.Rejected);

        /// <summary>Why, for <see cref="EventKinds.Cancelled"/>.</summary>
        public CancelReason CancelReason => (CancelReason)ReasonFor(EventKinds.Cancelled);

        /// <summary>Why, for <see cref="EventKinds.Removed"/>.</summary>
        public RemovalReason RemovalReason => (RemovalReason)ReasonFor(EventKinds.Removed);

        /// <summary>What, for <see cref="EventKinds.Warning"/>.</summary>
        public Warning Warning => (Warning)ReasonFor(EventKinds.Warning);

        private int ReasonFor(EventKinds kinds) => (Kind & kinds) != 0 ? Reason : 0;
    }

    public readonly partial struct TicketStatus
    {
        /// <summary>Why, once it is refused.</summary>
        public Refusal Refusal => State == TicketState.Refused ? (Refusal)Reason : Refusal.None;

        /// <summary>Why, once it is cancelled.</summary>
        public CancelReason CancelReason => State == TicketState.Cancelled ? (CancelReason)Reason : CancelReason.None;
    }
}
