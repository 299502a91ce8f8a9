#nullable enable

using System;
using System.Globalization;

namespace Massforge
{
    /// <summary>A time or a span in flicks, of which the usual frame lengths are whole numbers.</summary>
    public readonly struct GameTime : IEquatable<GameTime>, IComparable<GameTime>
    {
        /// <summary>The flicks in a second.</summary>
        public const long FlicksPerSecond = 705_600_000;

        private GameTime(long flicks) => Flicks = flicks;

        /// <summary>The time until what will not happen. It is negative.</summary>
        public static GameTime Never => new GameTime(-1);

        /// <summary>The exact value.</summary>
        public long Flicks { get; }

        /// <summary>The nearest number of seconds, for display.</summary>
        public double TotalSeconds => (double)Flicks / FlicksPerSecond;

        /// <summary>The time with this exact value.</summary>
        public static GameTime FromFlicks(long flicks) => new GameTime(flicks);

        /// <summary>Whole milliseconds.</summary>
        public static GameTime FromMilliseconds(long milliseconds) => new GameTime(checked(milliseconds * (FlicksPerSecond / 1000)));

        /// <summary>The nearest flick, for a frame's delta. It throws for NaN, a negative time and one that does not fit.</summary>
        public static GameTime FromSeconds(double seconds)
        {
            Status.Check(Native.mf_time_from_seconds(seconds, out var time));
            return time;
        }

        /// <summary>One frame at a rate. It is exact for 24, 25, 30, 50, 60, 90, 120 and 144.</summary>
        public static GameTime Frame(int perSecond) =>
            perSecond > 0 ? new GameTime(FlicksPerSecond / perSecond) : throw new ArgumentOutOfRangeException(nameof(perSecond));

        /// <summary>The exact sum. It throws if that is out of range.</summary>
        public static GameTime operator +(GameTime left, GameTime right) => new GameTime(checked(left.Flicks + right.Flicks));

        /// <summary>The exact difference. It throws if that is out of range.</summary>
        public static GameTime operator -(GameTime left, GameTime right) => new GameTime(checked(left.Flicks - right.Flicks));

        /// <summary>Whether both are the same.</summary>
        public static bool operator ==(GameTime left, GameTime right) => left.Flicks == right.Flicks;

        /// <summary>Whether they differ.</summary>
        public static bool operator !=(GameTime left, GameTime right) => left.Flicks != right.Flicks;

        /// <summary>Whether the left is less.</summary>
        public static bool operator <(GameTime left, GameTime right) => left.Flicks < right.Flicks;

        /// <summary>Whether the left is greater.</summary>
        public static bool operator >(GameTime left, GameTime right) => left.Flicks > right.Flicks;

        /// <summary>Whether the left is no greater.</summary>
        public static bool operator <=(GameTime left, GameTime right) => left.Flicks <= right.Flicks;

        /// <summary>Whether the left is no less.</summary>
        public static bool operator >=(GameTime left, GameTime right) => left.Flicks >= right.Flicks;

        /// <inheritdoc/>
        public int CompareTo(GameTime other) => Flicks.CompareTo(other.Flicks);

        /// <inheritdoc/>
        public bool Equals(GameTime other) => this == other;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is GameTime other && this == other;

        /// <inheritdoc/>
        public override int GetHashCode() => Flicks.GetHashCode();

        /// <summary>Its seconds, such as <c>1.5s</c>.</summary>
        public override string ToString() => this == Never ? "never" : TotalSeconds.ToString("0.#########s", CultureInfo.InvariantCulture);
    }
}
