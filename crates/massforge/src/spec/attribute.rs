//! Attributes, and the templates that give them their first values.

use super::choices::{AttributeGroup, OnDeath, OnMaxChange, Visibility};
use super::{ActionSpec, Meta, Value};
use crate::number::Number;
use crate::time::Time;

table! {
    /// A number that every entity has.
    AttributeSpec {
        /// How snapshots and inspection arrange it.
        group: plain AttributeGroup,
        /// The base value where a template gives none.
        default as default_value: plain Number,
        /// Starts at the upper bound instead, where a template gives no value.
        start_full: plain bool,
        /// The lower bound. A lethal attribute has 0 by default.
        min: optional Value,
        /// The upper bound.
        max: optional Value,
        /// What the base value does when the upper bound changes.
        on_max_change: plain OnMaxChange,
        /// Whether the entity dies when this is at its lower bound.
        lethal: plain bool,
        /// Derives the base value, which then cannot be written.
        formula: optional Value,
        /// Levels that hold tags and run actions when the value is past them.
        thresholds: list ThresholdSpec,
        /// Which clients of a server are sent its values.
        visibility: plain Visibility,
        /// A tooltip. Each `{formula}` in it is evaluated on request, and `{{` and `}}` are braces.
        text: optional String,
        /// Anything at all, such as a title and an icon. The engine only hands it to the host.
        meta: optional Meta,
        /// Former IDs, under which older saves still load.
        renamed_from: list String,
    }
}

table! {
    /// A level of an attribute. It takes either `below` or `above`.
    ThresholdSpec {
        /// The threshold holds while the current value is strictly less than this.
        below: optional Value,
        /// The threshold holds while the current value is strictly greater than this.
        above: optional Value,
        /// Tags that the entity has while the threshold holds.
        tags: list String,
        /// Runs when the threshold starts to hold.
        on_enter: list ActionSpec,
        /// Whether `on_enter` runs again for as long as the threshold still holds after it.
        repeat: plain bool,
        /// Runs when the threshold stops holding.
        on_exit: list ActionSpec,
    }
}

table! {
    /// What entities are spawned from.
    TemplateSpec ignoring rotation, reaction {
        /// Base values that differ from the attributes' defaults.
        attributes: map Number,
        /// Tags that the entity starts with.
        tags: list String,
        /// Abilities that the entity is granted.
        abilities: list String,
        /// Effects that the entity applies to itself at spawn and on revival.
        effects: list String,
        /// What becomes of the corpse.
        on_death: plain OnDeath,
        /// Whether its kills also fire its summoner's `got_kill` triggers.
        shares_kills: plain bool,
        /// Regeneration, with at most one rule for each attribute.
        regen: list RegenSpec,
        /// A tooltip. Each `{formula}` in it is evaluated on request, and `{{` and `}}` are braces.
        text: optional String,
        /// Anything at all, such as a title and an icon. The engine only hands it to the host.
        meta: optional Meta,
        /// Former IDs, under which older saves still load.
        renamed_from: list String,
    }
}

table! {
    /// Regeneration of one attribute. It takes either `per_second`, or `amount` and `interval`.
    RegenSpec {
        /// The attribute that changes. Required.
        attribute: optional String,
        /// A continuous rate, which may be negative.
        per_second: optional Value,
        /// What each interval adds.
        amount: optional Value,
        /// The time between two gains, counted from spawn.
        interval: optional Time,
        /// The clock that it runs on. The default is `default`.
        clock: optional String,
    }
}
