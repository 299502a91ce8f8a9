//! Making one entity consistent again after an operation: suspension, attributes, thresholds, the
//! death rule, clocks and regeneration, in that order, and then whoever follows it. No action runs until all of it is done.

use smallvec::SmallVec;

use crate::events::{Detail, EventKind};
use crate::formula::Evaluation;
use crate::gameplay::execution::frame::{Attribution, Frame};
use crate::gameplay::execution::run::Run;
use crate::handles::Row;
use crate::ids::{AttributeId, Tag};
use crate::number::Number;
use crate::outcome::Warning;
use crate::rules::{Bounds, Definitions, EffectDef, EntityFlags, OnMaxChange, Side, Topic};
use crate::state::{Aspects, InstanceSlot, InstanceSlots, TagCount, Written};

/// How often thresholds may answer each other's tags before they are taken to be oscillating.
const ROUNDS: usize = 64;

/// A set of small numbers that gives up the least first.
#[derive(Default)]
struct Worklist(SmallVec<[u16; 8]>);

impl Worklist {
    #[inline]
    fn insert(&mut self, item: u16) {
        if self.0.last().is_none_or(|&least| item < least) {
            self.0.push(item);
        } else if let Err(at) = self.0.binary_search_by(|other| item.cmp(other)) {
            self.0.insert(at, item);
        }
    }
}

/// Attributes to derive again, each after all that it reads.
#[derive(Default)]
pub(crate) struct RankSet(Worklist);

impl RankSet {
    #[inline]
    pub(crate) fn insert(&mut self, rules: &Definitions, attribute: AttributeId) {
        self.0.insert(rules.attributes[attribute].links.rank);
    }

    #[inline]
    pub(crate) fn pop(&mut self, rules: &Definitions) -> Option<AttributeId> {
        self.0.0.pop().map(|rank| rules.attribute_order[usize::from(rank)])
    }
}

/// One operation on one entity, from [`Run::begin`] to [`Run::settle`].
#[derive(Default)]
pub(crate) struct Change {
    pub(crate) row: Row,
    pub(crate) attribution: Attribution,
    dirty: RankSet,
    /// The attributes whose thresholds and quiet intervals are in doubt.
    doubtful: Worklist,
    /// Bases to store.
    written: SmallVec<[(AttributeId, Number); 1]>,
    /// Tags, stacks or instances have changed.
    status: bool,
    /// A tag has come or gone, or an instance is wrongly suspended.
    presence: bool,
    /// A clock's rate, a stack limit or a number of charges may have changed.
    rates: bool,
    /// An attribute that others may follow has changed.
    followed: bool,
    /// The thresholds stay as they are, whatever the values.
    pub(crate) keeps_thresholds: bool,
    /// For `tag_changed` events, if anybody wants them.
    counts_before: SmallVec<[(Tag, u32); 2]>,
}

impl Change {
    #[inline]
    pub(crate) fn touch(&mut self, rules: &Definitions, attribute: AttributeId) {
        self.dirty.insert(rules, attribute);
    }

    /// Marks everything about the entity as changed, but for the attributes that are plain numbers.
    pub(crate) fn touch_all(&mut self, rules: &Definitions) {
        rules.derived.computed.iter().for_each(|&attribute| self.touch(rules, attribute));
        self.doubt_all(rules);
        (self.status, self.presence, self.rates, self.followed) = (true, true, true, true);
    }

    /// Has every threshold and the death rule checked.
    pub(crate) fn doubt_all(&mut self, rules: &Definitions) {
        self.doubt(&rules.derived.guarded);
    }

    /// Marks an instance of the effect as added, removed, or changed in its stacks or amounts.
    #[inline]
    pub(crate) fn touch_instance(&mut self, rules: &Definitions, def: &EffectDef) {
        self.status = true;
        def.modifiers.iter().for_each(|modifier| self.touch(rules, modifier.attribute));
    }

    #[inline]
    pub(crate) fn recheck_suspension(&mut self) {
        (self.status, self.presence) = (true, true);
    }

    #[inline]
    pub(crate) fn write(&mut self, rules: &Definitions, attribute: AttributeId, base: Number) {
        self.written.push((attribute, base));
        self.touch(rules, attribute);
    }

    /// Takes back the writes to an attribute.
    #[inline]
    pub(crate) fn unwrite(&mut self, attribute: AttributeId) {
        self.take_written(attribute);
    }

    /// The last base that was written to an attribute and has yet to be stored.
    #[inline]
    fn take_written(&mut self, attribute: AttributeId) -> Option<Number> {
        let &(_, base) = self.written.iter().rfind(|(other, _)| *other == attribute)?;
        self.written.retain(|(other, _)| *other != attribute);
        Some(base)
    }

    #[inline]
    fn doubt(&mut self, attributes: &[AttributeId]) {
        attributes
            .iter()
            .rev()
            .for_each(|attribute| self.doubtful.insert(attribute.index() as u16));
    }
}

/// A threshold that has flipped.
#[derive(Clone, Copy)]
struct Crossing {
    threshold: usize,
    level: Number,
    entered: bool,
}

/// The gameplay that a settled change calls for.
#[must_use]
pub(crate) struct Aftermath {
    row: Row,
    attribution: Attribution,
    crossings: SmallVec<[Crossing; 1]>,
    interrupted: bool,
    /// The auras that were suspended or resumed, and the aftermaths of the entities that follow it.
    rare: Option<Box<Rare>>,
}

#[derive(Default)]
struct Rare {
    auras: Vec<InstanceSlot>,
    followers: Vec<Aftermath>,
}

impl Aftermath {
    fn is_empty(&self) -> bool {
        self.crossings.is_empty() && !self.interrupted && self.rare.is_none()
    }
}

impl Run<'_> {
    /// Starts an operation. Regeneration is brought up to now first, while its rates still hold.
    #[inline(always)]
    pub(crate) fn begin(&mut self, row: Row, attribution: Attribution) -> Change {
        let mut change = Change { row, attribution, ..Change::default() };
        if self.view().has(row, EntityFlags::REGENERATES | EntityFlags::UNSTABLE) {
            self.prepare(&mut change);
        }
        change
    }

    #[inline(never)]
    fn prepare(&mut self, change: &mut Change) {
        let row = change.row;
        let crossed =
            self.view().has(row, EntityFlags::REGENERATES) && self.catch_up(row) <= self.now();
        if crossed || self.view().has(row, EntityFlags::UNSTABLE) {
            change.doubt_all(self.rules);
        }
    }

    pub(crate) fn change_tag(
        &mut self,
        change: &mut Change,
        tag: Tag,
        edit: impl FnOnce(&mut TagCount),
    ) {
        change.status = true;
        if self.reports(change.row, EventKind::TagChanged) {
            for tag in self.state.symbols.lineage(tag.0).map(Tag) {
                if change.counts_before.iter().all(|&(other, _)| other != tag) {
                    change.counts_before.push((tag, self.view().tag_count(change.row, tag)));
                }
            }
        }
        change.presence |= self.state.tags.change(change.row, tag, &self.state.symbols, edit);
    }

    /// Takes or gives back the counts that an instance or a threshold holds.
    #[inline]
    pub(crate) fn hold_tags(&mut self, change: &mut Change, tags: &[Tag], hold: bool) {
        for &tag in tags {
            self.change_tag(change, tag, |count| {
                count.held = if hold { count.held + 1 } else { count.held - 1 };
            });
        }
    }

    /// Settles the entity, and then those whose live modifiers follow it.
    #[inline]
    pub(crate) fn settle(&mut self, change: &mut Change) -> Aftermath {
        let mut aftermath = self.settle_alone(change);
        if change.followed && self.view().has(change.row, EntityFlags::FOLLOWED) {
            let followers = self.settle_followers(vec![change.row], change.attribution);
            if !followers.is_empty() {
                aftermath.rare.get_or_insert_default().followers = followers;
            }
        }
        aftermath
    }

    /// Passes changes on from entity to entity, in waves. Attributes cannot follow each other in a
    /// cycle, but thresholds' tags can close one, so the waves are bounded.
    #[inline(never)]
    fn settle_followers(
        &mut self,
        mut sources: Vec<Row>,
        attribution: Attribution,
    ) -> Vec<Aftermath> {
        let mut aftermaths = Vec::new();
        for _ in 0..ROUNDS + self.rules.attributes.len() {
            let view = self.view();
            let dependents =
                sources.drain(..).flat_map(|source| view.state.links.dependents(source));
            let mut slots = InstanceSlots::from_iter(dependents);
            slots.retain(|slot| self.follow_source(*slot));
            sources = self.settle_owners(&mut slots, attribution, &mut aftermaths);
            if sources.is_empty() {
                return aftermaths;
            }
        }
        self.warn(Warning::UnstableThresholds, self.state.entities.who(sources[0]), attribution);
        aftermaths
    }

    /// Settles the owners of instances whose followed values have changed, in entity order. Returns those
    /// that others follow in turn.
    fn settle_owners(
        &mut self,
        slots: &mut [InstanceSlot],
        attribution: Attribution,
        aftermaths: &mut Vec<Aftermath>,
    ) -> Vec<Row> {
        let (rules, mut followed, mut rest) = (self.rules, Vec::new(), slots);
        rest.sort_unstable_by_key(|&slot| self.state.instances[slot].owner);
        while let Some(&first) = rest.first() {
            let owner = self.state.instances[first].owner;
            let own =
                rest.iter().take_while(|&&slot| self.state.instances[slot].owner == owner).count();
            let change = &mut self.begin(owner, attribution);
            for &slot in &rest[..own] {
                change.touch_instance(rules, &rules.effects[self.state.instances[slot].effect]);
            }
            aftermaths.extend(Some(self.settle_alone(change)).filter(|it| !it.is_empty()));
            followed.extend(Some(owner).filter(|_| change.followed));
            rest = &mut rest[own..];
        }
        followed
    }

    /// Settles the owners of instances whose source has gone, and whoever follows those.
    pub(crate) fn settle_released(&mut self, released: &[InstanceSlot]) -> Vec<Aftermath> {
        let (nobody, mut aftermaths) = (Attribution::default(), Vec::new());
        let follows =
            |&slot: &_| !self.rules.effects[self.state.instances[slot].effect].follows.is_empty();
        let mut slots: InstanceSlots = released.iter().copied().filter(follows).collect();
        let followed = self.settle_owners(&mut slots, nobody, &mut aftermaths);
        aftermaths.extend(self.settle_followers(followed, nobody));
        aftermaths
    }

    /// Settles all of each entity, and then whoever follows them.
    pub(super) fn settle_in_full(&mut self, rows: &[Row], by: Attribution) -> Vec<Aftermath> {
        let (mut followed, mut aftermaths) = (Vec::new(), Vec::new());
        for &row in rows {
            let change = &mut self.begin(row, by);
            change.touch_all(self.rules);
            aftermaths.extend(Some(self.settle_alone(change)).filter(|it| !it.is_empty()));
            followed.extend(self.view().has(row, EntityFlags::FOLLOWED).then_some(row));
        }
        aftermaths.extend(self.settle_followers(followed, by));
        aftermaths
    }

    #[inline(never)]
    fn settle_alone(&mut self, change: &mut Change) -> Aftermath {
        let (row, attribution, rules) = (change.row, change.attribution, self.rules);
        let mut aftermath = Aftermath {
            row,
            attribution,
            crossings: SmallVec::new(),
            interrupted: false,
            rare: None,
        };
        let evaluation = &mut self.view().evaluation();
        let (mut tags_came_or_went, is_held) = (false, self.is_held_together(row));
        if is_held {
            change.keeps_thresholds = true;
            self.settle_later(row);
        }
        for round in 0..=ROUNDS {
            loop {
                if change.status {
                    tags_came_or_went |= change.presence;
                    self.settle_status(change, &mut aftermath);
                }
                while let Some(attribute) = change.dirty.pop(rules) {
                    self.recompute(change, attribute, evaluation);
                }
                let has_limits = change.rates && self.view().has(row, EntityFlags::LIMITS);
                if !has_limits || is_held || !self.enforce_limits(change) {
                    break;
                }
            }
            if !change.keeps_thresholds {
                self.state.entities[row].flags.set(EntityFlags::UNSTABLE, round == ROUNDS);
                if round == ROUNDS {
                    self.warn(
                        Warning::UnstableThresholds,
                        self.state.entities.who(row),
                        attribution,
                    );
                    change.keeps_thresholds = true;
                }
            }
            while let Some(attribute) = change.doubtful.0.pop() {
                let attribute = self.rules.attributes.id_at(attribute.into());
                self.check_thresholds(change, attribute, &mut aftermath, evaluation);
            }
            if !change.status {
                break;
            }
        }
        self.apply_death_rule(row, attribution);
        if change.rates {
            self.update_clocks(row, evaluation);
            self.state.mark(row, Aspects::HASTE);
        }
        if self.view().has(row, EntityFlags::REGENERATES) {
            self.update_rates(row, evaluation);
            self.state.mark(row, Aspects::ATTRIBUTES);
        }
        if !evaluation.warnings.is_empty() {
            self.warn_of(*evaluation, self.state.entities.who(row), attribution);
        }
        self.report_tags(change);
        aftermath.interrupted = tags_came_or_went && self.gained_interrupter(row);
        #[cfg(debug_assertions)]
        if !is_held {
            self.view().assert_settled(row);
        }
        aftermath
    }

    /// Settles a change and runs what it calls for.
    #[inline(never)]
    pub(crate) fn finish(&mut self, change: &mut Change) {
        let aftermath = self.settle(change);
        self.follow_up(&aftermath);
    }

    #[inline]
    fn settle_status(&mut self, change: &mut Change, aftermath: &mut Aftermath) {
        let rules = self.rules;
        if change.presence && self.view().has(change.row, EntityFlags::SUSPENDABLE) {
            self.settle_suspension(change, aftermath);
        }
        rules.status_readers.iter().for_each(|&attribute| change.touch(rules, attribute));
        change.doubt(&rules.derived.status_levels);
        change.rates |= rules.derived.rates_read_status;
        (change.status, change.presence) = (false, false);
        self.state.mark(change.row, Aspects::STATUS);
    }

    /// Switches each instance that is wrongly on or off, oldest first. Loading refuses cycles
    /// through tags and suspension, so this ends.
    #[inline(never)]
    fn settle_suspension(&mut self, change: &mut Change, aftermath: &mut Aftermath) {
        let (row, rules, mut next) = (change.row, self.rules, 0);
        while let Some(&held) = self.state.instances.about(row, Topic::Suspendable).get(next) {
            let (def, was_on) =
                (&rules.effects[held.effect], self.state.instances[held.slot].is_on());
            next += 1;
            if was_on == self.view().has_any_tag(row, &def.suspended_by) {
                self.state.instances.set_suspended(rules, held.slot, was_on);
                change.presence = false;
                self.hold_tags(change, &def.tags, !was_on);
                change.touch_instance(rules, def);
                if def.aura.is_some() {
                    // There and back within one operation is no switch.
                    let auras = &mut aftermath.rare.get_or_insert_default().auras;
                    match auras.iter().position(|&other| other == held.slot) {
                        Some(earlier) => drop(auras.remove(earlier)),
                        None => auras.push(held.slot),
                    }
                }
                if change.presence {
                    next = 0;
                }
            }
        }
    }

    fn recompute(
        &mut self,
        change: &mut Change,
        attribute: AttributeId,
        evaluation: &mut Evaluation,
    ) {
        let (row, rules) = (change.row, self.rules);
        let (def, plan) = (&rules.attributes[attribute], rules.attribute_plan(attribute));
        let cells = self.view().cells(row);
        let (before, old_bounds) = (cells.values(plan), cells.bounds(plan));
        let mut bounds = def.bounds(&self.view().standing(row), evaluation);
        if bounds != old_bounds && self.is_held_together(row) {
            bounds =
                Bounds { min: bounds.min.min(old_bounds.min), max: bounds.max.max(old_bounds.max) };
        }
        let written = change.take_written(attribute);
        let mut held = self.scratch.held_bases.iter_mut();
        let held = held.rfind(|held| (held.row, held.attribute) == (row, attribute)).map(|held| {
            held.base = written.unwrap_or(held.base);
            held.base
        });
        let mut base = held.or(written).unwrap_or(before.base);
        if bounds != old_bounds {
            self.state.mark(row, Aspects::ATTRIBUTES);
            self.state.entities.set(row, plan.min, bounds.min.millionths());
            self.state.entities.set(row, plan.max, bounds.max.millionths());
            if held.is_none() && bounds.max != old_bounds.max {
                let is_corpse = def.lethal && self.view().has(row, EntityFlags::DEAD);
                base = match def.on_max_change {
                    OnMaxChange::KeepRatio if old_bounds.max != Number::ZERO => {
                        base.scaled(bounds.max.millionths(), old_bounds.max.millionths())
                    }
                    OnMaxChange::KeepMissing if !is_corpse => (base
                        + (bounds.max - old_bounds.max))
                        .max(base.min(bounds.min + Number::ONE)),
                    _ => base,
                };
            }
        }
        let after = self.view().standing(row).derive(attribute, base, bounds, evaluation);
        if plan.is_guarded() {
            change.doubtful.insert(attribute.index() as u16);
        }
        if after != before {
            self.store_values(row, plan, after);
            self.state.mark(row, Aspects::ATTRIBUTES);
            def.links.readers.iter().for_each(|&reader| change.touch(rules, reader));
            change.doubt(&plan.level_readers);
            change.rates |= plan.feeds_rates;
            change.followed |= def.links.followed;
            let current = Written { before: before.current, after: after.current };
            self.report_attribute(row, attribute, current, change.attribution);
        }
    }

    #[inline]
    fn report_tags(&mut self, change: &mut Change) {
        while let Some((tag, before)) = change.counts_before.pop() {
            let after = self.view().tag_count(change.row, tag);
            if after != before {
                self.raise(
                    change.row,
                    change.attribution,
                    Detail::TagChanged { tag, before, after },
                );
            }
        }
    }

    /// Flips the attribute's thresholds that are on the wrong side, and stores its quiet interval.
    fn check_thresholds(
        &mut self,
        change: &mut Change,
        attribute: AttributeId,
        aftermath: &mut Aftermath,
        evaluation: &mut Evaluation,
    ) {
        let (row, rules) = (change.row, self.rules);
        let (plan, cells) = (rules.attribute_plan(attribute), self.view().cells(row));
        let value = cells.number(plan.current);
        let mut quiet = cells.bounds(plan).survivable(rules.attributes[attribute].lethal);
        for index in plan.thresholds.clone() {
            let threshold = &rules.thresholds[index];
            let level = evaluation.of(&threshold.level, &self.view().standing(row));
            let past = if threshold.side == Side::Below { value < level } else { value > level };
            if past != self.view().holds_threshold(row, index) && !change.keeps_thresholds {
                self.flip_threshold(change, index);
                // The later thresholds of this round see its tags.
                let later = rules
                    .derived
                    .status_levels
                    .partition_point(|other| other.index() <= attribute.index());
                change.doubt(&rules.derived.status_levels[later..]);
                // There and back within one operation is no crossing.
                match aftermath.crossings.iter().position(|crossing| crossing.threshold == index) {
                    Some(earlier) => drop(aftermath.crossings.remove(earlier)),
                    None if self.view().has(row, EntityFlags::FORMING) => {}
                    None => aftermath.crossings.push(Crossing {
                        threshold: index,
                        level,
                        entered: past,
                    }),
                }
            }
            let held = self.view().holds_threshold(row, index);
            let narrowed = quiet.keeping(threshold.side, level, held);
            // One that was left unstable is on the wrong side already, and must not hide the rest.
            if narrowed.contains(value) {
                quiet = narrowed;
            }
        }
        self.state.entities.set(row, plan.quiet_min, quiet.min.millionths());
        self.state.entities.set(row, plan.quiet_max, quiet.max.millionths());
    }

    /// Makes a threshold held that is not, or the reverse, with its tags.
    pub(crate) fn flip_threshold(&mut self, change: &mut Change, threshold: usize) {
        let (field, bit) = self.rules.threshold_bit(threshold);
        let bits = self.view().cells(change.row).get(field) ^ bit;
        self.state.entities.set(change.row, field, bits);
        self.hold_tags(change, &self.rules.thresholds[threshold].tags, bits & bit != 0);
    }

    #[inline(always)]
    pub(crate) fn follow_up(&mut self, aftermath: &Aftermath) {
        if aftermath.interrupted {
            self.interrupt(aftermath.row, aftermath.attribution);
        }
        for &crossing in &aftermath.crossings {
            self.cross(aftermath.row, crossing, aftermath.attribution);
        }
        if let Some(rare) = &aftermath.rare {
            self.follow_up_rare(rare);
        }
    }

    /// Only what it calls for on other entities: those that follow this one, and its auras' members.
    pub(crate) fn follow_up_elsewhere(&mut self, aftermath: &Aftermath) {
        aftermath.rare.iter().for_each(|rare| self.follow_up_rare(rare));
    }

    #[cold]
    fn follow_up_rare(&mut self, rare: &Rare) {
        for &aura in &rare.auras {
            self.read_aura(aura, &self.rules.effects[self.state.instances[aura].effect]);
        }
        self.follow_up_all(&rare.followers);
    }

    pub(crate) fn follow_up_all(&mut self, aftermaths: &[Aftermath]) {
        aftermaths.iter().for_each(|aftermath| self.follow_up(aftermath));
    }

    #[inline(never)]
    fn cross(&mut self, row: Row, crossing: Crossing, attribution: Attribution) {
        let Crossing { threshold: index, level, entered } = crossing;
        let threshold = &self.rules.thresholds[index];
        self.scratch.work += 1;
        let detail = Detail::Crossed { attribute: threshold.attribute, level, entered };
        let crossed = self.raise(row, attribution, detail);
        let who = self.state.entities.who(row);
        let actions = if entered { &threshold.on_enter } else { &threshold.on_exit };
        let repeats = entered && threshold.repeat && !actions.is_empty();
        let is_still_met = |run: &Self| {
            run.view().holds_threshold(row, index) && !run.view().has(row, EntityFlags::DEAD)
        };
        self.because(crossed, |run| {
            run.run_list(actions, &Frame::between(who, who));
            while repeats && is_still_met(run) && run.may_nest(who) && run.spend_action(who) {
                run.run_list(actions, &Frame::between(who, who));
            }
        });
    }
}
