//! Workbooks. Put some in `corpus/workbook` first, since a fuzzer seldom invents a zip archive.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for file in ["t.xlsx", "t.ods"] {
        massforge_fuzz::load_sheet(file, bytes, &[""]);
    }
});
