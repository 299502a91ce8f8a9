//! Binary saves: as they are, and with the length and checksum mended so that the payload is read.
#![no_main]

const LENGTH: std::ops::Range<usize> = 12..20;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    massforge_fuzz::open_save(bytes);
    if let Some((framed, _)) = bytes.split_last_chunk::<8>()
        && let Some(payload) = framed.len().checked_sub(LENGTH.end)
    {
        let mut mended = framed.to_vec();
        mended[LENGTH].copy_from_slice(&(payload as u64).to_le_bytes());
        mended.extend(xxhash_rust::xxh3::xxh3_64(&mended).to_le_bytes());
        massforge_fuzz::open_save(&mended);
    }
});
