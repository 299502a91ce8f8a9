#nullable enable

using System;
using System.Collections.Generic;

namespace Massforge
{
    public abstract unsafe partial class WorldView
    {
        /// <summary>An entity's lasting instances, oldest first.</summary>
        public void GetEffects(Entity entity, List<EffectStatus> results)
        {
            using var found = Buffer<EffectStatus>.Take();
            while (found.WasShort(Native.mf_entity_effects(Handle, entity, found.Start, found.Capacity, Buffer<EffectStatus>.ElementSize, out found.Count))) { }
            found.CopyTo(results);
        }

        /// <summary>Fills a bar with a button for each ability that an entity has. The target is whom the player has selected, if anybody.</summary>
        public void GetActionBar(Entity entity, ActionBar bar, Entity target = default) => bar.Lists.Fill(
            (Handle, entity, target),
            (in (WorldHandle World, Entity Entity, Entity Target) it, ref MfList buttons, ref MfList costs, ref MfList blockers) =>
                Native.mf_entity_action_bar(it.World, it.Entity, it.Target, ref buttons, ref costs, ref blockers));

        /// <summary>Fills a bar with one button, for any ability and with any inputs.</summary>
        public void GetButton(in AbilityUse use, ActionBar bar)
        {
            fixed (NamedValue* inputs = use.Values.Span)
            {
                bar.Lists.Fill(
                    (Handle, use.Raw(inputs)),
                    (in (WorldHandle World, MfUse Use) it, ref MfList buttons, ref MfList costs, ref MfList blockers) =>
                        Native.mf_world_button(it.World, it.Use, ref buttons, ref costs, ref blockers));
            }
        }

        /// <summary>The name of a blocker's subject, or the text of its condition, or else its kind.</summary>
        public string NameOf(Blocker blocker)
        {
            using var text = Buffer<byte>.Take();
            while (text.WasShort(Native.mf_world_blocker_name(Handle, blocker, text.Start, text.Capacity, out text.Count))) { }
            return text.ToText();
        }

        /// <summary>Fills a bar with an entity's lasting instances, or with those whose effects have a label or one under it.</summary>
        public void GetBuffBar(Entity entity, BuffBar bar, LabelId label = default) => bar.Lists.Fill(
            (Handle, entity, label),
            (in (WorldHandle World, Entity Entity, LabelId Label) it, ref MfList buffs, ref MfList labels, ref MfList inputs) =>
                Native.mf_entity_buff_bar(it.World, it.Entity, it.Label.Bits, ref buffs, ref labels, ref inputs));

        /// <summary>The stacks of an effect on an entity, over all its instances.</summary>
        public int Stacks(Entity entity, EffectId effect)
        {
            Status.Check(Native.mf_entity_stacks(Handle, entity, effect.Bits, out var stacks));
            return (int)stacks;
        }

        /// <summary>The most stacks that one instance of an effect can have on an entity now.</summary>
        public uint StackLimit(Entity entity, EffectId effect)
        {
            Status.Check(Native.mf_entity_stack_limit(Handle, entity, effect.Bits, out var limit));
            return limit;
        }

        /// <summary>One of the <c>vars</c> of an entity's instance.</summary>
        public Number Var(Entity entity, InstanceHandle instance, string name)
        {
            Status.Check(Native.mf_entity_var(Handle, entity, instance, Native.Text(name), out var value));
            return value;
        }

        /// <summary>What an entity's shields can still absorb.</summary>
        public Number Shield(Entity entity)
        {
            Status.Check(Native.mf_entity_shield(Handle, entity, out var shield));
            return shield;
        }

        /// <summary>The abilities that an entity has.</summary>
        public void GetAbilities(Entity entity, List<AbilityId> results)
        {
            using var found = Buffer<AbilityId>.Take();
            while (found.WasShort(Native.mf_entity_abilities(Handle, entity, (Id*)found.Start, found.Capacity, out found.Count))) { }
            found.CopyTo(results);
        }

        /// <summary>An ability's grant, cooldown and charges.</summary>
        public AbilityStatus Ability(Entity entity, AbilityId ability)
        {
            var status = AbilityStatus.Sized;
            Status.Check(Native.mf_entity_ability(Handle, entity, ability.Bits, ref status));
            return status;
        }

        /// <summary>A shared group's cooldown.</summary>
        public Countdown GroupCooldown(Entity entity, CooldownGroupId group)
        {
            Status.Check(Native.mf_entity_group_cooldown(Handle, entity, group.Bits, out var cooldown));
            return cooldown;
        }

        /// <summary>Whether a use would be accepted now. It changes nothing.</summary>
        public bool CanUse(in AbilityUse use) => CanUse(use, out _);

        /// <summary>Whether a use would be accepted now, and if not, why.</summary>
        public bool CanUse(in AbilityUse use, out Refusal refusal)
        {
            fixed (NamedValue* inputs = use.Values.Span)
            {
                return Status.Accepted(Native.mf_world_can_use(Handle, use.Raw(inputs)), out refusal);
            }
        }

        /// <summary>An entity's cast or channel. With none, the phase is <see cref="CastPhase.None"/>.</summary>
        public CastStatus Cast(Entity entity)
        {
            var cast = CastStatus.Sized;
            Status.Check(Native.mf_entity_cast(Handle, entity, ref cast));
            return cast;
        }

        /// <summary>The cast or channel of a use, unless it has ended.</summary>
        public bool TryGetCast(Lifecycle lifecycle, out CastStatus cast)
        {
            cast = CastStatus.Sized;
            return Status.Found(Native.mf_world_lifecycle(Handle, lifecycle, ref cast));
        }

        /// <summary>The <c>text</c> of an attribute, effect, ability or template, with each formula evaluated now.</summary>
        public string Tooltip(Id id, Entity owner = default, Entity target = default)
        {
            using var text = Buffer<byte>.Take();
            while (text.WasShort(Native.mf_world_tooltip(Handle, id.Bits, owner, target, text.Start, text.Capacity, out text.Count))) { }
            return text.ToText();
        }

        /// <summary>An attribute's way from its base to its current value, as something with these labels reads it.</summary>
        public Explanation Explain(Entity entity, AttributeId attribute, List<ModifierShare>? modifiers = null, ReadOnlySpan<LabelId> labels = default)
        {
            using var found = Buffer<ModifierShare>.Take();
            var explanation = Explanation.Sized;
            fixed (LabelId* asked = labels)
            {
                var question = new MfExplain { Size = (uint)sizeof(MfExplain), Attribute = attribute.Bits, Entity = entity };
                question.Labels = (Id*)asked;
                question.LabelCount = (nuint)labels.Length;
                var size = Buffer<ModifierShare>.ElementSize;
                while (found.WasShort(Native.mf_world_explain(Handle, question, ref explanation, found.Start, found.Capacity, size, out found.Count))) { }
            }

            if (modifiers != null)
            {
                found.CopyTo(modifiers);
            }

            return explanation;
        }

        /// <summary>An entity's whole state as a JSON object, for a debugger.</summary>
        public string Inspect(Entity entity)
        {
            using var text = Buffer<byte>.Take();
            while (text.WasShort(Native.mf_entity_inspect(Handle, entity, text.Start, text.Capacity, out text.Count))) { }
            return text.ToText();
        }
    }
}
