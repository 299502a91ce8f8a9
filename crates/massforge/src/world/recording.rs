//! Starting, taking and stopping a recording.

use super::World;
use super::session::{Former, Role};
use crate::save::{Recorder, RecordingError, Subject};

impl World {
    /// Records all that happens to the world from now on, for a [`Replay`](crate::Replay) that needs
    /// no host code: the rules, a save, every call, the callbacks' answers, and hashes of the state.
    ///
    /// ```
    /// use massforge::{Action, Recorder, Recording, Replay, Rules, Time, World};
    ///
    /// let rules = Rules::from_toml("attributes.health = { default = 100, lethal = true }\ntemplates.orc = {}")?;
    /// let mut world = World::new(&rules, 0);
    /// world.start_recording(Recorder::last(Time::from_secs(30)))?;
    /// let orc = world.spawn(rules.template("orc")?)?;
    /// world.perform(&Action::damage(30).on(orc))?;
    /// world.advance(Time::from_secs(1))?;
    /// let bytes = world.stop_recording()?;
    ///
    /// let mut replay = Replay::new(&Recording::from_bytes(bytes)?)?;
    /// replay.play()?;
    /// assert!(replay.findings().divergence.is_none());
    /// assert_eq!(replay.world().state_hash(), world.state_hash());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`RecordingError::Busy`], [`RecordingError::Listening`], or the failure to write the start.
    pub fn start_recording(&mut self, mut recorder: Recorder) -> Result<(), RecordingError> {
        self.check_unrecorded()?;
        let auto_landing = self.auto_landing();
        recorder.start(Subject { rules: &self.rules, state: &self.state, auto_landing });
        recorder.flush()?;
        self.open_session(Role::Recording(recorder));
        Ok(())
    }

    /// Whether the world has a recorder.
    pub fn is_recording(&self) -> bool {
        self.recorder().is_some()
    }

    /// Leaves a text in the recording, such as "the boss appears". With no recorder it does nothing.
    pub fn note(&mut self, text: &str) {
        let within_command = self.is_listening();
        self.recorder_mut().into_iter().for_each(|recorder| recorder.note(text, within_command));
    }

    /// What a recorder has in memory, as a whole recording. It goes on recording.
    ///
    /// After a panic in a call has been caught, it gives all up to and with that call.
    ///
    /// # Errors
    /// [`RecordingError::NotRecording`], [`RecordingError::NotInMemory`],
    /// [`RecordingError::Listening`], or [`RecordingError::Write`] if memory ran out.
    pub fn recorded(&self) -> Result<Vec<u8>, RecordingError> {
        self.idle_recorder()?.to_bytes(self.view())
    }

    /// Hands the writer the calls since the last frame. A game whose time seldom moves should call
    /// it after each turn.
    ///
    /// # Errors
    /// [`RecordingError::NotRecording`], or the writer's first error, with which the recording ended.
    pub fn flush_recording(&mut self) -> Result<(), RecordingError> {
        self.recorder_mut().ok_or(RecordingError::NotRecording)?.flush()
    }

    /// Closes the recording, and returns it if it is in memory. For a writer it returns no bytes.
    ///
    /// # Errors
    /// [`RecordingError::NotRecording`] or [`RecordingError::Listening`], which change nothing, or
    /// the writer's first error.
    pub fn stop_recording(&mut self) -> Result<Vec<u8>, RecordingError> {
        self.idle_recorder()?;
        match self.close_session() {
            Some(Role::Recording(recorder)) => recorder.finish(self.view()),
            _ => Err(RecordingError::NotRecording),
        }
    }

    /// Carries on the recording of the world that this one replaces, such as the last level's. It
    /// does nothing if that has none.
    ///
    /// # Errors
    /// [`RecordingError::Busy`] or [`RecordingError::Listening`]. Nothing has changed then.
    pub fn take_over_recording(&mut self, former: &mut Self) -> Result<(), RecordingError> {
        if former.is_recording() {
            former.idle_recorder()?;
            self.check_unrecorded()?;
            former.close_session().into_iter().for_each(|role| self.open_session(role));
            self.end_overwrite(&Former { rules: former.rules.clone(), time: former.time() }, None);
        }
        Ok(())
    }

    fn check_unrecorded(&self) -> Result<(), RecordingError> {
        match (&self.session, self.is_listening()) {
            (Some(_), _) => Err(RecordingError::Busy),
            (None, true) => Err(RecordingError::Listening),
            (None, false) => Ok(()),
        }
    }

    fn idle_recorder(&self) -> Result<&Recorder, RecordingError> {
        let recorder = self.recorder().ok_or(RecordingError::NotRecording)?;
        // A panic in the listener leaves the world as if that still ran.
        match self.is_listening() && !recorder.is_interrupted() {
            true => Err(RecordingError::Listening),
            false => Ok(recorder),
        }
    }
}
