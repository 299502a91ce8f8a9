//! Which handle of a replay stands for which of its recording.
//!
//! Under the recorded rules each stands for itself, and nothing is kept. Under others, one summon
//! more or one use refused shifts all that are given out later.

use rustc_hash::FxHashMap;

use crate::handles::Who;

/// Recordings store the discriminant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum HandleKind {
    Entity = 0,
    Instance = 1,
    Lifecycle = 2,
    Ticket = 3,
    Payload = 4,
}

/// The bits of a handle that no world gives out, of any kind.
pub(crate) const NO_HANDLE: u64 = u64::MAX;

type Table = FxHashMap<(u32, u64), u64>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Aliases {
    replayed: Table,
    recorded: Table,
}

impl Aliases {
    /// Notes what a command gave in the recording, and what in the replay.
    pub(crate) fn pair(&mut self, kind: u32, recorded: u64, replayed: u64) {
        if recorded == replayed {
            self.replayed.remove(&(kind, recorded));
            self.recorded.remove(&(kind, replayed));
        } else {
            self.replayed.insert((kind, recorded), replayed);
            self.recorded.insert((kind, replayed), recorded);
        }
    }

    pub(crate) fn replayed(&self, kind: HandleKind, recorded: u64) -> u64 {
        translate(&self.replayed, &self.recorded, kind, recorded)
    }

    pub(crate) fn replayed_entity(&self, recorded: Who) -> Who {
        Who::from_bits(self.replayed(HandleKind::Entity, recorded.to_bits()))
    }

    pub(crate) fn recorded_entity(&self, replayed: Who) -> Who {
        let bits = replayed.to_bits();
        Who::from_bits(translate(&self.recorded, &self.replayed, HandleKind::Entity, bits))
    }
}

/// A handle that no command gave stands for itself, unless that stands for another.
fn translate(there: &Table, back: &Table, kind: HandleKind, handle: u64) -> u64 {
    let key = (kind as u32, handle);
    match there.get(&key) {
        Some(&alias) => alias,
        None if handle != NO_HANDLE && back.contains_key(&key) => NO_HANDLE,
        None => handle,
    }
}
