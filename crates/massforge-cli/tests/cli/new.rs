//! `massforge new` gives a project on which every command that it suggests works.

use std::fs;

use crate::support::{Project, massforge};

#[test]
fn the_suggested_commands_work() {
    let project = Project::new("");
    let printed = project.massforge(&["new", "games/Bo's game"]).exits(0);
    let printed = printed.says(r"cd 'games/Bo'\''s game'");
    let folder = project.path().join("games/Bo's game");
    let commands = printed.stdout.lines().filter_map(|line| line.strip_prefix("  massforge "));
    let commands: Vec<_> = commands.map(|line| line.replace("1000", "8")).collect();
    assert_eq!(commands.len(), 3);
    for command in commands {
        massforge(&folder, &command.split(' ').collect::<Vec<_>>()).exits(0);
    }
    assert!(folder.join("fight.html").is_file());
    massforge(&folder, &["check", "fight.toml", "--strict"]).exits(0);
    massforge(&folder, &["run", "fight.toml"]).exits(0).says("poison ×3");
}

#[test]
fn nothing_is_replaced_or_left_half_made() {
    let project = Project::new("mine");
    project.write("fight.toml", "also mine");
    project.massforge(&["new", "."]).exits(2).says("fight.toml`: it exists already");
    project.massforge(&["new", "main.toml"]).exits(2).says("cannot create `main.toml`");
    let read = |name| fs::read_to_string(project.path().join(name)).ok();
    assert_eq!(read("fight.toml").as_deref(), Some("also mine"));
    assert_eq!(read("main.toml").as_deref(), Some("mine"));
    assert_eq!(read("rules.toml"), None);
}
