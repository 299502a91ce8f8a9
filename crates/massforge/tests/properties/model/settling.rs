//! What restores an entity's rules after each change: suspension, limits, bounds and thresholds.

use massforge::{EventKind, Number, Time};

use super::formulas::Frame;
use super::instances::{Handle, Instance};
use super::{Model, scaled};
use crate::case::{Formula, Id, Level, Name, OnMaxChange, Threshold};
use crate::generate::ATTRIBUTES;

/// Rounds after which changes that still undo each other are taken to do so for ever.
const ROUNDS: usize = 6;

/// A threshold, by its attribute and its position there.
pub type Key = (Name, usize);

/// What a settled entity has yet to run.
pub struct Reaction {
    id: Id,
    /// With whether each was entered.
    crossed: Vec<(Key, bool)>,
    /// The instances that were suspended or resumed.
    switched: Vec<Handle>,
}

impl<'r> Model<'r> {
    fn suspend_and_resume(&mut self, id: Id) {
        let is_wrong =
            |model: &Self, it: &Instance| it.on == model.has_any(id, &it.def.suspended_by);
        while let Some(nth) = self.entities[id].instances.iter().position(|it| is_wrong(self, it)) {
            self.entities[id].instances[nth].on ^= true;
        }
    }

    fn enforce_limits(&mut self, id: Id) {
        for handle in self.handles(id, |it| it.stacks > self.limit(it)) {
            let instance = self.instance_mut(handle).clone();
            let excess = instance.stacks - self.limit(&instance);
            self.drop_stacks(handle, excess);
            self.take_snapshots(handle, false);
            self.raise_stacks(handle, EventKind::StacksDropped);
        }
    }

    /// The base, once the maximum has moved from `old` to `new`.
    fn after_max_change(&self, id: Id, name: Name, old: Number, new: Number) -> Number {
        let base = self.entities[id].bases[name];
        match self.rules.attributes[name].on_max_change {
            Some(OnMaxChange::KeepRatio) if old != Number::ZERO => {
                scaled(base, new.millionths(), old.millionths())
            }
            Some(OnMaxChange::KeepMissing)
                if self.entities[id].alive || !self.rules.attributes[name].lethal =>
            {
                let floor = self.min(id, name).map(|min| base.min(min + Number::ONE));
                floor.into_iter().fold(base + (new - old), Number::max)
            }
            _ => base,
        }
    }

    fn enforce_bounds(&mut self, id: Id) {
        for &name in ATTRIBUTES.iter().filter(|&name| self.rules.attributes.contains_key(name)) {
            self.keep_bound(id, name);
            let mut base = self.entities[id].bases[name];
            if let Some(max) = self.max(id, name)
                && let Some(old) = self.entities[id].maxima.insert(name, max)
            {
                base = self.after_max_change(id, name, old, max);
            }
            let base =
                self.bounded(id, name, self.entities[id].wanted.get(name).copied().unwrap_or(base));
            self.entities[id].bases.insert(name, base);
        }
    }

    pub(super) fn threshold(&self, (name, position): Key) -> &'r Threshold {
        &self.rules.attributes[name].thresholds[position]
    }

    /// The thresholds whose tags are out of step with the values.
    pub(super) fn crossings(&self, id: Id) -> Vec<Key> {
        let is_past = |key: Key| match &self.threshold(key).level {
            Level::Below(level) => self.current(id, key.0) < self.standing(level, &Frame::of(id)),
            Level::Above(level) => self.current(id, key.0) > self.standing(level, &Frame::of(id)),
        };
        let attributes = self.rules.attributes.iter();
        let all = attributes
            .flat_map(|(&name, def)| (0..def.thresholds.len()).map(move |nth| (name, nth)));
        let all = all.filter(|_| !self.is_held_together(id));
        all.filter(|&key| is_past(key) != self.entities[id].past.contains(&key)).collect()
    }

    pub(super) fn stabilise(&mut self, id: Id) -> Reaction {
        let working = |model: &Self| model.handles(id, |it| it.on);
        let (before, mut crossed) = (working(self), self.move_tags(id));
        let (after, entity) = (working(self), &self.entities[id]);
        crossed.retain(|_| !entity.spawning);
        Reaction {
            id,
            crossed: crossed.into_iter().map(|key| (key, entity.past.contains(&key))).collect(),
            switched: self
                .handles(id, |it| before.contains(&it.handle) != after.contains(&it.handle)),
        }
    }

    /// Enforces bounds and moves tags until they agree, and gives the thresholds that end up crossed.
    fn move_tags(&mut self, id: Id) -> Vec<Key> {
        let (mut crossed, is_held) = (Vec::new(), self.is_held_together(id));
        self.unsettled.iter_mut().filter(|_| is_held).for_each(|it| _ = it.insert(id));
        for _ in 0..ROUNDS {
            self.suspend_and_resume(id);
            if !is_held {
                self.enforce_limits(id);
            }
            self.enforce_bounds(id);
            let crossings = self.crossings(id);
            if crossings.is_empty() {
                self.rules.clocks.keys().for_each(|name| self.set_clock(id, name, Time::ZERO));
                self.entities[id].followed = self.followed(id);
                return crossed;
            }
            for key in crossings {
                if !self.entities[id].past.remove(&key) {
                    self.entities[id].past.insert(key);
                }
                match crossed.iter().position(|&earlier| earlier == key) {
                    Some(earlier) => _ = crossed.remove(earlier),
                    None => crossed.push(key),
                }
            }
        }
        self.unspecified = true;
        Vec::new()
    }

    /// The amounts of the entity's modifiers that follow a source.
    fn followed(&self, id: Id) -> Vec<Number> {
        let follows = |it: &Formula| matches!(it, Formula::LiveSource(_));
        let mut amounts = Vec::new();
        for instance in &self.entities[id].instances {
            let modifiers = instance
                .def
                .modifiers
                .iter()
                .filter(|it| it.live && it.change.1.contains(&follows));
            amounts.extend(modifiers.map(|it| self.live_amount(instance, it)));
        }
        amounts
    }

    /// Ends an operation on the entity, and on those that follow it.
    pub(super) fn settle(&mut self, id: Id, by: Option<Id>) {
        self.settle_and(id, by, |_| {});
    }

    /// The same, with the operation's own event raised before any action runs.
    pub(super) fn settle_and(&mut self, id: Id, by: Option<Id>, announce: impl FnOnce(&mut Self)) {
        let own = self.stabilise(id);
        let reactions = self.settle_followers(vec![own], by);
        announce(self);
        self.react(reactions, by);
    }

    /// Stabilises those whose sources have changed, and adds them to the `settled`.
    pub(super) fn settle_followers(
        &mut self,
        mut settled: Vec<Reaction>,
        by: Option<Id>,
    ) -> Vec<Reaction> {
        let is_stale = |model: &Self, id: Id| model.followed(id) != model.entities[id].followed;
        while let Some(id) = self.in_order().into_iter().find(|&id| is_stale(self, id))
            && !self.unspecified
        {
            // Whether a follower that changes twice was bounded in between is not promised.
            self.unspecified |=
                settled.iter().any(|it| it.id == id) || self.entities[id].behind > Time::ZERO;
            settled.push(self.stabilise(id));
        }
        let mut stirred = 0;
        for &Reaction { id, ref crossed, .. } in &settled {
            let was_doomed = self.entities[id].doom.is_some();
            self.note_doom(id, by);
            stirred +=
                usize::from(!crossed.is_empty() || self.entities[id].doom.is_some() && !was_doomed);
            self.pay_out(id);
        }
        // Nor is the order in which a source and its followers react to one change.
        self.unspecified |= stirred > 1;
        settled
    }

    pub(super) fn react(&mut self, reactions: Vec<Reaction>, by: Option<Id>) {
        for Reaction { id, crossed, switched } in reactions {
            self.interrupt_by_tags(id, by);
            crossed.into_iter().for_each(|(key, entered)| self.cross(id, key, entered));
            switched.into_iter().for_each(|handle| self.read_members(handle));
        }
    }

    fn cross(&mut self, id: Id, key: Key, entered: bool) {
        let threshold = self.threshold(key);
        self.count_work();
        self.raise(EventKind::Crossed, Some(id), None, format!("{} {entered}", key.0));
        self.run_list(
            if entered { &threshold.on_enter } else { &threshold.on_exit },
            Frame::of(id),
        );
        while entered
            && threshold.repeat
            && self.entities[id].past.contains(&key)
            && self.entities[id].alive
            && self.may_nest()
            && self.may_act()
        {
            self.run_list(&threshold.on_enter, Frame::of(id));
        }
    }
}
