//! What the two ends say to each other.
//!
//! A server's packet is a [`Head`], then [`Answer`]s, events and updates, each list ended by a zero bit.
//! A client's is one [`Reply`].

use massforge::replication::{Alias, Unit};
use massforge::{Number, Refusal, Time};

use super::bits::{BitReader, BitWriter};
use super::delta::{Decoder, Encoder};
use super::values::{read_span, write_span};
use crate::error::{PacketError, Rejection, ensure};

/// How many packets a server waits for an acknowledgement of.
pub(crate) const WINDOW: u64 = 256;
/// How many events a server holds for one client.
pub(crate) const MOST_EVENTS: u64 = 1 << 14;
/// How many of a client's requests may wait for their answers.
pub(crate) const MOST_REQUESTS: usize = 32;

/// The words that this crate adds to the engine's images.
pub(crate) mod host {
    use massforge::replication::{Key, Unit, Word};

    /// The two halves of an entity's [`NetId`](crate::NetId).
    pub(crate) const INDEX: Key = Key::new(Key::HOST, 0, 0, Unit::Count);
    pub(crate) const SERIAL: Key = Key::new(Key::HOST, 0, 1, Unit::Count);
    /// For an entity's owner, the last request that the image reflects. In an event, the request that raised it.
    pub(crate) const REQUEST: Key = Key::new(Key::HOST, 0, 8, Unit::Count);

    pub(crate) fn put(image: &mut Vec<Word>, key: Key, value: u64) {
        if value != 0 {
            image.push(Word { key, value: value as i64 });
        }
    }

    pub(crate) fn get(image: &[Word], key: Key) -> u64 {
        let mut own = image.iter().rev().take_while(|word| word.key.part() == Key::HOST);
        own.find(|word| word.key == key).map_or(0, |word| word.value as u64)
    }
}

/// The last of a client's packets that the server had, from which the client tells the round trip.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Echo {
    /// Its number, modulo [`Echo::NUMBERS`].
    pub(crate) reply: u64,
    /// How long the server had it.
    pub(crate) held: Time,
}

impl Echo {
    pub(crate) const NUMBERS: u64 = 1 << 10;
}

const MILLISECOND: i64 = Time::from_millis(1).flicks();

#[derive(Clone, Copy, Debug)]
pub(crate) struct Head {
    /// From 1.
    pub(crate) packet: u64,
    /// It rises when the client must forget all that it has been sent.
    pub(crate) epoch: u32,
    pub(crate) time: Time,
    /// Game time for each unit of real time.
    pub(crate) rate: Number,
    pub(crate) echo: Option<Echo>,
    /// The number of the oldest event that may still be sent.
    pub(crate) first_event: u64,
}

impl Head {
    pub(crate) fn read(from: &mut BitReader) -> Result<Self, PacketError> {
        let (packet, epoch, time) = (from.counter()?, from.small(0)?, read_span(from)? as i64);
        let rate = if from.flag()? { Number::ONE.millionths() } else { from.wide()? as i64 };
        ensure(time >= 0 && rate >= 0, "its clock runs backwards")?;
        let mut echo = None;
        if from.flag()? {
            let reply = from.bits(Echo::NUMBERS.ilog2())?;
            echo = Some(Echo { reply, held: Time::from_millis(from.small(5)?.into()) });
        }
        let (time, rate) = (Time::from_flicks(time), Number::from_millionths(rate));
        Ok(Self { packet, epoch, time, rate, echo, first_event: from.counter()? })
    }
}

/// What came of a request.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Answer {
    pub(crate) request: u64,
    /// When it was carried out.
    pub(crate) result: Result<Time, Rejection>,
}

/// Those with no more to them. Each [`Refusal`] has a code after theirs.
const REJECTIONS: [Rejection; 5] = [
    Rejection::NotOpen,
    Rejection::NotOwned,
    Rejection::NotSeen,
    Rejection::RateLimited,
    Rejection::Denied,
];

fn rejections() -> impl Iterator<Item = Rejection> {
    REJECTIONS.into_iter().chain(Refusal::ALL.iter().copied().map(Rejection::Refused))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UpdateKind {
    Whole,
    /// A step towards an image that is too large for one packet. It only serves as a baseline.
    Part,
    /// The entity is out of sight. No delta follows.
    Gone,
}

/// What comes before an entity's delta.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UpdateHead {
    pub(crate) alias: Alias,
    pub(crate) kind: UpdateKind,
    /// How many packets earlier its baseline was sent. Zero if it has none.
    pub(crate) age: u64,
}

impl Encoder {
    /// Begins a packet.
    pub(crate) fn head(&mut self, head: &Head) {
        let out = &mut self.out;
        out.truncate(0);
        out.wide(head.packet);
        out.small(head.epoch, 0);
        write_span(out, head.time.flicks() as u64);
        if !out.flag(head.rate == Number::ONE) {
            out.wide(head.rate.millionths() as u64);
        }
        out.flag(head.echo.is_some());
        if let Some(Echo { reply, held }) = head.echo {
            out.bits(reply % Echo::NUMBERS, Echo::NUMBERS.ilog2());
            out.small(u32::try_from(held.flicks() / MILLISECOND).unwrap_or(u32::MAX), 5);
        }
        out.wide(head.first_event);
        self.recent.restart(head.time);
    }

    pub(crate) fn answer(&mut self, answer: &Answer) {
        self.out.flag(true);
        self.recent.write(&mut self.out, Unit::Handle, answer.request as i64);
        self.out.flag(answer.result.is_ok());
        match answer.result {
            Ok(time) => self.recent.write(&mut self.out, Unit::Instant, time.flicks()),
            Err(reason) => {
                self.out.small(rejections().take_while(|&it| it != reason).count() as u32, 2)
            }
        }
    }

    /// What comes before an event: how many were skipped since the last, or since the head's first.
    pub(crate) fn event_head(&mut self, skipped: u64) {
        if !self.out.flag(skipped == 0) {
            self.out.wide(skipped);
        }
    }

    pub(crate) fn end_events(&mut self) {
        self.out.flag(false);
        self.out.wide(0);
    }

    pub(crate) fn update_head(&mut self, head: UpdateHead) {
        self.out.flag(true);
        self.alias(head.alias);
        if self.out.flag(head.kind == UpdateKind::Whole)
            || self.out.flag(head.kind == UpdateKind::Part)
        {
            self.out.wide(head.age);
        }
    }
}

impl Decoder<'_> {
    pub(crate) fn answer(&mut self) -> Result<Option<Answer>, PacketError> {
        if !self.from.flag()? {
            return Ok(None);
        }
        let request = self.recent.read(&mut self.from, Unit::Handle)? as u64;
        let result = if self.from.flag()? {
            Ok(Time::from_flicks(self.recent.read(&mut self.from, Unit::Instant)?))
        } else {
            let reason = rejections().nth(self.from.small(2)? as usize);
            Err(reason.ok_or(PacketError::Malformed("a rejection is of no known kind"))?)
        };
        Ok(Some(Answer { request, result }))
    }

    /// `None` at the end of the events.
    pub(crate) fn event_head(&mut self) -> Result<Option<u64>, PacketError> {
        if self.from.flag()? {
            return Ok(Some(0));
        }
        Ok(Some(self.from.counter()?).filter(|&skipped| skipped > 0))
    }

    pub(crate) fn update_head(&mut self) -> Result<Option<UpdateHead>, PacketError> {
        if !self.from.flag()? {
            return Ok(None);
        }
        let alias = self.alias()?;
        let kind = if self.from.flag()? {
            UpdateKind::Whole
        } else if self.from.flag()? {
            UpdateKind::Part
        } else {
            UpdateKind::Gone
        };
        let age = if kind == UpdateKind::Gone { 0 } else { self.from.counter()? };
        Ok(Some(UpdateHead { alias, kind, age }))
    }
}

/// All that a client can ask: to use or cancel an ability.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ask {
    /// Its place in the rules.
    pub(crate) ability: u32,
    pub(crate) is_cancel: bool,
    pub(crate) caster: Alias,
    pub(crate) target: Option<Alias>,
}

/// A client's packet.
#[derive(Clone, Debug)]
pub(crate) struct Reply {
    /// From 1.
    pub(crate) number: u64,
    /// The server's last packet that it has taken in, or zero.
    pub(crate) latest: u64,
    /// A bit for that packet and each of the 63 before it, set if it was taken in.
    pub(crate) taken: u64,
    /// How many of its requests it has had the answers to.
    pub(crate) answered: u64,
    /// All the later ones.
    pub(crate) asks: Vec<Ask>,
}

fn write_alias(out: &mut BitWriter, alias: Alias) {
    out.small(alias.index, 7);
    out.small(alias.serial, 1);
}

fn read_alias(from: &mut BitReader) -> Result<Alias, PacketError> {
    Ok(Alias { index: from.small(7)?, serial: from.small(1)? })
}

impl Reply {
    pub(crate) fn write(&self, out: &mut BitWriter) {
        [self.number, self.latest, !self.taken, self.answered]
            .into_iter()
            .for_each(|it| out.wide(it));
        for ask in &self.asks {
            out.flag(true);
            out.small(ask.ability, 3);
            out.flag(ask.is_cancel);
            write_alias(out, ask.caster);
            out.flag(ask.target.is_some());
            ask.target.into_iter().for_each(|target| write_alias(out, target));
        }
        out.flag(false);
    }

    pub(crate) fn read(mut from: BitReader) -> Result<Self, PacketError> {
        let (number, latest, taken, answered) =
            (from.counter()?, from.counter()?, !from.wide()?, from.counter()?);
        let mut asks = Vec::new();
        while from.flag()? {
            ensure(asks.len() < MOST_REQUESTS, "it has too many requests")?;
            let (ability, is_cancel, caster) =
                (from.small(3)?, from.flag()?, read_alias(&mut from)?);
            let target = if from.flag()? { Some(read_alias(&mut from)?) } else { None };
            asks.push(Ask { ability, is_cancel, caster, target });
        }
        from.finish()?;
        Ok(Self { number, latest, taken, answered, asks })
    }
}
