//! Playing a recording.

use std::collections::VecDeque;
use std::fmt;

use rustc_hash::FxHashMap;

use super::World;
use super::checkpoints::Checkpoint;
use super::commands::Reply;
use super::findings::{Culprit, Divergence, Findings};
use super::session::{Role, Understudy};
use crate::gameplay::Aliases;
use crate::rules::Rules;
use crate::save::{
    Change, Command, Cursor, Entry, HandleMap, HashSection, OnMisfit, RELEASE, Recording,
    RecordingError, SavedCommand, Verdict, WorldSave,
};
use crate::time::Time;

/// Plays a [`Recording`] on a world of its own, with no host code.
///
/// [`World::start_recording`] has an example.
///
/// ```
#[doc = include_str!("../example.txt")]
/// world.start_recording(Recorder::in_memory().hashes(Hashes::EachCommand))?;
/// world.perform(&Action::apply(poison).on(orc))?;
/// world.advance(Time::from_secs(6))?;
/// let recording = Recording::from_bytes(world.stop_recording()?)?;
/// assert_eq!((recording.commands(), recording.ending()), (2, Ending::Whole));
///
/// let mut replay = Replay::new(&recording)?;
/// replay.play_until(Time::from_secs(3))?;
/// let victim = replay.world().entities().nth(1).unwrap();
/// assert_eq!(replay.world().attribute(victim, health), Some(90.into()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Replay {
    recording: Recording,
    cursor: Cursor,
    world: World,
    findings: Findings,
    /// The entry that has been read, and not played to its end.
    turn: Option<Turn>,
    /// What the caller has yet to be told.
    news: VecDeque<Passage>,
    is_over: bool,
    latest: &'static str,
    /// Counts the changes, as the recorder did.
    position: u64,
    /// By position.
    checkpoints: FxHashMap<u64, Kept>,
    /// The last hash that agreed.
    agreed: Agreement,
}

/// One thing that [`Replay::step`] did.
#[derive(Debug)]
#[non_exhaustive]
pub enum Passage {
    /// It came to a text that the host left with [`World::note`].
    Note(String),
    /// It played a command, with the calls of the listener. There is no reply if the command was
    /// refused, or was cut into several steps.
    Command(Option<Reply>),
    /// It did nothing, but the next step swaps the world's state or its rules for others.
    Replacing,
    /// It has done so. If the handles are new, this has those for the recorded world's.
    Replaced(Option<HandleMap>),
}

struct Turn {
    entry: Entry,
    stage: Stage,
    is_replacement: bool,
    /// Its command.
    culprit: Option<Culprit>,
}

enum Stage {
    Waiting(Option<Change>),
    /// A command that moves time, and that no limit has let begin.
    Recalled {
        command: Command,
        recorded: Verdict,
    },
    /// The same, where a limit has cut it. With no `tie_break` it is an `advance`.
    Crossing {
        end: Time,
        tie_break: Option<u64>,
    },
}

struct Kept {
    checkpoint: Checkpoint,
    aliases: Aliases,
    rollbacks_left: u64,
}

#[derive(Default)]
struct Agreement {
    time: Time,
    /// The first command since, and how many there have been.
    first: Option<Culprit>,
    commands: u64,
}

impl Replay {
    /// A replay under the recorded rules, at the recording's start. It checks each hash.
    ///
    /// # Errors
    /// If this release cannot compile those rules, or load the first world.
    pub fn new(recording: &Recording) -> Result<Self, RecordingError> {
        Self::start(recording, None)
    }

    /// A replay of the same commands under other rules, which stand in for all that it holds.
    ///
    /// It checks no hash, and drops from saves what the rules have no place for. The generator
    /// starts as it did, but once the rules draw from it differently, all dice fall differently.
    ///
    /// # Errors
    /// If the first world cannot be loaded even so.
    pub fn under(recording: &Recording, rules: &Rules) -> Result<Self, RecordingError> {
        Self::start(recording, Some(rules))
    }

    fn start(recording: &Recording, other: Option<&Rules>) -> Result<Self, RecordingError> {
        let mut cursor = Cursor::default();
        let mut entry = recording.next(&mut cursor)?.ok_or(RecordingError::NoStart)?;
        let Some(Change::World { position, rules: Some(rules), save, auto_landing }) =
            entry.take_change()?
        else {
            return Err(RecordingError::NoStart);
        };
        let rules = other.cloned().map_or_else(|| Rules::from_stored(&rules), Ok);
        let loaded = rules.and_then(|rules| World::load(&rules, &save, OnMisfit::Drop));
        let super::Loaded { mut world, dropped, .. } =
            loaded.map_err(RecordingError::unplayable)?;
        world.set_auto_landing(auto_landing);
        let understudy = Understudy { under_other_rules: other.is_some(), ..Default::default() };
        world.open_session(Role::Replaying(understudy));
        let mut replay = Self {
            recording: recording.clone(),
            cursor,
            agreed: Agreement { time: world.time(), ..Agreement::default() },
            world,
            findings: Findings { dropped, ..Findings::default() },
            turn: None,
            news: VecDeque::new(),
            is_over: false,
            latest: "",
            position,
            checkpoints: FxHashMap::default(),
        };
        replay.keep_checkpoint()?;
        replay.compare(entry.hash());
        Ok(replay)
    }

    /// Plays to the end. A divergence does not stop it.
    ///
    /// # Errors
    /// If a later world or rollback of the recording cannot be played.
    pub fn play(&mut self) -> Result<(), RecordingError> {
        self.play_until(Time::NEVER)
    }

    /// Plays until the clock would pass this game time. A later call goes on from there.
    ///
    /// An `advance` is cut at that very moment. A `tick` cannot be, so it stops before one.
    ///
    /// # Errors
    /// As for [`play`](Self::play).
    pub fn play_until(&mut self, time: Time) -> Result<(), RecordingError> {
        while self.step(Some(time))?.is_some() {}
        Ok(())
    }

    /// Plays one command, for a tool that shows each. It gives `None` at the end, and with a limit
    /// where [`play_until`](Self::play_until) would stop.
    ///
    /// # Errors
    /// As for [`play`](Self::play). The replay is then over.
    pub fn step(&mut self, until: Option<Time>) -> Result<Option<Passage>, RecordingError> {
        let until = until.unwrap_or(Time::NEVER);
        while self.news.is_empty() && !self.is_over && self.world.time() <= until {
            if !self.proceed(until).inspect_err(|_| self.is_over = true)? {
                break;
            }
        }
        Ok(self.news.pop_front())
    }

    /// Whether all of the recording has been played.
    pub fn is_over(&self) -> bool {
        self.is_over && self.news.is_empty()
    }

    /// The name of the command that it came to last, such as `use_ability`. A rollback to a checkpoint
    /// of the recording is `rollback`, and any other change of world is `load`.
    pub fn command(&self) -> &'static str {
        self.latest
    }

    /// What it has found so far.
    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    /// The world, as far as it has been played.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The same, to listen to it or drain its events. Any other change makes the replay differ.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Ends the replay, and leaves its world to be played on.
    pub fn into_world(mut self) -> World {
        self.world.close_session();
        self.world.events.watches_all = false;
        self.world.update_heard();
        self.world
    }

    /// Returns false if the limit stopped it.
    fn proceed(&mut self, until: Time) -> Result<bool, RecordingError> {
        let Some(mut turn) = self.turn.take() else { return self.read().map(|()| true) };
        let unfinished = self.take_turn(&mut turn, until)?;
        let is_finished = unfinished.is_none();
        match unfinished {
            Some(stage) => self.turn = Some(Turn { stage, ..turn }),
            None => self.finish(turn)?,
        }
        self.findings.unanswered = self.world.script().map_or(0, |script| script.unanswered);
        if let Some(&mut Understudy { commands, newly_refused, .. }) = self.world.understudy() {
            (self.findings.commands, self.findings.newly_refused) = (commands, newly_refused);
        }
        Ok(is_finished)
    }

    fn read(&mut self) -> Result<(), RecordingError> {
        let Some(mut entry) = self.recording.next(&mut self.cursor)? else {
            self.is_over = true;
            return Ok(());
        };
        let (is_replacement, change) = (entry.replaces_world(), entry.take_change()?);
        self.news.extend(is_replacement.then_some(Passage::Replacing));
        let name = change.as_ref().map(|change| match change {
            Change::Call(call) => call.command.as_ref().map_or("", SavedCommand::name),
            Change::Rollback(_) => "rollback",
            Change::World { .. } => "load",
        });
        self.latest = name.unwrap_or(self.latest);
        let culprit = name.map(|name| Culprit { number: self.findings.commands + 1, name });
        self.turn = Some(Turn { entry, stage: Stage::Waiting(change), is_replacement, culprit });
        Ok(())
    }

    /// Plays as much of an entry as the limit allows, and gives what is left.
    fn take_turn(&mut self, turn: &mut Turn, until: Time) -> Result<Option<Stage>, RecordingError> {
        let (command, recorded) = match std::mem::replace(&mut turn.stage, Stage::Waiting(None)) {
            Stage::Waiting(None) => return Ok(None),
            Stage::Waiting(Some(Change::Rollback(position))) => {
                return self.roll_back(position).map(|()| None);
            }
            Stage::Waiting(Some(Change::World { rules, save, auto_landing, .. })) => {
                self.world.set_auto_landing(auto_landing);
                return self.replace_world(rules.as_deref(), &save).map(|()| None);
            }
            Stage::Waiting(Some(Change::Call(call))) => (self.world.recall(&call), call.verdict),
            Stage::Recalled { command, recorded } => (Some(command), recorded),
            Stage::Crossing { end, tie_break } => return Ok(self.cross(end, tie_break, until)),
        };
        let end = command.as_ref().and_then(|command| self.world.reach(command));
        let Some(end) = end.filter(|&end| end > until) else {
            self.world.learn_part(&mut turn.entry);
            let reply = self.world.execute_as(command, &recorded);
            self.news.push_back(match reply {
                Some(Reply::Loaded(loaded)) => Passage::Replaced(Some(loaded.handles)),
                _ if turn.is_replacement => Passage::Replaced(None),
                reply => Passage::Command(reply),
            });
            return Ok(None);
        };
        // The budget is for each call, so one that used it up must be made as it was.
        let may_cut = self.world.time() < until && !recorded.out_of_budget;
        let tie_break = match command {
            Some(Command::AdvanceTo(_, tie_break)) if may_cut => Some(tie_break),
            Some(Command::Advance(delta)) if may_cut => {
                // The time is taken out of the bank, so that a world left midway has none there.
                self.world.overwrite(None, |world| {
                    let clock = &mut world.state_mut().clock;
                    _ = clock.grant(delta);
                    clock.banked = Time::ZERO;
                });
                None
            }
            _ => return Ok(command.map(|command| Stage::Recalled { command, recorded })),
        };
        self.count_command();
        self.world.learn_part(&mut turn.entry);
        Ok(self.cross(end, tie_break, until))
    }

    fn cross(&mut self, end: Time, tie_break: Option<u64>, until: Time) -> Option<Stage> {
        let stop = end.min(until);
        let entrance = self.world.enter(|| Command::AdvanceTo(stop, tie_break.unwrap_or(0)));
        _ = entrance.run(|world| world.run_to(stop, tie_break));
        let now = self.world.time();
        if now == stop && stop < end {
            return Some(Stage::Crossing { end, tie_break });
        }
        // The listener may have paused the world, and an `advance` then keeps the rest of its time.
        if tie_break.is_none() {
            self.world.overwrite(None, |world| world.state_mut().clock.banked += end - now);
        }
        self.news.push_back(Passage::Command(None));
        None
    }

    fn count_command(&mut self) {
        self.world.understudy().into_iter().for_each(|understudy| understudy.commands += 1);
    }

    fn finish(&mut self, Turn { entry, culprit, .. }: Turn) -> Result<(), RecordingError> {
        if culprit.is_some() {
            self.world.leave_part(&entry);
            self.position = self.position.wrapping_add(1);
            self.agreed.first = self.agreed.first.or(culprit);
            self.agreed.commands += 1;
            self.keep_checkpoint()?;
        }
        self.compare(entry.hash());
        self.news.extend(entry.into_notes().into_iter().map(Passage::Note));
        Ok(())
    }

    fn is_under_other_rules(&mut self) -> bool {
        self.world.understudy().is_some_and(|understudy| understudy.under_other_rules)
    }

    fn keep_checkpoint(&mut self) -> Result<(), RecordingError> {
        let rollbacks_left @ 1.. = self.recording.rollbacks_to(self.position) else {
            return Ok(());
        };
        let checkpoint = self.world.checkpoint().map_err(RecordingError::unplayable)?;
        let aliases = self.world.script().map(|it| it.aliases.clone()).unwrap_or_default();
        self.checkpoints.insert(self.position, Kept { checkpoint, aliases, rollbacks_left });
        Ok(())
    }

    fn roll_back(&mut self, position: u64) -> Result<(), RecordingError> {
        let kept = self.checkpoints.get_mut(&position);
        let kept = kept.ok_or_else(|| RecordingError::invalid("a rollback has no checkpoint"))?;
        self.world.rollback(&kept.checkpoint).map_err(RecordingError::unplayable)?;
        self.world.script().into_iter().for_each(|it| it.aliases.clone_from(&kept.aliases));
        kept.rollbacks_left -= 1;
        if kept.rollbacks_left == 0 {
            self.checkpoints.remove(&position);
        }
        self.count_command();
        self.news.push_back(Passage::Replaced(None));
        Ok(())
    }

    fn replace_world(
        &mut self,
        rules: Option<&str>,
        save: &WorldSave,
    ) -> Result<(), RecordingError> {
        let rules = match rules.filter(|_| !self.is_under_other_rules()) {
            Some(rules) => Rules::from_stored(rules).map_err(RecordingError::unplayable)?,
            None => self.world.rules.clone(),
        };
        let loaded = World::load(&rules, save, OnMisfit::Drop);
        let mut loaded = loaded.map_err(RecordingError::unplayable)?;
        self.world.overwrite(None, |world| {
            world.forget_former_world();
            world.change_rules(&rules);
            std::mem::swap(&mut world.state, &mut loaded.world.state);
        });
        self.world.script().into_iter().for_each(|script| script.aliases = Aliases::default());
        self.findings.dropped.append(&mut loaded.dropped);
        self.count_command();
        self.news.push_back(Passage::Replaced(Some(loaded.handles)));
        Ok(())
    }

    fn compare(&mut self, recorded: &[u64]) {
        if recorded.is_empty() || self.findings.divergence.is_some() || self.is_under_other_rules()
        {
            return;
        }
        let (hash, now) = (self.world.state_hash(), self.world.time());
        // Later releases only append sections.
        let pairs = HashSection::ALL.iter().zip(recorded);
        let sections: Vec<_> =
            pairs.filter(|&(&part, &it)| hash.section(part) != it).map(|(&part, _)| part).collect();
        let since =
            std::mem::replace(&mut self.agreed, Agreement { time: now, ..Default::default() });
        if sections.is_empty() {
            return self.findings.hashes += 1;
        }
        self.findings.divergence = Some(Divergence {
            from: since.time,
            to: now,
            sections,
            command: since.first.filter(|_| since.commands == 1),
            recorded_by: Some(self.recording.release()).filter(|&it| it != RELEASE).map(Into::into),
        });
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay")
            .field("world", &self.world)
            .field("findings", &self.findings)
            .finish_non_exhaustive()
    }
}

impl World {
    /// The game time that a command would bring the clock to, if it moves that.
    fn reach(&self, command: &Command) -> Option<Time> {
        let mut clock = self.state.clock;
        let end = match *command {
            Command::Advance(delta) | Command::Tick(delta) => {
                clock.grant(delta).ok().map(|()| clock.limit())
            }
            Command::AdvanceTo(time, _) => Some(time).filter(|&it| it < Time::LAST - clock.banked),
            _ => None,
        };
        end.filter(|_| !clock.paused && !clock.held)
    }
}
