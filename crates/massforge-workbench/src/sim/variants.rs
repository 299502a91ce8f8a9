//! Turns what a study names into variants and topics, and finds its mistakes before anything is played.

use massforge::spec::Value;
use massforge::{Diagnostic, KeyPath, NameError, Number, Rules, World};

use super::study::{self, MAX_VARIANTS, NamedFormula, Nudge, Span, Sweep, parse_amount};
use super::topic::{Measure, Subject, Topic};
use super::worker::{Stage, Variant, Worker, in_option, last_fight, with_settings};
use crate::error::Error;
use crate::project::Project;
use crate::scenario::FightStep;
use crate::setting::Setting;

/// Makes the variants of one that has only the study's `set`.
pub struct Maker<'a> {
    plain: &'a Variant,
    worker: &'a mut Worker,
    /// With the study's `set`.
    project: Project,
    fixed: Vec<KeyPath>,
    varied: Vec<KeyPath>,
}

impl<'a> Maker<'a> {
    pub fn new(plain: &'a Variant, worker: &'a mut Worker) -> Result<Self, Error> {
        let mut project = worker.project().clone();
        let fixed = plain.settings.iter().map(|it| project.set(it)).collect::<Result<_, _>>()?;
        Ok(Self { plain, worker, project, fixed, varied: Vec::new() })
    }

    /// The first has the first value of each sweep, and the last sweep changes fastest.
    pub fn sweep(&mut self, sweeps: &mut [Sweep]) -> Result<Vec<Variant>, Error> {
        for sweep in &mut *sweeps {
            let path = self.claim("--vary", &sweep.key, false)?;
            // Brackets around all the values make no list, unless the key takes one.
            if let [only] = &sweep.values[..]
                && let Some(list) = only.strip_prefix('[').and_then(|it| it.strip_suffix(']'))
                && self.project.document().array_len(&path).is_none()
                && let Ok(values) = study::values(list)
                && (self.project.document().contains(&path) || parse_amount(&values[0]).is_ok())
            {
                sweep.values = values;
            }
        }
        let count = sweeps.iter().fold(1_usize, |count, it| count.saturating_mul(it.values.len()));
        if !(1..=MAX_VARIANTS).contains(&count) {
            let message =
                format!("`--vary` makes {count} combinations, and the most is {MAX_VARIANTS}");
            return Err(Error::new(message));
        }
        let combinations = sweeps.iter().fold(vec![Vec::new()], |heads, sweep| {
            let longer = |head| sweep.settings().map(move |last| [head, &[last][..]].concat());
            heads.iter().map(Vec::as_slice).flat_map(longer).collect()
        });
        // Each value is tried once. The first variant comes last, so that the worker keeps it.
        let mut teams = None;
        for settings in combinations.iter().rev() {
            if settings.iter().zip(&combinations[0]).filter(|(it, first)| it != first).count() < 2 {
                let found = self.check("--vary", settings)?;
                if *teams.get_or_insert_with(|| found.clone()) != found {
                    return Err(Error::new("`--vary` cannot change which teams fight last"));
                }
            }
        }
        Ok(combinations.iter().map(|settings| self.plain.with(settings)).collect())
    }

    /// Checks both ends, and says whether the key takes only whole numbers.
    pub fn span(&mut self, Span { key, low, high }: &Span) -> Result<bool, Error> {
        self.claim("--solve", key, false)?;
        let mut check = |value| self.check("--solve", &[setting(key, value)]);
        let is_whole = check(low.floor() + Number::from_millionths(500_000)).is_err()
            && [low, high].iter().all(|end| **end == end.floor());
        check(*high).and(check(*low)).map(|_| is_whole)
    }

    /// The plain variant, and then one for each nudge.
    pub fn nudges(&mut self, nudges: &[Nudge]) -> Result<Vec<Variant>, Error> {
        if !(1..MAX_VARIANTS).contains(&nudges.len()) {
            return Err(Error::new(format_args!(
                "`--weights` takes 1 to {} keys",
                MAX_VARIANTS - 1
            )));
        }
        let compiled = self.worker.compile(self.plain)?;
        let Stage::Scenario(measured) = &compiled.stage else { return Ok(Vec::new()) };
        let mut variants = vec![self.plain.clone()];
        for Nudge { key, step } in nudges {
            let path = self.claim("--weights", key, true)?;
            let value = match self.present(&measured.scenario.rules, &path) {
                Some(Value::Number(number)) => (number + *step).to_string(),
                Some(Value::Formula(text)) => parse_amount(&text)
                    .map_or_else(|_| format!("({text}) + {step}"), |it| (it + *step).to_string()),
                _ => {
                    let message =
                        format!("in `--weights`: the file gives `{path}` no number to add to");
                    let help = "write its present value in the file, or give it with `--set`";
                    return Err(Diagnostic::error(KeyPath::root(), message).with_help(help).into());
                }
            };
            let settings = [Setting { key: key.clone(), value }];
            self.check("--weights", &settings)?;
            variants.push(self.plain.with(&settings));
        }
        Ok(variants)
    }

    /// An attribute that a template or a `spawn` step does not give has the value that it would spawn with.
    fn present(&self, rules: &Rules, path: &KeyPath) -> Option<Value> {
        let document = self.project.document();
        let given = document.get(path).map(Value::Number).or_else(|_| document.get(path));
        given.ok().or_else(|| {
            let steps = KeyPath::root().key("scenario").key("steps");
            let steps = (0..document.array_len(&steps)?).map(|place| steps.index(place));
            let spawns = steps.filter_map(|step| {
                Some((
                    rules.template(&document.get::<String>(&step.key("spawn")).ok()?).ok()?,
                    step,
                ))
            });
            let templates = KeyPath::root().key("templates");
            let mut owners =
                rules.templates().map(|it| (it, templates.key(rules.name(it)))).chain(spawns);
            let shown = path.to_string();
            let attribute = rules.attributes().filter(|&it| shown.contains(rules.name(it)));
            let attributes: Vec<_> = attribute.collect();
            let (template, attribute) = owners.find_map(|(template, owner)| {
                let is_it = |it: &&_| owner.key("attributes").key(rules.name(**it)) == *path;
                Some((template, *attributes.iter().find(is_it)?))
            })?;
            let mut world = World::new(rules, 0);
            let entity = world.spawn(template).ok()?;
            world.base(entity, attribute).map(Value::Number)
        })
    }

    /// Where a key leads, if the study may change what is there.
    fn claim(&mut self, option: &str, key: &str, may_be_set: bool) -> Result<KeyPath, Error> {
        let path = setting(key, Number::ZERO).locate(self.project.document());
        let path = path.map_err(|error| in_option(option, &error))?;
        if self.fixed.contains(&path) && !may_be_set {
            return Err(Error::new(format_args!("`{path}` is both set and varied")));
        }
        if self.varied.contains(&path) {
            return Err(Error::new(format_args!("`{path}` is varied twice")));
        }
        if path == KeyPath::root().key("scenario").key("seed") {
            return Err(Error::new("every variant plays the same seeds; `--seed` sets the first"));
        }
        self.varied.push(path.clone());
        Ok(path)
    }

    /// Compiles a variant, and gives the teams of its last fight.
    fn check(&mut self, option: &str, settings: &[Setting]) -> Result<Vec<String>, Error> {
        let error = match self.worker.compile(&self.plain.with(settings)) {
            Ok(compiled) => return Ok(compiled.stage.teams()),
            Err(error) if settings.is_empty() => return Err(error),
            Err(error) => error,
        };
        // The file's line for a replaced value does not show that value.
        let paths = &self.varied[self.varied.len() - settings.len()..];
        for (setting, path) in settings.iter().zip(paths) {
            let option = format!("{option} {setting}");
            with_settings(&self.project, std::slice::from_ref(setting))
                .map_err(|it| in_option(&option, &it))?;
            let path = path.to_string();
            let own = error.diagnostics().iter().filter(|mistake| {
                let rest = mistake.path().to_string().strip_prefix(&path).map(str::to_owned);
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            });
            let own: Vec<_> = own.cloned().collect();
            if !own.is_empty() {
                return Err(in_option(&option, &massforge::RulesError::from(own).into()));
            }
        }
        self.worker.compile(self.plain)?;
        Err(error)
    }
}

impl Variant {
    pub fn with(&self, settings: &[Setting]) -> Self {
        Self { settings: [&self.settings, settings].concat(), ..self.clone() }
    }
}

impl Stage {
    pub fn last_fight(&self) -> Option<&FightStep> {
        let Self::Scenario(measured) = self else { return None };
        last_fight(&measured.scenario.steps)
    }

    pub fn teams(&self) -> Vec<String> {
        self.last_fight().iter().flat_map(|it| &it.teams).map(|team| team.name.clone()).collect()
    }
}

pub fn setting(key: &str, value: Number) -> Setting {
    Setting { key: key.to_owned(), value: value.to_string() }
}

pub fn check_measures(measures: &[NamedFormula]) -> Result<(), Error> {
    for (place, NamedFormula { name, .. }) in measures.iter().enumerate() {
        let mut built_in =
            Measure::OF_TEAM.into_iter().chain(Measure::OF_FIGHT).chain(Measure::FLAWS);
        if built_in.any(|measure| measure.key() == name) {
            return Err(Error::new(format_args!(
                "in `--measure`: `{name}` is a built-in figure; choose another name"
            )));
        }
        if measures[..place].iter().any(|earlier| earlier.name == *name) {
            return Err(Error::new(format_args!("in `--measure`: `{name}` is given twice")));
        }
    }
    Ok(())
}

/// The topic that `--for` names. A team's measure with no team is the first team's.
pub fn focus(
    name: &str,
    fight: Option<&FightStep>,
    measures: &[NamedFormula],
) -> Result<Topic, Error> {
    let mut names: Vec<_> =
        measures.iter().map(|it| (it.name.clone(), Topic::formula(&it.name))).collect();
    let mut add = |name: String, topic: &Topic| names.push((name, topic.clone()));
    for team in fight.iter().flat_map(|fight| &fight.teams) {
        let of_team = |measure| Topic::whole(measure).of_team(&team.name);
        add(team.name.clone(), &of_team(Measure::WinRate));
        add(format!("won({})", team.name), &of_team(Measure::WinRate));
        for topic in Measure::OF_TEAM.map(of_team) {
            let (team, key) = (&team.name, topic.measure.key());
            for name in [format!("{team}.{key}"), format!("{key}.{team}"), key.to_owned()] {
                add(name, &topic);
            }
        }
        for (_, unit) in &team.members {
            for topic in Measure::OF_UNIT.map(|it| of_team(it).about(Subject::Unit(unit.clone()))) {
                add(format!("{unit}.{}", topic.measure.key()), &topic);
            }
        }
    }
    for measure in Measure::OF_FIGHT.into_iter().filter(|_| fight.is_some()).chain(Measure::FLAWS) {
        add(measure.key().to_owned(), &Topic::whole(measure));
    }
    if let Some((_, topic)) = names.iter().find(|(known, _)| known == name) {
        return Ok(topic.clone());
    }
    let error = NameError::unknown("figure", name, names.iter().map(|(name, _)| name.as_str()));
    let mistake = Diagnostic::from_name_error(KeyPath::root(), &error);
    let help = "name a `--measure`, a team for its win rate, or a figure as in `TEAM.time_to_kill`";
    let mistake = if mistake.help().is_some() { mistake } else { mistake.with_help(help) };
    Err(in_option("--for", &mistake.into()))
}
