//! The `fight` step.

use massforge::{Diagnostic, Document, KeyPath, Time};
use massforge_fight::Fight;
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::Mistakes;
use super::time::{Pace, TimeStep};

const DEFAULT_LIMIT: Time = Time::from_secs(600);
/// Without `fps`, a fight is cut into frames only so that observers can look at it now and then.
const SHORTEST_FRAME: Time = Time::from_millis(100);
const MOST_FRAMES: i64 = 6000;

/// Lets teams fight until one is left or time runs out.
#[derive(Debug)]
pub struct FightStep {
    pub teams: Vec<Team>,
    /// The frames up to the limit.
    pub time: TimeStep,
}

#[derive(Debug, PartialEq)]
pub struct Team {
    pub name: String,
    /// The names of its entities and crowds, each with the place where it was written.
    pub members: Vec<(KeyPath, String)>,
}

/// The keys besides the teams.
#[derive(Deserialize, schemars::JsonSchema)]
pub(super) struct FightOptions {
    /// How long a fight may last. The default is 10 minutes.
    limit: Option<Time>,
    pub(super) fps: Option<u32>,
}

impl FightStep {
    pub(super) fn read(
        document: &Document,
        path: &KeyPath,
        options: &FightOptions,
        mistakes: &mut Mistakes,
    ) -> Self {
        let limit = options.limit.unwrap_or(DEFAULT_LIMIT);
        if limit <= Time::ZERO {
            mistakes.error(path.key("limit"), "the limit must be above zero");
        }
        let coarse = Time::from_flicks(limit.flicks() / MOST_FRAMES).max(SHORTEST_FRAME);
        let frame = Some(options.fps.map_or(coarse, Time::frame));
        let time = TimeStep { pace: Pace::Advance, span: limit, frame, times: 1 };
        Self { teams: teams(document, &path.key("fight"), mistakes), time }
    }
}

fn teams(document: &Document, path: &KeyPath, mistakes: &mut Mistakes) -> Vec<Team> {
    let names = document.keys(path).unwrap_or_default();
    if !(2..=Fight::MAX_TEAMS).contains(&names.len()) {
        let message = format!("`fight` is a table of 2 to {} teams", Fight::MAX_TEAMS);
        let help = r#"for example, `fight = { heroes = ["tank", "mage"], horde = "orcs" }`"#;
        mistakes.add(Diagnostic::error(path.clone(), message).with_help(help));
    }
    let mut listed = FxHashSet::default();
    let teams = names.into_iter().map(|name| {
        let members = members(document, path.key(name), mistakes);
        for (place, member) in &members {
            if !listed.insert(member.clone()) {
                mistakes.error(place.clone(), format!("`{member}` is in this fight already"));
            }
        }
        Team { name: name.to_owned(), members }
    });
    teams.collect()
}

/// One name, or a list of them.
fn members(document: &Document, path: KeyPath, mistakes: &mut Mistakes) -> Vec<(KeyPath, String)> {
    let places = match document.array_len(&path) {
        Some(length) => (0..length).map(|index| path.index(index)).collect(),
        None => vec![path.clone()],
    };
    if places.is_empty() {
        mistakes.error(path, "a team needs a member");
    }
    let named = places.into_iter().filter_map(|place| {
        let name = document.get(&place).map_err(|error| mistakes.extend(error)).ok()?;
        Some((place, name))
    });
    named.collect()
}
