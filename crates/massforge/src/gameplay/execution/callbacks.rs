//! The one boundary at which gameplay asks the host. A recording notes each answer here, and a replay
//! gives it in the host's place.

use super::frame::Frame;
use super::host::Context;
use super::run::{ActionContext, Callbacks, Run};
use super::transcript::{Answer, Answers, Asking, Question, Sort, Transcript};
use crate::action::Action;
use crate::handles::{Entity, Who};
use crate::ids::{Area, HostActionId, HostFunctionId, Input};
use crate::number::Number;
use crate::outcome::Warning;
use crate::view::View;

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
