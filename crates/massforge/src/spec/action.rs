//! Actions.

use super::Value;
use super::choices::{Choose, Order};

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
        /// Deals several kinds of damage as one blow. Takes `labels` and `as`.
        hit: optional Vec<HitPartSpec>,
        /// Heals this much. Takes `labels`, `as` and `prevents_death`.
        heal: optional Value,
        /// Brings a dead entity back with this much of the first lethal attribute.
        revive: optional Value,
        /// Applies this effect. Takes `inputs`, `stacks`, `required`, `linked` and `item`.
        apply: optional String,
        /// Captures the source now, for this effect to be applied later. Takes `inputs`, `stacks`, `flight` and `lifetime`.
        launch: optional String,
        /// Removes this effect, or `"self"`. Takes `stacks` and `from`.
        remove: optional String,
        /// Removes the instances that carry this item key. Only a host's action can.
        remove_item: count u64,
        /// Restarts the duration of this effect, or `"self"`. Takes `from`.
        refresh: optional String,
        /// Lengthens this effect, or `"self"`, by `amount`. Takes `from`.
        extend: optional String,
        /// Removes instances with this label. Takes `count`, `choose`, `stacks` and `as`.
        dispel: optional String,
        /// Moves instances with this label to the role `to`. Takes `copy`, `count`, `choose` and `as`.
        transfer: optional String,
        /// Raises the count of this tag. Takes `count`.
        add_tag: optional String,
        /// Lowers the count of this tag. Takes `count`.
        remove_tag: optional String,
        /// Grants this ability.
        grant: optional String,
        /// Revokes this ability.
        revoke: optional String,
        /// Makes the `by` entity use this ability on the recipient. Takes `inputs` and `triggered`.
        r#use: optional String,
        /// Starts the cooldown of this ability, `label:NAME` or `group:NAME`. Takes `amount`.
        start_cooldown: optional String,
        /// Shortens the cooldown and recharge of this ability, `label:NAME` or `group:NAME` by `amount`.
        reduce_cooldown: optional String,
        /// Cancels the cast or channel.
        interrupt: plain bool,
        /// Makes the cast end this much later, or the channel this much sooner.
        delay_cast: optional Value,
        /// Ends the present cast or channel now.
        finish_cast: plain bool,
        /// Moves this clock of the recipient on by `amount`, which is 1 by default.
        advance_clock: optional String,
        /// Spawns from this template for the `by` entity. Takes `count`, `attributes` and `linked`.
        summon: optional String,
        /// Despawns the recipient, with no death.
        dismiss: plain bool,
        /// Replaces the amount of the hit or heal that a hook is about.
        set_amount: optional Value,
        /// Gives this label to the hit or heal that a hook is about.
        add_label: optional String,
        /// Stops what a hook is about, once this list has finished.
        cancel: plain bool,
        /// Sets the running instance's var of this name to `value`.
        store: optional String,
        /// Takes this much from the running instance's shield.
        drain_shield: optional Value,
        /// Runs these actions as one. Takes `together`.
        r#do: optional Vec<ActionSpec>,
        /// Runs one of these choices, or `count` different ones, drawn by weight.
        pick: optional Vec<ChoiceSpec>,
        /// Sets the local of this name to `value` for the rest of the list.
        r#let: optional String,
        /// Fires the triggers for this custom event.
        raise: optional String,
        /// Raises a cue of this name, for visuals and sound. Takes `inputs`.
        cue: optional String,
        /// Runs this action of the host. Takes `inputs`.
        call: optional String,

        /// The number for `add`, `set`, `scale`, `extend`, `advance_clock` and the cooldown verbs.
        amount: optional Value,
        /// The number for `let` and `store`.
        value: optional Value,
        /// The kind of damage.
        kind: optional String,
        /// Labels of the damage or heal, for triggers and labelled modifiers.
        labels: list String,
        /// The local that stores what the attribute really lost or gained, or how many instances were touched.
        r#as: optional String,
        /// Whether the heal may undo a killing blow.
        prevents_death: plain bool,
        /// The numbers passed to the effect, ability, cue or host.
        inputs: map Value,
        /// How many stacks to apply or launch (1 by default), or to remove or dispel (all by default).
        stacks: optional Value,
        /// How many to dispel or transfer (all by default), or to summon, pick or count in a tag (1 by default).
        count: optional Value,
        /// Which instances to dispel or transfer first.
        choose: plain Choose,
        /// Whether the ability is rolled back if this application would be refused.
        required: plain bool,
        /// Ends the instance or summon with the `by` entity's newest instance of this effect, or with `"self"`.
        linked: optional String,
        /// The host's key for the item that gives the instance. Only a host's action can have one.
        item: count u64,
        /// How long the payload takes to land where the world lands it, as in a scenario or a fight.
        flight: optional Value,
        /// How long the host can deliver the payload for: 60 seconds by default.
        lifetime: optional Value,
        /// Whether the actions are one operation: until it ends, no bound narrows, no threshold is crossed and nobody dies.
        together: plain bool,
        /// Touches only the instances that this role applied.
        from: optional String,
        /// The role that receives what is transferred.
        to: optional String,
        /// Whether a transfer leaves the original where it is.
        copy: plain bool,
        /// Whether the use needs no grant, takes no time and ignores cooldown groups.
        triggered: plain bool,
        /// Base values for each summon.
        attributes: map Value,
        /// A condition.
        when: optional Value,
        /// How many times the action is repeated.
        times: optional Value,
        /// Who receives the action: a role, `area:NAME` or `summons`. The default is `target`.
        on: optional String,
        /// The numbers that the host is given with the area, such as a `radius`.
        shape: map Value,
        /// The most members of the area or of `summons` to act on.
        take: optional Value,
        /// The order in which those members come.
        order: plain Order,
        /// The role that is credited. The default is `source`, but `owner` in a trigger.
        by: optional String,
    }
}

table! {
    /// One part of a `hit`.
    HitPartSpec {
        /// How much damage it deals. Required.
        amount: optional Value,
        /// Its kind of damage.
        kind: optional String,
        /// Its labels, besides those of the whole blow.
        labels: list String,
    }
}

table! {
    /// One choice of a `pick`.
    ChoiceSpec {
        /// How likely it is beside the others: 1 by default. At 0 or less it is never drawn.
        weight: optional Value,
        /// What it does.
        actions: list ActionSpec,
    }
}
