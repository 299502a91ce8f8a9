//! The stored layout of a recording.
//!
//! It is the magic number, the format (4 bytes), and then blocks. A block is the length of its
//! entries (4 bytes), that length's complement (4), the packed entries, and their XXH3 (8). Those
//! integers are little-endian. No block depends on a later one, so any prefix of blocks plays.

use std::io;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::error::RecordingError;
use crate::handles::Who;
use crate::number::Number;
use crate::save::codec::{Blob, record};
use crate::save::command::{ActionArgument, CommandRecord};

/// Like PNG's, it is changed by anything that treats the file as text.
const MAGIC: [u8; 8] = *b"\x89MFR\r\n\x1a\n";
const FORMAT: u32 = 1;
pub(super) const HEADER: usize = MAGIC.len() + size_of::<u32>();

record! {
    /// It has at most one of `call`, `rollback` and `world`, and each of those adds one to the position.
    struct EntryRecord {
        0 call?: CallRecord,
        /// What the listener called meanwhile.
        1 reactions?: Vec<ReactionRecord>,
        2 answers?: Vec<AnswerRecord>,
        /// Each section of the state's hash afterwards.
        3 hash?: Vec<u64>,
        /// The position at which the checkpoint was taken.
        4 rollback?: Option<u64>,
        5 world?: Option<Box<WorldRecord>>,
        6 notes?: Vec<String>,
        /// The recording was closed here.
        7 is_last?: bool,
        /// The numbers of the payloads that were launched meanwhile.
        8 launches?: Vec<u64>,
    }

    struct CallRecord {
        /// Blank for one that was refused for an ID that has no name, or for want of room.
        0 command?: CommandRecord,
        /// The kind and the bits of each handle that it gave.
        1 handles?: Vec<(u32, u64)>,
        2 refused?: bool,
        3 out_of_budget?: bool,
    }

    struct ReactionRecord {
        /// The code of the kind of event that was being heard.
        0 event: u32,
        /// Whose change it told of. Each attribute's are counted apart.
        1 attribute?: String,
        /// Which of those it was within the entry, from 1.
        2 nth: u64,
        3 call: CallRecord,
    }

    /// With none of the last three, the host had no such callback.
    struct AnswerRecord {
        0 question: u32,
        1 members?: Option<Vec<Who>>,
        2 number?: Option<Number>,
        3 actions?: Option<Vec<ActionArgument>>,
    }

    /// A whole world: the first, or one that took the place of the last.
    struct WorldRecord {
        0 release: String,
        /// The position once it is in place.
        1 position?: u64,
        /// Blank if they are the last world's.
        2 rules?: String,
        3 save: Blob,
        4 auto_landing?: bool,
    }
}

pub(super) fn header() -> Vec<u8> {
    [&MAGIC[..], &FORMAT.to_le_bytes()].concat()
}

pub(super) fn begins(bytes: &[u8]) -> bool {
    !bytes.is_empty() && bytes.iter().zip(MAGIC).all(|(&byte, magic)| byte == magic)
}

pub(super) fn check_header(bytes: &[u8]) -> Result<(), RecordingError> {
    if !begins(bytes) {
        return Err(RecordingError::NotARecording);
    }
    let format = bytes.get(MAGIC.len()..).and_then(<[u8]>::first_chunk);
    match u32::from_le_bytes(*format.ok_or(RecordingError::NoStart)?) {
        0 => Err(RecordingError::invalid("formats are numbered from 1")),
        1..=FORMAT => Ok(()),
        found => Err(RecordingError::NewerFormat { found, newest: FORMAT }),
    }
}

/// Appends a block, unless there are no entries.
pub(super) fn write_block(entries: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let length = u32::try_from(entries.len()).map_err(|_| io::ErrorKind::FileTooLarge)?;
    if length > 0 {
        out.try_reserve(entries.len() + 16)?;
        out.extend([length, !length].into_iter().flat_map(u32::to_le_bytes));
        out.extend_from_slice(entries);
        out.extend(xxh3_64(entries).to_le_bytes());
    }
    Ok(())
}

pub(super) enum Block {
    Whole {
        entries: Range<usize>,
        end: usize,
    },
    /// The file ends in it, or before it.
    CutShort,
    Damaged,
}

pub(super) fn read_block(file: &[u8], start: usize) -> Block {
    // A file system may keep the length of a write whose bytes a crash lost.
    let faulty = |from: usize| match file[from..].iter().all(|&byte| byte == 0) {
        true => Block::CutShort,
        false => Block::Damaged,
    };
    let Some((head, rest)) = file[start..].split_first_chunk() else { return Block::CutShort };
    let head = u64::from_le_bytes(*head);
    let (length, complement) = (head as u32, (head >> 32) as u32);
    if length != !complement {
        return faulty(start + 7);
    }
    let Some((entries, rest)) = rest.split_at_checked(length as usize) else {
        return Block::CutShort;
    };
    let Some(checksum) = rest.first_chunk() else { return Block::CutShort };
    let (first, end) = (start + 8, start + 8 + entries.len() + 8);
    if xxh3_64(entries) == u64::from_le_bytes(*checksum) {
        Block::Whole { entries: first..first + entries.len(), end }
    } else {
        faulty(end - 1)
    }
}
