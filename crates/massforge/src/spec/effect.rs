//! Effects and their parts.

use super::choices::{AtLimit, DurationPolicy, ExpiryPolicy, PeriodPolicy, StackBy, Visibility};
use super::{ActionSpec, Meta, Value};
use crate::number::Number;

table! {
    /// Something applied to an entity. With no `duration` it is instant, and only `on_apply` runs.
    EffectSpec {
        /// What the effect is, for dispels and immunity.
        labels: list String,
        /// The numbers that a caller may pass, with their defaults.
        inputs: map Number,
        /// The numbers that each instance keeps, with their first values.
        vars: map Number,
        /// How long an instance lasts, or `"infinite"`.
        duration: optional Value,
        /// The time between pulses.
        period: optional Value,
        /// How many pulses the duration is divided into, instead of a `period`.
        pulses: count u32,
        /// The clock that times an instance: the owner's, or as `source.NAME` the source's. The default is `default`.
        clock: optional String,
        /// The clock that times the pulses. The default is `clock`.
        period_clock: optional String,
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
        /// An effect that an instance keeps on each member of an area.
        aura: optional AuraSpec,
        /// Whether an instance is removed when its source dies or despawns.
        ends_with_source: plain bool,
        /// Whether an instance remembers the place of its application, for its later actions and its aura.
        keeps_place: plain bool,
        /// Whether an instance stays on a corpse.
        survives_death: plain bool,
        /// Which clients of a server are sent its instances and events.
        visibility: plain Visibility,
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
        /// Runs after a dispel, before `on_remove`. `other` is the dispeller.
        on_dispel: list ActionSpec,
        /// Runs after a removal, a dispel, a spent shield or the end of a link.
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
        /// The most stacks that an instance can have: a whole number, or a standing formula. The default is 1.
        limit: optional Value,
        /// What an application does at the limit.
        at_limit: plain AtLimit,
        /// What a reapplication does to the time left.
        duration: plain DurationPolicy,
        /// What a reapplication does to the next pulse.
        period: plain PeriodPolicy,
        /// What goes when the duration runs out.
        expiry: plain ExpiryPolicy,
        /// How strong an application is. One that is weaker than the instance it meets is refused.
        strength: optional Value,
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
        /// With these, it counts only when the attribute is read for something that has them all.
        labels: list String,
    }
}

table! {
    /// Damage that an instance absorbs.
    ShieldSpec {
        /// How much it absorbs. Required.
        amount: optional Value,
        /// The kinds of damage that it absorbs. The default is all.
        kinds: list String,
        /// Higher absorbs first, then older. The default is 0.
        priority: plain i32,
        /// Runs each time that it takes something. `amount` is what it took, and `other` the attacker.
        on_absorb: list ActionSpec,
    }
}

table! {
    /// An effect that an instance keeps on each member of an area.
    AuraSpec {
        /// The lasting effect that the members have. Required.
        effect: optional String,
        /// The area, whose members the host supplies. Required.
        area: optional String,
        /// The numbers that the host is given with the area, such as a `radius`.
        shape: map Value,
    }
}

table! {
    /// A reaction to what happens to an effect's owner.
    TriggerSpec {
        /// A hook (`before_dealing`, `before_damage`, `before_loss`, `before_heal`, `before_effect`,
        /// `before_ability`), `damaged`, `dealt_damage`, `healed`, `dealt_heal`, `gained_effect`,
        /// `applied_effect`, `got_kill`, `died`, `began_ability`, `used_ability`, `interrupted` or a
        /// custom event. Required.
        event: optional String,
        /// If any are given, the damage, heal, effect or ability needs one of these labels.
        labels: list String,
        /// Labels that stop the trigger.
        except: list String,
        /// A condition.
        when: optional Value,
        /// The least time between two firings.
        cooldown: optional Value,
        /// Higher fires first, then older. The default is 0.
        priority: plain i32,
        /// What the trigger does.
        actions: list ActionSpec,
    }
}
