//! Pending requests. An action is saved as the terms that the table of verbs gives, so no verb is named here.

use std::sync::Arc;

use crate::formula::{Binding, Body, Formula};
use crate::gameplay::Aliases;
use crate::handles::{ItemKey, SourceId, TicketNumber, Who, WorldId};
use crate::ids::Input;
use crate::number::Number;
use crate::rules::{Definitions, Queue, Step, Term, Unreadable, recompile};
use crate::save::codec::{Field, Map, record};
use crate::save::error::{Flaw, SaveError, ensure};
use crate::save::misfit::{MisfitKind, MisfitReason, Misfits};
use crate::save::sections::common::PlaceRecord;
use crate::save::sections::mix::Mix;
use crate::save::snapshot::{AnySnapshot, Snapshot};
use crate::state::{Call, Request, RestoreRequest, State, UseRequest, Work};
use crate::symbols::Symbols;
use crate::view::View;

record! {
    /// It has one of the last three.
    struct RequestRecord {
        0 ticket: u64,
        /// An action's target, the caster, or who is restored.
        1 subject?: Who,
        2 action?: Option<ActionRecord>,
        3 ability?: Option<UseRecord>,
        4 restore?: Option<RestoreRecord>,
    }

    struct ActionRecord {
        0 source?: Who,
        /// By path.
        1 terms: Map<String, TermRecord>,
        2 place?: Option<PlaceRecord>,
    }

    /// It has one of the five.
    struct TermRecord {
        0 name?: Option<String>,
        1 count?: Option<u32>,
        2 value?: Option<FormulaRecord>,
        3 entity?: Option<Who>,
        4 item?: Option<ItemKey>,
    }

    struct UseRecord {
        0 name: String,
        1 target?: Who,
        /// A list, since they are evaluated in order.
        2 inputs?: Vec<(String, FormulaRecord)>,
        3 place?: Option<PlaceRecord>,
    }

    struct RestoreRecord {
        0 snapshot: AnySnapshot,
        1 reference?: Option<SourceId>,
        2 target?: Who,
    }

    struct FormulaRecord {
        /// The value, if there is no formula.
        0 number?: Number,
        1 formula?: Option<String>,
        /// What the host's scope answered, in the order that it was asked.
        2 answers?: Vec<AnswerRecord>,
    }

    /// It is about an entity unless it has a value.
    struct AnswerRecord {
        0 name: String,
        1 entity?: Who,
        2 arguments?: Vec<String>,
        3 value?: Option<Number>,
    }
}

/// Queue by queue, each in its order.
pub(super) fn capture(view: View<'_>) -> impl Iterator<Item = RequestRecord> {
    let pending = Queue::ALL.into_iter().flat_map(move |queue| view.state.requests.queue(queue));
    pending.map(move |request| RequestRecord::capture(view, request))
}

pub(in crate::save) fn hash(view: View) -> u64 {
    let mut bytes = Vec::new();
    capture(view).for_each(|request| RequestRecord { ticket: 0, ..request }.pack(&mut bytes));
    let queued = Mix::default().word(xxhash_rust::xxh3::xxh3_64(&bytes));
    view.state.requests.deaths.iter().fold(queued, |mix, corpse| mix.word(corpse.to_bits())).end()
}

impl RequestRecord {
    fn capture(view: View, Request { ticket, work }: &Request) -> Self {
        let mut record = Self { ticket: ticket.0, subject: work.subject(), ..Self::default() };
        match work {
            Work::Action(step, call) => {
                record.action = Some(ActionRecord::capture(view, step, call))
            }
            Work::Use(request) => record.ability = Some(UseRecord::capture(view, request)),
            Work::Restore(request) => record.restore = Some(RestoreRecord::capture(request)),
        }
        record
    }

    pub(super) fn validate(&self) -> Result<(), SaveError> {
        let Self { ticket, subject: _, action, ability, restore } = self;
        let one = |choices: &[bool], otherwise| {
            let given = choices.iter().filter(|&&is_given| is_given).count();
            ensure(given == 1, otherwise)
                .map_err(|flaw| flaw.within(format_args!("request {ticket}")))
        };
        one(
            &[action.is_some(), ability.is_some(), restore.is_some()],
            "it needs one of `action`, `ability` and `restore`",
        )?;
        for (_, TermRecord { name, count, value, entity, item }) in
            action.iter().flat_map(|action| &*action.terms)
        {
            one(
                &[
                    name.is_some(),
                    count.is_some(),
                    value.is_some(),
                    entity.is_some(),
                    item.is_some(),
                ],
                "a term needs one of `name`, `count`, `value`, `entity` and `item`",
            )?;
        }
        restore.iter().try_for_each(|restore| Snapshot::checked(restore.snapshot.clone()).map(drop))
    }
}

impl ActionRecord {
    pub(in crate::save) fn capture(view: View, step: &Step, call: &Call) -> Self {
        let Call { target: _, source, place } = *call;
        let terms = step.to_terms(view.rules, &view.state.symbols).into_iter();
        let terms = terms.map(|(path, term)| (path, TermRecord::capture(view, term)));
        Self { source, terms: terms.collect(), place: place.map(Into::into) }
    }

    pub(in crate::save) fn call(&self, target: Who) -> Call {
        Call { target, source: self.source, place: self.place.map(Into::into) }
    }
}

impl UseRecord {
    pub(in crate::save) fn capture(view: View, request: &UseRequest) -> Self {
        let UseRequest { ability, caster: _, target, place, ref inputs } = *request;
        let inputs = inputs.iter().map(|(input, formula)| {
            (view.state.symbols.name(input.0).to_owned(), FormulaRecord::capture(view, formula))
        });
        let name = view.rules.abilities.name(ability).to_owned();
        Self { name, target, inputs: inputs.collect(), place: place.map(Into::into) }
    }
}

impl RestoreRecord {
    pub(in crate::save) fn capture(request: &RestoreRequest) -> Self {
        let RestoreRequest { ref snapshot, onto: _, reference, target } = *request;
        Self { snapshot: AnySnapshot::of(snapshot), reference, target }
    }
}

impl TermRecord {
    fn capture(view: View, term: Term) -> Self {
        match term {
            Term::Name(name) => Self { name: Some(name), ..Self::default() },
            Term::Count(count) => Self { count: Some(count), ..Self::default() },
            Term::Entity(entity) => Self { entity: Some(view.who(entity)), ..Self::default() },
            Term::Item(item) => Self { item: Some(item), ..Self::default() },
            Term::Formula(formula) => {
                Self { value: Some(FormulaRecord::capture(view, &formula)), ..Self::default() }
            }
        }
    }
}

impl FormulaRecord {
    fn capture(view: View, formula: &Formula) -> Self {
        let program = match &formula.0 {
            &Body::Constant(number) => return Self { number, ..Self::default() },
            Body::Program(program) => program,
        };
        let answers = program.bindings.iter().map(|binding| match binding {
            Binding::Entity { name, entity } => AnswerRecord {
                name: name.to_string(),
                entity: view.who(*entity),
                ..Default::default()
            },
            Binding::Value { name, arguments, value } => AnswerRecord {
                name: name.to_string(),
                entity: Who::NOBODY,
                arguments: arguments.iter().map(ToString::to_string).collect(),
                value: Some(*value),
            },
        });
        Self {
            formula: Some(program.text.to_string()),
            answers: answers.collect(),
            ..Self::default()
        }
    }
}

impl AnswerRecord {
    fn binding(&self, world: WorldId, aliases: &Aliases) -> Binding {
        let name = self.name.as_str().into();
        match self.value {
            None => Binding::Entity {
                name,
                entity: aliases.replayed_entity(self.entity).in_world(world),
            },
            Some(value) => {
                let arguments = self.arguments.iter().map(|it| it.as_str().into()).collect();
                Binding::Value { name, arguments, value }
            }
        }
    }
}

/// Turns records into requests that the rules can run.
pub(super) struct RequestLoader<'a> {
    pub(super) rules: &'a Definitions,
    pub(super) state: &'a mut State,
    pub(super) misfits: &'a mut Misfits,
}

impl RequestLoader<'_> {
    /// Queues the request, and returns whether a queue would accept it under these rules.
    pub(super) fn install(&mut self, record: &RequestRecord) -> Result<bool, SaveError> {
        let RequestRecord { ticket, subject, ref action, ref ability, ref restore } = *record;
        let mut reader = WorkReader {
            rules: self.rules,
            symbols: &mut self.state.symbols,
            world: self.state.world,
            aliases: &Aliases::default(),
            misfits: self.misfits,
        };
        let work = match (action, ability, restore) {
            (Some(action), ..) => {
                let step = reader
                    .step(action)
                    .map_err(|flaw| flaw.within(format_args!("request {ticket}")))?;
                step.map(|step| Work::Action(step, action.call(subject)))
            }
            (_, Some(usage), _) => reader.usage(usage, subject).map(Work::Use),
            (.., Some(RestoreRecord { snapshot, reference, target })) => {
                let snapshot = Snapshot::checked(snapshot.clone())?.pack();
                Some(Work::Restore(RestoreRequest {
                    snapshot,
                    onto: subject,
                    reference: *reference,
                    target: *target,
                }))
            }
            _ => unreachable!("validation found one of the three"),
        };
        let Some(work) = work.and_then(|work| self.checked(work)) else { return Ok(false) };
        self.state
            .requests
            .push(work.queue(self.rules), Request { ticket: TicketNumber(ticket), work });
        Ok(true)
    }

    fn checked(&mut self, work: Work) -> Option<Work> {
        let view = View { rules: self.rules, state: self.state };
        let verdict = match &work {
            Work::Action(step, _) => step.check(view.rules, &view.state.symbols),
            Work::Use(request) => view.check_use(request),
            Work::Restore(_) => Ok(()),
        };
        match verdict {
            Ok(()) => Some(work),
            Err(why) => self.misfits.reject(MisfitKind::Request, why.name(), MisfitReason::Invalid),
        }
    }
}

/// Turns stored actions and uses into those of a world. Each `None` has its reason among the misfits.
pub(in crate::save) struct WorkReader<'a> {
    pub(in crate::save) rules: &'a Definitions,
    pub(in crate::save) symbols: &'a mut Arc<Symbols>,
    pub(in crate::save) world: WorldId,
    /// For the entities that terms and formulas name.
    pub(in crate::save) aliases: &'a Aliases,
    pub(in crate::save) misfits: &'a mut Misfits,
}

impl WorkReader<'_> {
    pub(in crate::save) fn step(&mut self, action: &ActionRecord) -> Result<Option<Step>, Flaw> {
        let terms =
            action.terms.iter().map(|(path, TermRecord { name, count, value, entity, item })| {
                let term = match (name, value, entity) {
                    (Some(name), ..) => Term::Name(name.clone()),
                    (_, Some(value), _) => Term::Formula(self.formula(value)?),
                    (.., Some(who)) => {
                        Term::Entity(self.aliases.replayed_entity(*who).in_world(self.world))
                    }
                    _ => item.map_or(Term::Count(count.unwrap_or_default()), Term::Item),
                };
                Some((path.clone(), term))
            });
        let Some(terms) = terms.collect::<Option<Vec<_>>>() else { return Ok(None) };
        Ok(match Step::from_terms(terms, self.rules, self.symbols) {
            Ok(step) => Some(step),
            Err(Unreadable::Missing { kind, name }) => {
                self.misfits.reject(MisfitKind::of_definitions(kind), &name, MisfitReason::Missing)
            }
            Err(Unreadable::BadName(name)) => {
                self.misfits.reject(MisfitKind::Name, &name, MisfitReason::Invalid)
            }
            Err(Unreadable::Malformed(path)) => {
                return Err(Flaw::new(format_args!(
                    "the term `{path}` is missing, unknown or of the wrong sort"
                )));
            }
        })
    }

    pub(in crate::save) fn usage(
        &mut self,
        UseRecord { name, target, inputs, place }: &UseRecord,
        caster: Who,
    ) -> Option<UseRequest> {
        let ability = self.rules.abilities.find_saved(name);
        let ability = ability
            .or_else(|| self.misfits.reject(MisfitKind::Ability, name, MisfitReason::Missing))?;
        let inputs = inputs.iter().map(|(input, value)| {
            let symbols = &mut *self.symbols;
            let symbol = symbols.find(input).or_else(|| Arc::make_mut(symbols).intern(input).ok());
            let symbol = symbol
                .or_else(|| self.misfits.reject(MisfitKind::Name, input, MisfitReason::Invalid))?;
            Some((Input(symbol), self.formula(value)?))
        });
        Some(UseRequest {
            ability,
            caster,
            target: *target,
            place: place.map(Into::into),
            inputs: inputs.collect::<Option<_>>()?,
        })
    }

    fn formula(
        &mut self,
        FormulaRecord { number, formula, answers }: &FormulaRecord,
    ) -> Option<Formula> {
        let Some(text) = formula else { return Some((*number).into()) };
        let bindings =
            Vec::from_iter(answers.iter().map(|it| it.binding(self.world, self.aliases)));
        recompile(self.rules, self.symbols, text, &bindings)
            .or_else(|| self.misfits.reject(MisfitKind::Formula, text, MisfitReason::Invalid))
    }
}
