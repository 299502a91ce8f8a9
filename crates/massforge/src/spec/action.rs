//! Actions.

use super::Value;

table! {
    /// One action: exactly one verb (the keys from `add` to `call`), and the keys that go with it.
    ActionSpec {
        /// Adds `amount` to this attribute's base.
        add: optional String,
        /// Sets this attribute's base to `amount`.
        set: optional String,
        /// Multiplies this attribute's base by `amount`.
        scale: optional String,
        /// Deals this much damage. Takes `kind`, `labels` and `as`.
        damage: optional Value,
        /// Heals this much. Takes `labels` and `as`.
        heal: optional Value,
        /// Brings a dead entity back with this much of the first lethal attribute.
        revive: optional Value,
        /// Applies this effect. Takes `inputs`, `stacks` and `required`.
        apply: optional String,
        /// Removes this effect, or `"self"`. Takes `stacks` and `from`.
        remove: optional String,
        /// Restarts the duration of this effect, or `"self"`. Takes `from`.
        refresh: optional String,
        /// Lengthens this effect, or `"self"`, by `amount`. Takes `from`.
        extend: optional String,
        /// Removes instances with this label, oldest first. Takes `count`.
        dispel: optional String,
        /// Raises the count of this tag. Takes `count`.
        add_tag: optional String,
        /// Lowers the count of this tag. Takes `count`.
        remove_tag: optional String,
        /// Grants this ability.
        grant: optional String,
        /// Revokes this ability.
        revoke: optional String,
        /// Shortens this ability's cooldown and recharge by `amount`.
        reduce_cooldown: optional String,
        /// Cancels the cast or channel.
        interrupt: plain bool,
        /// Sets the local of this name to `value` for the rest of the list.
        r#let: optional String,
        /// Fires the triggers for this custom event.
        raise: optional String,
        /// Raises a cue of this name, for visuals and sound. Takes `inputs`.
        cue: optional String,
        /// Runs this action of the host. Takes `inputs`.
        call: optional String,

        /// The number for `add`, `set`, `scale`, `extend` and `reduce_cooldown`.
        amount: optional Value,
        /// The number for `let`.
        value: optional Value,
        /// The kind of damage.
        kind: optional String,
        /// Labels of the damage or heal, for triggers.
        labels: list String,
        /// The local that stores what the attribute really lost or gained.
        r#as: optional String,
        /// The numbers passed to the effect, cue or host.
        inputs: map Value,
        /// How many stacks to apply (1 by default) or remove (all by default).
        stacks: optional Value,
        /// How many to dispel (all by default), or how far the tag's count moves (1 by default).
        count: optional Value,
        /// Whether the ability is rolled back if this application would be refused.
        required: plain bool,
        /// Touches only the instances that this role applied.
        from: optional String,
        /// A condition.
        when: optional Value,
        /// Who receives the action: a role, or `area:NAME`. The default is `target`.
        on: optional String,
        /// The role that is credited. The default is `source`, but `owner` in a trigger.
        by: optional String,
    }
}
