//! Making one entity consistent again after an operation: suspension, attributes, thresholds, the
//! death rule and regeneration, in that order. No action runs until all of it is done.

use smallvec::SmallVec;

use super::{Blame, Frame, Run};
use crate::events::{Detail, EventKind};
use crate::formula::Evaluation;
use crate::handles::Row;
use crate::ids::{AttributeId, Tag};
use crate::number::Number;
use crate::outcome::Warning;
use crate::rules::{Definitions, EffectDef, Side};
use crate::state::{Marks, Traits};

/// How often thresholds may answer each other's tags before they are taken to be oscillating.
const ROUNDS: usize = 64;

/// One operation on one entity, from [`Run::begin`] to [`Run::settle`].
pub(crate) struct Change {
    pub(crate) row: Row,
    pub(super) blame: Blame,
    /// The ranks of the attributes to recompute, highest first.
    dirty: SmallVec<[u16; 12]>,
    /// Bases to store, which are within their bounds.
    written: SmallVec<[(AttributeId, Number); 2]>,
    /// Tags, stacks or instances have changed.
    status: bool,
    /// The thresholds stay as they are, whatever the values.
    pub(crate) keeps_thresholds: bool,
    /// For `tag_changed` events, if anybody wants them.
    counts_before: SmallVec<[(Tag, u32); 2]>,
}

impl Change {
    #[inline]
    pub(crate) fn touch(&mut self, rules: &Definitions, attribute: AttributeId) {
        let rank = rules.attributes[attribute].links.rank;
        if let Err(at) = self.dirty.binary_search_by(|other| rank.cmp(other)) {
            self.dirty.insert(at, rank);
        }
    }

    /// Marks everything about the entity as changed.
    pub(crate) fn touch_all(&mut self, rules: &Definitions) {
        self.dirty = SmallVec::from_slice(&rules.shaped_ranks);
        self.status = true;
    }

    /// Marks an instance of the effect as added, removed, or changed in its stacks or amounts.
    #[inline]
    pub(crate) fn touch_instance(&mut self, rules: &Definitions, def: &EffectDef) {
        self.status = true;
        def.modifiers.iter().for_each(|modifier| self.touch(rules, modifier.attribute));
    }

    pub(super) fn write(&mut self, rules: &Definitions, attribute: AttributeId, base: Number) {
        self.written.push((attribute, base));
        self.touch(rules, attribute);
    }
}

/// The gameplay that a settled change calls for.
#[must_use]
pub(crate) struct Aftermath {
    row: Row,
    blame: Blame,
    /// Each threshold that flipped, with its level and whether it is now held.
    crossings: SmallVec<[(u32, Number, bool); 1]>,
    interrupted: bool,
}

/// The traits that an instance gives its owner.
pub(super) fn traits_of(def: &EffectDef) -> Traits {
    let mut traits = Traits::empty();
    traits.set(Traits::MODIFIERS, !def.modifiers.is_empty());
    traits.set(Traits::SHIELDS, def.shield.is_some());
    traits.set(Traits::TRIGGERS, !def.triggers.is_empty());
    traits.set(Traits::SUSPENDABLE, !def.suspended_by.is_empty());
    traits.set(Traits::IMMUNITY, !def.immunity.is_empty());
    traits
}

impl Run<'_> {
    /// Starts an operation. Regeneration is brought up to now first, while its rates still hold.
    #[inline]
    pub(crate) fn begin(&mut self, row: Row, blame: Blame) -> Change {
        if self.view().has(row, Traits::REGENERATES) {
            self.catch_up(row);
        }
        let (dirty, written, counts_before) = Default::default();
        Change { row, blame, dirty, written, status: false, keeps_thresholds: false, counts_before }
    }

    /// Whether to raise events that a spawn or a restore would only repeat.
    #[inline]
    pub(super) fn reports(&self, row: Row, kind: EventKind) -> bool {
        self.events.wants(kind) && !self.view().has(row, Traits::FORMING)
    }

    /// Call it before a tag's count changes.
    pub(super) fn touch_tag(&mut self, change: &mut Change, tag: Tag) {
        change.status = true;
        if self.reports(change.row, EventKind::TagChanged) {
            for tag in self.state.symbols.lineage(tag.0).map(Tag) {
                if change.counts_before.iter().all(|&(other, _)| other != tag) {
                    change.counts_before.push((tag, self.view().tag_count(change.row, tag)));
                }
            }
        }
    }

    /// Takes or gives back the counts that an instance or a threshold holds.
    #[inline]
    pub(crate) fn hold_tags(&mut self, change: &mut Change, tags: &[Tag], hold: bool) {
        for &tag in tags {
            self.touch_tag(change, tag);
            self.state.tags.change(change.row, tag, |count| {
                count.held = if hold { count.held + 1 } else { count.held - 1 };
            });
        }
    }

    pub(crate) fn settle(&mut self, change: &mut Change) -> Aftermath {
        let Change { row, blame, .. } = *change;
        let mut aftermath =
            Aftermath { row, blame, crossings: SmallVec::new(), interrupted: false };
        let mut evaluation = self.view().evaluation();
        let mut status_changed = false;
        for round in 0..=ROUNDS {
            if change.status {
                self.settle_status(change);
                status_changed = true;
            }
            while let Some(rank) = change.dirty.pop() {
                self.recompute(
                    change,
                    self.rules.attribute_order[usize::from(rank)],
                    &mut evaluation,
                );
            }
            if change.keeps_thresholds {
                break;
            }
            self.state.entities[row].traits.set(Traits::UNSTABLE, round == ROUNDS);
            if round == ROUNDS {
                self.warn(Warning::UnstableThresholds, self.state.entities.who(row), blame);
                break;
            }
            self.check_thresholds(change, &mut aftermath, &mut evaluation);
            if !change.status {
                break;
            }
        }
        self.apply_death_rule(row, blame);
        if self.view().has(row, Traits::REGENERATES) {
            self.update_rates(row, &mut evaluation);
        }
        self.adopt(evaluation, self.state.entities.who(row), blame);
        self.report_tags(change);
        aftermath.interrupted = status_changed && self.gained_interrupter(row);
        aftermath
    }

    /// Settles a change and runs what it calls for.
    #[inline]
    pub(crate) fn finish(&mut self, change: &mut Change) {
        let aftermath = self.settle(change);
        self.follow_up(&aftermath);
    }

    fn settle_status(&mut self, change: &mut Change) {
        let (row, rules) = (change.row, self.rules);
        let gained: Traits = self.view().instances(row).map(|(.., def)| traits_of(def)).collect();
        let traits = &mut self.state.entities[row].traits;
        *traits = traits.difference(Traits::FROM_INSTANCES) | gained;
        // Loading refuses cycles through tags and suspension, so this ends.
        while gained.contains(Traits::SUSPENDABLE) {
            let view = self.view();
            let wrong = view.instances(row).find(|(_, instance, def)| {
                instance.is_on() == view.has_any_tag(row, &def.suspended_by)
            });
            let Some((slot, ..)) = wrong else { break };
            let instance = &mut self.state.instances[slot];
            instance.marks.toggle(Marks::SUSPENDED);
            let (def, on) = (&rules.effects[instance.effect], instance.is_on());
            self.hold_tags(change, &def.tags, on);
            change.touch_instance(rules, def);
        }
        rules.status_readers.iter().for_each(|&attribute| change.touch(rules, attribute));
        change.status = false;
    }

    fn recompute(
        &mut self,
        change: &mut Change,
        attribute: AttributeId,
        evaluation: &mut Evaluation,
    ) {
        let (row, def) = (change.row, &self.rules.attributes[attribute]);
        let before = self.view().stored(row, attribute);
        let bounds = self.view().standing(row).bounds(def, evaluation);
        let written = change.written.iter().position(|&(other, _)| other == attribute);
        let written = written.map(|at| change.written.swap_remove(at).1);
        let wanted =
            self.scratch.wanted.iter_mut().rfind(|want| (want.0, want.1) == (row, attribute));
        let wanted = wanted.map(|want| {
            want.2 = written.unwrap_or(want.2);
            want.2
        });
        let mut base = wanted.or(written).unwrap_or(before.base);
        if let Some(column) = def.links.max_column {
            let old_max = self.state.attributes.swap_maximum(row, column, bounds.max);
            if wanted.is_none() && old_max != Number::ZERO && old_max != bounds.max {
                base = base.scaled(bounds.max.millionths(), old_max.millionths());
            }
        }
        let after = self.view().standing(row).derive(attribute, (base, bounds), evaluation);
        if after != before {
            self.state.attributes.set(row, attribute, &def.links, after);
            def.links.readers.iter().for_each(|&reader| change.touch(self.rules, reader));
            self.report_attribute(row, attribute, (before.current, after.current), change.blame);
        }
    }

    #[inline]
    pub(super) fn report_attribute(
        &mut self,
        row: Row,
        attribute: AttributeId,
        (before, after): (Number, Number),
        blame: Blame,
    ) {
        if self.reports(row, EventKind::AttributeChanged)
            && before != after
            && self.events.watches(attribute)
        {
            self.raise(row, blame, Detail::AttributeChanged { attribute, before, after });
        }
    }

    fn report_tags(&mut self, change: &mut Change) {
        while let Some((tag, before)) = change.counts_before.pop() {
            let after = self.view().tag_count(change.row, tag);
            if after != before {
                self.raise(change.row, change.blame, Detail::TagChanged { tag, before, after });
            }
        }
    }

    fn check_thresholds(
        &mut self,
        change: &mut Change,
        aftermath: &mut Aftermath,
        evaluation: &mut Evaluation,
    ) {
        let row = change.row;
        for (index, threshold) in (0..).zip(&self.rules.thresholds) {
            let level = evaluation.of(&threshold.level, &self.view().standing(row));
            let value = self.state.attributes.current(row, threshold.attribute);
            let past = if threshold.side == Side::Below { value < level } else { value > level };
            if past == self.state.attributes.holds(row, index as usize) {
                continue;
            }
            self.state.attributes.flip(row, index as usize);
            self.hold_tags(change, &threshold.tags, past);
            // There and back within one operation is no crossing.
            match aftermath.crossings.iter().position(|crossing| crossing.0 == index) {
                Some(earlier) => drop(aftermath.crossings.remove(earlier)),
                None if self.view().has(row, Traits::FORMING) => {}
                None => aftermath.crossings.push((index, level, past)),
            }
        }
    }

    #[inline]
    pub(crate) fn follow_up(&mut self, aftermath: &Aftermath) {
        if aftermath.interrupted {
            self.interrupt(aftermath.row, aftermath.blame);
        }
        for &crossing in &aftermath.crossings {
            self.cross(aftermath.row, crossing, aftermath.blame);
        }
    }

    fn cross(&mut self, row: Row, (index, level, entered): (u32, Number, bool), blame: Blame) {
        let threshold = &self.rules.thresholds[index as usize];
        self.scratch.work += 1;
        let crossed = self.raise(
            row,
            blame,
            Detail::Crossed { attribute: threshold.attribute, level, entered },
        );
        let who = self.state.entities.who(row);
        let actions = if entered { &threshold.on_enter } else { &threshold.on_exit };
        self.because(crossed, |run| run.run_list(actions, &Frame::between(who, who)));
    }
}
