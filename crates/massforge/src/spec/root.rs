//! The top level of a rules file, and its small tables.

use super::choices::Visibility;
use super::{AbilitySpec, AttributeSpec, CooldownGroupSpec, EffectSpec, TemplateSpec, Value};
use crate::number::Number;

table! {
    /// A whole set of rules. The keys of its maps are the stable IDs that saves use.
    RulesSpec ignoring scenario {
        /// The project's own schema version, which snapshots store. The default is 1.
        schema: count u32,
        /// More rules files, relative to this one. Only the TOML loaders can follow them.
        include: list String,
        /// CSV files with a curve in each row, relative to this file. Only the TOML loaders can follow them.
        curve_tables: list String,
        /// CSV files with a template's attribute values in each row, relative to this file. Only the TOML loaders can follow them.
        template_tables: list String,
        /// The custom events that `raise` fires and triggers answer.
        events: list String,
        /// The bounds on a world's work and storage.
        limits: plain LimitsSpec,
        /// What the host adds to the rules.
        host: plain HostSpec,
        /// Curves as `[x, y]` keys with rising `x`: linear between the keys, flat outside them.
        curves: map Vec<(Number, Number)>,
        /// The numbers that every entity has.
        attributes: map AttributeSpec,
        /// Tags that need a declaration, which few do. Each also covers the tags under it.
        tags: map TagSpec,
        /// Clocks that each entity runs at a rate of its own. The one named `default` times all that names none.
        clocks: map ClockSpec,
        /// The kinds of damage. Damage with no kind uses the one named `default`, if there is one.
        damage: map DamageSpec,
        /// How healing is worked out.
        heal: plain HealSpec,
        /// Instant and lasting effects.
        effects: map EffectSpec,
        /// Cooldowns that abilities share, each with its length.
        cooldown_groups: map CooldownGroupSpec,
        /// What entities can use.
        abilities: map AbilitySpec,
        /// What entities are spawned from.
        templates: map TemplateSpec,
    }
}

table! {
    /// The bounds on a world's work and storage. Each is at least 1.
    LimitsSpec {
        /// Lasting instances on one entity: 64 by default, 65,535 at most.
        effect_slots: count u32,
        /// Pending requests in one queue: 65,536 by default.
        queue_capacity: count u32,
        /// Requests run from one queue in one pass: 8,192 by default.
        queue_budget: count u32,
        /// Action lists nested under one cause: 16 by default, 256 at most.
        chain_depth: count u32,
        /// Actions under one cause: by default 1,000,000, and more where an area is large.
        chain_actions: count u32,
        /// Pulses, expiries, crossings and requests in one `advance`: 10,000,000 by default.
        advance_budget: count u64,
        /// Undrained events, past which later ones are dropped. By default none is dropped.
        event_capacity: count u32,
    }
}

table! {
    /// What the host adds to the rules.
    HostSpec {
        /// Formula functions that the host supplies, each with its number of arguments.
        functions: map u8,
        /// Actions that the host supplies, for `call`.
        actions: list String,
        /// Tags that the host gives, so that no warning takes them for typos.
        tags: list String,
        /// Definitions and labels that only the host uses, so that no warning calls them unused.
        uses: list String,
    }
}

table! {
    /// A clock, of which every entity has its own reading.
    ClockSpec {
        /// How fast it runs beside world time, from 0 to 1000: a standing formula. Required.
        rate: optional Value,
        /// Former IDs, under which older saves still load.
        renamed_from: list String,
    }
}

table! {
    /// What is special about a tag.
    TagSpec {
        /// Which clients of a server are sent its count, whatever holds it.
        visibility: plain Visibility,
    }
}

table! {
    /// A kind of damage.
    DamageSpec {
        /// Turns `amount` into the damage dealt, before shields.
        formula: optional Value,
        /// The attribute that takes the damage. The default is the first lethal one.
        attribute: optional String,
    }
}

table! {
    /// How healing is worked out.
    HealSpec {
        /// Turns `amount` into the healing done.
        formula: optional Value,
    }
}
