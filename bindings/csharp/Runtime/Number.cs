#nullable enable

using System;
using System.Globalization;

namespace Massforge
{
    /// <summary>A fixed-point number with six decimals, which is the same on every machine.</summary>
    public readonly struct Number : IEquatable<Number>, IComparable<Number>, IFormattable
    {
        private const long Scale = 1_000_000;

        private Number(long millionths) => Millionths = millionths;

        /// <summary>The exact value.</summary>
        public long Millionths { get; }

        /// <summary>The number with this exact value.</summary>
        public static Number FromMillionths(long millionths) => new Number(millionths);

        /// <summary>A whole number.</summary>
        public static implicit operator Number(int whole) => new Number(whole * Scale);

        /// <summary>The nearest number. It throws for NaN and for what does not fit.</summary>
        public static explicit operator Number(double value)
        {
            Status.Check(Native.mf_number_from_double(value, out var number));
            return number;
        }

        /// <summary>The nearest number. It throws for what does not fit.</summary>
        public static explicit operator Number(decimal value) =>
            new Number((long)decimal.Round(value * Scale, MidpointRounding.AwayFromZero));

        /// <summary>The nearest double, for display.</summary>
        public static explicit operator double(Number number) => (double)number.Millionths / Scale;

        /// <summary>The nearest float, for display.</summary>
        public static explicit operator float(Number number) => (float)(double)number;

        /// <summary>The exact value as a decimal.</summary>
        public static explicit operator decimal(Number number) => (decimal)number.Millionths / Scale;

        /// <summary>The whole part, towards zero.</summary>
        public static explicit operator long(Number number) => number.Millionths / Scale;

        /// <summary>The same with the other sign.</summary>
        public static Number operator -(Number number) => default(Number) - number;

        /// <summary>The exact sum. It throws if that is out of range.</summary>
        public static Number operator +(Number left, Number right) => new Number(checked(left.Millionths + right.Millionths));

        /// <summary>The exact difference. It throws if that is out of range.</summary>
        public static Number operator -(Number left, Number right) => new Number(checked(left.Millionths - right.Millionths));

        /// <summary>Whether both are the same.</summary>
        public static bool operator ==(Number left, Number right) => left.Millionths == right.Millionths;

        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Number left, Number right) => left.Millionths != right.Millionths;

        /// <summary>Whether the left is less.</summary>
        public static bool operator <(Number left, Number right) => left.Millionths < right.Millionths;

        /// <summary>Whether the left is greater.</summary>
        public static bool operator >(Number left, Number right) => left.Millionths > right.Millionths;

        /// <summary>Whether the left is no greater.</summary>
        public static bool operator <=(Number left, Number right) => left.Millionths <= right.Millionths;

        /// <summary>Whether the left is no less.</summary>
        public static bool operator >=(Number left, Number right) => left.Millionths >= right.Millionths;

        /// <inheritdoc/>
        public int CompareTo(Number other) => Millionths.CompareTo(other.Millionths);

        /// <inheritdoc/>
        public bool Equals(Number other) => this == other;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Number other && this == other;

        /// <inheritdoc/>
        public override int GetHashCode() => Millionths.GetHashCode();

        /// <summary>Its digits as the rules write them, with a point in every culture.</summary>
        public override string ToString() => ToString(null, null);

        /// <summary>Its digits in a format of <see cref="decimal"/>. With no format, it has a point in every culture.</summary>
        public string ToString(string? format, IFormatProvider? formatProvider) => string.IsNullOrEmpty(format)
            ? ((decimal)this).ToString("0.######", CultureInfo.InvariantCulture)
            : ((decimal)this).ToString(format, formatProvider);
    }
}
