//! One client: writing its packets, and learning what became of them.

use std::cmp::Reverse;
use std::collections::VecDeque;

use massforge::replication::{Alias, Word};
use massforge::{Entity, Number, Time, Visibility, World};
use smallvec::SmallVec;

use super::inbox::Inbox;
use super::outbox::{Limits, Outbox};
use super::slots::{Presence, Slots, Spares, Version, bloom};
use crate::error::{PacketError, ensure};
use crate::ids::{ClientId, TeamId};
use crate::wire::{Echo, Encoder, Head, Reply, SentShapes, UpdateHead, UpdateKind, WINDOW, host};

/// How many times sooner a client's own entities are due than others of the same weight.
const OWNED_WEIGHT: u64 = 16;
/// The bits that end the lists of events and of updates.
const ENDINGS: usize = 8;
/// How many entities are fetched from memory together.
const BATCH: usize = 32;

/// What a packet carried.
#[derive(Debug, Default)]
struct Sent {
    packet: u64,
    slots: Vec<u32>,
    events: Vec<u64>,
    shapes: Vec<u32>,
}

#[derive(Debug)]
pub(super) struct Connection {
    pub(super) id: ClientId,
    pub(super) team: Option<TeamId>,
    pub(super) slots: Slots,
    pub(super) outbox: Outbox,
    pub(super) inbox: Inbox,
    pub(super) spares: Spares,
    epoch: u32,
    shapes: SentShapes,
    /// Oldest first.
    in_flight: VecDeque<Sent>,
    /// Emptied, and kept for their capacity.
    settled: Vec<Sent>,
    /// The number of its last reply, and when that came.
    last_reply: Option<(u64, Time)>,
    /// The entities whose present state the last packet carried.
    pub(super) carried: Vec<Entity>,
}

/// What came of a slot's turn in a packet.
#[derive(PartialEq, Eq)]
enum Turn {
    Done,
    /// What was sent is older than the entity's state.
    Behind,
    NoRoom,
}

impl Connection {
    pub(super) fn new(id: ClientId) -> Self {
        let mut slots = Slots::default();
        slots.next_packet = 1;
        Self {
            id,
            team: None,
            slots,
            outbox: Outbox::default(),
            inbox: Inbox::default(),
            spares: Spares::default(),
            epoch: 0,
            shapes: SentShapes::default(),
            in_flight: VecDeque::new(),
            settled: Vec::new(),
            last_reply: None,
            carried: Vec::new(),
        }
    }

    /// Makes the client forget all that it has been sent, and sends it again.
    pub(super) fn restart(&mut self) {
        self.epoch += 1;
        self.shapes = SentShapes::default();
        self.in_flight.clear();
        self.outbox.clear();
        self.slots.restart(&mut self.spares);
    }

    pub(super) fn receive(
        &mut self,
        reply: &Reply,
        now: Time,
        per_second: u32,
    ) -> Result<(), PacketError> {
        if self.last_reply.is_some_and(|(last, _)| reply.number <= last) {
            return Ok(());
        }
        ensure(
            reply.latest < self.slots.next_packet,
            "it acknowledges a packet that was never sent",
        )?;
        self.inbox.check(reply)?;
        self.inbox.receive(reply, now, per_second);
        self.last_reply = Some((reply.number, now));
        // A client ignores a packet that a later one has overtaken, so what it lacks by now is lost.
        while let Some(age) =
            self.in_flight.front().and_then(|it| reply.latest.checked_sub(it.packet))
        {
            self.settle_oldest(age < 64 && reply.taken >> age & 1 == 1);
        }
        Ok(())
    }

    fn settle_oldest(&mut self, has_arrived: bool) {
        let Some(mut sent) = self.in_flight.pop_front() else { return };
        for index in sent.slots.drain(..) {
            self.slots.settle(index, sent.packet, has_arrived, &mut self.spares);
        }
        self.outbox.settle(&sent.events, has_arrived);
        if has_arrived {
            self.shapes.acknowledge(&sent.shapes);
        }
        sent.events.clear();
        sent.shapes.clear();
        self.settled.push(sent);
    }

    /// Writes the next packet, in at most `room` bits.
    pub(super) fn write(&mut self, world: &World, now: Time, room: usize, encoder: &mut Encoder) {
        if self.in_flight.len() as u64 >= WINDOW {
            self.settle_oldest(false);
        }
        let mut sent =
            Sent { packet: self.slots.next_packet, ..self.settled.pop().unwrap_or_default() };
        self.outbox.drop_old(now);
        self.slots.name_newcomers();
        let is_stopped = world.is_paused() || world.is_held();
        encoder.head(&Head {
            packet: sent.packet,
            epoch: self.epoch,
            time: world.time(),
            rate: if is_stopped { Number::ZERO } else { world.dilation() },
            echo: self.last_reply.map(|(reply, since)| Echo { reply, held: now - since }),
            first_event: self.outbox.first,
        });
        for answer in &self.inbox.answers {
            encoder.answer(answer);
            if encoder.out.len() > room / 4 {
                break;
            }
        }
        encoder.out.flag(false);
        let room = room - ENDINGS;
        let share = if self.slots.changed.is_empty() { room } else { room / 2 };
        self.outbox.write(encoder, &mut self.shapes, Limits { room, share }, &mut sent.events);
        self.write_updates(world, room, encoder, &mut sent);
        encoder.out.flag(false);
        self.shapes.end_packet(&mut sent.shapes);
        self.in_flight.push_back(sent);
        self.slots.next_packet += 1;
    }

    /// Those that have waited longest and weigh most go first.
    fn write_updates(
        &mut self,
        world: &World,
        room: usize,
        encoder: &mut Encoder,
        sent: &mut Sent,
    ) {
        let (mut changed, slots) = (std::mem::take(&mut self.slots.changed), &self.slots.all);
        changed.sort_by_key(|&index| {
            let slot = &slots[index as usize];
            let waited = sent.packet - slot.waits_since.unwrap_or(sent.packet) + 1;
            let owned = if slot.audience == Visibility::Owner { OWNED_WEIGHT } else { 1 };
            Reverse(waited * owned * u64::from(slot.weight))
        });
        self.carried.clear();
        let (mut done, mut behind) = (0, SmallVec::<[u32; 1]>::new());
        while let Some(&index) = changed.get(done) {
            if done % BATCH == 0 {
                let batch = changed[done..]
                    .iter()
                    .take(BATCH)
                    .map(|&it| self.slots.all[it as usize].entity);
                world.prefetch(&SmallVec::<[_; BATCH]>::from_iter(batch));
            }
            match self.write_update(world, index, room, encoder, sent) {
                Turn::NoRoom => break,
                Turn::Behind => behind.push(index),
                Turn::Done => {}
            }
            self.slots.all[index as usize].waits_since = None;
            done += 1;
        }
        changed.drain(..done);
        self.slots.changed = changed;
        behind.into_iter().for_each(|index| self.slots.mark_changed(index));
    }

    fn capture(&mut self, world: &World, index: u32) -> Vec<Word> {
        let (mut image, mut unnamed) = (self.spares.take(), 0);
        let (slots, slot) = (&self.slots, &self.slots.all[index as usize]);
        let see = |entity| {
            let sight = slots.sight(entity);
            unnamed |= if sight.is_none() { bloom(entity) } else { 0 };
            sight
        };
        world.image(slot.entity, see, &mut image);
        host::put(&mut image, host::INDEX, slot.entity.index().into());
        host::put(&mut image, host::SERIAL, slot.entity.serial().into());
        if slot.audience == Visibility::Owner {
            host::put(&mut image, host::REQUEST, slot.last_request);
        }
        self.slots.all[index as usize].unnamed = unnamed;
        image
    }

    fn write_update(
        &mut self,
        world: &World,
        index: u32,
        room: usize,
        encoder: &mut Encoder,
        sent: &mut Sent,
    ) -> Turn {
        let slot = &mut self.slots.all[index as usize];
        // Each part builds on the one before, and the slot is listed again when that is settled.
        let waits =
            |version: &Version| version.kind == UpdateKind::Part && slot.presence == Presence::Seen;
        if slot.presence == Presence::Vacant || slot.in_flight.last().is_some_and(waits) {
            return Turn::Done;
        }
        let is_behind = slot.presence == Presence::Seen && !slot.goal.is_empty();
        let (kind, image) = match slot.presence {
            Presence::Seen if is_behind => (UpdateKind::Whole, std::mem::take(&mut slot.goal)),
            Presence::Seen => (UpdateKind::Whole, self.capture(world, index)),
            _ => (UpdateKind::Gone, Vec::new()),
        };
        let slot = &mut self.slots.all[index as usize];
        if !slot.is_in_doubt
            && slot.last_sent().is_some_and(|last| last.kind == kind && last.image == image)
        {
            self.spares.keep(image);
            return if is_behind { Turn::Behind } else { Turn::Done };
        }
        let (age, old) =
            slot.baseline.as_ref().map_or((0, &[][..]), |it| (sent.packet - it.packet, &it.image));
        let alias = Alias { index, serial: slot.serial };
        let mut write = |kind, new: &[Word]| {
            let mark = encoder.mark(&self.shapes);
            encoder.update_head(UpdateHead { alias, kind, age });
            if kind != UpdateKind::Gone {
                encoder.delta(&mut self.shapes, old, new);
            }
            encoder.keep_within(room, mark, &mut self.shapes)
        };
        let version = if write(kind, &image) {
            Version { packet: sent.packet, kind, image }
        } else {
            let may_split = sent.slots.is_empty() && kind == UpdateKind::Whole;
            let part = may_split
                .then(|| parts(old, &image, room).find(|it| write(UpdateKind::Part, it)))
                .flatten();
            if part.is_some() || is_behind {
                slot.goal = image;
            }
            let Some(part) = part else { return Turn::NoRoom };
            Version { packet: sent.packet, kind: UpdateKind::Part, image: part }
        };
        let is_whole = version.kind == UpdateKind::Whole;
        self.carried.extend((is_whole && !is_behind).then_some(slot.entity));
        slot.in_flight.push(version);
        slot.is_in_doubt = false;
        sent.slots.push(index);
        if is_whole && is_behind { Turn::Behind } else { Turn::Done }
    }
}

/// Images between two, which are like the new one up to some group of words and like the old one from
/// there on. Each takes about half as many changes from the new one as the last.
fn parts(old: &[Word], new: &[Word], most_changes: usize) -> impl Iterator<Item = Vec<Word>> {
    let lacking = |from: &[Word], words: &[Word]| {
        let is_lacking = |word: &&Word| {
            !from.binary_search_by_key(&word.key, |it| it.key).is_ok_and(|at| from[at] == **word)
        };
        Vec::from_iter(
            words.iter().filter(is_lacking).take(most_changes).map(|word| word.key.group()),
        )
    };
    let mut changed = [lacking(old, new), lacking(new, old)].concat();
    changed.sort_unstable();
    changed.dedup();
    let counts = std::iter::successors(Some(changed.len() / 2), |count| Some(count / 2));
    counts.take_while(|&count| count > 0).map(move |count| {
        let end = |image: &[Word]| image.partition_point(|word| word.key.group() < changed[count]);
        [&new[..end(new)], &old[end(old)..]].concat()
    })
}
