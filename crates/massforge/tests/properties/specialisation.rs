//! Who is listening or recording changes which code runs, but never the result.

use massforge::{EventKind, EventKinds};

use crate::campaign::check;
use crate::generate::Style;
use crate::observed::{same, same_lists};
use crate::twins::{Twins, listen};

fn any_kinds(dice: &mut fastrand::Rng) -> EventKinds {
    EventKind::ALL.iter().copied().filter(|_| dice.bool()).collect()
}

/// A listener that hears pulses makes every pulse take the general path.
#[test]
fn the_specialised_pulse_equals_the_general_one() {
    check(20, Style::PLAIN_PULSES, |case, rules| {
        let mut twins = Twins::new(case, rules);
        listen(&mut twins.reference.world, case, EventKind::Pulse | EventKind::Damaged);
        case.each_call(|call| {
            let kinds = any_kinds(&mut twins.dice);
            twins.subject.world.record_events(kinds);
            twins.reference.world.record_events(kinds);
            twins.call(call)?;
            twins.identical()?;
            EventKind::ALL.iter().try_for_each(|&kind| {
                let [found, expected] =
                    [&twins.subject, &twins.reference].map(|it| it.world.event_count(kind));
                same(kind.name(), found, expected)
            })
        })
    });
}

#[test]
fn event_filters_change_only_what_is_recorded() {
    check(25, Style::UNPREDICTABLE, |case, rules| {
        let mut twins = Twins::new(case, rules);
        case.each_call(|call| {
            let kinds = any_kinds(&mut twins.dice);
            twins.subject.world.record_events(kinds);
            twins.call(call)?;
            let mut expected = twins.reference.events();
            expected.retain(|event| kinds.contains(event.kind));
            same_lists("events", &twins.subject.events(), &expected)?;
            twins.same_state()
        })
    });
}
