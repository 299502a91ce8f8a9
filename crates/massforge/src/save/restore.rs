//! Restoring a snapshot onto an entity, as one transaction: every check comes before any change.

use super::kind::SnapshotFormat;
use super::misfit::{Misfit, MisfitKind, Misfits};
use super::sections::attributes::Bases;
use super::sections::casts::{CastHandles, CastRecord};
use super::sections::common::Party;
use super::sections::context::{Install, NameReader};
use super::sections::effects::EffectRecord;
use super::sections::local_clocks;
use super::sections::patch::Patches;
use super::sections::record::{Fit, Placement};
use super::sections::regeneration;
use super::snapshot::{AnySnapshot, AttributeSnapshot, EntityData, EntitySnapshot, Snapshot};
use super::wording::is_unchanged;
use crate::events::Detail;
use crate::gameplay::{Attribution, Run};
use crate::handles::{Entity, Row, SourceId, Who};
use crate::ids::{AbilityId, AttributeId, EffectId};
use crate::number::Number;
use crate::outcome::{CancelReason, Refusal, TicketStatus};
use crate::rules::{EntityFlags, Targeting};
use crate::state::{InstanceFlags, InstanceSlots, RestoreRequest};
use crate::view::View;

/// A snapshot, and the entity that it is to be restored onto.
///
/// ```
#[doc = include_str!("../example.txt")]
/// world.perform(&Action::apply(poison).on(orc))?;
/// let bytes = world.snapshot(orc)?.to_bytes();
///
/// let mut elsewhere = World::new(&rules, 0);
/// let twin = elsewhere.spawn(rules.template("orc")?)?;
/// elsewhere.restore(&Restore::state(&EntitySnapshot::from_bytes(&bytes)?, twin))?;
/// assert_eq!(elsewhere.stacks(twin, poison), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is restored until a world is given it"]
pub struct Restore {
    snapshot: Snapshot,
    onto: Entity,
    reference: Option<SourceId>,
    target: Option<Entity>,
}

impl Restore {
    /// Replaces the base values that the snapshot has, and nothing else.
    pub fn attributes(snapshot: &AttributeSnapshot, onto: Entity) -> Self {
        Self {
            snapshot: Snapshot::Attributes(snapshot.clone()),
            onto,
            reference: None,
            target: None,
        }
    }

    /// Replaces all that the snapshot's format describes.
    pub fn state(snapshot: &EntitySnapshot, onto: Entity) -> Self {
        Self { snapshot: Snapshot::Entity(snapshot.clone()), onto, reference: None, target: None }
    }

    /// Says which entity a reference now stands for, for a saved cast at somebody else.
    ///
    /// The reference must be the snapshot's [own](EntitySnapshot::target_reference), if that has one.
    pub fn target(mut self, reference: impl Into<Option<SourceId>>, entity: Entity) -> Self {
        (self.reference, self.target) = (reference.into(), Some(entity));
        self
    }

    fn resolve(&self, view: View) -> Resolved<'_> {
        let (onto, target) = (view.who(Some(self.onto)), view.who(self.target));
        Resolved { snapshot: &self.snapshot, onto, reference: self.reference, target }
    }

    /// What it would skip, or why it would be refused.
    pub(crate) fn check(&self, view: View) -> Result<Vec<Misfit>, Refusal> {
        self.resolve(view).plan(view).map(|plan| plan.skipped.into_list())
    }

    pub(crate) fn run(&self, run: &mut Run) -> Result<Vec<Misfit>, Refusal> {
        self.resolve(run.view()).run(run)
    }

    pub(crate) fn request(&self, view: View) -> RestoreRequest {
        let Resolved { snapshot, onto, reference, target } = self.resolve(view);
        RestoreRequest { snapshot: snapshot.pack(), onto, reference, target }
    }
}

impl Run<'_> {
    /// Runs a restore that has waited in a queue.
    pub(crate) fn restore(&mut self, request: &RestoreRequest) -> Result<Vec<Misfit>, Refusal> {
        let RestoreRequest { ref snapshot, onto, reference, target } = *request;
        let snapshot =
            &Snapshot::checked(AnySnapshot::of(snapshot)).expect("it was valid when it was queued");
        Resolved { snapshot, onto, reference, target }.run(self)
    }
}

/// A restore as its world refers to the entities.
struct Resolved<'a> {
    snapshot: &'a Snapshot,
    onto: Who,
    reference: Option<SourceId>,
    target: Who,
}

/// A restore that nothing refuses.
struct Plan<'a> {
    row: Row,
    /// Every stored attribute, with the snapshot's bases after the destination's own.
    bases: Vec<(AttributeId, Number)>,
    /// `None` for an attribute snapshot.
    state: Option<FittedState<'a>>,
    skipped: Misfits,
}

struct FittedState<'a> {
    data: &'a EntityData,
    names: NameReader<'a>,
    fit: Fit,
}

fn refuse_unless(holds: bool, refusal: Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(refusal) }
}

impl<'a> Resolved<'a> {
    fn plan(&self, view: View) -> Result<Plan<'a>, Refusal> {
        let (rules, row) = (view.rules, view.existing(self.onto)?);
        let (schema, saved, data) = match self.snapshot {
            Snapshot::Attributes(snapshot) => (snapshot.schema(), &snapshot.0.attributes, None),
            Snapshot::Entity(snapshot) => {
                (snapshot.schema(), &snapshot.0.attributes, Some(&*snapshot.0))
            }
        };
        refuse_unless(schema <= rules.schema, Refusal::Schema)?;
        let mut skipped = Misfits::default();
        let state = data.map(|data| self.fit(view, data, &mut skipped)).transpose()?;
        let mut bases =
            Vec::from_iter(rules.stored_attributes().map(|id| (id, view.values(row, id).base)));
        for (name, base) in saved.iter() {
            match rules.takes_base(rules.attributes.find_saved(name)) {
                Ok(attribute) => {
                    let own =
                        bases.partition_point(|&(other, _)| other.index() < attribute.index());
                    bases[own].1 = base;
                }
                Err(reason) => skipped.add(MisfitKind::Attribute, name, reason, 1),
            }
        }
        Ok(Plan { row, bases, state, skipped })
    }

    fn fit(
        &self,
        view: View,
        data: &'a EntityData,
        skipped: &mut Misfits,
    ) -> Result<FittedState<'a>, Refusal> {
        let (rules, state, row, record) =
            (view.rules, view.state, self.onto.row, &data.state.record);
        let names = NameReader::new(&data.state.names, rules, &state.symbols);
        let regenerates_alike =
            regeneration::is_alike(&record.regeneration, &names, &view.template(row).regen);
        refuse_unless(!data.has(SnapshotFormat::V2) || regenerates_alike, Refusal::RegenMismatch)?;
        refuse_unless(
            data.has(SnapshotFormat::V3) || state.instances.holdings(row).is_empty(),
            Refusal::ActiveState,
        )?;
        refuse_unless(
            data.has(SnapshotFormat::V4) || state.casts.of(row).is_none(),
            Refusal::ActiveState,
        )?;

        let mut fit = Fit::default();
        record.fit(&mut fit, rules, &names, skipped);
        let mut effects = record.effects.iter().zip(&fit.effects);
        let effects_fit = effects
            .all(|(saved, effect)| effect.is_some_and(|id| saved.has_shape_of(&rules.effects[id])));
        refuse_unless(effects_fit, Refusal::DefinitionChanged)?;
        let keeps = |(saved, effect): (&EffectRecord, &Option<EffectId>)| {
            let parent = saved
                .parent
                .filter(|_| saved.from_aura)
                .and_then(|link| fit.effects[link.instance as usize - 1]);
            parent.zip(*effect).is_none_or(|(parent, effect)| rules.is_aura_of(parent, effect))
        };
        refuse_unless(
            record.effects.iter().zip(&fit.effects).all(keeps),
            Refusal::DefinitionChanged,
        )?;
        if let Some((cast, timing)) = record.cast.as_ref().zip(data.cast_timing.as_ref()) {
            let ability = fit.cast.ok_or(Refusal::DefinitionChanged)?;
            let def = &rules.abilities[ability];
            let same = cast.pulses == def.pulses
                && is_unchanged(rules, timing.cast.as_deref(), def.cast.as_ref())
                && is_unchanged(rules, timing.channel.as_deref(), def.channel.as_ref());
            refuse_unless(same, Refusal::DefinitionChanged)?;
            refuse_unless(self.finds_target(view, cast, ability), Refusal::UnresolvedTarget)?;
        }
        refuse_unless(record.effects.len() <= rules.limits.effect_slots as usize, Refusal::NoSlot)?;
        state.check_room_for_instances(record.effects.len())?;
        Ok(FittedState { data, names, fit })
    }

    fn finds_target(&self, view: View, cast: &CastRecord, ability: AbilityId) -> bool {
        let Party::Outside(reference) = cast.target else { return true };
        let aims = |targeting| view.aim(targeting, self.onto, self.target).is_ok();
        let suits = match view.rules.abilities[ability].targeting {
            // The cast may have revived the corpse that its channel goes on with.
            Targeting::Dead => aims(Targeting::Dead) || cast.channelling && aims(Targeting::Other),
            Targeting::Any => aims(Targeting::Any),
            _ => aims(Targeting::Other),
        };
        suits
            && !self.target.is_nobody()
            && reference.is_none_or(|saved| self.reference == Some(saved))
    }

    fn run(&self, run: &mut Run) -> Result<Vec<Misfit>, Refusal> {
        let plan = self.plan(run.view());
        let Plan { row, bases, state, skipped } =
            plan.map_err(|reason| run.refuse(reason, self.onto, Attribution::default()))?;
        let restored = run.raise(row, Attribution::default(), Detail::Restored {});
        let replace = |run: &mut Run| {
            let mut ended = InstanceSlots::new();
            if let Some(state) = &state {
                ended = run.empty(row);
                self.install(run, state, &bases);
            } else {
                let change = &mut run.begin(row, Attribution::default());
                run.form_silently(change, &bases);
            }
            if run.view().has(row, EntityFlags::DEAD) {
                ended.extend(run.judge_corpse(row, &bases));
            }
            ended.into_iter().for_each(|parent| run.end_children(parent, Attribution::default()));
            // Being silent, it only drops the children of those that are now suspended.
            run.refresh_auras(row);
            run.check_deaths();
        };
        run.because(restored, |run| run.silently(replace));
        Ok(skipped.into_list())
    }

    fn install(
        &self,
        run: &mut Run,
        FittedState { data, names, fit }: &FittedState,
        bases: &Bases,
    ) {
        let (row, record, anchor) = (self.onto.row, &data.state.record, run.now());
        let numbers = &Vec::from_iter(
            record.effects.iter().map(|_| run.state.instances.last_number.next().0),
        );
        let into = &mut Install { run, row, names };
        if data.has(SnapshotFormat::V5) {
            local_clocks::set_fractions(&record.clocks, into);
        }
        let patches = &Patches::default();
        let outdated = record.install(
            into,
            Placement { fit, bases, anchor, numbers, patches, keeps_thresholds: false },
        );
        let state = &mut *into.run.state;
        let slots = state.instances.holdings(row);
        for (child, link) in slots
            .iter()
            .zip(&record.effects)
            .filter_map(|(held, saved)| Some((held.slot, saved.parent?)))
        {
            state.links.set_parent(child, Some(slots[link.instance as usize - 1].slot));
        }
        into.run.revise(row, &outdated, bases);
        if let Some((cast, ability)) = record.cast.as_ref().zip(fit.cast) {
            let lifecycle = into.run.state.casts.last_lifecycle.next();
            let handles = CastHandles { ability, lifecycle, ticket: None, outside: self.target };
            cast.prepare(into, handles).install(into.run);
        }
    }
}

impl Run<'_> {
    /// Takes away all that a snapshot replaces. Only a ticket hears of it. Returns the instances,
    /// whose children elsewhere have yet to end.
    fn empty(&mut self, row: Row) -> InstanceSlots {
        self.discard_cast(row);
        let all = self.view().choose(row, |_, _| true);
        all.iter().for_each(|&slot| self.discard(slot));
        self.clear_holdings(row);
        self.reset_fields(row);
        all
    }

    fn discard_cast(&mut self, row: Row) {
        let cast = self.state.casts.of(row).map(|slot| self.state.casts.end(slot));
        if let Some(ticket) = cast.and_then(|cast| cast.ticket) {
            let status = TicketStatus::Cancelled(CancelReason::Restored);
            self.finish_ticket(ticket, self.state.entities.who(row), status);
        }
    }

    /// A corpse lives again unless it meets the death rule. If it does, it does not die twice, but
    /// keeps only what the dead may have. Returns the instances that it lost.
    fn judge_corpse(&mut self, row: Row, bases: &Bases) -> InstanceSlots {
        let mut lost = InstanceSlots::new();
        let change = &mut self.begin(row, Attribution::default());
        if self.view().is_at_lethal_minimum(row) {
            self.discard_cast(row);
            self.state.entities[row].flags.insert(EntityFlags::FORMING);
            lost = self.view().choose(row, |instance, def| {
                !def.survives_death
                    || def.ends_with_source && instance.source().row == row
                    || instance.flags.contains(InstanceFlags::HELD_BY_CAST)
            });
            lost.iter().for_each(|&slot| self.retire(change, slot));
        } else {
            self.state.entities[row].flags.remove(EntityFlags::DEAD);
        }
        self.form_silently(change, bases);
        lost
    }
}
