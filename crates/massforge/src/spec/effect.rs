//! Effects and their parts.

use super::choices::{AtLimit, DurationPolicy, ExpiryPolicy, PeriodPolicy, StackBy};
use super::{ActionSpec, Meta, Value};
use crate::number::Number;

table! {
    /// Something applied to an entity. With no `duration` it is instant, and only `on_apply` runs.
    EffectSpec {
        /// What the effect is, for dispels and immunity.
        labels: list String,
        /// The numbers that a caller may pass, with their defaults.
        inputs: map Number,
        /// How long an instance lasts, or `"infinite"`.
        duration: optional Value,
        /// The time between pulses.
        period: optional Value,
        /// How many pulses the duration is divided into, instead of a `period`.
        pulses: count u32,
        /// Whether a new instance also pulses at once.
        pulse_on_apply: plain bool,
        /// Whether a last part of a period gives a pulse scaled to it.
        partial_pulse: plain bool,
        /// Tags that the owner needs, all of them, for an application to succeed.
        requires: list String,
        /// Tags that make an application fail.
        blocked_by: list String,
        /// Tags that switch an instance off while the owner has one.
        suspended_by: list String,
        /// Changes to the owner's current values.
        modifiers: list ModifierSpec,
        /// Tags that the owner holds.
        tags: list String,
        /// Abilities that the owner is granted.
        abilities: list String,
        /// Labels of effects that cannot be applied to the owner.
        immunity: list String,
        /// Damage that an instance absorbs before it is removed.
        shield: optional ShieldSpec,
        /// Reactions to what happens to the owner.
        triggers: list TriggerSpec,
        /// Whether an instance stays on a corpse.
        survives_death: plain bool,
        /// What a second application does.
        stacking: plain StackingSpec,
        /// Runs for a new instance.
        on_apply: list ActionSpec,
        /// Runs for an accepted reapplication.
        on_reapply: list ActionSpec,
        /// Runs when the stacks reach a limit above 1.
        on_max_stacks: list ActionSpec,
        /// Runs at each pulse.
        on_pulse: list ActionSpec,
        /// Runs after an instance has run out.
        on_expire: list ActionSpec,
        /// Runs after a removal, a dispel or a spent shield.
        on_remove: list ActionSpec,
        /// A tooltip. Each `{formula}` in it is evaluated on request, and `{{` and `}}` are braces.
        text: optional String,
        /// Anything at all, such as a title and an icon. The engine only hands it to the host.
        meta: optional Meta,
        /// Former IDs, under which older saves still load.
        renamed_from: list String,
    }
}

table! {
    /// What a second application of an effect does.
    StackingSpec {
        /// Which applications share an instance.
        by: plain StackBy,
        /// The most stacks that an instance can have. The default is 1.
        limit: count u32,
        /// What an application does at the limit.
        at_limit: plain AtLimit,
        /// What a reapplication does to the time left.
        duration: plain DurationPolicy,
        /// What a reapplication does to the next pulse.
        period: plain PeriodPolicy,
        /// What goes when the duration runs out.
        expiry: plain ExpiryPolicy,
    }
}

table! {
    /// A change to a current value. It takes one of `add`, `percent`, `multiply`, `add_final` and `override`.
    ModifierSpec {
        /// The attribute that changes. Required.
        attribute: optional String,
        /// Added to the base.
        add: optional Value,
        /// Summed with the other percentages, then applied.
        percent: optional Value,
        /// Multiplied in.
        multiply: optional Value,
        /// Added last.
        add_final: optional Value,
        /// Replaces the value.
        r#override: optional Value,
        /// Of like modifiers that share this name, only the strongest counts.
        strongest_of: optional String,
        /// Whether the amount follows what it reads, rather than being fixed at application.
        live: plain bool,
    }
}

table! {
    /// Damage that an instance absorbs.
    ShieldSpec {
        /// How much it absorbs. Required.
        amount: optional Value,
        /// The kinds of damage that it absorbs. The default is all.
        kinds: list String,
    }
}

table! {
    /// A reaction to what happens to an effect's owner.
    TriggerSpec {
        /// `damaged`, `dealt_damage`, `healed`, `got_kill`, `died`, `used_ability`, `interrupted` or a custom event. Required.
        event: optional String,
        /// If any are given, the damage, heal or ability needs one of these labels.
        labels: list String,
        /// Labels that stop the trigger.
        except: list String,
        /// A condition.
        when: optional Value,
        /// The least time between two firings.
        cooldown: optional Value,
        /// What the trigger does.
        actions: list ActionSpec,
    }
}
