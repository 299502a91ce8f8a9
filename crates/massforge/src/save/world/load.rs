//! Building a world's state from a save, checking each row before it is used.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::data::WorldData;
use super::row::PackedRow;
use super::{OnMisfit, WorldSave, terms};
use crate::events::{EventId, EventLog};
use crate::gameplay::{Callbacks, Run, Scratch};
use crate::handles::{InstanceNumber, LifecycleNumber, Row, TicketNumber, Who, WorldId};
use crate::ids::{AttributeId, EffectId, TemplateId};
use crate::number::Number;
use crate::outcome::TicketStatus;
use crate::random::Random;
use crate::rules::Definitions;
use crate::rules::EntityFlags;
use crate::save::fit::{Fitter, attribute_for};
use crate::save::install::{Changes, Installer, Outdated};
use crate::saved::error::{Flaw, ensure};
use crate::saved::lexicon::{Lexicon, Resolved};
use crate::saved::misfit::Misfits;
use crate::saved::validate::Holder;
use crate::saved::{Misfit, MisfitKind, MisfitReason, SaveError, SavedEntity};
use crate::state::{Cast, Entities, Request, State};
use crate::symbols::Symbols;
use crate::time::Time;

/// A state that is whole, and the gameplay that changed rules call for in it.
pub(crate) struct Rebuilt {
    pub(crate) state: State,
    pub(crate) dropped: Vec<Misfit>,
    /// The living that now meet the death rule.
    pub(crate) doomed: Vec<Row>,
    /// The casts whose targets were dropped.
    pub(crate) aimless: Vec<LifecycleNumber>,
    /// The tickets of dropped requests and casts, with whom each was about.
    pub(crate) abandoned: Vec<(TicketNumber, Who)>,
}

/// `symbols` are the rules', or a table that extends them.
pub(crate) fn rebuild(
    (rules, symbols, callbacks): (&Definitions, &Arc<Symbols>, &Callbacks),
    save: &WorldSave,
    world: WorldId,
    on_misfit: OnMisfit,
) -> Result<Rebuilt, SaveError> {
    let data = &*save.0;
    if data.schema > rules.schema {
        return Err(SaveError::NewerSchema { found: data.schema, rules: rules.schema });
    }
    let mut state = blank((rules, symbols), data, world)?;
    let (events, scratch) = (&mut EventLog::default(), &mut Scratch::default());
    let names = &Resolved::new(&data.entities.names, rules);
    let mut loader =
        Loader::new(Run { rules, state: &mut state, events, callbacks, scratch }, data, names);
    loader.rows()?;
    let aimless = loader.casts()?;
    loader.requests()?;
    let Loader { misfits, abandoned, .. } = loader;
    let dropped = misfits.into_list();
    if on_misfit == OnMisfit::Refuse && !dropped.is_empty() {
        return Err(SaveError::Misfits(dropped));
    }
    let doomed = Vec::from_iter(
        state.entities.rows().filter(|&row| state.entities.has(row, EntityFlags::DOOMED)),
    );
    doomed.iter().for_each(|&row| state.entities[row].flags.remove(EntityFlags::DOOMED));
    state.last_event = EventId(data.counters.events);
    state.instances.free_retired();
    state.compact();
    Ok(Rebuilt { state, dropped, doomed, aimless, abandoned })
}

/// A state with all that belongs to no entity.
fn blank(
    (rules, symbols): (&Definitions, &Arc<Symbols>),
    data: &WorldData,
    world: WorldId,
) -> Result<State, Flaw> {
    let indices = data.entities.count as usize + data.vacant.len();
    ensure(indices <= rules.entity_limit(), "there are more entities than these rules allow")?;
    let mut state =
        State { world, clock: data.clock, random: Random(data.random), ..State::new(rules, 0) };
    state.symbols = Arc::clone(symbols);
    state.instances.last_number = InstanceNumber(data.counters.instances);
    state.casts.last_lifecycle = LifecycleNumber(data.counters.lifecycles);
    state.requests.last_ticket = TicketNumber(data.counters.tickets);
    state.requests.deaths.extend(data.deaths.iter().map(|corpse| corpse.0));
    state.entities.make_vacant_rows(indices);
    let made = usize::try_from(data.counters.instances).unwrap_or(usize::MAX);
    state.instances.reserve(made.min(data.entities.most_effects()));
    for name in &data.host_names {
        Arc::make_mut(&mut state.symbols).intern(name).map_err(Flaw::new)?;
    }
    Ok(state)
}

type BaseList = Vec<(AttributeId, Number)>;

struct Loader<'a> {
    run: Run<'a>,
    data: &'a WorldData,
    names: &'a Resolved<'a>,
    /// Where each of the saved bases goes.
    attributes: Vec<Option<AttributeId>>,
    changes: FxHashMap<EffectId, Changes>,
    misfits: Misfits,
    /// The bases of the row that is being loaded.
    bases: BaseList,
    instance_numbers: Vec<u64>,
    lifecycles: FxHashSet<u64>,
    tickets: FxHashSet<u64>,
    /// What has to wait until every entity exists.
    outdated: Vec<(Row, Vec<Outdated>, BaseList)>,
    casts: Vec<(Cast, Vec<Number>)>,
    dropped_entities: FxHashSet<Who>,
    abandoned: Vec<(TicketNumber, Who)>,
}

/// Checks that a handle's number was given out, and only once.
fn claim(taken: &mut FxHashSet<u64>, number: u64, last: u64, kind: &str) -> Result<(), Flaw> {
    if (1..=last).contains(&number) && taken.insert(number) {
        return Ok(());
    }
    Err(Flaw::new(format_args!(
        "{kind} {number} is used twice, or is not between 1 and its counter"
    )))
}

impl<'a> Loader<'a> {
    fn new(run: Run<'a>, data: &'a WorldData, names: &'a Resolved<'a>) -> Self {
        let mut misfits = Misfits::default();
        let attributes = data.entities.attributes.iter().map(|name| {
            let lose = |reason| {
                misfits.add(MisfitKind::Attribute, name, reason, data.entities.count.into())
            };
            attribute_for(run.rules, name).map_err(lose).ok()
        });
        Self {
            attributes: attributes.collect(),
            changes: terms::changes(run.rules, &data.effect_formulas),
            run,
            data,
            names,
            misfits,
            bases: Vec::new(),
            instance_numbers: Vec::new(),
            lifecycles: FxHashSet::default(),
            tickets: FxHashSet::default(),
            outdated: Vec::new(),
            casts: Vec::new(),
            dropped_entities: FxHashSet::default(),
            abandoned: Vec::new(),
        }
    }

    fn rows(&mut self) -> Result<(), Flaw> {
        let data = self.data;
        for &entity in &data.vacant {
            self.take_index(entity)
                .map_err(|flaw| flaw.within(format_args!("vacant index {entity}")))?;
            self.run.state.entities.release(entity.0.row);
        }
        data.entities.for_each(|row| {
            self.row(row).map_err(|flaw| flaw.within(format_args!("entity {}", row.entity)))
        })?;
        self.instance_numbers.sort_unstable();
        ensure(
            self.instance_numbers.is_sorted_by(|one, next| one < next),
            "two instances have the same number",
        )?;
        for (row, outdated, bases) in std::mem::take(&mut self.outdated) {
            self.run.revise(row, &outdated, &bases);
        }
        Ok(())
    }

    /// There are as many indices as entities and vacancies, so if none is taken twice, all are taken.
    fn take_index(&mut self, entity: SavedEntity) -> Result<(), Flaw> {
        ensure(
            (1..=Entities::LAST_SERIAL).contains(&entity.serial()),
            "the serial is out of range",
        )?;
        let header = self
            .run
            .state
            .entities
            .headers
            .get_mut(entity.0.row.index())
            .filter(|header| header.serial == 0);
        header
            .ok_or_else(|| Flaw::new("its index is used twice, or a lower one is missing"))?
            .serial = entity.serial();
        Ok(())
    }

    fn check(&mut self, saved: &PackedRow) -> Result<(), Flaw> {
        let (facts, record, counters) = (&saved.facts, &saved.state, self.data.counters);
        self.take_index(saved.entity)?;
        record.validate(self.names, Holder::World)?;
        let entities = &self.run.state.entities;
        ensure(
            facts.key.is_none_or(|key| entities.with_key(key).is_none()),
            "another entity has its key",
        )?;
        let lag = Time::ZERO..=self.run.now();
        ensure(
            lag.contains(&facts.regeneration_lag),
            "`regeneration_lag` must be between 0 and the time",
        )?;

        let numbers = &facts.instances;
        ensure(
            numbers.len() == record.effects.len(),
            "`instances` must have one number for each effect",
        )?;
        let in_range = numbers.iter().all(|number| (1..=counters.instances).contains(number));
        ensure(
            in_range && numbers.is_sorted_by(|one, next| one < next),
            "`instances` must rise, from 1 up to their counter at most",
        )?;
        self.instance_numbers.extend(numbers);

        ensure(
            facts.lifecycle.is_some() == record.cast.is_some(),
            "`cast` and `lifecycle` go together",
        )?;
        ensure(facts.ticket.is_none() || record.cast.is_some(), "a `ticket` needs a cast")?;
        ensure(!facts.dead || record.cast.is_none(), "the dead cannot cast")?;
        facts.lifecycle.map_or(Ok(()), |number| {
            claim(&mut self.lifecycles, number, counters.lifecycles, "lifecycle")
        })?;
        facts
            .ticket
            .map_or(Ok(()), |number| claim(&mut self.tickets, number, counters.tickets, "ticket"))
    }

    fn row(&mut self, saved: &PackedRow) -> Result<(), Flaw> {
        self.check(saved)?;
        let (rules, names, who) = (self.run.rules, self.names, saved.entity.0);
        let (facts, row) = (&saved.facts, who.row);
        let mut fitter = Fitter { rules, names, misfits: &mut self.misfits };
        let Some(template) = fitter.find(&rules.templates, &saved.template) else {
            self.run.state.entities.release(row);
            self.dropped_entities.insert(who);
            self.abandoned.extend(facts.ticket.map(|ticket| (TicketNumber(ticket), who)));
            return Ok(());
        };
        let entities = &mut self.run.state.entities;
        entities.occupy(rules, row, template);
        entities[row].flags.set(EntityFlags::DEAD, facts.dead);
        entities[row].flags.set(EntityFlags::UNSTABLE, facts.unstable);
        entities.set_key(row, facts.key);
        facts.source_id.into_iter().for_each(|id| entities.set_source_id(row, id));
        self.gather_bases(template, &saved.attributes);
        self.install(saved);
        Ok(())
    }

    /// Later ones win, so an attribute that the save lacks starts as it would at a spawn.
    fn gather_bases(&mut self, template: TemplateId, saved: &[Number]) {
        let rules = self.run.rules;
        self.bases.clear();
        self.bases.extend(rules.attributes.iter().map(|(id, def)| (id, def.initial)));
        let saved = self.attributes.iter().zip(saved).filter_map(|(&id, &base)| Some((id?, base)));
        for (id, base) in rules.templates[template].attributes.iter().copied().chain(saved) {
            self.bases[id.index()].1 = base;
        }
    }

    fn install(&mut self, saved: &PackedRow) {
        let (rules, names, who) = (self.run.rules, self.names, saved.entity.0);
        let (facts, record, row) = (&saved.facts, &saved.state, who.row);
        let fit = Fitter { rules, names, misfits: &mut self.misfits }.record(record);
        let anchor = self.run.now() - facts.regeneration_lag;
        let mut installer = Installer { run: &mut self.run, names, row };
        let change = &mut installer.begin(record, &fit, anchor);
        let (mut outdated, mut slots, unchanged) =
            (Vec::new(), rules.limits.effect_slots, Changes::default());
        for ((saved, &effect), &number) in
            record.effects.iter().zip(&fit.effects).zip(&facts.instances)
        {
            let Some(effect) = effect else { continue };
            if slots == 0 {
                self.misfits.add(
                    MisfitKind::Effect,
                    names.text(&saved.effect),
                    MisfitReason::NoSlot,
                    1,
                );
                continue;
            }
            slots -= 1;
            let changes = self.changes.get(&effect).unwrap_or(&unchanged);
            outdated.extend(installer.effect(
                change,
                (saved, effect),
                (InstanceNumber(number), changes),
            ));
        }
        let ticket = facts.ticket.map(TicketNumber);
        match record.cast.as_ref().zip(fit.cast).zip(facts.lifecycle) {
            Some((cast, number)) => self.casts.push(installer.cast(
                cast,
                Who::NOBODY,
                (LifecycleNumber(number), ticket),
            )),
            None => self.abandoned.extend(ticket.map(|ticket| (ticket, who))),
        }
        // Another try could settle them, and the world would no longer be the one that was saved.
        change.keeps_thresholds = facts.unstable;
        self.run.form_silently(change, &self.bases);
        if !outdated.is_empty() {
            self.outdated.push((row, outdated, self.bases.clone()));
        }
    }

    /// Returns those whose targets were dropped.
    fn casts(&mut self) -> Result<Vec<LifecycleNumber>, Flaw> {
        let mut aimless = Vec::new();
        for (cast, inputs) in std::mem::take(&mut self.casts) {
            let state = &mut *self.run.state;
            if self.dropped_entities.contains(&cast.target) {
                aimless.push(cast.lifecycle);
            } else if !cast.target.is_nobody() && state.entities.find(cast.target).is_none() {
                let (caster, target) =
                    (SavedEntity(state.entities.who(cast.caster)), SavedEntity(cast.target));
                return Err(Flaw::new(format_args!(
                    "entity {caster}: its cast's target {target} does not exist"
                )));
            }
            if let Some(ticket) = cast.ticket {
                state.requests.set_status(
                    ticket,
                    TicketStatus::Running(cast.lifecycle.in_world(state.world)),
                );
            }
            self.run.resume(cast, &inputs);
        }
        Ok(aimless)
    }

    fn requests(&mut self) -> Result<(), Flaw> {
        let mut requests = Vec::from_iter(&self.data.requests);
        requests.sort_by_key(|request| request.ticket);
        for saved in requests {
            claim(&mut self.tickets, saved.ticket, self.data.counters.tickets, "ticket")?;
            let (rules, ticket) = (self.run.rules, TicketNumber(saved.ticket));
            match saved.work.resolve(rules, self.run.state, &mut self.misfits) {
                Some(work) => {
                    self.run.state.requests.push(work.queue(rules), Request { ticket, work })
                }
                None => self.abandoned.push((ticket, saved.work.subject())),
            }
        }
        Ok(())
    }
}
