//! Building a world's state from a save, checking each row before it is used.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::bases::{RowBases, SavedBases};
use super::data::{WorldData, WorldSave};
use super::links::{Orphans, Saved, WaitingLinks};
use super::requests::RequestLoader;
use super::rows::RowRecord;
use crate::events::EventLog;
use crate::gameplay::{Callbacks, Run, Scratch, Tuning};
use crate::handles::{LifecycleNumber, Row, TicketNumber, Who, WorldId};
use crate::ids::TemplateId;
use crate::outcome::TicketStatus;
use crate::random::Random;
use crate::rules::{Definitions, EntityFlags};
use crate::save::error::{Flaw, SaveError, ensure};
use crate::save::misfit::{Misfit, MisfitKind, MisfitReason, Misfits};
use crate::save::sections::casts::{CastHandles, WaitingCast};
use crate::save::sections::common::{Holder, SavedEntity};
use crate::save::sections::context::{Install, NameReader};
use crate::save::sections::entities::Facts;
use crate::save::sections::local_clocks;
use crate::save::sections::patch::{Outdated, Patches};
use crate::save::sections::payloads;
use crate::save::sections::record::{Fit, Placement};
use crate::state::{Entities, State};
use crate::symbols::Symbols;
use crate::time::Time;

/// What to do with saved state that the rules have no place for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OnMisfit {
    /// Fail with [`SaveError::Misfits`], which names all of it.
    #[default]
    Refuse,
    /// Go on without it, and say what it was. An entity whose template is gone is left out whole.
    Drop,
}

/// What a save is loaded under.
pub(crate) struct Destination<'a> {
    pub(crate) rules: &'a Definitions,
    /// The rules' names, or a table that extends them.
    pub(crate) symbols: &'a Arc<Symbols>,
    pub(crate) callbacks: &'a Callbacks,
    pub(crate) world: WorldId,
    pub(crate) tuning: &'a Tuning,
}

/// A state that is whole, and the gameplay that changed rules call for in it.
pub(crate) struct Rebuilt {
    pub(crate) state: State,
    pub(crate) dropped: Vec<Misfit>,
    pub(crate) clipped: Vec<Misfit>,
    /// The living that now meet the death rule.
    pub(crate) doomed: Vec<Row>,
    pub(crate) orphans: Orphans,
    /// The casts whose targets were dropped.
    pub(crate) aimless: Vec<LifecycleNumber>,
    /// The tickets of dropped requests and casts, with whom each was about.
    pub(crate) abandoned: Vec<(TicketNumber, Who)>,
}

impl WorldSave {
    /// Whether memory can hold the world that it loads as.
    pub(crate) fn check_room(&self) -> Result<(), SaveError> {
        State::check_room(self.0.entities.footprint()).map_err(|_| SaveError::OutOfMemory)
    }

    pub(crate) fn rebuild(
        &self,
        destination: Destination,
        on_misfit: OnMisfit,
    ) -> Result<Rebuilt, SaveError> {
        let (data, Destination { rules, callbacks, tuning, .. }) = (&*self.0, &destination);
        if data.schema > rules.schema {
            return Err(SaveError::NewerSchema { found: data.schema, rules: rules.schema });
        }
        self.check_room()?;
        let mut state = blank(&destination, data)?;
        let (events, scratch) = (&mut EventLog::default(), &mut Scratch::default());
        let names = &NameReader::new(&data.entities.names, rules, &state.symbols);
        let mut loader = Loader::new(
            Run { rules, state: &mut state, events, callbacks, scratch },
            data,
            names,
            tuning,
        );
        loader.rows()?;
        let orphans = loader.links()?;
        loader.revise();
        let aimless = loader.casts()?;
        loader.requests()?;
        let Loader { mut misfits, abandoned, .. } = loader;
        payloads::install(&data.payloads, &mut state, rules, &mut misfits)?;
        let (clipped, dropped): (Vec<_>, Vec<_>) = misfits
            .into_list()
            .into_iter()
            .partition(|misfit| misfit.reason == MisfitReason::Clipped);
        if on_misfit == OnMisfit::Refuse && !dropped.is_empty() {
            return Err(SaveError::Misfits(dropped));
        }
        let doomed = Vec::from_iter(
            state.entities.rows().filter(|&row| state.entities.has(row, EntityFlags::DOOMED)),
        );
        doomed.iter().for_each(|&row| state.entities[row].flags.remove(EntityFlags::DOOMED));
        // Last, since the warnings that settling raised into nothing have used up event numbers.
        data.counters.install(&mut state);
        state.instances.free_retired();
        state.compact();
        Ok(Rebuilt { state, dropped, clipped, doomed, orphans, aimless, abandoned })
    }
}

/// A state with all that belongs to no entity.
fn blank(destination: &Destination, data: &WorldData) -> Result<State, SaveError> {
    let &Destination { rules, symbols, world, .. } = destination;
    let indices = data.entities.len() + data.vacant.len();
    ensure(indices <= rules.entity_limit(), "there are more entities than these rules allow")?;
    let (clock, random) = (data.clock.install(), Random(data.random));
    let mut state =
        State { world, clock, random, symbols: Arc::clone(symbols), ..State::new(rules, 0) };
    data.counters.install(&mut state);
    state.requests.deaths.extend(&data.deaths);
    state.entities.make_vacant_rows(indices);
    state.instances.reserve(data.entities.effects());
    for name in data.host_names.iter().filter(|name| symbols.find(name).is_none()) {
        Arc::make_mut(&mut state.symbols).intern(name).map_err(Flaw::new)?;
    }
    Ok(state)
}

/// The numbers of one kind of handle. Each must have been given out, and only once.
struct Numbers {
    kind: &'static str,
    last: u64,
    taken: FxHashSet<u64>,
}

impl Numbers {
    fn new(kind: &'static str, last: u64) -> Self {
        Self { kind, last, taken: FxHashSet::default() }
    }

    fn claim(&mut self, number: u64) -> Result<(), Flaw> {
        if (1..=self.last).contains(&number) && self.taken.insert(number) {
            return Ok(());
        }
        Err(Flaw::new(format_args!(
            "{} {number} is used twice, or is not between 1 and its counter",
            self.kind
        )))
    }
}

/// An entity whose instances have formulas to evaluate, which may read any other entity.
struct Unrevised {
    row: Row,
    outdated: Vec<Outdated>,
    bases: RowBases,
}

struct Loader<'a> {
    run: Run<'a>,
    data: &'a WorldData,
    names: &'a NameReader<'a>,
    bases: SavedBases,
    tuning: &'a Tuning,
    patches: Patches<'a>,
    fit: Fit,
    misfits: Misfits,
    /// Checked all at once, since there may be millions.
    instance_numbers: Vec<u64>,
    lifecycles: Numbers,
    tickets: Numbers,
    unrevised: Vec<Unrevised>,
    links: WaitingLinks,
    casts: Vec<WaitingCast>,
    dropped_entities: FxHashSet<Who>,
    abandoned: Vec<(TicketNumber, Who)>,
}

impl<'a> Loader<'a> {
    fn new(
        run: Run<'a>,
        data: &'a WorldData,
        names: &'a NameReader<'a>,
        tuning: &'a Tuning,
    ) -> Self {
        let mut misfits = Misfits::default();
        Self {
            bases: SavedBases::new(run.rules, data, &mut misfits),
            patches: Patches::new(run.rules, &data.effect_formulas),
            run,
            data,
            names,
            tuning,
            fit: Fit::default(),
            misfits,
            instance_numbers: Vec::new(),
            lifecycles: Numbers::new("lifecycle", data.counters.lifecycles),
            tickets: Numbers::new("ticket", data.counters.tickets),
            unrevised: Vec::new(),
            links: WaitingLinks::default(),
            casts: Vec::new(),
            dropped_entities: FxHashSet::default(),
            abandoned: Vec::new(),
        }
    }

    fn rows(&mut self) -> Result<(), SaveError> {
        for &who in &self.data.vacant {
            self.take_index(who)
                .map_err(|flaw| flaw.within(format_args!("vacant index {}", SavedEntity(who))))?;
            self.run.state.entities.release(who.row);
        }
        self.instance_numbers.try_reserve_exact(self.data.entities.effects())?;
        let mut rows = self.data.entities.reader();
        while let Some(saved) = rows.next()? {
            self.check(saved).map_err(|flaw| {
                flaw.within(format_args!("entity {}", SavedEntity(saved.entity)))
            })?;
            match self.names.require(saved.template, &mut self.misfits) {
                Some(template) => self.install(saved, template),
                None => self.leave_out(saved),
            }
        }
        // They come as a few rising runs, which this sort merges.
        self.instance_numbers.sort();
        ensure(
            self.instance_numbers.is_sorted_by(|one, next| one < next),
            "two instances have the same number",
        )?;
        Ok(())
    }

    fn links(&mut self) -> Result<Orphans, Flaw> {
        let saved = Saved {
            instance_numbers: &self.instance_numbers,
            dropped_entities: &self.dropped_entities,
        };
        std::mem::take(&mut self.links).install(&mut self.run, &saved, &mut self.misfits)
    }

    fn revise(&mut self) {
        for Unrevised { row, outdated, bases } in std::mem::take(&mut self.unrevised) {
            self.run.revise(row, &outdated, &bases.all);
            bases.note_clipped(self.run.view(), row, &mut self.misfits);
        }
    }

    /// There are as many indices as entities and vacancies, so if none is taken twice, all are taken.
    fn take_index(&mut self, Who { row, serial }: Who) -> Result<(), Flaw> {
        ensure((1..=Entities::LAST_SERIAL).contains(&serial), "the serial is out of range")?;
        let header = self
            .run
            .state
            .entities
            .headers
            .get_mut(row.index())
            .filter(|header| header.serial == 0);
        header
            .ok_or_else(|| Flaw::new("its index is used twice, or a lower one is missing"))?
            .serial = serial;
        Ok(())
    }

    fn check(&mut self, saved: &RowRecord) -> Result<(), Flaw> {
        let (Facts { dead, key, regeneration_lag, instances, lifecycle, ticket, .. }, record) =
            (&saved.facts, &saved.state);
        self.take_index(saved.entity)?;
        record.validate(self.names, Holder::World)?;
        ensure(
            key.is_none_or(|key| self.run.state.entities.with_key(key).is_none()),
            "another entity has its key",
        )?;
        ensure(
            (Time::ZERO..=self.run.now()).contains(regeneration_lag),
            "`regeneration_lag` must be between 0 and the time",
        )?;

        ensure(
            instances.len() == record.effects.len(),
            "`instances` must have one number for each effect",
        )?;
        let in_range =
            instances.iter().all(|number| (1..=self.data.counters.instances).contains(number));
        ensure(
            in_range && instances.is_sorted_by(|one, next| one < next),
            "`instances` must rise, from 1 up to their counter at most",
        )?;
        self.instance_numbers.extend(instances);

        ensure(lifecycle.is_some() == record.cast.is_some(), "`cast` and `lifecycle` go together")?;
        ensure(ticket.is_none() || record.cast.is_some(), "a `ticket` needs a cast")?;
        ensure(!dead || record.cast.is_none(), "the dead cannot cast")?;
        lifecycle.map_or(Ok(()), |number| self.lifecycles.claim(number))?;
        ticket.map_or(Ok(()), |number| self.tickets.claim(number))
    }

    #[cold]
    fn leave_out(&mut self, saved: &RowRecord) {
        self.run.state.entities.release(saved.entity.row);
        self.dropped_entities.insert(saved.entity);
        self.abandoned
            .extend(saved.facts.ticket.map(|ticket| (TicketNumber(ticket), saved.entity)));
    }

    fn install(&mut self, saved: &RowRecord, template: TemplateId) {
        let RowRecord { entity, template: _, facts, attributes, state: record } = saved;
        let (rules, names, row, fit) = (self.run.rules, self.names, entity.row, &mut self.fit);
        self.run.state.entities.occupy(rules, row, template);
        facts.install(&mut self.run.state.entities, row);
        let bases = self.bases.of_row(rules, template, attributes, names, &mut self.misfits);
        bases.retune(self.tuning.bases_of(row));
        record.fit(fit, rules, names, &mut self.misfits);
        let fitting =
            fit.effects.iter_mut().zip(&record.effects).filter(|(effect, _)| effect.is_some());
        for (effect, saved) in fitting.skip(rules.limits.effect_slots as usize) {
            *effect = self.misfits.reject(
                MisfitKind::Effect,
                &names.table[saved.effect],
                MisfitReason::NoSlot,
            );
        }

        let placement = Placement {
            fit,
            bases: &bases.all,
            anchor: self.run.now() - facts.regeneration_lag,
            numbers: &facts.instances,
            patches: &self.patches,
            // Another try could settle them, and the world would no longer be the one that was saved.
            keeps_thresholds: facts.unstable,
        };
        let into = &mut Install { run: &mut self.run, row, names };
        local_clocks::start(&record.clocks, into);
        let outdated = record.install(into, placement);
        self.links.note_entity(row, facts);
        let fitted = record.effects.iter().zip(&fit.effects).filter(|(_, effect)| effect.is_some());
        for ((saved, _), held) in fitted.zip(into.run.state.instances.holdings(row)) {
            self.links.note_instance(into.run, held.slot, saved.parent);
            if into.run.state.instances[held.slot].stacks() < saved.stacks {
                self.misfits.add(
                    MisfitKind::Effect,
                    &names.table[saved.effect],
                    MisfitReason::Clipped,
                    1,
                );
            }
        }
        let ticket = facts.ticket.map(TicketNumber);
        if let (Some(cast), Some(ability), Some(number)) = (&record.cast, fit.cast, facts.lifecycle)
        {
            let handles = CastHandles {
                ability,
                lifecycle: LifecycleNumber(number),
                ticket,
                outside: Who::NOBODY,
            };
            self.casts.push(cast.prepare(into, handles));
        } else if let Some(ticket) = ticket {
            self.abandoned.push((ticket, *entity));
        }
        if outdated.is_empty() {
            bases.note_clipped(self.run.view(), row, &mut self.misfits);
        } else {
            self.unrevised.push(Unrevised { row, outdated, bases: bases.clone() });
        }
    }

    /// Returns those whose targets were dropped.
    fn casts(&mut self) -> Result<Vec<LifecycleNumber>, Flaw> {
        let mut aimless = Vec::new();
        for waiting in std::mem::take(&mut self.casts) {
            let (cast, state) = (&waiting.cast, &mut *self.run.state);
            if self.dropped_entities.contains(&cast.target) {
                aimless.push(cast.lifecycle);
            } else if !cast.target.is_nobody() && state.entities.find(cast.target).is_none() {
                let [caster, target] =
                    [state.entities.who(cast.caster), cast.target].map(SavedEntity);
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
            waiting.install(&mut self.run);
        }
        Ok(aimless)
    }

    fn requests(&mut self) -> Result<(), SaveError> {
        let mut pending = Vec::from_iter(&self.data.pending);
        pending.sort_by_key(|request| request.ticket);
        let mut loader = RequestLoader {
            rules: self.run.rules,
            state: self.run.state,
            misfits: &mut self.misfits,
        };
        for request in pending {
            self.tickets.claim(request.ticket)?;
            if !loader.install(request)? {
                self.abandoned.push((TicketNumber(request.ticket), request.subject));
            }
        }
        Ok(())
    }
}
