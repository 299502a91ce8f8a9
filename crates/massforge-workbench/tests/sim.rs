//! A study gives the same findings however its tasks are shared out, and wherever they are played.

use massforge::Document;
use massforge_workbench::Project;
use massforge_workbench::sim::{Question, Simulation, Study, Worker};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The curse is rare, so most batches have no column for it.
const RULES: &str = r#"
attributes = { health = { default = 30, lethal = true }, luck = {} }
effects.curse = { duration = "2s", period = "1s", on_pulse = [{ damage = 3 }] }
abilities.hit = { targeting = "other", cooldown = "1s", on_execute = [{ damage = "random(5, 15)" }, { apply = "curse", when = "chance(source.luck)" }] }
templates.orc = { abilities = ["hit"], rotation = [{ use = "hit" }] }
scenario.steps = [{ spawn = "orc", as = "a" }, { spawn = "orc", as = "b" }, { fight = { red = "a", blue = "b" } }]
"#;

fn project() -> Project {
    Project::new(Document::from_toml(RULES).unwrap(), |_| unreachable!())
}

fn study() -> Study {
    let mut study = Study::default();
    study.runs = Some(100);
    study.measures.push("survival=a.health / 7".parse().unwrap());
    study.question = Question::Vary(vec!["attributes.luck.default=0.01,0,0.03".parse().unwrap()]);
    study
}

fn sent<T: Serialize + DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

#[test]
fn tasks_can_be_played_elsewhere_and_in_any_order() {
    let mut here = Simulation::new(project(), study(), None).unwrap();
    let mut worker = here.worker();
    while !here.is_done() {
        for task in here.tasks(1) {
            here.accept(worker.play(&task, &|| ()).unwrap()).unwrap();
        }
    }
    let mut there = Simulation::new(project(), sent(&study()), None).unwrap();
    while !there.is_done() {
        let play = |task| sent(&Worker::new(project(), None).play(&sent(task), &|| ()).unwrap());
        let tasks = there.tasks(9);
        let batches = Vec::from_iter(tasks.iter().rev().map(play));
        batches.into_iter().rev().try_for_each(|batch| there.accept(batch)).unwrap();
    }
    let [here, there] = [here, there].map(|it| it.findings().unwrap().json().unwrap());
    assert!(here.contains(r#""name": "curse""#));
    assert_eq!(here, there);
}

#[test]
fn a_batch_is_summed_only_in_its_turn() {
    let mut simulation = Simulation::new(project(), study(), None).unwrap();
    let tasks = simulation.tasks(4);
    let [first, second] = [0, 1].map(|it| simulation.worker().play(&tasks[it], &|| ()).unwrap());
    simulation.accept(second).unwrap_err();
    simulation.accept(first.clone()).unwrap();
    simulation.accept(first).unwrap_err();
    assert_eq!((simulation.extent().done, simulation.extent().total), (9, 300));
    simulation.findings().unwrap_err();
}

/// Long tasks play the steps that need no luck only once. Short ones play them in each run.
#[test]
fn runs_that_share_their_first_steps_come_out_as_if_they_did_not() {
    let rules = RULES.split("scenario.steps").next().unwrap();
    for steps in [
        r#"{ use = "hex", by = "a", on = "b" }, { use = "hex", by = "a", on = "b", outcome = "cooldown" }, { advance = "0.5s" }"#,
        r#"{ use = "hit", by = "a", on = "b" }"#,
        r#"{ use = "bet", by = "a" }"#,
        r#"{ use = "hex", by = "a", on = "b", inputs = { extra = "random(0, 9)" } }"#,
        r#"{ expect = "chance(0.9)" }"#,
        r#"{ damage = "1 / a.luck", on = "b" }, { checkpoint = "c" }, { use = "hit", by = "a", on = "b" }, { rollback = "c" }, { reload = true }"#,
        r#"{ advance = "1s" }, { travel = true }, { spawn = "orc", as = "a" }, { spawn = "orc", as = "b" }"#,
    ] {
        let text = format!(
            r#"{rules}
            abilities.hex = {{ targeting = "other", cooldown = "9s", inputs = {{ extra = 0 }}, on_execute = [{{ apply = "curse" }}, {{ damage = "input.extra" }}] }}
            abilities.bet = {{ cost = {{ health = "random(1, 300)" }} }}
            scenario.steps = [
              {{ spawn = "orc", as = "a" }}, {{ spawn = "orc", as = "b" }}, {{ grant = "hex", on = "a" }}, {{ grant = "bet", on = "a" }},
              {steps}, {{ fight = {{ red = "a", blue = "b" }} }},
            ]"#
        );
        let [shared, apart] = [1, 64].map(|workers| {
            let project = Project::new(Document::from_toml(&text).unwrap(), |_| unreachable!());
            let mut study = Study::default();
            study.runs = Some(64);
            study.measures.push("hits=events(damaged) + 100 * events(damaged, b)".parse().unwrap());
            let mut simulation = Simulation::new(project, study, None).unwrap();
            let mut worker = simulation.worker();
            for task in simulation.tasks(workers) {
                simulation.accept(worker.play(&task, &|| ()).unwrap()).unwrap();
            }
            simulation.findings().unwrap().json().unwrap()
        });
        assert!(shared == apart, "{steps}");
    }
}
