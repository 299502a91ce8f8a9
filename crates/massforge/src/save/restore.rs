//! Restoring a snapshot onto an entity, as one transaction: every check comes before any change.

use super::fit::{Fit, Fitter, attribute_for};
use super::install::{Bases, Changes, Installer};
use super::wording::is_unchanged;
use crate::events::Detail;
use crate::gameplay::{Attribution, Run};
use crate::handles::{Entity, Row, SourceId, Who};
use crate::ids::{AbilityId, AttributeId};
use crate::number::Number;
use crate::outcome::{CancelReason, Refusal, TicketStatus};
use crate::rules::EntityFlags;
use crate::rules::{EffectDef, ExpiryPolicy, Lifetime, Rhythm, Targeting};
use crate::saved::lexicon::Spelled;
use crate::saved::misfit::Misfits;
use crate::saved::record::{Party, SavedCast, SavedEffect};
use crate::saved::snapshot::{EntityData, SavedBases, Snapshot};
use crate::saved::{AttributeSnapshot, EntitySnapshot, Misfit, MisfitKind, SnapshotFormat};
use crate::state::{InstanceFlags, RestoreRequest};
use crate::view::View;

/// A snapshot, and the entity that it is to be restored onto.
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

    pub(crate) fn request(&self, view: View) -> RestoreRequest {
        let (onto, target) = (view.who(Some(self.onto)), view.who(self.target));
        RestoreRequest { snapshot: self.snapshot.clone(), onto, reference: self.reference, target }
    }
}

/// A restore that nothing refuses.
struct Plan {
    row: Row,
    /// Every stored attribute, with the snapshot's bases after the destination's own.
    bases: Vec<(AttributeId, Number)>,
    fit: Fit,
    skipped: Misfits,
}

fn refuse_unless(holds: bool, refusal: Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(refusal) }
}

impl SavedEffect<String> {
    /// Whether its stacks, clocks and shield all have a place in the definition, which asks for no other clock.
    fn has_shape_of(&self, def: &EffectDef) -> bool {
        let finite = matches!(def.lifetime, Lifetime::Finite(_));
        self.stacks <= def.stacking.limit
            && self.duration.is_some() == finite
            && self.stack_timers.is_empty() != (finite && def.stacking.expiry == ExpiryPolicy::Each)
            && self.pulse.is_none() == matches!(def.rhythm, Rhythm::None)
            && (self.shield.is_none() || def.shield.is_some())
    }
}

impl RestoreRequest {
    /// What a restore would skip, or why it would be refused.
    pub(crate) fn check(&self, view: View) -> Result<Vec<Misfit>, Refusal> {
        self.plan(view).map(|plan| plan.skipped.into_list())
    }

    fn plan(&self, view: View) -> Result<Plan, Refusal> {
        let row = view.state.entities.find(self.onto).ok_or(Refusal::Stale)?;
        let (schema, saved) = match &self.snapshot {
            Snapshot::Attributes(snapshot) => (snapshot.schema(), &snapshot.0.attributes),
            Snapshot::Entity(snapshot) => (snapshot.schema(), &snapshot.0.attributes),
        };
        refuse_unless(schema <= view.rules.schema, Refusal::Schema)?;
        let mut skipped = Misfits::default();
        let fit = match &self.snapshot {
            Snapshot::Attributes(_) => Fit::default(),
            Snapshot::Entity(snapshot) => self.fit_state(view, &snapshot.0, &mut skipped)?,
        };
        Ok(Plan { row, bases: bases(view, row, saved, &mut skipped), fit, skipped })
    }

    fn fit_state(
        &self,
        view: View,
        data: &EntityData,
        misfits: &mut Misfits,
    ) -> Result<Fit, Refusal> {
        let (rules, row, record) = (view.rules, self.onto.row, &data.state);
        refuse_unless(
            !data.has(SnapshotFormat::V2) || regenerates_alike(view, row, data),
            Refusal::RegenMismatch,
        )?;
        let has_effects = view.state.instances.of(row).next().is_some();
        refuse_unless(data.has(SnapshotFormat::V3) || !has_effects, Refusal::ActiveState)?;
        refuse_unless(
            data.has(SnapshotFormat::V4) || view.state.casts.of(row).is_none(),
            Refusal::ActiveState,
        )?;

        let fit = Fitter { rules, names: Spelled, misfits }.record(record);
        let mut effects = record.effects.iter().zip(&fit.effects);
        let effects_fit = effects
            .all(|(saved, effect)| effect.is_some_and(|id| saved.has_shape_of(&rules.effects[id])));
        refuse_unless(effects_fit, Refusal::DefinitionChanged)?;
        if let Some((cast, timing)) = record.cast.as_ref().zip(data.cast_timing.as_ref()) {
            let ability = fit.cast.ok_or(Refusal::DefinitionChanged)?;
            let def = &rules.abilities[ability];
            let same = cast.pulses == def.pulses
                && is_unchanged(rules, timing.cast.as_deref(), def.cast.as_ref())
                && is_unchanged(rules, timing.channel.as_deref(), def.channel.as_ref());
            refuse_unless(same, Refusal::DefinitionChanged)?;
            refuse_unless(self.resolves(view, cast, ability), Refusal::UnresolvedTarget)?;
        }
        refuse_unless(record.effects.len() <= rules.limits.effect_slots as usize, Refusal::NoSlot)?;
        Ok(fit)
    }

    fn resolves(&self, view: View, cast: &SavedCast<String>, ability: AbilityId) -> bool {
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
}

fn bases(
    view: View,
    row: Row,
    saved: &SavedBases,
    skipped: &mut Misfits,
) -> Vec<(AttributeId, Number)> {
    let own = view.rules.stored_attributes().map(|id| (id, view.values(row, id).base));
    let saved = saved.iter().filter_map(|(name, base)| {
        let attribute = attribute_for(view.rules, name);
        Some((
            attribute.map_err(|reason| skipped.add(MisfitKind::Attribute, name, reason, 1)).ok()?,
            base,
        ))
    });
    own.chain(saved).collect()
}

fn regenerates_alike(view: View, row: Row, data: &EntityData) -> bool {
    let (rules, saved) = (&view.template(row).regen, &data.state.regeneration);
    rules.len() == saved.len()
        && rules.iter().all(|rule| {
            saved.iter().any(|(name, flow)| {
                view.rules.attributes.find_saved(name) == Some(rule.attribute)
                    && flow.interval() == rule.interval
            })
        })
}

impl Run<'_> {
    /// Restores a snapshot, whether it was called directly or waited in a queue.
    pub(crate) fn restore(&mut self, request: &RestoreRequest) -> Result<Vec<Misfit>, Refusal> {
        let plan = request.plan(self.view());
        let plan =
            plan.map_err(|reason| self.refuse(reason, request.onto, Attribution::default()))?;
        let row = plan.row;
        let restored = self.raise(row, Attribution::default(), Detail::Restored {});
        self.because(restored, |run| {
            run.silently(|run| {
                match &request.snapshot {
                    Snapshot::Attributes(_) => run.form_again(row, &plan.bases),
                    Snapshot::Entity(snapshot) => {
                        run.replace_state(&snapshot.0, &plan, request.target)
                    }
                }
                if run.view().has(row, EntityFlags::DEAD) {
                    run.judge_corpse(row, &plan.bases);
                }
                run.check_deaths();
            })
        });
        Ok(plan.skipped.into_list())
    }

    fn form_again(&mut self, row: Row, bases: &Bases) {
        let change = &mut self.begin(row, Attribution::default());
        self.form_silently(change, bases);
    }

    fn replace_state(&mut self, data: &EntityData, plan: &Plan, target: Who) {
        let (Plan { row, bases, fit, .. }, record, now) = (plan, &data.state, self.now());
        self.empty(*row);
        let mut installer = Installer { run: self, names: Spelled, row: *row };
        let change = &mut installer.begin(record, fit, now);
        let mut outdated = Vec::new();
        for effect in record.effects.iter().zip(fit.effects.iter().flatten().copied()) {
            let number = installer.run.state.instances.last_number.next();
            outdated.extend(installer.effect(change, effect, (number, &Changes::default())));
        }
        let cast = record.cast.as_ref().zip(fit.cast).map(|cast| {
            let lifecycle = installer.run.state.casts.last_lifecycle.next();
            installer.cast(cast, target, (lifecycle, None))
        });
        self.form_silently(change, bases);
        self.revise(*row, &outdated, bases);
        if let Some((cast, inputs)) = cast {
            self.resume(cast, &inputs);
        }
    }

    /// Takes away all that a snapshot replaces. Only a ticket hears of it.
    fn empty(&mut self, row: Row) {
        self.discard_cast(row);
        self.view()
            .choose(row, |_, _| true)
            .into_iter()
            .for_each(|slot| self.state.instances.retire(self.rules, slot));
        self.clear_holdings(row);
    }

    fn discard_cast(&mut self, row: Row) {
        let cast = self.state.casts.of(row).map(|slot| self.state.casts.end(slot));
        if let Some(ticket) = cast.and_then(|cast| cast.ticket) {
            let status = TicketStatus::Cancelled(CancelReason::Restored);
            self.finish_ticket(ticket, self.state.entities.who(row), status);
        }
    }

    /// A corpse lives again unless it meets the death rule. If it does, it does not die twice, but
    /// keeps only what the dead may have.
    fn judge_corpse(&mut self, row: Row, bases: &Bases) {
        let change = &mut self.begin(row, Attribution::default());
        if self.view().is_at_lethal_minimum(row) {
            self.discard_cast(row);
            self.state.entities[row].flags.insert(EntityFlags::FORMING);
            let lost = self.view().choose(row, |instance, def| {
                !def.survives_death || instance.flags.contains(InstanceFlags::HELD_BY_CAST)
            });
            lost.into_iter().for_each(|slot| self.retire(change, slot));
        } else {
            self.state.entities[row].flags.remove(EntityFlags::DEAD);
        }
        self.form_silently(change, bases);
    }
}
