//! A server's packet, read and checked to its end before any of it is taken in.

use massforge::Rules;
use massforge::replication::{Mirror, Word};
use rustc_hash::FxHashSet;

use super::slots::Slot;
use crate::error::{PacketError, ensure};
use crate::wire::{Answer, Decoder, Head, KnownShapes, MOST_EVENTS, UpdateHead, UpdateKind};

#[derive(Debug)]
pub(super) struct Update {
    pub(super) head: UpdateHead,
    pub(super) image: Vec<Word>,
}

#[derive(Debug)]
pub(super) struct Parcel {
    pub(super) answers: Vec<Answer>,
    /// By number.
    pub(super) events: Vec<(u64, Vec<Word>)>,
    pub(super) updates: Vec<Update>,
    pub(super) shapes: KnownShapes,
}

impl Parcel {
    pub(super) fn read(
        mut decoder: Decoder,
        head: &Head,
        rules: &Rules,
        slots: &[Slot],
    ) -> Result<Self, PacketError> {
        let answers =
            std::iter::from_fn(|| decoder.answer().transpose()).collect::<Result<_, _>>()?;

        let (mut events, mut next) = (Vec::new(), head.first_event);
        while let Some(skipped) = decoder.event_head()? {
            let (number, image) = (next + skipped, decoder.whole()?);
            ensure(number - head.first_event < MOST_EVENTS, "it has too many events")?;
            Mirror::check_event(rules, &image)?;
            events.push((number, image));
            next = number + 1;
        }

        let (mut updates, mut indices) = (Vec::new(), FxHashSet::default());
        while let Some(update @ UpdateHead { alias, kind, age }) = decoder.update_head()? {
            let slot = slots.get(alias.index as usize).filter(|slot| slot.serial >= alias.serial);
            let is_past = |slot: &Slot| {
                slot.serial > alias.serial || slot.is_gone && kind != UpdateKind::Gone
            };
            ensure(indices.insert(alias.index), "it has an entity twice")?;
            ensure(!slot.is_some_and(is_past), "it has an entity that has left")?;
            let baseline = match age {
                0 => Some(&[][..]),
                _ => head.packet.checked_sub(age).and_then(|packet| slot?.baseline(packet)),
            };
            let baseline = baseline
                .ok_or(PacketError::Malformed("it builds on a state that never arrived"))?;
            let image =
                if kind == UpdateKind::Gone { Vec::new() } else { decoder.delta(baseline)? };
            if kind == UpdateKind::Whole {
                Mirror::check(rules, &image)?;
            }
            updates.push(Update { head: update, image });
        }
        Ok(Self { answers, events, updates, shapes: decoder.finish()? })
    }
}
