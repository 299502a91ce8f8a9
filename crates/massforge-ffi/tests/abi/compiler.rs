//! Builds C and C++ programs against the libraries that cargo has just built, and runs them.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

const WARNINGS: &str = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Werror";

#[derive(Clone, Copy)]
pub enum Link {
    Static,
    Shared,
}

/// Where cargo puts both the libraries and this test.
pub fn libraries() -> PathBuf {
    env::current_exe().unwrap().parent().unwrap().to_owned()
}

pub fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ffi");
    std::fs::create_dir_all(&folder).unwrap();
    folder.join(name)
}

/// What a command that must succeed prints.
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|why| panic!("cannot start {command:?}: {why}"));
    let [printed, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{command:?}: {}\n{printed}{errors}", output.status);
    printed.into_owned()
}

/// The command that compiles a source file, by `CC` or `CXX` if they are set.
pub fn compile(source: &Path) -> Command {
    compile_with(&Path::new(ROOT).join("include"), source)
}

/// The same, with the headers of another folder.
pub fn compile_with(headers: &Path, source: &Path) -> Command {
    let is_c = source.extension().is_some_and(|extension| extension == "c");
    let (variable, default, standard) =
        if is_c { ("CC", "cc", "-std=c99") } else { ("CXX", "c++", "-std=c++17") };
    let mut command = Command::new(env::var_os(variable).unwrap_or(default.into()));
    command.args([standard, "-g", "-pthread", "-I"]).arg(headers);
    command.args(WARNINGS.split(' ')).arg(source);
    command
}

/// Builds a program, runs it in its source's folder, and gives what it printed.
pub fn run(source: impl AsRef<Path>, link: Link) -> String {
    run_under(&[], source, link)
}

/// The same, as the last argument of a command such as valgrind.
pub fn run_under(runner: &[&str], source: impl AsRef<Path>, link: Link) -> String {
    let source = Path::new(ROOT).join(source);
    let name = source.file_name().unwrap().to_string_lossy().replace('.', "-");
    let program = scratch(&format!("{name}-{}", runner.first().unwrap_or(&"alone")));
    build_and_run(compile(&source), link, &program, runner, source.parent().unwrap())
}

/// Finishes a command from [`compile`] as `program`, and runs that in `folder`.
pub fn build_and_run(
    mut build: Command,
    link: Link,
    program: &Path,
    runner: &[&str],
    folder: &Path,
) -> String {
    match link {
        Link::Static => {
            build.arg(libraries().join("libmassforge_ffi.a")).args(["-lpthread", "-ldl", "-lm"])
        }
        Link::Shared => {
            let search = format!("-Wl,-rpath,{}", libraries().display());
            build.arg("-L").arg(libraries()).args(["-lmassforge_ffi", &search])
        }
    };
    output(build.arg("-o").arg(program));

    let mut words = runner.iter().map(Path::new).chain([program]);
    let mut command = Command::new(words.next().unwrap());
    // Cargo's search path could lead to an older build of the shared library.
    command.env_remove("LD_LIBRARY_PATH").args(words).current_dir(folder);
    output(&mut command)
}
