//! Includes, and files as editors save them.

use massforge::{Document, Rules, Sources};

fn sources(files: &[(&str, &str)]) -> Sources {
    let mut sources = Sources::new(files[0].0, files[0].1);
    files[1..].iter().for_each(|(name, text)| sources.insert(name, *text));
    sources
}

fn error(files: &[(&str, &str)]) -> String {
    Rules::from_sources(&sources(files)).unwrap_err().to_string()
}

#[test]
fn includes_follow_the_main_file_and_load_once() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("sub")).unwrap();
    let files = [
        (
            "main.toml",
            "schema = 2\ninclude = ['sub/a.toml', './b.toml']\nevents = ['x']\n[attributes.z]\nmax = 'b'",
        ),
        (
            "sub/a.toml",
            "schema = 2\ninclude = ['../b.toml']\nevents = ['y']\n[attributes.a]\n[scenario]\nseed = 1",
        ),
        ("b.toml", "[attributes.b]\n[limits]\nchain_depth = 3\n[scenario]\nseed = 2"),
    ];
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    for rules in
        [Rules::load(folder.path().join("main.toml")), Rules::from_sources(&sources(&files))]
    {
        let rules = rules.unwrap();
        assert_eq!(
            rules.attributes().map(|id| rules.name(id)).collect::<Vec<_>>(),
            ["z", "a", "b"]
        );
        assert_eq!(
            (rules.schema(), rules.limits().chain_depth, rules.custom_events().len()),
            (2, 3, 2)
        );
    }
}

#[test]
fn a_mistake_names_the_file_that_holds_it() {
    let shown = error(&[
        ("m", "include = ['a']\n[effects.x]"),
        ("a", "\n[effects.x]\n[effects.y]\nlabls = []"),
    ]);
    assert!(shown.contains("`effects.x` is defined twice: also at m:2:10\n --> a:2:10"), "{shown}");
    assert!(shown.contains("unknown key `labls`\n --> a:4:1"), "{shown}");
    assert!(
        error(&[("m", "schema = 2\ninclude = ['a']"), ("a", "schema = 3")])
            .contains("`schema` is defined twice")
    );
}

#[test]
fn a_missing_include_does_not_blame_the_names_in_it() {
    let sources = sources(&[("m", "include = ['gone']\n[templates.t]\neffects = ['from_gone']")]);
    let found = Rules::from_sources(&sources).unwrap_err().into_diagnostics();
    assert_eq!(found.len(), 1);
    assert!(super::brief(&found[0]).starts_with("1:12 cannot read `gone`"));
}

#[test]
fn cycles_and_endless_chains_of_includes_are_refused() {
    assert!(error(&[("m", "include = ['a']"), ("a", "include = ['./m']")]).contains("cycle"));
    assert!(error(&[("m", "include = 'a'")]).contains("an array of file names"));
    let mut chain = Sources::new("0", "include = ['1']");
    (1..40).for_each(|n| chain.insert(&n.to_string(), format!("include = ['{}']", n + 1)));
    assert!(Rules::from_sources(&chain).unwrap_err().to_string().contains("more than 32 deep"));
}

#[test]
fn missing_files_are_found_round_by_round() {
    let mut sources =
        Sources::new("game/m.toml", "include = ['a.toml']\ncurve_tables = ['../c.csv']");
    assert_eq!(sources.missing(), ["c.csv", "game/a.toml"]);
    sources.insert("c.csv", ",1\nc,2");
    sources.insert("game/a.toml", "include = ['b.toml']");
    assert_eq!(sources.missing(), ["game/b.toml"]);
    sources.insert("game/b.toml", "");
    assert!(sources.missing().is_empty() && Rules::from_sources(&sources).is_ok());
}

#[test]
fn every_encoding_and_line_ending_reads_as_the_clean_file() {
    let clean = "[attributes.\"vité\"]\nmax = '''\n1 +\n  oops'''\n";
    let read = |bytes: Vec<u8>| {
        let document = Document::from_sources(&Sources::new("m", bytes)).unwrap();
        (document.spec().unwrap(), document.rules().unwrap_err())
    };
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    for bytes in [
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into_bytes(),
    ] {
        assert_eq!(read(bytes), read(clean.into()));
    }
    let latin = Rules::from_sources(&Sources::new("m", *b"\n# caf\xe9\n")).unwrap_err().to_string();
    assert!(latin.contains("save the file as UTF-8\n --> m:2:6"), "{latin}");
    let unmarked = Vec::from_iter(clean.encode_utf16().flat_map(u16::to_le_bytes));
    let unmarked = Rules::from_sources(&Sources::new("m", unmarked)).unwrap_err().to_string();
    assert!(unmarked.contains("save the file as UTF-8"), "{unmarked}");
}

#[test]
fn a_character_that_looks_like_another_is_named() {
    for (marked, words) in [
        ("schema^\u{a0}= 1", "a non-breaking space (U+00A0)"),
        ("events = ['\u{a0}',^\u{200b}'a']", "an invisible character (U+200B)"),
        ("events = [^“a”]", "a curly quote (U+201C)"),
        ("params.n = ^−1", "a dash (U+2212)"),
    ] {
        super::assert_mistake(marked, words);
    }
}

#[test]
fn only_regular_files_are_read() {
    let folder = tempfile::tempdir().unwrap();
    assert!(Rules::load(folder.path()).unwrap_err().to_string().contains("not a regular file"));
    assert!(
        Rules::load(folder.path().join("absent.toml"))
            .unwrap_err()
            .to_string()
            .contains("absent.toml")
    );
}
