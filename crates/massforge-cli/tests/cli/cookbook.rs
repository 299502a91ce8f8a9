//! The tutorial's commands do what it says. Every recipe of the cookbook holds its checks and
//! verifies, and the index lists it.

use std::path::Path;

use crate::support::{CRATE, Project};

#[test]
fn every_recipe_holds_and_is_listed() {
    let docs = Path::new(CRATE).join("../../docs");
    let index = std::fs::read_to_string(docs.join("cookbook.md")).unwrap();
    let (mut recipes, mut faults) = (0, Vec::new());
    for entry in std::fs::read_dir(docs.join("cookbook")).unwrap() {
        let page = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        for recipe in page.split("\n## ").skip(1) {
            let title = recipe.lines().next().unwrap();
            assert!(index.contains(&format!("[{title}](")), "the index lacks {title}");
            let rules = recipe.split("```").nth(1).and_then(|block| block.strip_prefix("toml"));
            let project = Project::new("");
            project.write("recipe.toml", rules.unwrap_or_else(|| panic!("{title} has no rules")));
            let printed = project.massforge(&["run", "recipe.toml", "--verify"]);
            if printed.status != Some(0) || !printed.stdout.contains('✓') {
                faults.push(format!("{title}\n{}{}", printed.stdout, printed.stderr));
            }
            recipes += 1;
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert_eq!(recipes, index.matches(".md#").count(), "the index lists recipes that are gone");
}

#[test]
fn the_tutorial_ends_in_a_fair_fight() {
    let page = std::fs::read_to_string(Path::new(CRATE).join("../../docs/tutorial.md")).unwrap();
    let (project, mut file, mut printed) = (Project::new(""), String::new(), String::new());
    for block in page.split("\n```").skip(1).step_by(2) {
        file.extend(block.strip_prefix("toml"));
        project.write("duel.toml", &file);
        for command in block.lines().filter_map(|line| line.strip_prefix("massforge ")) {
            // Fewer runs than the page's, for the sake of a debug build.
            let runs = if command.contains("--solve") { " --runs 50" } else { "" };
            let command = format!("{command}{runs}");
            let done = project.massforge(&Vec::from_iter(command.split(' '))).exits(0);
            printed.extend([done.stdout, done.stderr]);
        }
    }
    for promised in ["nothing uses the attribute `mana`", "1 check held", "89.3%", "power = 12."] {
        assert!(printed.contains(promised), "no {promised:?} in:\n{printed}");
    }
}
