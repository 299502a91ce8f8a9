//! Spreadsheets, as a table of curves and as one of templates.
#![no_main]

const ATTRIBUTES: &str = "attributes = { health = {}, mana = {} }";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for key in ["curve_tables", "template_tables"] {
        let mut sources =
            massforge::Sources::new("main.toml", format!("{key} = [\"t.csv\"]\n{ATTRIBUTES}"));
        sources.insert("t.csv", bytes);
        massforge_fuzz::load_rules(&sources);
    }
});
