//! Integers and runs of bytes in the packed encoding.
//!
//! An integer below 248 is its own byte. A larger one is 247 plus its length, then that many bytes,
//! little-endian. Unlike a varint it is read and written with no loop, which a million rows notice.

use crate::save::error::{Flaw, SaveError};

const LARGEST_SHORT: u8 = 247;

#[inline(always)]
pub(in crate::save) fn pack_uint(value: u64, out: &mut Vec<u8>) {
    if value <= u64::from(LARGEST_SHORT) {
        return out.push(value as u8);
    }
    let spare = value.leading_zeros() as usize / 8;
    let mut bytes = [LARGEST_SHORT + 8 - spare as u8; 9];
    bytes[1..].copy_from_slice(&value.to_le_bytes());
    out.extend_from_slice(&bytes);
    out.truncate(out.len() - spare);
}

pub(super) fn pack_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    pack_uint(bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

/// Why packed bytes are not a record. It is one byte, so that results stay in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(in crate::save) enum Undecodable {
    #[error("it ends too early")]
    Short,
    #[error("a value is out of range")]
    OutOfRange,
    #[error("it has an unknown field")]
    UnknownField,
    #[error("a text is not UTF-8")]
    NotText,
    #[error("it goes on after its end")]
    Long,
    #[error("memory cannot hold it")]
    OutOfMemory,
}

impl Undecodable {
    #[cold]
    pub(in crate::save) fn of(self, what: impl std::fmt::Display) -> SaveError {
        match self {
            Self::OutOfMemory => SaveError::OutOfMemory,
            _ => Flaw::new(format_args!("{what} cannot be decoded: {self}")).into(),
        }
    }
}

/// The bytes that are still to be read.
pub(in crate::save) struct Unpacker<'a>(pub(in crate::save) &'a [u8]);

impl<'a> Unpacker<'a> {
    #[inline(always)]
    pub(in crate::save) fn uint(&mut self) -> Result<u64, Undecodable> {
        let (&first, rest) = self.0.split_first().ok_or(Undecodable::Short)?;
        self.0 = rest;
        if first <= LARGEST_SHORT {
            return Ok(first.into());
        }
        let length = usize::from(first - LARGEST_SHORT);
        let Some(word) = rest.first_chunk() else { return self.last_uint(length) };
        self.0 = &rest[length..];
        Ok(u64::from_le_bytes(*word) & u64::MAX >> (64 - 8 * length))
    }

    /// One of the last eight bytes, where no whole word can be loaded.
    #[cold]
    fn last_uint(&mut self, length: usize) -> Result<u64, Undecodable> {
        let bytes = self.0.split_off(..length).ok_or(Undecodable::Short)?;
        Ok(bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    /// The length of a list, each of whose items takes at least a byte.
    #[inline(always)]
    pub(super) fn length(&mut self) -> Result<usize, Undecodable> {
        let length = self.uint()?;
        if length <= self.0.len() as u64 { Ok(length as usize) } else { Err(Undecodable::Short) }
    }

    pub(super) fn bytes(&mut self) -> Result<&'a [u8], Undecodable> {
        let length = self.length()?;
        self.0.split_off(..length).ok_or(Undecodable::Short)
    }

    pub(in crate::save) fn finish(&self) -> Result<(), Undecodable> {
        if self.0.is_empty() { Ok(()) } else { Err(Undecodable::Long) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_of_every_length_come_back_wherever_they_stand() {
        for (value, length) in [(0, 1), (247, 1), (248, 2), (256, 3), (1 << 55, 8), (u64::MAX, 9)] {
            for padding in [0, 9] {
                let mut bytes = Vec::new();
                pack_uint(value, &mut bytes);
                assert_eq!(bytes.len(), length);
                assert_eq!(Unpacker(&bytes[..length - 1]).uint(), Err(Undecodable::Short));
                bytes.resize(length + padding, 0xff);
                let mut from = Unpacker(&bytes);
                assert_eq!((from.uint(), from.0.len()), (Ok(value), padding));
            }
        }
    }
}
