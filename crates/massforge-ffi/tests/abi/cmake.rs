//! A game's CMake project finds the library, both as a subdirectory and once it is installed.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::compiler::{ROOT, libraries, output, scratch};
use crate::examples::fight_in_rust;

fn configure(source: &Path, name: &str, setting: &str) -> std::path::PathBuf {
    let build = scratch(name);
    if build.exists() {
        fs::remove_dir_all(&build).unwrap();
    }
    // The libraries that cargo has just built stand in for a release build.
    let built = format!("-DMASSFORGE_LIBRARY_DIR={}", libraries().display());
    output(
        Command::new("cmake").arg("-S").arg(source).arg("-B").arg(&build).args([&built, setting]),
    );
    build
}

fn build_and_play(name: &str, setting: &str) {
    let build = configure(&Path::new(ROOT).join("tests/consumer"), name, setting);
    output(Command::new("cmake").arg("--build").arg(&build));
    for game in ["with_static", "with_shared"] {
        let mut game = Command::new(build.join(game));
        game.env_remove("LD_LIBRARY_PATH").current_dir(Path::new(ROOT).join("examples"));
        assert_eq!(output(&mut game), fight_in_rust());
    }
}

#[test]
#[ignore = "needs CMake"]
fn as_a_subdirectory() {
    build_and_play("cmake-nested", &format!("-DCHECKOUT={ROOT}"));
}

#[test]
#[ignore = "needs CMake"]
fn as_a_package_that_was_installed_and_then_moved() {
    let [installed, moved] = ["cmake-installed", "cmake moved"].map(scratch);
    let prefix = format!("-DCMAKE_INSTALL_PREFIX={}", installed.display());
    let build = configure(Path::new(ROOT), "cmake-package", &prefix);
    output(Command::new("cmake").arg("--install").arg(build));
    if moved.exists() {
        fs::remove_dir_all(&moved).unwrap();
    }
    fs::rename(installed, &moved).unwrap();
    build_and_play("cmake-found", &format!("-DCMAKE_PREFIX_PATH={}", moved.display()));
}
