//! Opening a recording, and reading it entry by entry.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::entry::Entry;
use super::error::RecordingError;
use super::format::{self, Block, EntryRecord, HEADER};
use crate::outcome::named;
use crate::save::codec::{Field, Unpacker};

named! {
    /// How a [`Recording`] ends. All before that plays.
    Ending {
        Whole = "whole": "It was closed.",
        CutShort = "cut_short": "It was never closed, as after a crash.",
        Damaged = "damaged": "Part of it is not what was written, and all from there on is lost.",
    }
}

/// A recording that has been opened, for any number of [`Replay`](crate::Replay)s. A clone shares it.
#[derive(Clone)]
pub struct Recording(Arc<Contents>);

struct Contents {
    bytes: Vec<u8>,
    /// Where the entries of each whole block are.
    blocks: Vec<Range<usize>>,
    ending: Ending,
    release: String,
    commands: u64,
    /// How often each position is rolled back to.
    rollbacks: FxHashMap<u64, u64>,
}

impl Recording {
    /// Opens the bytes that a [`Recorder`](crate::Recorder) wrote, as far as they are whole.
    ///
    /// # Errors
    /// If they are not a recording, are of a newer format, or end before the first world does.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, RecordingError> {
        let bytes = bytes.into();
        format::check_header(&bytes)?;
        let (mut blocks, mut start) = (Vec::new(), HEADER);
        let mut ending = loop {
            match format::read_block(&bytes, start) {
                Block::Whole { entries, end } => {
                    blocks.push(entries);
                    start = end;
                }
                Block::CutShort => break Ending::CutShort,
                Block::Damaged => break Ending::Damaged,
            }
        };
        let (mut cursor, mut entry) = (Cursor::default(), EntryRecord::default());
        if !cursor.read(&bytes, &blocks, &mut entry)? {
            return Err(RecordingError::NoStart);
        }
        let first = entry.world.take().filter(|world| !world.rules.is_empty());
        let first = first.ok_or_else(|| RecordingError::invalid("it starts with no world"))?;
        let release = first.release.replace(char::is_control, "\u{fffd}");
        let (mut commands, mut rollbacks) = (0, FxHashMap::default());
        while cursor.read(&bytes, &blocks, &mut entry)? {
            let EntryRecord { call, reactions, rollback, world, .. } = &entry;
            let changes = !call.is_blank() || rollback.is_some() || world.is_some();
            commands += u64::from(changes) + reactions.len() as u64;
            rollback.iter().for_each(|&position| *rollbacks.entry(position).or_default() += 1);
            if entry.is_last && start == bytes.len() {
                ending = Ending::Whole;
            }
        }
        Ok(Self(Arc::new(Contents { bytes, blocks, ending, release, commands, rollbacks })))
    }

    /// Whether a file that begins so is a recording, whatever follows.
    pub fn begins_with(head: &[u8]) -> bool {
        format::begins(head)
    }

    /// The release of the engine that made it, such as `0.2.0`.
    pub fn release(&self) -> &str {
        &self.0.release
    }

    /// How many commands it holds, counting the listener's, and rollbacks and changes of world.
    pub fn commands(&self) -> u64 {
        self.0.commands
    }

    /// How it ends.
    pub fn ending(&self) -> Ending {
        self.0.ending
    }

    /// How often the checkpoint of a position is rolled back to.
    pub(crate) fn rollbacks_to(&self, position: u64) -> u64 {
        self.0.rollbacks.get(&position).copied().unwrap_or(0)
    }

    pub(crate) fn next(&self, cursor: &mut Cursor) -> Result<Option<Entry>, RecordingError> {
        let mut entry = EntryRecord::default();
        Ok(cursor.read(&self.0.bytes, &self.0.blocks, &mut entry)?.then_some(Entry(entry)))
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording")
            .field("release", &self.release())
            .field("commands", &self.commands())
            .field("ending", &self.ending())
            .finish_non_exhaustive()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Cursor {
    next_block: usize,
    /// What is left of the present block.
    unread: Range<usize>,
}

impl Cursor {
    /// Reads the next entry over the one before. Returns whether there was one.
    fn read(
        &mut self,
        bytes: &[u8],
        blocks: &[Range<usize>],
        entry: &mut EntryRecord,
    ) -> Result<bool, RecordingError> {
        while self.unread.is_empty() {
            let Some(block) = blocks.get(self.next_block) else { return Ok(false) };
            (self.unread, self.next_block) = (block.clone(), self.next_block + 1);
        }
        let from = &mut Unpacker(&bytes[self.unread.clone()]);
        entry.unpack(from).map_err(|why| {
            RecordingError::unplayable(
                why.of(format_args!("the entry at byte {}", self.unread.start)),
            )
        })?;
        self.unread.start = self.unread.end - from.0.len();
        Ok(true)
    }
}
