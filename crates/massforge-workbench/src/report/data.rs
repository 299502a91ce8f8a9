//! A finished recording as the page's script reads it, and the list of what it lacks.

use serde::Serialize;

use super::context::{MOST_ATTRIBUTES, Text, Texts};
use super::journal::Row;
use super::party::{MOST_SAMPLED, Party, Uptime};
use super::population::MOST_PARTIES;
use super::recorder::{CheckRow, Mark, Recorder};
use super::series::{Activity, Clocks, Curve, Moment};
use super::spans::{MOST_DEATHS, Spans};
use super::teams::Team;
use super::totals::{AttemptsRow, TallyRow};
use crate::runner::Summary;
use crate::text::{counted, grouped};

/// The points of all curves together.
const MOST_POINTS: usize = 40_000;
const MOST_TABLE_ROWS: usize = 500;

#[derive(Debug, Serialize)]
struct Lane {
    name: Text,
    about: String,
    /// It is an example from the crowd above it.
    member: bool,
    /// The colour of its team in the last fight.
    team: Option<&'static str>,
    /// Only a crowd has it.
    living: Option<Curve>,
    curves: Vec<(Text, Curve)>,
    #[serde(flatten)]
    spans: Spans,
}

#[derive(Debug, Serialize)]
pub struct Data {
    duration: Moment,
    spawned: u64,
    deaths: u64,
    events: u64,
    pub attributes: Vec<Text>,
    lanes: Vec<Lane>,
    cut: Option<Moment>,
    marks: Vec<Mark>,
    fight: Option<[Moment; 2]>,
    activity: Activity,
    damage: Vec<TallyRow>,
    healing: Vec<TallyRow>,
    uptime: Vec<Uptime>,
    refusals: Vec<AttemptsRow>,
    checks: Vec<CheckRow>,
    log: Vec<Row>,
    pub names: Texts,
    #[serde(skip)]
    pub teams: Vec<Team>,
    #[serde(skip)]
    pub omissions: Vec<String>,
}

impl Data {
    pub fn new(mut recording: Recorder, summary: &Summary) -> Self {
        let now = recording.now;
        recording.activity.at(now);
        let mut lanes = lanes(&mut recording);
        let thinned = thin(&mut lanes);
        let parties = &recording.population.parties;
        let clocks = Clocks { play: now, fights: recording.fought };
        let mut uptime: Vec<_> = parties.iter().flat_map(|party| party.uptimes(clocks)).collect();
        uptime.sort_by(|a, b| b.share.total_cmp(&a.share));
        let mut omissions = omissions(&recording, summary, thinned);
        if uptime.len() > MOST_TABLE_ROWS {
            uptime.truncate(MOST_TABLE_ROWS);
            omissions.push(format!("Only the {MOST_TABLE_ROWS} highest uptimes are listed."));
        }
        let mut refusals = recording.attempts.refused();
        if refusals.len() > MOST_TABLE_ROWS {
            refusals.truncate(MOST_TABLE_ROWS);
            omissions
                .push(format!("Only the {MOST_TABLE_ROWS} most frequent refusals are listed."));
        }
        Self {
            duration: now,
            spawned: parties.iter().map(|party| party.spawned).sum(),
            deaths: recording.deaths,
            events: recording.journal.events,
            attributes: recording.charted.names().collect(),
            lanes,
            cut: recording.cut,
            marks: recording.marks,
            fight: recording.last_fight,
            activity: recording.activity,
            damage: recording.damage.largest(MOST_TABLE_ROWS, &mut recording.texts),
            healing: recording.healing.largest(MOST_TABLE_ROWS, &mut recording.texts),
            uptime,
            refusals,
            teams: recording.teams,
            checks: recording.checks,
            log: recording.journal.rows,
            names: recording.texts,
            omissions,
        }
    }
}

/// Each party's lanes together, under the lane of the whole if it is a crowd.
fn lanes(recording: &mut Recorder) -> Vec<Lane> {
    let Recorder { now, population, charted, texts, teams, .. } = recording;
    let mut lanes = Vec::new();
    for (index, party) in population.parties.iter_mut().enumerate() {
        party.add_living(*now, 0);
        let team = teams
            .iter()
            .find(|team| team.units.iter().any(|unit| unit.name == party.owner))
            .map(|team| team.colour);
        lanes.extend(party.is_crowd.then(|| Lane {
            name: party.name,
            about: format!("×{}", grouped(party.spawned)),
            member: false,
            team,
            living: Some(party.living.clone()),
            curves: party.gauges.curves(charted),
            spans: Spans::default(),
        }));
        for lane in population.lanes.iter_mut().filter(|lane| lane.party == index) {
            lane.spans.finish(*now);
            let [template, name] = [lane.template, party.name].map(|text| texts.get(text));
            let says_more = !party.is_crowd
                && party.owner == party.name
                && !template.eq_ignore_ascii_case(name);
            lanes.push(Lane {
                name: lane.name,
                about: if says_more { template } else { "" }.to_owned(),
                member: party.is_crowd,
                team,
                living: None,
                curves: lane.gauges.curves(charted),
                spans: lane.spans.clone(),
            });
        }
    }
    lanes
}

/// Shares the points out, so that short curves stay whole. Returns whether any curve is not.
fn thin(lanes: &mut [Lane]) -> bool {
    let mut curves = Vec::new();
    for lane in lanes {
        curves.extend(lane.curves.iter_mut().map(|(_, curve)| curve).chain(&mut lane.living));
    }
    curves.sort_by_key(|curve| curve.len());
    let (mut points, count) = (MOST_POINTS, curves.len());
    for (done, curve) in curves.iter_mut().enumerate() {
        curve.thin(points / (count - done));
        points = points.saturating_sub(curve.len());
    }
    curves.iter().any(|curve| curve.thinned)
}

fn omissions(recording: &Recorder, summary: &Summary, thinned: bool) -> Vec<String> {
    let Recorder { population, journal, .. } = recording;
    let mut notes = Vec::new();
    let mut note = |applies: bool, text: &str| notes.extend(applies.then(|| text.to_owned()));
    let any_party = |test: fn(&Party) -> bool| population.parties.iter().any(test);
    let seconds = |at: Option<Moment>| grouped(at.unwrap_or_default().0.as_secs_number().floor());
    let (kept, all) = (journal.rows.len() as u64, journal.events);

    note(
        any_party(|party| party.is_crowd),
        "A crowd is one lane of its living count and mean values, above a few of its members. \
         Damage, healing and deaths count every member.",
    );
    note(
        any_party(Party::is_estimated),
        &format!(
            "A large crowd's means and uptimes (≈) come from an even sample of up to {MOST_SAMPLED}."
        ),
    );
    note(
        population.parties.len() > MOST_PARTIES,
        &format!("Names after the first {MOST_PARTIES} are counted together as (others)."),
    );
    note(kept < all, &format!("The log has {} of {}.", grouped(kept), counted(all, "event")));
    note(
        journal.full_at.is_some(),
        &format!(
            "After {} s, the log has only some deaths, revivals and warnings.",
            seconds(journal.full_at)
        ),
    );
    note(
        recording.cut.is_some(),
        &format!("Lanes show casts and effects only up to {} s.", seconds(recording.cut)),
    );
    note(
        population.lanes.iter().any(|lane| lane.spans.lost_deaths),
        &format!("A lane shows only its first {MOST_DEATHS} deaths."),
    );
    note(thinned, "Long curves are thinned to the highs and lows of equal stretches of time.");
    note(
        recording.coarse,
        "Any regeneration is a straight line between events: stopping to read it could have changed the run.",
    );
    note(
        recording.charted.overflowed,
        &format!("Only {MOST_ATTRIBUTES} attributes have curves: lethal and vital ones first."),
    );
    note(
        (recording.checks.len() as u64) < summary.checks,
        &format!("{} of {} are listed.", recording.checks.len(), counted(summary.checks, "check")),
    );
    note(
        recording.lost_marks > 0,
        &format!(
            "The last {} marks of fights, travels and the like are missing.",
            recording.lost_marks
        ),
    );
    note(recording.texts.shortened, "Very long names and sentences are shortened.");
    note(
        recording.shifted,
        "Time here starts at 0 and runs on through a travel or a rollback, unlike the world's clock. \
         Totals include what was undone.",
    );
    notes
}
