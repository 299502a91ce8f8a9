//! JSON saves.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| massforge_fuzz::open_save(bytes));
