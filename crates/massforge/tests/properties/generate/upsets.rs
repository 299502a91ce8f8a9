//! What the simulator adds to a case: secrets, the host's callbacks, and upsets between the calls.

use massforge::Visibility;

use super::formulas::Site;
use super::{ABILITIES, ATTRIBUTES, Dice, LASTING};
use crate::case::{Apply, Call, Case, Name, RuleSet, Seat, Upset, Verb};

/// An effect with the features that the model does not know.
const OMEN: Name = "omen";
const HOSTS_RULES: &[&str] = &[
    r#"host = { functions = { luck = 1 }, actions = ["echo"] }"#,
    r#"curves.growth = [[0, 1], [10, 4], [100, 9]]"#,
    r#"params = { reach = 3 }"#,
    r#"tags = { marked = { visibility = "everyone" }, foretold = { visibility = "owner" } }"#,
    r#"effects.portent = { duration = 3, period = 0.7, inputs = { level = 1 }, tags = ["foretold"], keeps_place = true }"#,
    r#"effects.omen = { extends = "portent", on_pulse = [{ damage = "curve(growth, source.power) + luck(stacks)", on = "area:marked", shape = { radius = "param.reach" } }, { call = "echo" }] }"#,
];
/// It leaves a running `omen` no place in the rules.
const INSTANT_OMEN: &str = "effects.omen = { inputs = { level = 1 } }";

impl Dice {
    /// Keeps those of a few secrets that leave the rules valid.
    fn add_secrets(&mut self, rules: &mut RuleSet) {
        for _ in 0..self.rng.usize(..5) {
            let circle =
                Some(self.pick(&[Visibility::Team, Visibility::Owner, Visibility::Server]));
            let mut guarded = rules.clone();
            if self.percent(50) {
                guarded.effects.entry(self.pick(LASTING)).and_modify(|it| it.visibility = circle);
            } else {
                let name = self.pick(ATTRIBUTES);
                guarded.attributes.entry(name).and_modify(|it| it.visibility = circle);
            }
            if guarded.edited(&[]).is_ok() {
                *rules = guarded;
            }
        }
    }

    /// Definitions of the same names, drawn afresh.
    fn edit(&mut self, rules: &RuleSet) -> Option<Upset> {
        let (mut edits, share) = (self.rules().lines(), self.pick(&[10, 30, 100]));
        edits.push(INSTANT_OMEN.to_owned());
        edits.retain(|_| self.percent(share));
        rules.edited(&edits).ok().map(|_| Upset::Edit { edits, retune: self.percent(50) })
    }

    fn upset_among(&mut self, rules: &RuleSet, seats: usize) -> Option<Call> {
        let (first, other) = (Seat(self.rng.usize(..seats)), Seat(self.rng.usize(..seats)));
        let second = self.percent(75).then_some(other);
        Some(Call::Upset(match self.rng.u32(..100) {
            0..12 => Upset::Checkpoint,
            12..24 => Upset::Rollback,
            24..34 => Upset::Reload,
            34..42 => self.edit(rules)?,
            42..52 => Upset::Copy { from: first, onto: other, queued: self.percent(30) },
            52..77 => Upset::Ask { ability: self.pick(ABILITIES), by: first, on: second },
            77..81 => Upset::FlyProjectiles(self.percent(70)),
            81..90 => Upset::Deliver { on: second, release: self.percent(50) },
            90..92 => Upset::Starve,
            _ => {
                let Verb::Apply(any) = self.application(Site::HOST, false) else { return None };
                let bare = Apply { apply: OMEN, stacks: None, linked: None, item: None, ..any };
                let action = Verb::Apply(bare).into();
                return Some(Call::Act { action, on: first, by: second, queued: false });
            }
        }))
    }

    pub(super) fn upset(&mut self, case: &mut Case) {
        case.rules.more = HOSTS_RULES.to_vec();
        self.add_secrets(&mut case.rules);
        let mut seats = 0;
        for call in std::mem::take(&mut case.calls) {
            if let Call::Spawn { seat, .. } = call {
                seats = seats.max(seat.0 + 1);
            }
            case.calls.push(call);
            if self.percent(40) {
                case.calls.extend(self.upset_among(&case.rules, seats));
            }
        }
    }
}
