//! Whole numbers in as few bits as they need, least significant first.

use crate::error::{PacketError, ensure};

/// Unlike the usual bit streams, it can take back what did not fit a packet.
#[derive(Debug, Default)]
pub(crate) struct BitWriter {
    full: Vec<u64>,
    /// The bits after those. The rest of it is zero.
    partial: u64,
    filled: u32,
}

fn low(value: u64, count: u32) -> u64 {
    value & u64::MAX.checked_shr(64 - count).unwrap_or(0)
}

fn length(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

impl BitWriter {
    pub(crate) fn len(&self) -> usize {
        64 * self.full.len() + self.filled as usize
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.filled = (len % 64) as u32;
        self.partial = low(self.full.get(len / 64).copied().unwrap_or(self.partial), self.filled);
        self.full.truncate(len / 64);
    }

    /// The value must fit.
    #[inline]
    pub(super) fn bits(&mut self, value: u64, count: u32) {
        debug_assert!(length(value) <= count);
        self.partial |= value << self.filled;
        self.filled += count;
        if self.filled >= 64 {
            self.full.push(self.partial);
            self.filled -= 64;
            self.partial = value.checked_shr(count - self.filled).unwrap_or(0);
        }
    }

    #[inline]
    pub(crate) fn flag(&mut self, flag: bool) -> bool {
        self.bits(flag.into(), 1);
        flag
    }

    /// An exponential Golomb code, for a value that is mostly below `1 << order`.
    #[inline]
    pub(super) fn small(&mut self, value: u32, order: u32) {
        let shifted = u64::from(value) + (1 << order);
        let rest = length(shifted) - 1;
        self.bits(1 << (rest - order), rest - order + 1);
        self.bits(low(shifted, rest), rest);
    }

    /// Its length and then its digits, for a value of any size.
    #[inline]
    pub(crate) fn wide(&mut self, value: u64) {
        self.small(length(value), 2);
        let rest = length(value).saturating_sub(1);
        self.bits(low(value, rest), rest);
    }

    #[inline]
    pub(super) fn signed(&mut self, value: i64) {
        self.wide((value << 1 ^ value >> 63) as u64);
    }

    pub(super) fn append_to(&self, bytes: &mut Vec<u8>) {
        self.full.iter().for_each(|word| bytes.extend(word.to_le_bytes()));
        bytes.extend(&self.partial.to_le_bytes()[..self.filled.div_ceil(8) as usize]);
    }
}

#[derive(Debug)]
pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// The next 64 bits, with zeros past the end.
    fn peek(&self) -> u64 {
        let (rest, mut window) = (&self.bytes[self.position / 8..], [0; 16]);
        let count = rest.len().min(window.len());
        window[..count].copy_from_slice(&rest[..count]);
        (u128::from_le_bytes(window) >> (self.position % 8)) as u64
    }

    fn left(&self) -> usize {
        8 * self.bytes.len() - self.position
    }

    pub(super) fn bits(&mut self, count: u32) -> Result<u64, PacketError> {
        ensure(count as usize <= self.left(), "it ends too soon")?;
        let value = low(self.peek(), count);
        self.position += count as usize;
        Ok(value)
    }

    pub(crate) fn flag(&mut self) -> Result<bool, PacketError> {
        Ok(self.bits(1)? == 1)
    }

    pub(super) fn small(&mut self, order: u32) -> Result<u32, PacketError> {
        let zeros = self.peek().trailing_zeros().min(33);
        self.bits(zeros + 1)?;
        let shifted = 1 << (zeros + order) | self.bits(zeros + order)?;
        u32::try_from(shifted - (1 << order))
            .map_err(|_| PacketError::Malformed("a number is too long"))
    }

    pub(crate) fn wide(&mut self) -> Result<u64, PacketError> {
        let Some(rest) = self.small(2)?.checked_sub(1) else { return Ok(0) };
        ensure(rest < 64, "a number is too long")?;
        Ok(1 << rest | self.bits(rest)?)
    }

    /// A count of packets, events or requests, far enough from overflow that any two can be added.
    pub(crate) fn counter(&mut self) -> Result<u64, PacketError> {
        let count = self.wide()?;
        ensure(count < 1 << 60, "a counter is out of range").map(|()| count)
    }

    pub(super) fn signed(&mut self) -> Result<i64, PacketError> {
        self.wide().map(|folded| (folded >> 1) as i64 ^ -((folded & 1) as i64))
    }

    pub(crate) fn finish(&self) -> Result<(), PacketError> {
        ensure(self.left() < 8 && self.peek() == 0, "it goes on after its end")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_kept_reads_back_whatever_was_taken_back() {
        let (mut random, mut writer, mut bytes) =
            (fastrand::Rng::with_seed(1), BitWriter::default(), vec![]);
        let mut values = vec![i64::MIN, i64::MAX, 0, -1];
        values.extend((0..2000).map(|_| random.i64(..) >> random.u32(..64)));
        for &value in &values {
            writer.signed(value);
            writer.small(value as u32, 3);
            let kept = writer.len();
            (0..random.u32(..4)).for_each(|_| writer.wide(random.u64(..)));
            writer.truncate(kept);
        }
        writer.append_to(&mut bytes);
        let mut reader = BitReader::new(&bytes);
        for value in values {
            assert_eq!((reader.signed(), reader.small(3)), (Ok(value), Ok(value as u32)));
        }
        assert_eq!(reader.finish(), Ok(()));
    }
}
