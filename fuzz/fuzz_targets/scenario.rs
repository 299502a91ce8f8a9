//! Scenarios and rotations. They are checked and not played, since a few bytes may rightly take hours.
#![no_main]

use massforge::Sources;
use massforge_workbench::Project;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(project) = Project::from_sources(Sources::new("main.toml", bytes)) else { return };
    _ = project.check();
    _ = project.upgrade_notes();
});
