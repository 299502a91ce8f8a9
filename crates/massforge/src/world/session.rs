//! What a world keeps while it is recorded or replayed, and what that hears of each command.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::World;
use crate::action::Use;
use crate::events::{Detail, EventKind, EventKinds, Unheard};
use crate::gameplay::{Answers, Script, Transcript};
use crate::handles::WorldId;
use crate::ids::AttributeId;
use crate::rules::Rules;
use crate::save::{
    Bookmark, Command, Place, PlainUse, RecordedCall, Recorder, Subject, Using, Verdict,
};
use crate::time::Time;
use crate::view::View;

/// What a method returns, as far as a recording keeps it.
pub(super) trait Replied {
    fn tell(&self, _: &mut Verdict) {}
}

pub(super) struct Session {
    pub(super) role: Role,
    /// The events of each kind before the present command.
    raised_before: [u64; EventKind::ALL.len()],
    /// The changes of each attribute that have been heard within it.
    changes: FxHashMap<AttributeId, u64>,
    /// The event that the listener is hearing.
    place: Option<Place>,
    before: Before,
}

#[allow(clippy::large_enum_variant, reason = "a session is boxed, and there is one")]
pub(super) enum Role {
    Recording(Recorder),
    Replaying(Understudy),
}

/// What stands in for the recorded host's listener.
#[derive(Default)]
pub(super) struct Understudy {
    /// The calls that are still to be made within the present command.
    pub(super) reactions: IndexMap<Option<Place>, Vec<RecordedCall>, FxBuildHasher>,
    pub(super) kinds: EventKinds,
    /// The number of the last payload before the present command.
    pub(super) last_payload: u64,
    /// That of the call that ended last.
    pub(super) verdict: Verdict,
    pub(super) under_other_rules: bool,
    pub(super) commands: u64,
    pub(super) newly_refused: u64,
}

/// The world as the present command began.
#[derive(Clone, Copy)]
struct Before {
    world: WorldId,
    time: Time,
    last_payload: u64,
}

/// What a world was before it was replaced.
pub(super) struct Former {
    pub(super) rules: Rules,
    pub(super) time: Time,
}

impl World {
    pub(super) fn open_session(&mut self, role: Role) {
        self.callbacks.transcript = Some(Transcript::new(match role {
            Role::Recording(_) => Answers::Noted(Vec::new()),
            Role::Replaying(_) => Answers::Scripted(Script::default()),
        }));
        self.session = Some(Box::new(Session {
            role,
            raised_before: self.events.counts(),
            changes: FxHashMap::default(),
            place: None,
            before: self.before(),
        }));
    }

    pub(super) fn close_session(&mut self) -> Option<Role> {
        self.callbacks.transcript = None;
        self.session.take().map(|session| session.role)
    }

    pub(super) fn recorder(&self) -> Option<&Recorder> {
        match &self.session.as_deref()?.role {
            Role::Recording(recorder) => Some(recorder),
            Role::Replaying(_) => None,
        }
    }

    pub(super) fn recorder_mut(&mut self) -> Option<&mut Recorder> {
        recorder_of(&mut self.session)
    }

    pub(super) fn understudy(&mut self) -> Option<&mut Understudy> {
        match &mut self.session.as_deref_mut()?.role {
            Role::Recording(_) => None,
            Role::Replaying(understudy) => Some(understudy),
        }
    }

    /// Says whether the engine or the host's own code runs from here on. Returns which did.
    #[inline]
    pub(super) fn set_live(&mut self, is_live: bool) -> bool {
        let transcript = self.callbacks.transcript.as_mut();
        transcript.is_some_and(|it| std::mem::replace(&mut it.is_live, is_live))
    }

    #[inline]
    fn before(&self) -> Before {
        Before {
            world: self.state.world,
            time: self.time(),
            last_payload: self.state.payloads.last_number.0,
        }
    }

    /// Counts events from here, to tell the listener's place by.
    #[inline]
    pub(super) fn count_places_anew(&mut self) {
        if let Some(session) = &mut self.session
            && self.events.heard != EventKinds::NONE
        {
            session.raised_before = self.events.counts();
            session.changes.clear();
        }
    }

    /// Works out the place of the event that is about to be heard.
    pub(super) fn note_place(&mut self, unheard: &Unheard) -> Option<Place> {
        let (session, kind) = (self.session.as_deref_mut()?, unheard.record.detail.kind());
        session.place = Some(match unheard.record.detail {
            Detail::AttributeChanged { attribute, .. } => {
                let nth = session.changes.entry(attribute).or_default();
                *nth += 1;
                Place { kind, attribute: Some(attribute), nth: *nth }
            }
            _ => {
                let nth = unheard.nth - session.raised_before[kind as usize];
                Place { kind, attribute: None, nth }
            }
        });
        session.place
    }

    /// Returns whether the host made the call. One that the engine makes is part of another.
    #[inline(never)]
    pub(super) fn begin_command(&mut self, command: impl FnOnce() -> Command) -> bool {
        let is_hosts = !self.set_live(true);
        if is_hosts && self.recorder().is_some() {
            self.record_command(&command());
        }
        is_hosts
    }

    /// The same for a use, whose command is seldom worth building.
    #[inline(never)]
    pub(super) fn begin_use(&mut self, method: Using, usage: &Use) -> bool {
        let plain = PlainUse::of(method, usage, self.view()).filter(|_| !self.is_listening());
        let Some(plain) = plain else {
            return self.begin_command(|| method.command(usage.clone()));
        };
        let (is_hosts, before) = (!self.set_live(true), self.before());
        if is_hosts
            && let Some(session) = &mut self.session
            && let Role::Recording(recorder) = &mut session.role
        {
            recorder.begin_plain(plain);
            session.before = before;
            self.count_places_anew();
        }
        is_hosts
    }

    fn record_command(&mut self, command: &Command) {
        let (is_reaction, before) = (self.is_listening(), self.before());
        if !is_reaction {
            self.count_places_anew();
        }
        let view = View { rules: &self.rules.0, state: &self.state };
        if let Some(session) = &mut self.session
            && let Role::Recording(recorder) = &mut session.role
        {
            recorder.begin(command, session.place.filter(|_| is_reaction), view);
            session.before = if is_reaction { session.before } else { before };
        }
    }

    #[inline(never)]
    pub(super) fn end_command(&mut self, result: &dyn Replied) {
        let (mut verdict, is_reaction) = (Verdict::default(), self.is_listening());
        result.tell(&mut verdict);
        self.set_live(false);
        if !is_reaction {
            self.hand_over_answers();
        }
        let Some(session) = &mut self.session else { return };
        let (before, auto_landing) = (session.before, self.callbacks.auto_landing);
        let world = Subject { rules: &self.rules, state: &self.state, auto_landing };
        match &mut session.role {
            Role::Replaying(understudy) => understudy.verdict = verdict,
            Role::Recording(recorder) if is_reaction => recorder.end_reaction(&verdict),
            Role::Recording(recorder) => {
                if before.world == self.state.world {
                    let launched = before.last_payload..self.state.payloads.last_number.0;
                    recorder.note_launches(launched.map(|number| number + 1));
                } else {
                    recorder.note_jump(before.time, self.state.clock.now);
                }
                recorder.end(&verdict, world);
            }
        }
    }

    #[cold]
    pub(super) fn abandon_command(&mut self) {
        self.set_live(false);
        self.hand_over_answers();
        let view = View { rules: &self.rules.0, state: &self.state };
        recorder_of(&mut self.session).into_iter().for_each(|recorder| recorder.interrupt(view));
    }

    #[inline]
    fn hand_over_answers(&mut self) {
        let answers = self.callbacks.transcript.as_mut().map(|it| it.answers());
        if let Some(Answers::Noted(answers)) = answers
            && !answers.is_empty()
            && let Some(recorder) = recorder_of(&mut self.session)
        {
            let view = View { rules: &self.rules.0, state: &self.state };
            recorder.note_answers(answers, view);
        }
    }

    /// Gives what the world is now, if it is being recorded.
    pub(super) fn begin_overwrite(&mut self) -> Option<Former> {
        self.recorder()?;
        self.count_places_anew();
        self.set_live(true);
        Some(Former { rules: self.rules.clone(), time: self.time() })
    }

    pub(super) fn end_overwrite(&mut self, former: &Former, back_to: Option<Bookmark>) {
        self.set_live(false);
        self.hand_over_answers();
        let auto_landing = self.callbacks.auto_landing;
        let world = Subject { rules: &self.rules, state: &self.state, auto_landing };
        let Some(recorder) = recorder_of(&mut self.session) else { return };
        match back_to.filter(|&bookmark| recorder.holds(bookmark)) {
            Some(bookmark) => recorder.rolled_back(bookmark, world),
            None => {
                recorder.note_jump(former.time, self.state.clock.now);
                recorder.replaced(&former.rules, world);
            }
        }
    }
}

/// Borrows no more of a world than its session.
fn recorder_of(session: &mut Option<Box<Session>>) -> Option<&mut Recorder> {
    match &mut session.as_deref_mut()?.role {
        Role::Recording(recorder) => Some(recorder),
        Role::Replaying(_) => None,
    }
}
