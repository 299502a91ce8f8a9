//! The examples and test programs of each earlier release, frozen with its headers, still work.

use std::fs;
use std::path::Path;

use crate::compiler::{Link, ROOT, build_and_run, compile_with, scratch};
use crate::examples::fight_in_rust;

/// Builds each of 0.1's programs with these headers, and runs it on today's library.
fn run_release_0_1(headers: &str, label: &str, skipped: &[&str]) {
    let frozen = Path::new(ROOT).join("tests/fixtures/0.1");
    let files = fs::read_dir(&frozen).unwrap().map(|entry| entry.unwrap().path());
    let sources = Vec::from_iter(
        files.filter(|file| file.extension().is_some_and(|it| it == "c" || it == "cpp")),
    );
    assert_eq!(sources.len(), 7);
    for source in sources.into_iter().filter(|it| !skipped.iter().any(|name| it.ends_with(name))) {
        let name = source.file_name().unwrap().to_string_lossy().replace('.', "-");
        let build = compile_with(&Path::new(ROOT).join(headers), &source);
        let program = scratch(&format!("{name}-{label}"));
        let printed = build_and_run(build, Link::Shared, &program, &[], &frozen);
        if name.starts_with("fight") {
            assert_eq!(printed, fight_in_rust());
        }
    }
}

#[test]
fn programs_built_with_the_header_of_0_1_run() {
    // That one poses as a later program, by setting the bytes after a struct, where there are fields by now.
    run_release_0_1("tests/fixtures/0.1/include", "as-built", &["mistakes.c"]);
}

#[test]
fn programs_written_for_0_1_compile_with_this_header_and_run() {
    run_release_0_1("include", "rebuilt", &[]);
}
