//! The guide's code compiles, and its programs print what it says that they do.

use std::fs;
use std::path::Path;

use crate::compiler::{Link, ROOT, compile, output, run, scratch};

fn blocks(language: &str) -> Vec<String> {
    let guide = fs::read_to_string(Path::new(ROOT).join("../../docs/c.md")).unwrap();
    let fenced = guide.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .map(Into::into)
        .collect()
}

#[test]
fn the_guide_is_true() {
    let ([rules], [printed]) = (&blocks("toml")[..], &blocks("text")[..]) else {
        panic!("the guide should have one rules file and one output");
    };
    fs::write(scratch("game.toml"), rules).unwrap();
    for language in ["c", "cpp"] {
        let (program, fragments) =
            blocks(language).split_first().map(|(a, b)| (a.clone(), b.concat())).unwrap();
        let source = scratch(&format!("guide.{language}"));
        fs::write(&source, &program).unwrap();
        assert_eq!(&run(&source, Link::Shared), printed);

        fs::write(&source, program + &fragments).unwrap();
        output(compile(&source).arg("-fsyntax-only"));
    }
    assert!(fs::metadata(scratch("game.save")).unwrap().len() > 0);
}
