//! Who is listening or recording may change which code runs, but never the result.

use massforge::{EventKind, EventKinds};

use crate::campaign::check;
use crate::generate::Style;
use crate::observed::{same, same_lists};
use crate::twins::{Twins, listen};

fn any_kinds(dice: &mut fastrand::Rng) -> EventKinds {
    EventKind::ALL.iter().copied().filter(|_| dice.bool()).collect()
}

/// Pulses that nobody hears are handled in blocks, and a listener runs between any two.
#[test]
fn a_listener_that_does_nothing_changes_nothing() {
    check(20, Style::CROWDED, |case, rules| {
        let mut twins = Twins::new(case, rules);
        // These two are raised only if somebody wants them, which moves the numbers of later events.
        let is_always_raised =
            |kind: &EventKind| !matches!(kind, EventKind::AttributeChanged | EventKind::TagChanged);
        let kinds = EventKind::ALL.iter().copied().filter(is_always_raised);
        let heard = kinds.filter(|&kind| kind == EventKind::Pulse || twins.dice.bool()).collect();
        listen(&mut twins.reference.world, case, heard);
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
fn the_recorded_kinds_change_only_what_is_recorded() {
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
