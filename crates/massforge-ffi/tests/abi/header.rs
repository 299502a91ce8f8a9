//! The header in the repository is the one that the source and the engine's enums give.

use std::fs;
use std::path::Path;

use massforge::{CancelReason, EventKind, HashSection, Refusal, RemovalReason, Warning};

/// How C spells each of the crate's pointer types. `T` stands for the parameter.
const SPELLINGS: [(&str, &str); 14] = [
    ("Count", "size_t "),
    ("Text", "const char *"),
    ("UserData", "void *"),
    ("Ref", "const T *"),
    ("In", "const T *"),
    ("InArray", "const T *"),
    ("InEach", "const struct T *"),
    ("OutList", "MfList *"),
    ("Mut", "T *"),
    ("Owned", "T *"),
    ("Out", "T *"),
    ("OutSized", "T *"),
    ("OutArray", "T *"),
    ("OutObject", "T **"),
];

fn spell_pointers(line: &str) -> String {
    if line.trim_start().starts_with("//") {
        return format!("{line}\n");
    }
    let line = line.replace("InArray<Text> ", "const char *const *");
    let spell = |word: &str| {
        let (name, parameter) = word.trim_end_matches([' ', '>']).split_once('<').unzip();
        let name = name.unwrap_or(word.trim_end());
        let known = SPELLINGS.iter().find(|(rust, _)| *rust == name);
        known.map_or(word.to_owned(), |(_, c)| c.replace('T', parameter.unwrap_or_default()))
    };
    // cbindgen writes `struct` before the types that it finds itself, and not before these.
    let line =
        if line.starts_with("typedef struct") { line } else { line.replace("struct Mf", "Mf") };
    line.split_inclusive([' ', '(']).map(spell).chain(["\n".into()]).collect()
}

/// A constant for each value of an engine enum, so that the header cannot fall behind it.
macro_rules! constants {
    ($enum:ident, $prefix:literal, $value:expr) => {
        $enum::ALL.iter().zip(0_u32..).map(|(variant, index)| {
            let (name, text) = (variant.name().to_uppercase(), variant.description());
            format!("\n// {text}\n#define MF_{}_{name} {}\n", $prefix, $value(index))
        })
    };
}

/// The header, with the crate's own names for its pointers, which say more than C can.
pub fn declarations() -> String {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let from_one = |index| index + 1;
    let constants = constants!(Refusal, "REFUSED", from_one)
        .chain(constants!(EventKind, "EVENT", |index| format!("(UINT64_C(1) << {index})")))
        .chain(constants!(CancelReason, "CANCELLED", from_one))
        .chain(constants!(RemovalReason, "REMOVED", from_one))
        .chain(constants!(Warning, "WARNING", from_one))
        .chain(constants!(HashSection, "HASH", |index| index));
    config.after_includes.get_or_insert_default().extend(constants);

    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);
    String::from_utf8(header).unwrap()
}

/// Compares a generated file with the one in the repository, after replacing that if asked to.
pub fn check_generated(path: &str, generated: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("MASSFORGE_BLESS").is_some() {
        fs::write(&path, generated).unwrap();
    }
    let stored = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let first = stored.lines().zip(generated.lines()).find(|(stored, fresh)| stored != fresh);
    assert!(stored == generated, "regenerate {path:?} with MASSFORGE_BLESS=1: {first:?}");
}

#[test]
fn the_header_has_not_drifted() {
    let header: String = declarations().lines().map(spell_pointers).collect();
    check_generated("include/massforge.h", &header);
}
