//! Rules files.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    massforge_fuzz::load_rules(&massforge::Sources::new("main.toml", bytes));
});
