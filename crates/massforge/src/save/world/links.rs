//! The links of a world that is being loaded, which wait until every entity exists.

use rustc_hash::FxHashSet;

use crate::gameplay::{Attribution, Run};
use crate::handles::{InstanceNumber, Row, Who};
use crate::rules::EntityFlags;
use crate::save::error::{Flaw, ensure};
use crate::save::misfit::{MisfitKind, MisfitReason, Misfits};
use crate::save::sections::common::SavedEntity;
use crate::save::sections::entities::Facts;
use crate::save::sections::links::{Link, ensure_no_loop};
use crate::state::{InstanceFlags, InstanceSlot};

#[derive(Default)]
pub(super) struct WaitingLinks {
    parents: Vec<(InstanceSlot, Link)>,
    /// The instances that follow a source other than their owner, or end with it.
    dependents: Vec<InstanceSlot>,
    /// Each summoner with each of its summons, in their order.
    summons: Vec<(Row, Who)>,
    tethers: Vec<(Row, Link)>,
}

/// What changed rules have left with nothing to hang on.
#[derive(Default)]
pub(crate) struct Orphans {
    pub(crate) instances: Vec<InstanceSlot>,
    pub(crate) summons: Vec<Row>,
}

/// What the save has, whether or not it was loaded.
pub(super) struct Saved<'a> {
    /// In order.
    pub(super) instance_numbers: &'a [u64],
    pub(super) dropped_entities: &'a FxHashSet<Who>,
}

impl WaitingLinks {
    #[inline]
    pub(super) fn note_entity(&mut self, row: Row, facts: &Facts) {
        self.summons.extend(facts.summons.iter().map(|&summon| (row, summon)));
        self.tethers.extend(facts.parent.map(|link| (row, link)));
    }

    #[inline]
    pub(super) fn note_instance(&mut self, run: &Run, slot: InstanceSlot, parent: Option<Link>) {
        self.parents.extend(parent.map(|link| (slot, link)));
        if run.rules.effect_plan(run.state.instances[slot].effect).depends_on_source {
            self.dependents.push(slot);
        }
    }

    pub(super) fn install(
        self,
        run: &mut Run,
        saved: &Saved,
        misfits: &mut Misfits,
    ) -> Result<Orphans, Flaw> {
        let Self { parents, dependents, summons, tethers } = self;
        let (rules, mut orphans) = (run.rules, Orphans::default());
        ensure_no_loop(
            parents
                .iter()
                .map(|&(child, link)| (run.state.instances[child].number.0, link.instance))
                .collect(),
        )?;
        for slot in dependents {
            bind(run, slot);
            let instance = &run.state.instances[slot];
            if rules.effects[instance.effect].ends_with_source
                && run.view().living(instance.source()).is_err()
            {
                orphans.instances.push(slot);
            }
        }
        for (child, link) in parents {
            let instances = &run.state.instances;
            let keeps = |&parent: &InstanceSlot| {
                let effect = |slot: InstanceSlot| rules.effects.id(instances[slot].effect);
                !instances[child].flags.contains(InstanceFlags::AURA_CHILD)
                    || instances[parent].is_on() && rules.is_aura_of(effect(parent), effect(child))
            };
            match saved.find(run, link)?.filter(keeps) {
                Some(parent) => run.state.links.set_parent(child, Some(parent)),
                None => orphans.instances.push(child),
            }
        }
        for (summoner, summon) in
            summons.into_iter().filter(|(_, summon)| !saved.dropped_entities.contains(summon))
        {
            let is_free = |&row: &Row| row != summoner && run.state.links.summoner(row).is_none();
            let Some(row) = run.state.entities.find(summon).filter(is_free) else {
                let summon = SavedEntity(summon);
                return Err(Flaw::new(format_args!(
                    "summon {summon} does not exist, is its own summoner, or has two"
                )));
            };
            run.state.links.set_summoner(row, summoner);
        }
        for (summon, link) in tethers {
            match saved.find(run, link)? {
                Some(parent) => run.state.links.set_tether(summon, parent),
                None => orphans.summons.push(summon),
            }
        }
        orphans.instances.sort_unstable_by_key(|&slot| run.state.instances[slot].number);
        orphans.instances.dedup();
        orphans.report(run, misfits);
        Ok(orphans)
    }
}

/// Moves an instance to its source's clocks and values. Only changed rules make those other than were saved.
fn bind(run: &mut Run, slot: InstanceSlot) {
    let instance = run.state.instances[slot];
    let (def, plan) = (&run.rules.effects[instance.effect], run.rules.effect_plan(instance.effect));
    let followed = |run: &Run| {
        smallvec::SmallVec::<[_; 4]>::from(
            &run.state.instances.cells(slot)[plan.followed..plan.born],
        )
    };
    let before = followed(run);
    run.set_source(slot, run.state.instances.credit(slot));
    run.reschedule(slot);
    if followed(run) != before {
        let change = &mut run.begin(instance.owner, Attribution::default());
        change.touch_instance(run.rules, def);
        run.form_silently(change, &[]);
    }
}

impl Saved<'_> {
    /// `None` if the parent was dropped.
    fn find(
        &self,
        run: &Run,
        Link { owner, instance }: Link,
    ) -> Result<Option<InstanceSlot>, Flaw> {
        let row = run.state.entities.find(owner);
        let has_owner = row.is_some() || self.dropped_entities.contains(&owner);
        ensure(
            has_owner && self.instance_numbers.binary_search(&instance).is_ok(),
            "something hangs on an instance that does not exist",
        )?;
        Ok(row.and_then(|row| run.state.instances.with_number(row, InstanceNumber(instance))))
    }
}

impl Orphans {
    pub(crate) fn is_empty(&self) -> bool {
        self.instances.is_empty() && self.summons.is_empty()
    }

    fn report(&self, run: &Run, misfits: &mut Misfits) {
        for &slot in &self.instances {
            let name =
                run.rules.effects.name(run.rules.effects.id(run.state.instances[slot].effect));
            misfits.add(MisfitKind::Effect, name, MisfitReason::LinkLost, 1);
        }
        for &row in self.summons.iter().filter(|&&row| !run.view().has(row, EntityFlags::DISMISSED))
        {
            let name = run
                .rules
                .templates
                .name(run.rules.templates.id(run.state.entities[row].template()));
            misfits.add(MisfitKind::Template, name, MisfitReason::LinkLost, 1);
        }
    }
}
