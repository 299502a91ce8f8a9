#nullable enable

using System;
using System.Collections.Generic;

namespace Massforge
{
    /// <summary>Lists an area with <see cref="HostCall.AddMembers"/>. The order must be the same on every machine for the world to be.</summary>
    public delegate void AreaQuery(HostCall call, AreaId area);

    /// <summary>Says whether the game still has an entity.</summary>
    public delegate bool LivenessProbe(Entity entity, ulong key);

    /// <summary>Gives the value of a formula function. Questions call it too, so it must have no side effect.</summary>
    public delegate Number HostFunction(HostCall call, ReadOnlySpan<Number> arguments);

    /// <summary>Carries out one of the game's own actions, with <see cref="HostCall.Perform(in GameAction)"/> if it changes the world.</summary>
    public delegate void HostAction(HostCall call, ReadOnlySpan<NamedValue> inputs);

    /// <summary>Hears one event.</summary>
    public delegate void EventListener(in GameEvent e);

    /// <summary>Takes bytes, which are valid until it returns. It cannot use the world.</summary>
    public delegate void BytesWriter(ReadOnlySpan<byte> bytes);

    /// <summary>One run of a callback, and its only way into the world, which is in the middle of a call.</summary>
    public readonly unsafe ref struct HostCall
    {
        internal HostCall(IntPtr pointer) => Handle = pointer;

        /// <summary>The time, and the roles as the formula or action that called has them.</summary>
        public CallContext Context
        {
            get
            {
                var context = CallContext.Sized;
                Status.Check(Native.mf_call_context(Handle, ref context));
                return context;
            }
        }

        private IntPtr Handle { get; }

        /// <inheritdoc cref="WorldView.Info"/>
        public EntityInfo Info(Entity entity)
        {
            var info = EntityInfo.Sized;
            Status.Check(Native.mf_call_entity_info(Handle, entity, ref info));
            return info;
        }

        /// <inheritdoc cref="WorldView.EntityWithKey"/>
        public Entity EntityWithKey(ulong key)
        {
            Status.Check(Native.mf_call_entity_with_key(Handle, key, out var entity));
            return entity;
        }

        /// <inheritdoc cref="WorldView.Exists"/>
        public bool Exists(Entity entity)
        {
            var info = EntityInfo.Sized;
            return Status.Found(Native.mf_call_entity_info(Handle, entity, ref info));
        }

        /// <inheritdoc cref="WorldView.Attribute"/>
        public Number Attribute(Entity entity, AttributeId attribute)
        {
            Status.Check(Native.mf_call_attribute(Handle, entity, attribute.Bits, out var value));
            return value;
        }

        /// <inheritdoc cref="WorldView.TagCount"/>
        public int TagCount(Entity entity, TagId tag)
        {
            Status.Check(Native.mf_call_tag_count(Handle, entity, tag.Bits, out var count));
            return (int)count;
        }

        /// <inheritdoc cref="WorldView.GetSummons"/>
        public void GetSummons(Entity entity, List<Entity> results)
        {
            using var found = Buffer<Entity>.Take();
            while (found.WasShort(Native.mf_call_summons(Handle, entity, found.Start, found.Capacity, out found.Count))) { }
            found.CopyTo(results);
        }

        /// <summary>In an area query, one of the numbers of the action's or aura's <c>shape</c>, or the fallback if that lacks it.</summary>
        public Number Measure(InputId input, Number fallback = default)
        {
            Status.Check(Native.mf_call_measure(Handle, input.Bits, fallback.Millionths, out var value));
            return value;
        }

        /// <summary>In an area query, all of those numbers.</summary>
        public void GetShape(List<NamedValue> results)
        {
            using var found = Buffer<NamedValue>.Take();
            while (found.WasShort(Native.mf_call_shape(Handle, found.Start, found.Capacity, out found.Count))) { }
            found.CopyTo(results);
        }

        /// <summary>In an area query, appends a member.</summary>
        public void AddMember(Entity entity) => Status.Check(Native.mf_call_add_members(Handle, &entity, 1));

        /// <summary>In an area query, appends members.</summary>
        public void AddMembers(ReadOnlySpan<Entity> entities)
        {
            fixed (Entity* members = entities)
            {
                Status.Check(Native.mf_call_add_members(Handle, members, (nuint)entities.Length));
            }
        }

        /// <summary>In an area query, appends members by their keys. Keys that no entity has are left out.</summary>
        public void AddKeys(ReadOnlySpan<ulong> keys)
        {
            fixed (ulong* members = keys)
            {
                Status.Check(Native.mf_call_add_keys(Handle, members, (nuint)keys.Length));
            }
        }

        /// <summary>In one of the game's own actions, performs an action at once, in the same chain.</summary>
        public Outcome Perform(in GameAction action)
        {
            Status.Check(Perform(action, out var outcome));
            return outcome;
        }

        /// <summary>The same, or says why the game refuses it.</summary>
        public bool TryPerform(in GameAction action, out Outcome outcome, out Refusal refusal) =>
            Status.Accepted(Perform(action, out outcome), out refusal);

        private int Perform(in GameAction action, out Outcome outcome)
        {
            using var pinned = action.Pin();
            outcome = Outcome.Sized;
            return Native.mf_call_perform(Handle, pinned.Raw, ref outcome);
        }
    }
}
