use super::*;

/// A cheap scramble, since the scheduler may not use the world's generator.
fn scrambled(index: u32) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&index.to_le_bytes())
}

fn entry(deadline: Time, id: u32) -> Entry<u32> {
    Entry { deadline, order: scrambled(id) as u32, record: id, revision: Revision::default() }
}

fn take(schedule: &mut Schedule<u32>, now: Time) -> Vec<u32> {
    let mut due = Vec::new();
    schedule.take_due(now, &mut due);
    due.sort_by_key(|entry| entry.order);
    due.iter().map(|entry| entry.record).collect()
}

#[test]
fn agrees_with_a_list_at_every_distance() {
    let (mut schedule, mut model) = (Schedule::default(), Vec::new());
    let mut now = Time::ZERO;
    for id in 0..20_000_u32 {
        let dice = scrambled(id);
        let span = Time::from_flicks((dice >> (20 + dice % 44)) as i64);
        if id % 5 != 0 {
            let deadline = if id % 7 == 0 { now - span } else { now + span };
            let copies = 0..if id.is_multiple_of(47) { 70 } else { 1 };
            let entries =
                copies.map(|copy| entry(deadline + span.times((copy / 40).into()), id * 70 + copy));
            let entries = Vec::from_iter(entries);
            entries.iter().for_each(|&entry| schedule.push(entry, now));
            model.extend(entries);
        } else {
            now += Time::from_flicks(span.flicks() >> 8);
            let mut due: Vec<_> = model.extract_if(.., |entry| { entry.deadline } <= now).collect();
            due.sort_by_key(|entry| entry.order);
            let due = Vec::from_iter(due.iter().map(|entry| entry.record));
            assert_eq!(take(&mut schedule, now), due);
            assert!(schedule.soonest() > now);
        }
        if id % 100 == 0 {
            let (by, chosen) = (now + span, model.get(dice as usize % (model.len() + 1)));
            let record = chosen.map(|entry| entry.record);
            let found = schedule.has_due(by, |entry| Some(entry.record) == record);
            assert_eq!(found, chosen.is_some_and(|entry| { entry.deadline } <= by));
        }
        if id % 1000 == 999 {
            let keep = |entry: Entry<u32>| !entry.order.is_multiple_of(3);
            schedule.rebuild(keep);
            model.retain(|&entry| keep(entry));
        }
        assert_eq!(schedule.len(), model.len());
        assert!(model.iter().all(|entry| schedule.soonest() <= { entry.deadline }));
    }
}

#[test]
fn a_far_deadline_is_reached_in_a_few_hops() {
    let mut schedule = Schedule::default();
    let deadline = Time::from_secs(10 * 365 * 86_400) + Time::from_flicks(7);
    schedule.push(entry(deadline, 1), Time::ZERO);
    let mut hops = Vec::new();
    while schedule.len() > 0 && hops.len() < 4 {
        let now = schedule.soonest();
        hops.push((now, take(&mut schedule, now)));
    }
    assert_eq!(hops.last(), Some(&(deadline, vec![1])));
    assert_eq!(schedule.soonest(), Time::NEVER);
}

#[test]
fn compacts_only_past_twice_the_records_and_the_slack() {
    let mut schedule = Schedule::default();
    (0..84).for_each(|id| schedule.push(entry(Time::from_secs(1), id), Time::ZERO));
    schedule.compact(10, |entry| entry.record < 10);
    assert_eq!(schedule.len(), 84);
    schedule.push(entry(Time::from_secs(2), 84), Time::ZERO);
    schedule.compact(10, |entry| entry.record < 10);
    assert_eq!(schedule.len(), 10);
}

#[test]
fn no_deadline_needs_no_entry() {
    let mut schedule = Schedule::default();
    schedule.push(entry(Time::NEVER, 1), Time::ZERO);
    assert_eq!(schedule.len(), 0);
}

#[test]
fn a_reused_slot_never_repeats_a_revision() {
    let first = Revision::following(None);
    let mut revision = first;
    let second = revision.bump();
    let third = Revision::following(Some(revision));
    assert!(first != second && second != third && first != third);
}

#[test]
fn the_edges_of_a_window_hold_exactly() {
    let edge = window_end(Time::ZERO);
    assert_eq!(edge, Time::from_flicks(1 << 19));
    let flick = Time::from_flicks(1);
    let deadlines = [flick, edge - flick, edge, edge + flick];
    // Once with the entries in a bucket when the window opens, and once with them coming after.
    for opened_first in [false, true] {
        let mut schedule = Schedule::default();
        if opened_first {
            take(&mut schedule, Time::ZERO);
        }
        (0..)
            .zip(deadlines)
            .for_each(|(id, deadline)| schedule.push(entry(deadline, id), Time::ZERO));
        for (id, deadline) in (0..).zip(deadlines) {
            assert_eq!(take(&mut schedule, deadline - flick), [0; 0]);
            assert_eq!((schedule.soonest(), take(&mut schedule, deadline)), (deadline, vec![id]));
        }
    }
}

#[test]
fn a_wide_bucket_that_opens_keeps_what_lies_just_past_the_window() {
    let mut schedule = Schedule::default();
    let start = Time::from_flicks(1 << 40);
    let edge = window_end(start);
    schedule.push(entry(edge, 1), Time::ZERO);
    assert_eq!(take(&mut schedule, start), [0; 0]);
    assert!(schedule.upcoming(0).is_none());
    assert_eq!(take(&mut schedule, edge), [1]);
}

#[test]
fn the_open_window_shows_what_comes_next() {
    let mut schedule = Schedule::default();
    (1..4).for_each(|id| schedule.push(entry(Time::from_flicks(id.into()), id), Time::ZERO));
    take(&mut schedule, Time::ZERO);
    let upcoming = [0, 2, 3].map(|skip| schedule.upcoming(skip).map(|entry| entry.record));
    assert_eq!(upcoming, [Some(1), Some(3), None]);
}

#[test]
fn compaction_counts_the_entries_wherever_they_wait() {
    let mut schedule = Schedule::default();
    let at = |flicks| Time::from_flicks(flicks);
    (0..6).for_each(|id| schedule.push(entry(at(100), id), Time::ZERO));
    take(&mut schedule, Time::ZERO);
    (6..10).for_each(|id| schedule.push(entry(at(50), id), Time::ZERO));
    (10..20).for_each(|id| schedule.push(entry(at(1 << 30), id), Time::ZERO));
    schedule.rebuild(|entry| entry.record.is_multiple_of(2));
    assert_eq!((schedule.len(), take(&mut schedule, at(1 << 30)).len()), (10, 10));
}

#[test]
fn every_entry_of_a_long_bucket_is_found_and_none_that_has_left() {
    let (mut schedule, mut now) = (Schedule::default(), Time::ZERO);
    // The second lot reuses the memory of the first, and does not fill it.
    for ids in [0..100, 100..170] {
        let deadline = now + Time::from_secs(1);
        ids.clone().for_each(|id| schedule.push(entry(deadline, id), now));
        let is_due = |&id: &u32| schedule.has_due(deadline, |entry| entry.record == id);
        assert_eq!(Vec::from_iter((0..170).filter(is_due)), Vec::from_iter(ids));
        now = deadline;
        take(&mut schedule, now);
    }
}
