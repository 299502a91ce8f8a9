//! Abilities.

use super::choices::{Commit, Targeting};
use super::{ActionSpec, Meta, Value};
use crate::number::Number;

table! {
    /// Something that an entity can use once it has been granted.
    AbilitySpec {
        /// Raise this to refuse saves made in the middle of an older cast. The default is 1.
        version: count u32,
        /// What the ability is, for triggers.
        labels: list String,
        /// Whom it can be used on.
        targeting: plain Targeting,
        /// The numbers that a caller may pass, with their defaults.
        inputs: map Number,
        /// What it takes from the caster's base values.
        cost: map Value,
        /// The time before it can be used again.
        cooldown: optional Value,
        /// The caster's clock that times the cooldown and the recharge. The default is `default`.
        cooldown_clock: optional String,
        /// The cooldown groups that it waits for and starts.
        groups: list String,
        /// How many uses it stores: a whole number, or a standing formula. It needs `recharge`.
        charges: optional Value,
        /// The time in which one charge returns.
        recharge: optional Value,
        /// The time from activation to execution.
        cast: optional Value,
        /// How long it goes on after execution.
        channel: optional Value,
        /// The caster's clock that times the cast and the channel. The default is `default`.
        cast_clock: optional String,
        /// How many times the channel pulses.
        pulses: count u32,
        /// When a cast takes its cost, cooldown and charge.
        commit: plain Commit,
        /// Tags that the caster needs, all of them.
        requires: list String,
        /// Tags that stop the caster from using it.
        blocked_by: list String,
        /// A condition for using it.
        usable_when: optional Value,
        /// Whether the grant and the conditions are asked again at the cast's end and before each pulse.
        recheck: plain bool,
        /// Tags that cancel the cast or channel when the caster gains one.
        interrupted_by: list String,
        /// Whether it ignores the `interrupt` action.
        uninterruptible: plain bool,
        /// Whether this instant ability may be used during a cast or channel.
        while_busy: plain bool,
        /// Lasting effects that the caster holds until the cast and channel end.
        while_active: list String,
        /// Runs when the cast ends, or at once if there is none.
        on_execute: list ActionSpec,
        /// Runs at each pulse of the channel.
        on_pulse: list ActionSpec,
        /// A tooltip. Each `{formula}` in it is evaluated on request, and `{{` and `}}` are braces.
        text: optional String,
        /// Anything at all, such as a title and an icon. The engine only hands it to the host.
        meta: optional Meta,
        /// Former IDs, under which older saves still load.
        renamed_from: list String,
    }
}
