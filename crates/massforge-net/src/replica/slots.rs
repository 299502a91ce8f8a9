//! The images that a client has of each entity, by the index of its alias.

use massforge::Time;
use massforge::replication::Word;

use crate::wire::WINDOW;

#[derive(Debug, Default)]
pub(super) struct Slot {
    /// Of the entity that has the index, or last had it.
    pub(super) serial: u32,
    pub(super) is_gone: bool,
    /// Those that the server may yet build on, each with the packet that it came in, oldest first.
    baselines: Vec<(u64, Vec<Word>)>,
    /// The last whole one, which is empty until the entity is shown.
    pub(super) image: Vec<Word>,
    /// When that was true.
    pub(super) since: Time,
}

impl Slot {
    pub(super) fn new(serial: u32) -> Self {
        Self { serial, ..Self::default() }
    }

    pub(super) fn baseline(&self, packet: u64) -> Option<&[Word]> {
        let place = self.baselines.binary_search_by_key(&packet, |(packet, _)| *packet).ok()?;
        Some(&self.baselines[place].1)
    }

    /// Keeps an image that was built on the one from packet `base`, or with 0 on none.
    pub(super) fn keep(&mut self, packet: u64, base: u64, image: Vec<Word>) {
        // The server never goes back to an older baseline, and takes no acknowledgement this late.
        self.baselines
            .retain(|&(other, _)| other == base || other > base && other + WINDOW >= packet);
        self.baselines.push((packet, image));
    }
}
