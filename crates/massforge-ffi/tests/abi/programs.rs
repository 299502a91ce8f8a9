//! Programs that check the ABI from the caller's side. Each says at its top what it guards.
//! Those for the calls of 0.1 are frozen, and run in `releases`.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use crate::compiler::{Link, ROOT, compile, output, run, run_under, scratch};

macro_rules! programs {
    ($($name:ident: $file:literal,)*) => {$(
        #[test]
        fn $name() {
            run(concat!("tests/programs/", $file), Link::Shared);
        }
    )*};
}

programs! {
    texts: "texts.c",
    mechanics: "mechanics.c",
    listeners: "listeners.c",
    replication: "network.c",
    commands_and_recordings: "recordings.c",
    a_games_own_code: "game.c",
    inspection: "inspection.c",
    undrained_events: "backlog.c",
    reloads: "reloads.c",
    the_deepest_chains_fit_a_small_stack: "stack.c",
    the_wrapper: "wrapper.cpp",
}

#[test]
#[ignore = "needs valgrind"]
fn the_c_programs_are_clean_under_valgrind() {
    // The Rust runtime's one handle for the main thread counts as possibly lost.
    let leaks = "--errors-for-leak-kinds=definite";
    let valgrind = ["valgrind", "--error-exitcode=1", "--leak-check=full", leaks];
    run_under(&valgrind, "examples/fight.c", Link::Shared);
    for name in ["gameplay", "events", "mistakes", "saves"] {
        run_under(&valgrind, format!("tests/fixtures/0.1/{name}.c"), Link::Shared);
    }
    for name in [
        "texts",
        "game",
        "listeners",
        "recordings",
        "network",
        "inspection",
        "mechanics",
        "reloads",
    ] {
        run_under(&valgrind, format!("tests/programs/{name}.c"), Link::Shared);
    }
}

/// The name and parameters of each function in a header that returns a status.
fn fallible_functions(header: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    header.split("\nMfStatus ").skip(1).map(|declaration| {
        let (name, rest) = declaration.split_once('(').unwrap();
        (name, rest.split_once(')').unwrap().0.split(',').map(str::trim).collect())
    })
}

/// Each function is called with nothing but zeroes, and again with a real world among the zeroes.
#[test]
fn every_function_survives_nulls() {
    let header = fs::read_to_string(Path::new(ROOT).join("include/massforge.h")).unwrap();
    let mut calls = String::new();
    for (name, parameters) in fallible_functions(&header) {
        let call = |world| {
            let argument = |it: &&str| if it.ends_with("MfWorld *world") { world } else { "{}" };
            format!("{name}({})", parameters.iter().map(argument).collect::<Vec<_>>().join(", "))
        };
        if name.ends_with("_destroy") {
            writeln!(calls, "if ({} != MF_OK) return 1;", call("{}")).unwrap();
        } else {
            writeln!(calls, "EXPECT({} != MF_OK);", call("{}")).unwrap();
            writeln!(calls, "EXPECT({} != MF_ERROR_PANIC);", call("world")).unwrap();
        }
    }
    assert!(calls.contains("mf_world_perform(world, {}, {})"));
    let program = format!(
        "#include \"massforge.hpp\"
        #define EXPECT(it) if (!(it)) return std::puts(#it), 1
        int main() {{
            auto world = mf::World::create(mf::Rules::parse(\"\").value()).value();
            {calls}
        }}"
    );
    fs::write(scratch("nulls.cpp"), program).unwrap();
    run(scratch("nulls.cpp"), Link::Shared);
}

/// Padding is refused too, because a later version's fields could not be told from it.
#[test]
fn the_layout_of_version_1_holds() {
    let pins = Path::new(ROOT).join("tests/programs/version_1.c");
    output(compile(&pins).args(["-fsyntax-only", "-Wpadded"]));
}

/// Without a name of its own, the library's path would be recorded in whatever links it by path.
#[test]
#[cfg(target_os = "linux")]
fn a_program_that_links_by_path_runs_once_the_library_has_moved() {
    let [built, shipped] = ["built", "shipped"].map(scratch);
    let library = "libmassforge_ffi.so";
    for folder in [&built, &shipped] {
        fs::create_dir_all(folder).unwrap();
    }
    fs::copy(crate::compiler::libraries().join(library), built.join(library)).unwrap();
    let (examples, game) = (Path::new(ROOT).join("examples"), shipped.join("game"));
    output(compile(&examples.join("fight.c")).arg(built.join(library)).arg("-o").arg(&game));
    fs::rename(built.join(library), shipped.join(library)).unwrap();
    let mut game = std::process::Command::new(game);
    assert!(output(game.env("LD_LIBRARY_PATH", shipped).current_dir(examples)).contains("died"));
}
