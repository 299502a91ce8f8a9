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
    for id in 0..20_000 {
        let dice = scrambled(id);
        let span = Time::from_flicks((dice >> (20 + dice % 44)) as i64);
        if id % 5 != 0 {
            let deadline = if id % 7 == 0 { now - span } else { now + span };
            for copy in 0..if id % 97 == 0 { 70 } else { 1 } {
                schedule.push(entry(deadline, id * 70 + copy), now);
                model.push(entry(deadline, id * 70 + copy));
            }
        } else {
            now += Time::from_flicks(span.flicks() >> 8);
            let mut due: Vec<_> = model.extract_if(.., |entry| { entry.deadline } <= now).collect();
            due.sort_by_key(|entry| entry.order);
            let due = Vec::from_iter(due.iter().map(|entry| entry.record));
            assert_eq!(take(&mut schedule, now), due);
            assert!(schedule.soonest() > now);
        }
        if id % 1000 == 999 {
            let keep = |entry: Entry<u32>| entry.order % 3 != 0;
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
    while schedule.len() > 0 {
        let now = schedule.soonest();
        hops.push((now, take(&mut schedule, now)));
    }
    assert_eq!(hops.last(), Some(&(deadline, vec![1])));
    assert!(hops.len() <= 4, "{hops:?}");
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
