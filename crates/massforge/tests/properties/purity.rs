//! A query or a refused call changes nothing.

use massforge::{EventKind, Refusal};

use crate::campaign::check;
use crate::case::Call;
use crate::driver::Driver;
use crate::generate::Style;
use crate::observed::{same, same_lists};
use crate::twins::Twins;

/// Asks what draws on the generator or projects regeneration.
fn interrogate(driver: &mut Driver) {
    let formula =
        driver.world.compile_formula("random(0, owner.health) + chance(0.5)", &mut ()).unwrap();
    let world = &driver.world;
    for entity in world.entities() {
        world.evaluate(&formula, Some(entity), None).unwrap();
        world.inspect(entity).unwrap();
        world.snapshot(entity).unwrap();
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
                    Some(subject.world.can_use(&subject.usage(ability, by, on)))
                }
                _ => None,
            };
            let (answer, mut events) = (subject.call(call), subject.events());
            if let Some(forecast) = forecast.filter(|_| answer != Err(Refusal::RolledBack)) {
                same("can_use", forecast, answer.map(drop))?;
            }
            if answer.is_ok() {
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
