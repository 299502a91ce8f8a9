//! CSV files, in either direction.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let key_sets =
        ["", ", names = 'across'", ", id = 'name', columns.hp = 'health', ignore = ['*']"];
    massforge_fuzz::load_sheet("t.csv", bytes, &key_sets);
});
