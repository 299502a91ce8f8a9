//! What comes before a packet's bits: a checksum, and which rules it was made for.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::bits::{BitReader, BitWriter};
use crate::error::PacketError;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Sender {
    Server = 1,
    Client = 2,
}

/// Images are no stored format, so the release is part of what both ends must share.
fn stamp(digest: u64) -> [u8; 4] {
    (xxh3_64_with_seed(env!("CARGO_PKG_VERSION").as_bytes(), digest) as u32).to_le_bytes()
}

fn checksum(sender: Sender, rest: &[u8]) -> [u8; 4] {
    (xxh3_64_with_seed(rest, sender as u64) as u32).to_le_bytes()
}

/// The bits that a packet of so many bytes has for its messages.
pub(crate) const fn room(budget: usize) -> usize {
    (budget - 8).saturating_mul(8)
}

pub(crate) fn seal(sender: Sender, digest: u64, body: &BitWriter, packet: &mut Vec<u8>) {
    packet.clear();
    packet.extend([[0; 4], stamp(digest)].as_flattened());
    body.append_to(packet);
    let checksum = checksum(sender, &packet[4..]);
    packet[..4].copy_from_slice(&checksum);
}

pub(crate) fn open(
    sender: Sender,
    digest: u64,
    packet: &[u8],
) -> Result<BitReader<'_>, PacketError> {
    match packet.split_first_chunk() {
        Some((&sum, rest)) if sum == checksum(sender, rest) => {
            rest.strip_prefix(&stamp(digest)).map(BitReader::new).ok_or(PacketError::OtherRules)
        }
        _ => Err(PacketError::Damaged),
    }
}
