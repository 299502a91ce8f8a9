//! The one boundary at which gameplay asks the host. A recording notes each answer here, and a replay
//! gives it in the host's place.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::aliases::Aliases;
use super::frame::Frame;
use super::host::Context;
use super::run::{ActionContext, Run};
use crate::action::Action;
use crate::handles::{Entity, Who};
use crate::ids::{Area, HostActionId, HostFunctionId, Input};
use crate::number::Number;
use crate::outcome::Warning;
use crate::view::View;

type AreaCallback = Box<dyn Fn(&Context<'_>, Area, &mut Vec<Entity>) + Send + Sync>;
type FunctionCallback = Box<dyn Fn(&Context<'_>, &[Number]) -> Number + Send + Sync>;
type ActionCallback = Box<dyn Fn(&mut ActionContext<'_>) + Send + Sync>;

/// What the host supplies. Functions and actions go by name, so that they outlive a change of rules.
#[derive(Default)]
pub(crate) struct Callbacks {
    pub(crate) areas: Option<AreaCallback>,
    pub(crate) functions: FxHashMap<Box<str>, FunctionCallback>,
    pub(crate) actions: FxHashMap<Box<str>, ActionCallback>,
    /// The host flies no payloads, so the world lands them.
    pub(crate) auto_landing: bool,
    /// There is one while the world is recorded or replayed.
    pub(crate) transcript: Option<Box<Transcript>>,
}

/// A digest of a callback's name, roles and arguments. Recordings store it, so it is frozen.
///
/// The answers to one question are given in order, so two that share a digest do no harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Question(pub(crate) u32);

impl Question {
    /// The liveness probe's, which is asked once in a command at most.
    const WHO_IS_GONE: Self = Self(0);
}

#[derive(Debug)]
pub(crate) enum Answer {
    /// The host had no such callback.
    Missing,
    Members(Vec<Who>),
    Number(Number),
    Actions(Vec<Action>),
}

#[derive(Clone, Copy)]
enum Sort {
    Area = 1,
    Function = 2,
    Action = 3,
}

struct Asking<'a> {
    sort: Sort,
    name: &'a str,
    roles: [Who; 4],
    arguments: &'a [Number],
}

impl Asking<'_> {
    fn digest(&self, recorded: impl Fn(Who) -> Who) -> Question {
        let roles = self.roles.map(|who| recorded(who).to_bits());
        let arguments = self.arguments.iter().map(|number| number.millionths() as u64);
        let start = xxh3_64_with_seed(self.name.as_bytes(), self.sort as u64);
        let mix = |digest, word: u64| xxh3_64_with_seed(&word.to_le_bytes(), digest);
        Question((roles.into_iter().chain(arguments).fold(start, mix) as u32).max(1))
    }
}

/// The recorded answers to the questions of the command that is being replayed.
#[derive(Debug, Default)]
pub(crate) struct Script {
    pub(crate) answers: FxHashMap<Question, VecDeque<Answer>>,
    pub(crate) aliases: Aliases,
    /// The questions that had none, in the whole replay.
    pub(crate) unanswered: u64,
}

impl Script {
    fn take(&mut self, question: Question) -> Option<Answer> {
        let mut answer = self.answers.get_mut(&question)?.pop_front()?;
        if let Answer::Members(members) = &mut answer {
            members.iter_mut().for_each(|who| *who = self.aliases.replayed_entity(*who));
        }
        Some(answer)
    }
}

#[derive(Debug)]
pub(crate) enum Answers {
    /// In the order that they were asked for.
    Noted(Vec<(Question, Answer)>),
    Scripted(Script),
}

#[derive(Debug)]
pub(crate) struct Transcript {
    /// A command is running, and not the host's own code. What queries ask is no part of a recording.
    pub(crate) is_live: bool,
    /// Formulas are evaluated through a shared borrow.
    answers: Mutex<Answers>,
}

impl Transcript {
    pub(crate) fn new(answers: Answers) -> Box<Self> {
        Box::new(Self { is_live: false, answers: Mutex::new(answers) })
    }

    pub(crate) fn answers(&mut self) -> &mut Answers {
        self.answers.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock(&self) -> MutexGuard<'_, Answers> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes what `host` answers and gives `None`, or in a replay gives the recorded answer.
    #[inline(never)]
    fn consult(&self, asking: &Asking, host: impl FnOnce() -> Answer) -> Option<Answer> {
        // An action may ask further questions, so its place is taken before it runs.
        let place = match &mut *self.lock() {
            Answers::Noted(noted) => {
                noted.push((asking.digest(|who| who), Answer::Missing));
                noted.len() - 1
            }
            Answers::Scripted(script) => {
                let answer = script.take(asking.digest(|who| script.aliases.recorded_entity(who)));
                script.unanswered += u64::from(answer.is_none());
                return answer;
            }
        };
        let answer = host();
        if let Answers::Noted(noted) = &mut *self.lock() {
            noted[place].1 = answer;
        }
        None
    }
}

fn as_members(view: View, entities: &[Entity]) -> Answer {
    Answer::Members(entities.iter().map(|&entity| view.who(Some(entity))).collect())
}

fn as_entities(view: View, members: Vec<Who>) -> impl Iterator<Item = Entity> {
    members.into_iter().filter_map(move |who| who.in_world(view.state.world))
}

impl Callbacks {
    #[inline]
    fn live_transcript(&self) -> Option<&Transcript> {
        self.transcript.as_deref().filter(|transcript| transcript.is_live)
    }

    /// Pushes an area's members. Returns false if the host answers for no area.
    pub(crate) fn area(&self, context: &Context, area: Area, members: &mut Vec<Entity>) -> bool {
        let ask = |members: &mut _| {
            self.areas.as_ref().map(|callback| callback(context, area, members)).is_some()
        };
        let Some(transcript) = self.live_transcript() else { return ask(members) };
        let (world, mut is_answered) = (context.world(), false);
        let (name, roles) = (world.name(area), context.roles());
        let asking = Asking { sort: Sort::Area, name, roles, arguments: &[] };
        let recorded = transcript.consult(&asking, || {
            is_answered = ask(members);
            if is_answered { as_members(world.0, members) } else { Answer::Missing }
        });
        let Some(Answer::Members(recorded)) = recorded else { return is_answered };
        members.extend(as_entities(world.0, recorded));
        true
    }

    pub(crate) fn function(
        &self,
        context: &Context,
        function: HostFunctionId,
        arguments: &[Number],
    ) -> Option<Number> {
        let name = context.world().0.rules.host_functions.name(function);
        let ask = || self.functions.get(name).map(|callback| callback(context, arguments));
        let Some(transcript) = self.live_transcript() else { return ask() };
        let asking = Asking { sort: Sort::Function, name, roles: context.roles(), arguments };
        let mut value = None;
        let recorded = transcript.consult(&asking, || {
            value = ask();
            value.map_or(Answer::Missing, Answer::Number)
        });
        if let Some(Answer::Number(recorded)) = recorded { Some(recorded) } else { value }
    }

    /// The entities that the liveness probe found gone, or those that it did in the recording.
    pub(crate) fn gone(&self, view: View, found: Vec<Entity>) -> Vec<Entity> {
        let Some(transcript) = self.live_transcript() else { return found };
        match &mut *transcript.lock() {
            Answers::Noted(_) if found.is_empty() => {}
            Answers::Noted(noted) => noted.push((Question::WHO_IS_GONE, as_members(view, &found))),
            Answers::Scripted(script) => {
                if let Some(Answer::Members(gone)) = script.take(Question::WHO_IS_GONE) {
                    return as_entities(view, gone).collect();
                }
            }
        }
        found
    }
}

impl Run<'_> {
    pub(super) fn call_host(
        &mut self,
        action: HostActionId,
        frame: Frame,
        inputs: &[(Input, Number)],
    ) {
        let (callbacks, name) = (self.callbacks, self.rules.host_actions.name(action));
        let ask = |run: &mut Self, performed: Option<&mut Vec<Action>>| {
            let callback = callbacks.actions.get(name)?;
            run.nested(frame.owner(), |run| {
                callback(&mut ActionContext { run: run.reborrow(), frame, inputs, performed });
            });
            Some(())
        };
        let Some(transcript) = callbacks.live_transcript() else {
            return ask(self, None).unwrap_or_else(|| self.miss_host(&frame));
        };
        let roles = Context::new(self.view(), &frame).roles();
        let arguments = &Vec::from_iter(inputs.iter().map(|&(_, value)| value));
        let mut answered = None;
        let recorded =
            transcript.consult(&Asking { sort: Sort::Action, name, roles, arguments }, || {
                let mut performed = Vec::new();
                answered = ask(self, Some(&mut performed));
                answered.map_or(Answer::Missing, |()| Answer::Actions(performed))
            });
        match recorded {
            Some(Answer::Actions(actions)) => self.nested(frame.owner(), |run| {
                let mut call =
                    ActionContext { run: run.reborrow(), frame, inputs, performed: None };
                actions.iter().for_each(|action| _ = call.perform(action));
            }),
            _ => answered.unwrap_or_else(|| self.miss_host(&frame)),
        }
    }

    #[cold]
    pub(super) fn miss_host(&mut self, frame: &Frame) {
        self.warn(Warning::HostMissing, frame.owner(), frame.attribution());
    }
}
