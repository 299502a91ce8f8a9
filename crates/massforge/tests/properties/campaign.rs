//! Tries a property on many cases, and shrinks the first that fails.

use std::panic::{AssertUnwindSafe, catch_unwind};

use massforge::{Rules, Time};

use crate::case::{Call, Case, Group};
use crate::driver::{Driver, load};
use crate::generate::{self, Style};
use crate::observed::Verdict;

fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number, not {text:?}")))
}

/// The groups of features that the environment asks for.
fn groups() -> Option<Vec<Group>> {
    let group = |name: &str| {
        let known =
            Group::ALL.iter().find(|it| format!("{it:?}").eq_ignore_ascii_case(name.trim()));
        *known.unwrap_or_else(|| panic!("MASSFORGE_GROUPS: {name:?} is none of {:?}", Group::ALL))
    };
    let text = std::env::var("MASSFORGE_GROUPS").ok()?;
    Some(text.split(',').filter(|&name| name != "none").map(group).collect())
}

/// Whether the environment leaves the cases as they are.
pub fn is_default() -> bool {
    groups().is_none() && setting("MASSFORGE_SEED").or(setting("MASSFORGE_CASES")).is_none()
}

fn fault(
    property: impl Fn(&Case, &Rules) -> Verdict,
    case: &Case,
    rules: &Rules,
) -> Option<String> {
    let verdict = catch_unwind(AssertUnwindSafe(|| property(case, rules)));
    verdict.unwrap_or_else(|_| Err("it panicked, as shown above".into())).err()
}

/// Payloads that launch payloads can multiply without end.
fn calls_before_a_swarm(case: &Case, rules: &Rules) -> usize {
    const STRIDE: Time = Time::from_millis(500);
    let mut driver = Driver::new(case, rules);
    let mut swarms_at = |call: &Call| {
        _ = driver.call(call);
        driver.world.drain_events();
        driver.world.payloads().count() > 60
    };
    let swarms = |call: &Call| match *call {
        Call::Upset(_) => false,
        Call::Advance(delta) => {
            (0..=delta.flicks() / STRIDE.flicks()).any(|_| swarms_at(&Call::Advance(STRIDE)))
        }
        _ => swarms_at(call),
    };
    let first = case.has(Group::Payloads).then(|| case.calls.iter().position(swarms));
    first.flatten().unwrap_or(case.calls.len())
}

/// Tries `quick` cases, unless the environment asks for others.
pub fn check(quick: u64, style: Style, property: impl Fn(&Case, &Rules) -> Verdict) {
    let first = setting("MASSFORGE_SEED").unwrap_or(0);
    for seed in first..first + setting("MASSFORGE_CASES").unwrap_or(quick) {
        let mut case = generate::case(seed, style, groups().as_deref());
        let rules = load(&case).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{case}"));
        case.calls.truncate(calls_before_a_swarm(&case, &rules));
        if fault(&property, &case, &rules).is_some() {
            let fault_of = |case: &Case| fault(&property, case, &load(case).ok()?);
            let shrinks = setting("MASSFORGE_SHRINK") != Some(0);
            let small = if shrinks { case.shrunk(|case| fault_of(case).is_some()) } else { case };
            panic!(
                "MASSFORGE_SEED={seed}, with {:?}, fails {}\n\n{small}",
                small.groups,
                fault_of(&small).unwrap_or_default()
            );
        }
    }
}
