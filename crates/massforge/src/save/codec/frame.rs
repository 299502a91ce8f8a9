//! The frame around a binary save: the magic number, its own version (4 bytes), the payload's length
//! (8), the payload, and the XXH3 of all before it (8). Those integers are little-endian.

use xxhash_rust::xxh3::xxh3_64;

use crate::save::error::{SaveError, ensure};

/// Like PNG's, it is changed by anything that treats the file as text.
const MAGIC: [u8; 8] = *b"\x89MFS\r\n\x1a\n";
const VERSION: u32 = 1;
const HEADER: usize = MAGIC.len() + size_of::<u32>() + size_of::<u64>();
const CHECKSUM: usize = size_of::<u64>();

/// Frames what `payload` appends.
pub(in crate::save) fn wrap(payload: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = [&MAGIC[..], &VERSION.to_le_bytes(), &0_u64.to_le_bytes()].concat();
    payload(&mut bytes);
    let length = (bytes.len() - HEADER) as u64;
    bytes[HEADER - size_of::<u64>()..HEADER].copy_from_slice(&length.to_le_bytes());
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

/// Whether the bytes are a frame, or the first few of one.
pub(in crate::save) fn begins(bytes: &[u8]) -> bool {
    bytes.iter().zip(MAGIC).all(|(&byte, magic)| byte == magic)
}

/// The payload of a frame that is whole.
pub(in crate::save) fn unwrap(bytes: &[u8]) -> Result<&[u8], SaveError> {
    let truncated = || SaveError::Truncated { length: bytes.len() };
    let (framed, checksum) = bytes.split_last_chunk::<CHECKSUM>().ok_or_else(truncated)?;
    let (version, rest) =
        framed.get(MAGIC.len()..).and_then(<[u8]>::split_first_chunk).ok_or_else(truncated)?;
    let (length, payload) = rest.split_first_chunk().ok_or_else(truncated)?;
    let length = u64::from_le_bytes(*length);
    if xxh3_64(framed) != u64::from_le_bytes(*checksum) {
        return Err(if length > payload.len() as u64 { truncated() } else { SaveError::Checksum });
    }
    let found = u32::from_le_bytes(*version);
    ensure(found > 0, "frames are numbered from 1")?;
    if found > VERSION {
        return Err(SaveError::NewerEncoding { found, newest: VERSION });
    }
    ensure(length == payload.len() as u64, "the payload's length is not the one in the header")?;
    Ok(payload)
}
