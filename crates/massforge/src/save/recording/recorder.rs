//! Writing a recording, to a writer or into memory.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::{fmt, mem};

use super::RELEASE;
use super::entry::{Place, Verdict};
use super::error::RecordingError;
use super::format::{self, AnswerRecord, CallRecord, EntryRecord, ReactionRecord, WorldRecord};
use super::plain::PlainUse;
use crate::gameplay::{Answer, Question};
use crate::rules::Rules;
use crate::save::codec::Field;
use crate::save::command::{Command, CommandRecord};
use crate::save::hash::{HashSection, StateHash};
use crate::save::world::data::WorldSave;
use crate::state::State;
use crate::time::Time;
use crate::view::View;

/// Entries become a block when they are this long, if no frame has ended first.
const BLOCK_BYTES: usize = 1 << 16;
/// A fight calls `advance_to` many times a frame, so that ends a block only this often.
const BLOCK_SPAN: Time = Time::from_millis(100);
/// The most bytes of commands in each half of a window.
const HALF_WINDOW_BYTES: usize = 64 << 20;
/// Under [`Hashes::Periodic`], the entities that add a second between hashes.
const ENTITIES_PER_SECOND: usize = 1000;

/// When a recording takes the hash of the state, by which a replay finds where it differs.
/// The first world and the last are always hashed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hashes {
    /// Each second of game time for every 1,000 entities, and at most once a second.
    #[default]
    Periodic,
    /// Whenever this much game time has passed.
    Every(Time),
    /// After each command, so that a replay names the one that differs. A hash reads the whole world.
    EachCommand,
}

/// Where a recording goes, for [`World::start_recording`](crate::World::start_recording).
#[must_use = "nothing is recorded until a world is given it"]
pub struct Recorder {
    sink: Sink,
    hashes: Hashes,
    /// Tells its bookmarks from those of other recorders.
    id: u64,
    /// The command that is running.
    entry: EntryRecord,
    /// Its call, if that is not in the entry.
    plain: Option<PlainUse>,
    ends_block: bool,
    /// The entries that are in no block yet.
    entries: Vec<u8>,
    /// Counts the changes so far.
    position: u64,
    /// The position and the game time from which the latest world in the sink can be played.
    since: (u64, Time),
    hashed_at: Time,
    written_at: Time,
    status: Status,
}

enum Sink {
    /// The lock only makes it `Sync`.
    Writer {
        out: Mutex<Box<dyn Write + Send>>,
        block: Vec<u8>,
    },
    Memory(Window),
}

/// Two stretches of play, each from a world of its own. The earlier is dropped when the later is full.
#[derive(Default)]
struct Window {
    span: Option<Time>,
    /// Its world, then its commands.
    earlier: Vec<u8>,
    world: Vec<u8>,
    commands: Vec<u8>,
}

#[derive(Clone)]
enum Status {
    Running,
    /// A panic unwound through a command, so the world may be in any state.
    Interrupted,
    Failed(RecordingError),
}

/// A world, as far as a recorder reads it.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) state: &'a State,
    /// The one setting of the host's that steers gameplay, and that no save holds.
    pub(crate) auto_landing: bool,
}

impl<'a> Subject<'a> {
    pub(crate) fn view(self) -> View<'a> {
        View { rules: &self.rules.0, state: self.state }
    }
}

/// The moment of a recording at which a checkpoint was taken.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bookmark {
    recorder: u64,
    position: u64,
}

impl Recorder {
    /// Streams to a writer, such as a file.
    ///
    /// It writes and flushes once at the end of each `advance`, `tick` and `flush`, so it needs no
    /// buffer, and a crash loses at most the frame under way. A panic loses nothing.
    pub fn to_writer(out: impl Write + Send + 'static) -> Self {
        Self::new(Sink::Writer { out: Mutex::new(Box::new(out)), block: format::header() })
    }

    /// Keeps all of it in memory.
    pub fn in_memory() -> Self {
        Self::new(Sink::Memory(Window::default()))
    }

    /// Keeps at least the last `span` of game time in memory, and about twice that at most.
    ///
    /// It saves the world once in each `span`, and holds two saves and at most 128 MiB of commands.
    /// So it keeps less if one `span` has over 64 MiB of commands.
    pub fn last(span: Time) -> Self {
        Self::new(Sink::Memory(Window { span: Some(span), ..Window::default() }))
    }

    /// Chooses when the state is hashed.
    pub fn hashes(mut self, hashes: Hashes) -> Self {
        self.hashes = hashes;
        self
    }

    fn new(sink: Sink) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self {
            sink,
            hashes: Hashes::default(),
            id: NEXT.fetch_add(1, Ordering::Relaxed),
            entry: EntryRecord::default(),
            plain: None,
            ends_block: false,
            entries: Vec::new(),
            position: 0,
            since: (0, Time::ZERO),
            hashed_at: Time::ZERO,
            written_at: Time::ZERO,
            status: Status::Running,
        }
    }

    /// Does some writing, unless the recording has ended. A failure ends it.
    #[inline]
    fn attempt(&mut self, write: impl FnOnce(&mut Self) -> io::Result<()>) {
        if matches!(self.status, Status::Running)
            && let Err(error) = write(self)
        {
            self.status = Status::Failed(error.into());
        }
        self.entry.clear();
    }

    /// Writes the world that the recording, or a new stretch of its window, starts from.
    pub(crate) fn start(&mut self, world: Subject) {
        let view = world.view();
        self.attempt(|this| {
            this.write_block()?;
            (this.since, this.hashed_at) = ((this.position, view.now()), view.now());
            let world = Some(this.capture(world, true)?);
            EntryRecord { world, hash: hash(view), ..Default::default() }.pack(&mut this.entries);
            let Sink::Memory(window) = &mut this.sink else { return this.write_block() };
            if !window.world.is_empty() {
                window.earlier = mem::take(&mut window.world);
                window.earlier.try_reserve_exact(window.commands.len())?;
                window.earlier.append(&mut window.commands);
            }
            format::write_block(&mem::take(&mut this.entries), &mut window.world)
        });
    }

    fn capture(&self, world: Subject, with_rules: bool) -> io::Result<Box<WorldRecord>> {
        Ok(Box::new(WorldRecord {
            release: RELEASE.to_owned(),
            position: self.position,
            rules: if with_rules { world.rules.to_stored() } else { String::new() },
            save: WorldSave::capture(world.view()).map_err(io::Error::other)?.to_bytes().into(),
            auto_landing: world.auto_landing,
        }))
    }

    /// A command begins: the listener's, if it has a place.
    pub(crate) fn begin(&mut self, command: &Command, place: Option<Place>, view: View) {
        let record = CommandRecord::recorded(command, view);
        if let Some(place) = place {
            let call = CallRecord { command: record, ..CallRecord::default() };
            return self.entry.reactions.push(ReactionRecord::at(place, call, view));
        }
        self.entry.call.command = record;
        self.ends_block = match command {
            Command::Advance(_) | Command::Tick(_) | Command::Flush => true,
            Command::AdvanceTo(time, _) => apart(*time, self.written_at) >= BLOCK_SPAN,
            _ => false,
        };
    }

    #[inline]
    pub(crate) fn begin_plain(&mut self, plain: PlainUse) {
        self.plain = Some(plain);
    }

    pub(crate) fn end_reaction(&mut self, verdict: &Verdict) {
        self.entry.reactions.last_mut().into_iter().for_each(|it| it.call.conclude(verdict));
    }

    pub(crate) fn note_answers(&mut self, answers: &mut Vec<(Question, Answer)>, view: View) {
        let capture = |(question, answer)| AnswerRecord::capture(question, answer, view);
        self.entry.answers.extend(answers.drain(..).map(capture));
    }

    #[inline]
    pub(crate) fn note_launches(&mut self, numbers: impl Iterator<Item = u64>) {
        self.entry.launches.extend(numbers);
    }

    #[inline]
    pub(crate) fn end(&mut self, verdict: &Verdict, world: Subject) {
        self.position += 1;
        if let Some(plain) = self.plain.take() {
            let is_usual = matches!(self.status, Status::Running)
                && self.entries.len() < BLOCK_BYTES
                && !verdict.lacked_room;
            if is_usual && self.entry.is_blank() && !self.is_hash_due(world.view()) {
                return plain.pack_entry(verdict, world.view(), &mut self.entries);
            }
            self.entry.call.command = plain.record(world.view());
        }
        self.entry.call.conclude(verdict);
        self.close_entry(world);
    }

    /// A panic is unwinding through the command, which a replay may well repeat.
    pub(crate) fn interrupt(&mut self, view: View) {
        if let Some(plain) = self.plain.take() {
            self.entry.call.command = plain.record(view);
        }
        self.attempt(|this| {
            this.entry.pack(&mut this.entries);
            this.status = Status::Interrupted;
            this.write_block()
        });
    }

    /// The clock was set from this time to another, and none of that counts towards a window.
    pub(crate) fn note_jump(&mut self, from: Time, to: Time) {
        self.since.1 =
            Time::from_flicks(self.since.1.flicks().saturating_add((to - from).flicks()));
    }

    pub(crate) fn bookmark(&self) -> Bookmark {
        Bookmark { recorder: self.id, position: self.position }
    }

    /// Whether a replay passes through the bookmark, and so can take the same checkpoint.
    pub(crate) fn holds(&self, bookmark: Bookmark) -> bool {
        bookmark.recorder == self.id && bookmark.position >= self.since.0
    }

    pub(crate) fn rolled_back(&mut self, to: Bookmark, world: Subject) {
        self.entry.rollback = Some(to.position);
        self.position += 1;
        self.close_entry(world);
    }

    /// The world has become one that no command leads to, from one that had the `former` rules.
    pub(crate) fn replaced(&mut self, former: &Rules, world: Subject) {
        self.position += 1;
        self.entry.reactions.clear();
        match self.capture(world, !world.rules.is_same(former)) {
            Ok(record) => self.entry.world = Some(record),
            Err(error) => self.attempt(|_| Err(error)),
        }
        self.close_entry(world);
    }

    /// It goes with the command that is running, if one is.
    pub(crate) fn note(&mut self, text: &str, within_command: bool) {
        self.entry.notes.push(text.to_owned());
        if !within_command {
            self.attempt(Self::pack_entry);
        }
    }

    #[inline]
    fn is_hash_due(&self, view: View) -> bool {
        let interval = match self.hashes {
            Hashes::Periodic => {
                Time::from_secs((view.state.entities.count / ENTITIES_PER_SECOND).max(1) as _)
            }
            Hashes::Every(interval) => interval,
            Hashes::EachCommand => Time::ZERO,
        };
        apart(view.now(), self.hashed_at) >= interval
    }

    fn close_entry(&mut self, world: Subject) {
        let view = world.view();
        self.attempt(|this| {
            if this.is_hash_due(view) {
                (this.entry.hash, this.hashed_at) = (hash(view), view.now());
            }
            if this.ends_block {
                this.written_at = view.now();
            }
            this.pack_entry()
        });
        if let Sink::Memory(Window { span: Some(span), commands, .. }) = &self.sink {
            let passed = view.now().flicks().saturating_sub(self.since.1.flicks());
            if passed >= span.flicks().max(1) || commands.len() >= HALF_WINDOW_BYTES {
                self.start(world);
            }
        }
    }

    fn pack_entry(&mut self) -> io::Result<()> {
        self.entry.pack(&mut self.entries);
        let is_due = mem::take(&mut self.ends_block) || self.entries.len() >= BLOCK_BYTES;
        if is_due { self.write_block() } else { Ok(()) }
    }

    fn write_block(&mut self) -> io::Result<()> {
        let written = match &mut self.sink {
            _ if self.entries.is_empty() => Ok(()),
            Sink::Memory(window) => format::write_block(&self.entries, &mut window.commands),
            Sink::Writer { out, block } => {
                let out = out.get_mut().unwrap_or_else(PoisonError::into_inner);
                let written = format::write_block(&self.entries, block)
                    .and_then(|()| out.write_all(block))
                    .and_then(|()| out.flush());
                recycle(block);
                written
            }
        };
        recycle(&mut self.entries);
        written
    }

    fn check(&self) -> Result<(), RecordingError> {
        if let Status::Failed(error) = &self.status { Err(error.clone()) } else { Ok(()) }
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        matches!(self.status, Status::Interrupted)
    }

    /// Writes the entries that are whole.
    pub(crate) fn flush(&mut self) -> Result<(), RecordingError> {
        let running = mem::take(&mut self.entry);
        self.attempt(Self::write_block);
        self.entry = running;
        self.check()
    }

    /// What is in memory, as a recording that ends now.
    pub(crate) fn to_bytes(&self, view: View) -> Result<Vec<u8>, RecordingError> {
        let Sink::Memory(Window { earlier, world, commands, .. }) = &self.sink else {
            return Err(RecordingError::NotInMemory);
        };
        self.check()?;
        let mut entries = self.entries.clone();
        if !self.is_interrupted() {
            last_entry(view).pack(&mut entries);
        }
        // The earlier stretch leads to the later one's world.
        let start = if earlier.is_empty() { world } else { earlier };
        let mut bytes = [&format::header(), start, commands].map(Vec::as_slice).concat();
        format::write_block(&entries, &mut bytes)?;
        Ok(bytes)
    }

    /// Closes the recording, and gives what is in memory.
    pub(crate) fn finish(mut self, view: View) -> Result<Vec<u8>, RecordingError> {
        if let Sink::Memory(_) = self.sink {
            return self.to_bytes(view);
        }
        self.attempt(|this| {
            last_entry(view).pack(&mut this.entries);
            this.write_block()
        });
        self.check().map(|()| Vec::new())
    }
}

/// A world that is dropped while it records leaves all its commands in the writer.
impl Drop for Recorder {
    fn drop(&mut self) {
        if let Sink::Writer { .. } = self.sink {
            self.attempt(Self::write_block);
        }
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("hashes", &self.hashes).finish_non_exhaustive()
    }
}

/// Empties a buffer, and gives back the room that a save took in it.
fn recycle(buffer: &mut Vec<u8>) {
    buffer.clear();
    buffer.shrink_to(4 * BLOCK_BYTES);
}

fn apart(one: Time, other: Time) -> Time {
    Time::from_flicks(one.flicks().abs_diff(other.flicks()).try_into().unwrap_or(i64::MAX))
}

fn hash(view: View) -> Vec<u64> {
    let hash = StateHash::of(view);
    HashSection::ALL.iter().map(|&section| hash.section(section)).collect()
}

fn last_entry(view: View) -> EntryRecord {
    EntryRecord { hash: hash(view), is_last: true, ..EntryRecord::default() }
}
