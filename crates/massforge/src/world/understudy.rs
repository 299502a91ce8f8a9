//! Making a recorded host's calls, and those of its listener.

use super::World;
use super::commands::Reply;
use super::session::Understudy;
use crate::events::{EventKind, EventKinds};
use crate::gameplay::{Aliases, Answers, HandleKind, NO_HANDLE, Script};
use crate::save::{Command, Entry, OnMisfit, Place, RecordedCall, Resolver, Verdict};

impl World {
    pub(super) fn script(&mut self) -> Option<&mut Script> {
        match self.callbacks.transcript.as_mut()?.answers() {
            Answers::Scripted(script) => Some(script),
            Answers::Noted(_) => None,
        }
    }

    fn resolving<T>(&mut self, resolve: impl FnOnce(&mut Resolver) -> T) -> Option<T> {
        let Answers::Scripted(Script { aliases, .. }) =
            self.callbacks.transcript.as_mut()?.answers()
        else {
            return None;
        };
        let (rules, world) = (&*self.rules.0, self.state.world);
        Some(resolve(&mut Resolver { rules, symbols: self.state.symbols_mut(), world, aliases }))
    }

    /// The call as a command of this world, unless the rules have no place for it.
    pub(super) fn recall(&mut self, call: &RecordedCall) -> Option<Command> {
        let saved = call.command.as_ref()?;
        let command = self.resolving(|resolver| saved.resolve(resolver))?.ok()?;
        let is_free = self.understudy()?.under_other_rules && !call.verdict.refused;
        Some(match command {
            Command::LoadInPlace(save, _) if is_free => Command::LoadInPlace(save, OnMisfit::Drop),
            Command::Retune(..) if is_free => Command::Retune(self.rules.clone(), OnMisfit::Drop),
            Command::ReloadRules(_, _) if is_free => {
                Command::ReloadRules(self.rules.clone(), OnMisfit::Drop)
            }
            other => other,
        })
    }

    /// Gets ready to answer and react as the host did during an entry's command.
    pub(super) fn learn_part(&mut self, entry: &mut Entry) {
        let answers = self.resolving(|resolver| entry.take_answers(resolver));
        let last_payload = self.state.payloads.last_number.0;
        if let Some(script) = self.script() {
            // A host learns of these from events, so they are paired in the order of their launches.
            for (&recorded, later) in entry.launches().iter().zip(1..) {
                let number = last_payload.wrapping_add(later);
                script.aliases.pair(HandleKind::Payload as u32, recorded, number);
            }
            for (question, answer) in answers.into_iter().flatten() {
                script.answers.entry(question).or_default().push_back(answer);
            }
        }
        let rules = self.rules.clone();
        let Some(understudy) = self.understudy() else { return };
        understudy.last_payload = last_payload;
        let Understudy { reactions, kinds, .. } = understudy;
        for (place, call) in entry.take_reactions(&rules.0) {
            *kinds = place.iter().fold(*kinds, |kinds, place| kinds | place.kind);
            reactions.entry(place).or_default().push(call);
        }
        if kinds.contains(EventKind::AttributeChanged) {
            self.events.watches_all = true;
        }
        self.update_heard();
        self.count_places_anew();
    }

    /// Makes the calls that the listener made on hearing this event.
    pub(super) fn react(&mut self, place: Place) {
        let due = self.understudy().and_then(|it| it.reactions.get_mut(&Some(place)));
        due.map(std::mem::take).iter().flatten().for_each(|call| _ = self.repeat(call));
    }

    /// Ends an entry's command. Under other rules an event may not have come, and the calls that
    /// answered it are made now.
    pub(super) fn leave_part(&mut self, entry: &Entry) {
        let Some(understudy) = self.understudy() else { return };
        understudy.kinds = EventKinds::NONE;
        let (left, before) = (std::mem::take(&mut understudy.reactions), understudy.last_payload);
        self.events.watches_all = false;
        self.update_heard();
        left.values().flatten().for_each(|call| _ = self.repeat(call));
        let launched = self.state.payloads.last_number.0.saturating_sub(before);
        let Some(script) = self.script() else { return };
        script.answers.clear();
        for &recorded in entry.launches().iter().skip(launched.try_into().unwrap_or(usize::MAX)) {
            script.aliases.pair(HandleKind::Payload as u32, recorded, NO_HANDLE);
        }
    }

    fn repeat(&mut self, call: &RecordedCall) -> Option<Reply> {
        let command = self.recall(call);
        self.execute_as(command, &call.verdict)
    }

    /// Executes a command, and sets what comes of it against what was recorded.
    pub(super) fn execute_as(
        &mut self,
        command: Option<Command>,
        recorded: &Verdict,
    ) -> Option<Reply> {
        let result = command.map(|command| self.execute(command));
        let understudy = self.understudy()?;
        let verdict = match result {
            Some(_) => std::mem::take(&mut understudy.verdict),
            None => Verdict { refused: true, ..Verdict::default() },
        };
        understudy.commands += 1;
        understudy.newly_refused += u64::from(verdict.refused && !recorded.refused);
        let aliases = &mut self.script()?.aliases;
        for (place, &(kind, bits)) in recorded.handles.iter().enumerate() {
            let given = verdict.handles.get(place).filter(|given| given.0 == kind);
            aliases.pair(kind, bits, given.map_or(NO_HANDLE, |given| given.1));
        }
        let reply = result?.ok()?;
        if let Reply::Loaded(_) = reply {
            *aliases = Aliases::default();
        }
        Some(reply)
    }
}
