//! `--watch` does its job again after each save of a file that the job reads.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::support::{Project, command};

struct Watching {
    child: Child,
    lines: Receiver<String>,
}

impl Watching {
    fn start(project: &Project, arguments: &[&str]) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = command(project.path(), arguments);
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            BufReader::new(reader).lines().try_for_each(|it| sender.send(it.unwrap()))
        });
        Self { child, lines }
    }

    /// Waits for a job that prints the text, and for the end of that job.
    #[track_caller]
    fn shows(&self, text: &str) {
        let mut seen = String::new();
        while !seen.split_once(text).is_some_and(|(_, rest)| rest.contains("Watching for changes"))
        {
            let line = self.lines.recv_timeout(Duration::from_secs(60));
            seen += &line.unwrap_or_else(|_| panic!("no {text:?} in {seen}"));
        }
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn a_play_follows_includes_and_sheets_through_mistakes() {
    let project = Project::new(
        r#"include = ["data/units.toml"]
        attributes.health = {}
        scenario.steps = [{ spawn = "orc", as = "a" }, { expect = "a.health", is = 0 }]"#,
    );
    let watching =
        Watching::start(&project, &["run", "main.toml", "--watch", "--report", "out.html"]);
    watching.shows("units.toml");
    fs::create_dir(project.path().join("data")).unwrap();
    project.write("data/units.csv", "name,health\norc,7\n");
    project.write("data/units.toml", r#"template_tables = ["units.csv"]"#);
    watching.shows("is 7, not 0");
    project.write("data/units.csv", "name,health\norc,lots\n");
    watching.shows("units.csv:");
    project.write("data/draft", "name,health\norc,9\n");
    fs::rename(project.path().join("data/draft"), project.path().join("data/units.csv")).unwrap();
    watching.shows("is 9, not 0");
}

#[test]
fn a_play_follows_the_rules_that_it_travels_to_and_nothing_else() {
    let project = Project::with_steps(r#"{ travel = true, rules = "v2.toml" }, { spawn = "elf" }"#);
    project.write("v2.toml", "templates.orc = {}");
    let watching = Watching::start(&project, &["run", "main.toml", "--watch"]);
    watching.shows("unknown template");
    project.write("notes.toml", "");
    assert!(watching.lines.recv_timeout(Duration::from_millis(400)).is_err());
    project.write("v2.toml", "templates.elf = {}");
    watching.shows("enters (elf)");
}

#[test]
fn a_simulation_follows_its_includes_and_varies_their_params() {
    let project = Project::new(
        r#"include = ["params.toml"]
        attributes.health = { default = "param.health * param.level", lethal = true }
        templates.orc = {}
        scenario.steps = [{ spawn = "orc", as = "a" }, { spawn = "orc", as = "b" },
            { fight = { red = "a", blue = "b" }, limit = 1 }]"#,
    );
    project.write("params.toml", "params = { health = 111, level = 1 }");
    let options = ["--runs", "2", "--vary", "params.level=1,3", "--measure", "left=a.health"];
    let watching =
        Watching::start(&project, &[&["sim", "main.toml", "--watch"], &options[..]].concat());
    watching.shows("333");
    project.write("params.toml", "params = { health = 222, level = 1 }");
    watching.shows("666");
}
