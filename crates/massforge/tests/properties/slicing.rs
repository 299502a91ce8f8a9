//! `advance` gives the same events and state however time is sliced, and wherever its budget stops it.

use massforge::{Time, World};

use crate::campaign::check;
use crate::case::Call;
use crate::generate::Style;
use crate::twins::Twins;

/// Advances to the end, and says so. Rules that feed themselves within one instant never get there.
fn finish(world: &mut World, mut delta: Time) -> bool {
    let calls = 20_000 / world.rules().limits().advance_budget;
    (0..calls).any(|_| !world.advance(std::mem::take(&mut delta)).unwrap().out_of_budget)
}

/// Cuts at single flicks, at frames, and at the round times where deadlines fall.
fn slices(delta: Time, dice: &mut fastrand::Rng) -> Vec<Time> {
    let grains = [Time::from_flicks(1), Time::frame(60), Time::from_millis(250)];
    let mut cuts = vec![0, delta.flicks()];
    for _ in 0..dice.usize(1..12) {
        let grain = grains[dice.usize(..grains.len())].flicks();
        cuts.push(dice.i64(0..=delta.flicks()) / grain * grain);
    }
    cuts.sort_unstable();
    cuts.windows(2).map(|pair| Time::from_flicks(pair[1] - pair[0])).collect()
}

#[test]
fn slicing_time_changes_nothing() {
    check(50, Style::UNPREDICTABLE, |case, rules| {
        let (mut twins, mut endless) = (Twins::new(case, rules), false);
        case.each_call(|call| {
            match *call {
                _ if endless => {}
                Call::Advance(delta) => {
                    let mut slices = slices(delta, &mut twins.dice).into_iter();
                    endless = !finish(&mut twins.reference.world, delta)
                        || !slices.all(|slice| finish(&mut twins.subject.world, slice));
                }
                _ => twins.call(call)?,
            }
            if endless { Ok(()) } else { twins.identical() }
        })
    });
}
