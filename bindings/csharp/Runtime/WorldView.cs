#nullable enable

using System;
using System.Collections.Generic;

namespace Massforge
{
    /// <summary>The questions that any world answers.</summary>
    /// <remarks>
    /// Asking about an entity that does not exist throws a <see cref="RefusedException"/>. A method that takes a list clears it first.
    /// Any thread may use a world. Questions may overlap, and any other overlap throws.
    /// </remarks>
    public abstract unsafe partial class WorldView : IDisposable
    {
        private protected WorldView(IntPtr pointer) => OwnHandle = new WorldHandle(pointer);

        /// <summary>The clock and its controls.</summary>
        public WorldClock Clock
        {
            get
            {
                var clock = WorldClock.Sized;
                Status.Check(Native.mf_world_clock(Handle, ref clock));
                return clock;
            }
        }

        /// <summary>The game time since the world began.</summary>
        public GameTime Now => Clock.Now;

        /// <summary>Counters for diagnosis.</summary>
        public Statistics Statistics
        {
            get
            {
                var statistics = Statistics.Sized;
                Status.Check(Native.mf_world_statistics(Handle, ref statistics));
                return statistics;
            }
        }

        /// <summary>How many entities there are, alive or dead.</summary>
        public int EntityCount => (int)Statistics.Entities;

        /// <summary>What calls go through.</summary>
        internal virtual WorldHandle Handle => OwnHandle;

        private protected WorldHandle OwnHandle { get; }

        /// <summary>The rules that it has now, as an object of their own to dispose of.</summary>
        public Rules GetRules()
        {
            Status.Check(Native.mf_world_rules(Handle, out var rules));
            return new Rules(rules);
        }

        /// <summary>The name behind an ID of any kind.</summary>
        public string NameOf(Id id)
        {
            using var text = Buffer<byte>.Take();
            while (text.WasShort(Native.mf_world_name(Handle, id.Bits, text.Start, text.Capacity, out text.Count))) { }
            return text.ToText();
        }

        /// <summary>The ID of a tag, label, cue, input or area that the rules or the game have used, or the default.</summary>
        public Id FindName(IdKind kind, string name)
        {
            Status.Check(Native.mf_world_find_name(Handle, kind, Native.Text(name), out var id));
            return new Id(id);
        }

        /// <summary>The hash of the gameplay state, which is the same on every machine.</summary>
        public ulong Hash()
        {
            Status.Check(Native.mf_world_hash(Handle, out var hash));
            return hash;
        }

        /// <summary>The hash of each part of the state, indexed by <see cref="HashSection"/>, to find where two peers differ.</summary>
        public ulong[] HashSections()
        {
            using var hashes = Buffer<ulong>.Take();
            while (hashes.WasShort(Native.mf_world_hash_sections(Handle, hashes.Start, hashes.Capacity, out hashes.Count))) { }
            return hashes.Results.ToArray();
        }

        /// <summary>Every entity, in index order.</summary>
        public void GetEntities(List<Entity> results)
        {
            using var found = Buffer<Entity>.Take();
            while (found.WasShort(Native.mf_world_entities(Handle, found.Start, found.Capacity, out found.Count))) { }
            found.CopyTo(results);
        }

        /// <summary>The entity that has a key, or the default.</summary>
        public Entity EntityWithKey(ulong key)
        {
            Status.Check(Native.mf_world_entity_with_key(Handle, key, out var entity));
            return entity;
        }

        /// <summary>Whether an entity is in this world, alive or dead.</summary>
        public bool Exists(Entity entity)
        {
            Status.Check(Native.mf_entity_exists(Handle, entity, out var exists));
            return exists != 0;
        }

        /// <summary>Whether an entity exists and lives.</summary>
        public bool IsAlive(Entity entity)
        {
            var info = EntityInfo.Sized;
            return Status.Accepted(Native.mf_entity_info(Handle, entity, ref info), out _) && info.Alive;
        }

        /// <summary>Whether an entity is alive, and its template, key, source ID and summoner.</summary>
        public EntityInfo Info(Entity entity)
        {
            var info = EntityInfo.Sized;
            Status.Check(Native.mf_entity_info(Handle, entity, ref info));
            return info;
        }

        /// <summary>The ID by which a server and all its clients know an entity, for the game's own messages.</summary>
        public ulong NetId(Entity entity)
        {
            Status.Check(Native.mf_entity_net_id(Handle, entity, out var id));
            return id;
        }

        /// <summary>An entity's living summons, oldest first.</summary>
        public void GetSummons(Entity entity, List<Entity> results)
        {
            using var found = Buffer<Entity>.Take();
            while (found.WasShort(Native.mf_entity_summons(Handle, entity, found.Start, found.Capacity, out found.Count))) { }
            found.CopyTo(results);
        }

        /// <summary>Whether an entity is a summon that ends with an instance, or has been dismissed.</summary>
        public bool IsLinked(Entity entity)
        {
            Status.Check(Native.mf_entity_is_linked(Handle, entity, out var linked));
            return linked != 0;
        }

        /// <summary>An attribute's current value.</summary>
        public Number Attribute(Entity entity, AttributeId attribute)
        {
            Status.Check(Native.mf_entity_attribute(Handle, entity, attribute.Bits, out var value));
            return value;
        }

        /// <summary>An attribute's current value, unless the entity does not exist.</summary>
        public bool TryGetAttribute(Entity entity, AttributeId attribute, out Number value) =>
            Status.Found(Native.mf_entity_attribute(Handle, entity, attribute.Bits, out value));

        /// <summary>One attribute of many entities, in one call. It says whether all exist; one that does not reads as 0.</summary>
        public bool GetAttributes(ReadOnlySpan<Entity> entities, AttributeId attribute, Span<Number> values)
        {
            fixed (Entity* asked = entities)
            fixed (Number* answers = values.Slice(0, entities.Length))
            {
                return Status.Found(Native.mf_world_attribute_batch(Handle, attribute.Bits, asked, (nuint)entities.Length, answers, null));
            }
        }

        /// <summary>An attribute's base value, before modifiers.</summary>
        public Number Base(Entity entity, AttributeId attribute)
        {
            Status.Check(Native.mf_entity_base(Handle, entity, attribute.Bits, out var value));
            return value;
        }

        /// <summary>Whether regeneration is moving an attribute now. That raises no event, so read it each frame.</summary>
        public bool IsRegenerating(Entity entity, AttributeId attribute)
        {
            Status.Check(Native.mf_entity_is_regenerating(Handle, entity, attribute.Bits, out var regenerating));
            return regenerating != 0;
        }

        /// <summary>Whether <see cref="IsRegenerating"/> can ever hold.</summary>
        public bool CanRegenerate(Entity entity, AttributeId attribute)
        {
            Status.Check(Native.mf_entity_can_regenerate(Handle, entity, attribute.Bits, out var can));
            return can != 0;
        }

        /// <summary>The count of a tag and of all those under it.</summary>
        public int TagCount(Entity entity, TagId tag)
        {
            Status.Check(Native.mf_entity_tag_count(Handle, entity, tag.Bits, out var count));
            return (int)count;
        }

        /// <summary>Whether an entity holds a tag, or one under it.</summary>
        public bool HasTag(Entity entity, TagId tag) => TagCount(entity, tag) != 0;

        /// <summary>The tags that an entity holds, in name order.</summary>
        public void GetTags(Entity entity, List<TagCount> results)
        {
            using var found = Buffer<TagCount>.Take();
            while (found.WasShort(Native.mf_entity_tags(Handle, entity, found.Start, found.Capacity, out found.Count))) { }
            found.CopyTo(results);
        }

        /// <summary>How fast one of an entity's own clocks runs now: 1 keeps up with the world's.</summary>
        public Number ClockRate(Entity entity, ClockId clock)
        {
            Status.Check(Native.mf_entity_clock_rate(Handle, entity, clock.Bits, out var rate));
            return rate;
        }

        /// <summary>A formula's value now. <paramref name="actor"/> is its owner and source, and its target too if none is given.</summary>
        public Number Evaluate(Formula formula, Entity actor = default, Entity target = default)
        {
            Status.Check(Native.mf_formula_evaluate(Handle, formula.Handle, actor, target, out var value));
            return value;
        }

        /// <summary>Frees the world. From one of its own callbacks, it does so once the call that runs that has returned.</summary>
        public void Dispose()
        {
            OwnHandle.Dispose();

            // Freeing it writes the end of a recording, and the stream may have thrown.
            Status.Check(Status.Ok);
        }
    }
}
