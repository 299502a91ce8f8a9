#nullable enable

using System;

namespace Massforge
{
    /// <summary>The buttons of one entity's abilities. Keep one, and have <see cref="WorldView.GetActionBar"/> fill it each frame.</summary>
    public sealed class ActionBar
    {
        /// <summary>One for each ability.</summary>
        public ReadOnlySpan<AbilityButton> Buttons => Lists.First.Items;

        internal ThreeLists<AbilityButton, Cost, Blocker> Lists { get; } = new ThreeLists<AbilityButton, Cost, Blocker>();

        /// <summary>A button's price, as a use would pay it now.</summary>
        public ReadOnlySpan<Cost> CostsOf(in AbilityButton button) => Lists.Second[button.Costs];

        /// <summary>Everything that blocks a button, in the order in which a use is refused.</summary>
        public ReadOnlySpan<Blocker> BlockersOf(in AbilityButton button) => Lists.Third[button.Blockers];
    }

    /// <summary>The icons of one entity's effects. Keep one, and have <see cref="WorldView.GetBuffBar"/> fill it each frame.</summary>
    public sealed class BuffBar
    {
        /// <summary>One for each lasting instance, oldest first.</summary>
        public ReadOnlySpan<EffectStatus> Buffs => Lists.First.Items;

        internal ThreeLists<EffectStatus, LabelId, NamedValue> Lists { get; } = new ThreeLists<EffectStatus, LabelId, NamedValue>();

        /// <summary>The labels of a buff's effect.</summary>
        public ReadOnlySpan<LabelId> LabelsOf(in EffectStatus buff) => Lists.Second[buff.Labels];

        /// <summary>The inputs that a buff was applied with, such as an item's rolls.</summary>
        public ReadOnlySpan<NamedValue> InputsOf(in EffectStatus buff) => Lists.Third[buff.Inputs];
    }

    /// <summary>Its arguments are passed to it, since capturing them would make garbage.</summary>
    internal delegate int ListQuery<TArguments>(in TArguments arguments, ref MfList first, ref MfList second, ref MfList third);

    /// <summary>The lists that one call fills, which grow to fit.</summary>
    internal sealed unsafe class ThreeLists<T1, T2, T3>
        where T1 : unmanaged
        where T2 : unmanaged
        where T3 : unmanaged
    {
        public Results<T1> First { get; } = new Results<T1>();

        public Results<T2> Second { get; } = new Results<T2>();

        public Results<T3> Third { get; } = new Results<T3>();

        public void Fill<TArguments>(in TArguments arguments, ListQuery<TArguments> query)
        {
            int status;
            do
            {
                fixed (T1* firstItems = First.Room)
                fixed (T2* secondItems = Second.Room)
                fixed (T3* thirdItems = Third.Room)
                {
                    var (first, second, third) = (First.At(firstItems), Second.At(secondItems), Third.At(thirdItems));
                    status = query(arguments, ref first, ref second, ref third);
                    First.Resize(first.Count);
                    Second.Resize(second.Count);
                    Third.Resize(third.Count);
                }
            }
            while (status == (int)ErrorCode.ShortBuffer);
            Status.Check(status);
        }
    }

    internal sealed unsafe class Results<T>
        where T : unmanaged
    {
        private int _count;

        public T[] Room { get; private set; } = new T[8];

        public ReadOnlySpan<T> Items => Room.AsSpan(0, _count);

        public ReadOnlySpan<T> this[ListRange range] => Items.Slice((int)range.Start, (int)range.Count);

        public MfList At(T* room) => new MfList { Items = room, Capacity = (nuint)Room.Length, ElementSize = (nuint)sizeof(T) };

        public void Resize(nuint count)
        {
            _count = checked((int)count);
            Room = _count <= Room.Length ? Room : new T[2 * _count];
        }
    }
}
