//! The scenario once for each combination of the varied values.

use massforge::{Diagnostic, KeyPath};

use crate::error::Error;
use crate::project::Project;
use crate::scenario::{FightStep, Op, Scenario, Sizes, Step};
use crate::setting::{Setting, Sweep};

const MAX_VARIANTS: usize = 256;

pub struct Variant {
    /// One from each sweep.
    pub settings: Vec<Setting>,
    /// What makes `massforge run` play it, `--set` included.
    pub options: String,
    pub scenario: Scenario,
    /// Those of the fight that is measured.
    pub teams: Vec<String>,
}

impl Variant {
    /// There is at least one. The first has the first value of each sweep, and the last sweep changes fastest.
    ///
    /// # Errors
    /// If one of them does not load or has no fight.
    pub fn all(project: &Project, set: &[Setting], sweeps: &[Sweep]) -> Result<Vec<Self>, Error> {
        let count = sweeps.iter().fold(1_usize, |count, sweep| count.saturating_mul(sweep.0.len()));
        if count > MAX_VARIANTS {
            let message =
                format!("`--vary` makes {count} combinations, and the most is {MAX_VARIANTS}");
            return Err(Error::new(message));
        }
        let combinations = sweeps.iter().fold(vec![Vec::new()], |heads, Sweep(settings)| {
            let longer =
                |head| settings.iter().map(move |last| [head, std::slice::from_ref(last)].concat());
            heads.iter().map(Vec::as_slice).flat_map(longer).collect()
        });
        let variants =
            combinations.into_iter().map(|settings| Self::new(project.clone(), set, settings));
        let variants = variants.collect::<Result<Vec<_>, _>>()?;
        if variants.iter().any(|variant| variant.teams != variants[0].teams) {
            return Err(Error::new("`--vary` cannot change which teams fight last"));
        }
        Ok(variants)
    }

    fn new(mut project: Project, set: &[Setting], settings: Vec<Setting>) -> Result<Self, Error> {
        let fixed = set.iter().map(|setting| project.set(setting));
        let fixed = fixed.collect::<Result<Vec<_>, _>>()?;
        let mut paths = Vec::new();
        for setting in &settings {
            let path = project.set(setting)?;
            if fixed.contains(&path) {
                return Err(Error::new(format_args!("`{path}` is both set and varied")));
            }
            if paths.contains(&path) {
                return Err(Error::new(format_args!("`{path}` is varied twice")));
            }
            if path == KeyPath::root().key("scenario").key("seed") {
                return Err(Error::new(
                    "every variant plays the same seeds; `--seed` sets the first",
                ));
            }
            paths.push(path);
        }
        let scenario = project.scenario(Sizes::default())?;
        let fight = last_fight(&scenario.steps).ok_or_else(|| {
            Diagnostic::error(KeyPath::root(), "the scenario has no `fight` step to measure")
                .with_help(r#"add one such as `{ fight = { heroes = ["tank", "mage"], horde = "orcs" } }`"#)
        })?;
        let teams = fight.teams.iter().map(|team| team.name.clone()).collect();
        Ok(Self { settings, options: project.options(), scenario, teams })
    }
}

fn last_fight(steps: &[Step]) -> Option<&FightStep> {
    steps.iter().rev().find_map(|step| match &step.op {
        Op::Fight(fight) => Some(fight),
        Op::Repeat { times: 1.., steps } => last_fight(steps),
        _ => None,
    })
}
