//! Tables that were exported as JSON.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    massforge_fuzz::load_sheet(
        "t.json",
        bytes,
        &["", ", interpolation = 'step'", ", ignore = ['*']"],
    );
});
