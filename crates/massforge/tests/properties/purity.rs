//! A query or a refused call changes nothing.

use massforge::{EventKind, Refusal, Use, World};

use crate::campaign::check;
use crate::case::{Call, Case, Group, Verb};
use crate::driver::Driver;
use crate::generate::Style;
use crate::observed::{Verdict, same, same_lists};
use crate::twins::Twins;

/// Asks what draws on the generator or projects regeneration.
fn interrogate(driver: &mut Driver) {
    let formula =
        driver.world.compile_formula("random(0, owner.health) + chance(0.5)", &mut ()).unwrap();
    let world = &driver.world;
    for entity in world.entities() {
        world.evaluate(&formula, Some(entity), None).unwrap();
        world.action_bar(entity, None).for_each(drop);
        world.inspect(entity).unwrap();
        world.snapshot(entity).unwrap();
    }
}

/// A button's first blocker is the use's refusal.
fn button_agrees(world: &World, usage: &Use) -> Verdict {
    let first = match world.ability_status(usage) {
        Ok(status) if status.needs_target => return Ok(()),
        Ok(status) => status.blockers().first().map(|it| it.refusal()),
        Err(reason) => Some(reason),
    };
    same("the first blocker", first, world.can_use(usage).err())
}

/// Whether a refusal may come after a hook, an earlier turn, or a draw that is kept.
fn may_leave_traces(case: &Case, call: &Call) -> bool {
    let gambles = |ability| case.rules.abilities[ability].gambles();
    match call {
        Call::Use { ability, .. } => gambles(ability),
        Call::Act { action, .. } => match action.verb {
            _ if action.times.is_some() => true,
            Verb::Use { r#use, .. } => gambles(&r#use),
            Verb::Apply(_) | Verb::Damage { .. } | Verb::Hit { .. } | Verb::Heal { .. } => {
                case.has(Group::Hooks)
            }
            _ => false,
        },
        _ => false,
    }
}

/// Only the subject is asked anything, and only it is given the calls that get refused.
#[test]
fn queries_and_refused_calls_change_nothing() {
    check(25, Style::UNPREDICTABLE, |case, rules| {
        let mut twins = Twins::new(case, rules);
        case.each_call(|call| {
            let Twins { reference, subject, .. } = &mut twins;
            interrogate(subject);
            let forecast = match *call {
                Call::Use { ability, by, on, queued: false } => {
                    let usage = subject.usage(ability, by, on);
                    if !case.rules.abilities[ability].gambles() {
                        button_agrees(&subject.world, &usage)?;
                    }
                    Some(subject.world.can_use(&usage))
                }
                _ => None,
            };
            let (answer, mut events) = (subject.call(call), subject.events());
            if let Some(forecast) = forecast.filter(|_| answer != Err("rolled_back")) {
                same("can_use", forecast.map_err(Refusal::name), answer.map(drop))?;
            }
            if answer.is_ok() || may_leave_traces(case, call) {
                same("answer", answer, reference.call(call))?;
            } else {
                events
                    .retain(|event| !matches!(event.kind, EventKind::Refused | EventKind::Warning));
            }
            same_lists("events", &events, &reference.events())?;
            twins.same_state()
        })
    });
}
