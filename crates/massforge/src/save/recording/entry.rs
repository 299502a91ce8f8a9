//! One entry of a recording, as a replay takes it.

use smallvec::SmallVec;

use super::error::RecordingError;
use super::format::{AnswerRecord, CallRecord, EntryRecord, ReactionRecord, WorldRecord};
use crate::events::EventKind;
use crate::gameplay::{Answer, HandleKind, Question};
use crate::ids::AttributeId;
use crate::rules::Definitions;
use crate::save::codec::Field;
use crate::save::command::{ActionArgument, Argument, CommandRecord, Resolver, SavedCommand};
use crate::save::world::data::WorldSave;
use crate::view::View;

/// What a replay needs to know of a command's result.
#[derive(Clone, Debug, Default)]
pub(crate) struct Verdict {
    pub(crate) refused: bool,
    /// It was refused for want of memory or of room for events, which a replay would not lack.
    pub(crate) lacked_room: bool,
    pub(crate) out_of_budget: bool,
    /// The kind and the bits of each handle that it gave.
    pub(crate) handles: SmallVec<[(u32, u64); 1]>,
}

impl Verdict {
    #[inline]
    pub(crate) fn gave(&mut self, kind: HandleKind, bits: u64) {
        self.handles.push((kind as u32, bits));
    }
}

/// Which event of a command the listener is hearing. An event's ID would not do, since that
/// depends on who else listens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub(crate) kind: EventKind,
    /// Hosts choose whose changes are raised, so each attribute's are counted apart.
    pub(crate) attribute: Option<AttributeId>,
    /// From 1.
    pub(crate) nth: u64,
}

#[derive(Debug)]
pub(crate) struct RecordedCall {
    /// `None` for one that was refused, and that a replay cannot name or would not refuse.
    pub(crate) command: Option<SavedCommand>,
    pub(crate) verdict: Verdict,
}

impl From<CallRecord> for RecordedCall {
    fn from(CallRecord { command, handles, refused, out_of_budget }: CallRecord) -> Self {
        Self {
            command: (!command.is_blank()).then_some(SavedCommand(command)),
            verdict: Verdict {
                refused,
                lacked_room: false,
                out_of_budget,
                handles: handles.into(),
            },
        }
    }
}

pub(crate) enum Change {
    Call(RecordedCall),
    /// To the checkpoint that was taken at this position.
    Rollback(u64),
    World {
        position: u64,
        rules: Option<String>,
        save: WorldSave,
        auto_landing: bool,
    },
}

#[derive(Debug)]
pub(crate) struct Entry(pub(super) EntryRecord);

impl Entry {
    pub(crate) fn replaces_world(&self) -> bool {
        let name = || self.0.call.command.name();
        self.0.rollback.is_some()
            || self.0.world.is_some()
            || ["load_in_place", "reload_rules", "retune"].contains(&name())
    }

    pub(crate) fn take_change(&mut self) -> Result<Option<Change>, RecordingError> {
        let EntryRecord { call, rollback, world, .. } = &mut self.0;
        if let Some(world) = world.take() {
            let WorldRecord { position, rules, save, auto_landing, release: _ } = *world;
            let save = WorldSave::from_bytes(&save).map_err(RecordingError::unplayable)?;
            let rules = (!rules.is_empty()).then_some(rules);
            return Ok(Some(Change::World { position, rules, save, auto_landing }));
        }
        let call = (!call.is_blank()).then(|| Change::Call(std::mem::take(call).into()));
        Ok(rollback.take().map(Change::Rollback).or(call))
    }

    /// A place is `None` if these rules can have no such event.
    pub(crate) fn take_reactions(
        &mut self,
        rules: &Definitions,
    ) -> impl Iterator<Item = (Option<Place>, RecordedCall)> {
        self.0.reactions.drain(..).map(|ReactionRecord { event, attribute, nth, call }| {
            let kind = EventKind::ALL.iter().find(|kind| kind.code() == event);
            let attribute = rules.attributes.find_saved(&attribute);
            (kind.map(|&kind| Place { kind, attribute, nth }), call.into())
        })
    }

    /// An action that the rules have no place for is left out.
    pub(crate) fn take_answers(&mut self, resolver: &mut Resolver) -> Vec<(Question, Answer)> {
        let answers = self.0.answers.drain(..).map(|record| {
            let answer = match record {
                AnswerRecord { members: Some(members), .. } => Answer::Members(members),
                AnswerRecord { number: Some(number), .. } => Answer::Number(number),
                AnswerRecord { actions: Some(actions), .. } => Answer::Actions(
                    actions.iter().filter_map(|it| Argument::resolve(it, resolver).ok()).collect(),
                ),
                _ => Answer::Missing,
            };
            (Question(record.question), answer)
        });
        answers.collect()
    }

    pub(crate) fn launches(&self) -> &[u64] {
        &self.0.launches
    }

    /// Empty if none was taken.
    pub(crate) fn hash(&self) -> &[u64] {
        &self.0.hash
    }

    pub(crate) fn into_notes(self) -> Vec<String> {
        self.0.notes
    }
}

impl CallRecord {
    pub(super) fn conclude(&mut self, verdict: &Verdict) {
        let Verdict { refused, lacked_room, out_of_budget, handles } = verdict;
        if *lacked_room {
            self.command = CommandRecord::Blank;
        }
        (self.refused, self.out_of_budget) = (*refused, *out_of_budget);
        self.handles.extend_from_slice(handles);
    }
}

impl ReactionRecord {
    pub(super) fn at(Place { kind, attribute, nth }: Place, call: CallRecord, view: View) -> Self {
        let attribute = attribute.map_or("", |id| view.rules.attributes.name(id)).to_owned();
        Self { event: kind.code(), attribute, nth, call }
    }
}

impl AnswerRecord {
    pub(super) fn capture(Question(question): Question, answer: Answer, view: View) -> Self {
        let blank = Self { question, ..Self::default() };
        match answer {
            Answer::Missing => blank,
            Answer::Members(members) => Self { members: Some(members), ..blank },
            Answer::Number(number) => Self { number: Some(number), ..blank },
            Answer::Actions(actions) => {
                let actions = actions.iter().map(|action| ActionArgument::recorded(action, view));
                Self { actions: Some(actions.collect()), ..blank }
            }
        }
    }
}
