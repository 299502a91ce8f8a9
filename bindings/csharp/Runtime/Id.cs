#nullable enable

using System;

namespace Massforge
{
    /// <summary>A definition or a name of any kind. Every typed ID converts to it, so <c>e.Subject == poison</c> works.</summary>
    public readonly struct Id : IEquatable<Id>
    {
        internal readonly uint Bits;

        internal Id(uint bits) => Bits = bits;

        /// <summary>What it stands for. The default has none.</summary>
        public IdKind Kind => (IdKind)(Bits >> Native.MF_KIND_SHIFT);

        /// <summary>Whether both are the same ID.</summary>
        public static bool operator ==(Id left, Id right) => left.Bits == right.Bits;

        /// <summary>Whether they are different IDs.</summary>
        public static bool operator !=(Id left, Id right) => left.Bits != right.Bits;

        /// <inheritdoc/>
        public bool Equals(Id other) => Bits == other.Bits;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Id other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => (int)Bits;

        /// <summary>Its kind and number. <see cref="WorldView.NameOf(Id)"/> has its name.</summary>
        public override string ToString() => $"{Kind}({Bits & ((1u << Native.MF_KIND_SHIFT) - 1)})";

        internal uint As(IdKind kind) =>
            Kind == kind || Bits == 0 ? Bits : throw new InvalidCastException($"the ID is of the kind {Kind}, not {kind}");
    }
}
