//! The host's answers, as a recording notes them and a replay gives them back.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::aliases::Aliases;
use crate::action::Action;
use crate::handles::Who;
use crate::number::Number;

/// A digest of a callback's name, roles and arguments. Recordings store it, so it is frozen.
///
/// The answers to one question are given in order, so two that share a digest do no harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Question(pub(crate) u32);

impl Question {
    /// The liveness probe's, which is asked once in a command at most.
    pub(super) const WHO_IS_GONE: Self = Self(0);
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
pub(super) enum Sort {
    Area = 1,
    Function = 2,
    Action = 3,
}

pub(super) struct Asking<'a> {
    pub(super) sort: Sort,
    pub(super) name: &'a str,
    pub(super) roles: [Who; 4],
    pub(super) arguments: &'a [Number],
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
    pub(super) fn take(&mut self, question: Question) -> Option<Answer> {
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

    pub(super) fn lock(&self) -> MutexGuard<'_, Answers> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes what `host` answers and gives `None`, or in a replay gives the recorded answer.
    #[inline(never)]
    pub(super) fn consult(&self, asking: &Asking, host: impl FnOnce() -> Answer) -> Option<Answer> {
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
