//! One value of a word, in terms of what the packet has said already.
//!
//! A hit's amount comes again as the change of health, and an effect's deadlines lie whole tenths of a
//! second after the event that began it. So each unit remembers its recent values.

use massforge::Time;
use massforge::replication::Unit;

use super::bits::{BitReader, BitWriter};
use crate::error::PacketError;

/// How many values of a unit can be referred back to.
const RECALL: usize = 32;
const TENTH: i64 = Time::FLICKS_PER_SECOND / 10;
/// What times are mostly multiples of: a tenth of a second, a frame at 120 Hz, and a millisecond.
const TIME_STEPS: [u64; 4] = [TENTH as u64, TENTH as u64 / 12, TENTH as u64 / 100, 1];

#[derive(Debug, Default)]
pub(super) struct Recent {
    /// The packet's time.
    now: i64,
    last: [i64; 8],
    /// Those that were spelt out, oldest first.
    spelt: [Vec<i64>; 8],
}

#[derive(Clone, Copy, Debug)]
pub(super) struct RecentMark {
    last: [i64; 8],
    lengths: [usize; 8],
}

/// How many whole tenths of a second `later` is after `earlier`, if it is a few.
fn tenths(earlier: i64, later: i64) -> Option<i64> {
    later
        .checked_sub(earlier)
        .filter(|span| span % TENTH == 0 && span.unsigned_abs() < 1 << 42)
        .map(|it| it / TENTH)
}

impl Recent {
    pub(super) fn restart(&mut self, now: Time) {
        (self.now, self.last) = (now.flicks(), [0; 8]);
        self.spelt.iter_mut().for_each(Vec::clear);
        self.spelt[Unit::Instant as usize].push(self.now);
    }

    pub(super) fn mark(&self) -> RecentMark {
        RecentMark { last: self.last, lengths: self.spelt.each_ref().map(Vec::len) }
    }

    pub(super) fn rewind(&mut self, mark: RecentMark) {
        self.last = mark.last;
        self.spelt.iter_mut().zip(mark.lengths).for_each(|(spelt, len)| spelt.truncate(len));
    }

    /// The values that can be referred to, and the bits that a place among them takes.
    fn window(&self, unit: Unit) -> (&[i64], u32) {
        let spelt = &self.spelt[unit as usize];
        let window = &spelt[spelt.len().saturating_sub(RECALL)..];
        (window, window.len().next_power_of_two().trailing_zeros())
    }

    #[inline]
    pub(super) fn write(&mut self, out: &mut BitWriter, unit: Unit, value: i64) {
        match unit {
            Unit::Id => out.small(value as u32, 2),
            Unit::Count => out.signed(value),
            Unit::Number | Unit::Span => {
                out.flag(value < 0);
                self.write_recalled(out, unit, value.wrapping_abs());
            }
            _ => self.write_recalled(out, unit, value),
        }
    }

    pub(super) fn read(&mut self, from: &mut BitReader, unit: Unit) -> Result<i64, PacketError> {
        match unit {
            Unit::Id => from.small(2).map(i64::from),
            Unit::Count => from.signed(),
            Unit::Number | Unit::Span => {
                let sign = if from.flag()? { -1 } else { 1 };
                Ok(self.read_recalled(from, unit)?.wrapping_mul(sign))
            }
            _ => self.read_recalled(from, unit),
        }
    }

    #[inline]
    pub(super) fn write_change(&mut self, out: &mut BitWriter, unit: Unit, old: i64, new: i64) {
        match unit {
            Unit::Count | Unit::Number => self.write(out, unit, new.wrapping_sub(old)),
            Unit::Instant if out.flag(tenths(old, new).is_some()) => {
                self.write(out, Unit::Span, new - old);
            }
            _ => self.write(out, unit, new),
        }
    }

    pub(super) fn read_change(
        &mut self,
        from: &mut BitReader,
        unit: Unit,
        old: i64,
    ) -> Result<i64, PacketError> {
        match unit {
            Unit::Count | Unit::Number => Ok(old.wrapping_add(self.read(from, unit)?)),
            Unit::Instant if from.flag()? => Ok(old.wrapping_add(self.read(from, Unit::Span)?)),
            _ => self.read(from, unit),
        }
    }

    fn write_recalled(&mut self, out: &mut BitWriter, unit: Unit, value: i64) {
        let last = std::mem::replace(&mut self.last[unit as usize], value);
        if out.flag(value == last) {
            return;
        }
        let (window, width) = self.window(unit);
        let found = match unit {
            Unit::Instant => window.iter().rposition(|&known| tenths(known, value).is_some()),
            _ => window.iter().rposition(|&known| known == value),
        };
        out.flag(found.is_some());
        if let Some(place) = found {
            out.bits(place as u64, width);
            if unit == Unit::Instant {
                out.signed((value - window[place]) / TENTH);
            }
            return;
        }
        self.spelt[unit as usize].push(value);
        match unit {
            Unit::Number => {
                let (mut digits, mut zeros) = (value as u64, 0);
                while zeros < 7 && digits % 10 == 0 {
                    (digits, zeros) = (digits / 10, zeros + 1);
                }
                out.bits(zeros, 3);
                out.wide(digits);
            }
            Unit::Span => write_span(out, value as u64),
            Unit::Instant => {
                let ahead = value.wrapping_sub(self.now);
                out.flag(ahead < 0);
                write_span(out, ahead.unsigned_abs());
            }
            Unit::Entity => {
                out.small(value as u32, 7);
                out.small(((value >> 32) as u32).wrapping_sub(1), 0);
            }
            _ => out.signed(value.wrapping_sub(last)),
        }
    }

    fn read_recalled(&mut self, from: &mut BitReader, unit: Unit) -> Result<i64, PacketError> {
        let last = self.last[unit as usize];
        let value = if from.flag()? {
            last
        } else if from.flag()? {
            let (window, width) = self.window(unit);
            let known = window.get(from.bits(width)? as usize);
            let known = *known
                .ok_or(PacketError::Malformed("it refers to a value that it has not given"))?;
            let tenths = if unit == Unit::Instant { from.signed()? } else { 0 };
            known.wrapping_add(tenths.wrapping_mul(TENTH))
        } else {
            let value = match unit {
                Unit::Number => 10_u64.pow(from.bits(3)? as u32).wrapping_mul(from.wide()?) as i64,
                Unit::Span => read_span(from)? as i64,
                Unit::Instant => {
                    let sign = if from.flag()? { -1 } else { 1 };
                    self.now.wrapping_add((read_span(from)? as i64).wrapping_mul(sign))
                }
                Unit::Entity => {
                    i64::from(from.small(7)?) | i64::from(from.small(0)?.wrapping_add(1)) << 32
                }
                _ => last.wrapping_add(from.signed()?),
            };
            self.spelt[unit as usize].push(value);
            value
        };
        self.last[unit as usize] = value;
        Ok(value)
    }
}

pub(super) fn write_span(out: &mut BitWriter, flicks: u64) {
    let step = TIME_STEPS.iter().position(|&step| flicks.is_multiple_of(step)).unwrap_or(3);
    out.bits(step as u64, 2);
    out.wide(flicks / TIME_STEPS[step]);
}

pub(super) fn read_span(from: &mut BitReader) -> Result<u64, PacketError> {
    Ok(TIME_STEPS[from.bits(2)? as usize].wrapping_mul(from.wide()?))
}
