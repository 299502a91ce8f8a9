//! The promise: the host gets the kinds that it asks for, in one order, each naming its cause.

use massforge::{
    Action, Detail, EventKind, EventKinds, HostKey, Number, Origin, Refusal, Time, TimeError,
};

use crate::game::Game;

const POISON: &str =
    r#"effects.poison = { duration = "9s", period = "1s", on_pulse = [{ damage = 60 }] }"#;

#[test]
fn only_the_chosen_kinds_are_buffered_but_all_are_counted() {
    let mut game = Game::new(POISON);
    let [unit] = game.units();
    game.apply("poison", unit);
    assert_eq!(game.kinds(), []);
    game.record_events(EventKind::Died);
    game.wait("2s");
    assert_eq!(game.kinds(), [EventKind::Died]);
    assert_eq!((game.kinds(), game.event_count(EventKind::Damaged)), (vec![], 2));
}

#[test]
fn events_past_the_capacity_are_dropped_and_counted() {
    let mut game = Game::new(&format!("limits.event_capacity = 3\n{POISON}"));
    let crowd = game.crowd("unit", 10);
    let poison = Action::apply(game.effect("poison"));
    game.perform_batch(&poison, &crowd).unwrap();
    game.record_events(EventKind::Damaged);
    game.wait("1s");
    game.act(Action::damage(1).on(crowd[9]));
    let kept = Vec::from_iter(game.drain_events().filter_map(|event| event.entity()));
    assert_eq!((&kept[..], game.dropped_events()), (&crowd[..3], 8));
}

#[test]
fn a_death_leads_back_to_the_pulse_and_names_the_killer() {
    let mut game = Game::new(POISON);
    let [victim, killer] = game.units();
    let poison = game.effect("poison");
    game.act(Action::apply(poison).on(victim).by(killer));
    game.wait("1s");
    game.record_events(EventKinds::ALL.without(EventKind::AttributeChanged));
    game.wait("1s");
    let [pulse, damaged, died, removed] = &game.events()[..] else { panic!() };
    assert_eq!(
        [pulse, damaged, died, removed].map(|event| event.cause()),
        [None, Some(pulse.id()), Some(damaged.id()), Some(died.id())]
    );
    assert_eq!(
        (died.kind(), died.other(), died.origin()),
        (EventKind::Died, Some(killer), Some(Origin::Effect(poison)))
    );
    let Detail::Damaged { amount, overkill, .. } = *damaged.detail() else { panic!() };
    assert_eq!((amount.to_int(), overkill.to_int()), (40, 20));
}

#[test]
fn changes_are_reported_once_an_operation_is_complete() {
    let mut game = Game::new(
        r#"attributes.speed.default = 10
           [effects.haste]
           duration = "1s"
           tags = ["state.fast"]
           modifiers = [{ attribute = "speed", add = 5 }]
           stacking.duration = "replace""#,
    );
    let [unit] = game.units();
    game.record_events(EventKind::AttributeChanged | EventKind::TagChanged);
    game.apply("haste", unit);
    let changes = game.events().into_iter().map(|event| match *event.detail() {
        Detail::AttributeChanged { before, after, .. } => format!("speed {before} {after}"),
        Detail::TagChanged { tag, before, after, .. } => {
            format!("{} {before} {after}", game.name(tag))
        }
        _ => panic!("{event:?}"),
    });
    assert_eq!(Vec::from_iter(changes), ["speed 10 15", "state 0 1", "state.fast 0 1"]);
    game.apply("haste", unit);
    assert_eq!(game.kinds(), [], "a replacement changes nothing on the way");

    let health = game.attr("health");
    game.watch_attributes(Some(&[health]));
    game.record_events(EventKind::AttributeChanged);
    game.wait("1s");
    game.act(Action::damage(1).on(unit));
    assert_eq!(game.kinds(), [EventKind::AttributeChanged]);
}

#[test]
fn each_cue_keeps_its_own_numbers() {
    let mut game = Game::new(
        r#"effects.show.on_apply = [
             { cue = "flash" },
             { damage = 1 },
             { cue = "burst", inputs = { a = 1, b = 2, c = 3, d = 4, radius = "target.health" } },
           ]"#,
    );
    let [unit] = game.units();
    game.record_events(EventKind::Cue | EventKind::Damaged);
    let heard = game.overhear(EventKind::Cue | EventKind::Damaged);
    game.apply("show", unit);
    let events = game.events();
    assert_eq!(events, heard.take());
    assert_eq!(Vec::from_iter(events.iter().map(|event| event.inputs().len())), [0, 0, 5]);
    let (name, value) = events[2].inputs()[4];
    assert_eq!((game.name(name), value), ("radius", Number::from(99)));
}

#[test]
fn a_listener_changes_nothing_about_a_crowd_s_pulses() {
    let play = |listens: bool, recorded: EventKinds| {
        let mut game = Game::new(
            r#"attributes.armor = {}
               damage.default.formula = "amount * 10 / (10 + target.armor) + source.armor"
               effects.rot = { duration = "9s", period = "1s", on_pulse = [{ damage = "source.armor * stacks" }], stacking.by = "none" }"#,
        );
        let (crowd, armor, rot) = (game.crowd("unit", 200), game.attr("armor"), game.effect("rot"));
        for (index, &unit) in crowd.iter().enumerate() {
            game.act(Action::set(armor, index as i32 % 41 - 10).on(unit));
            (0..index % 7 / 3)
                .for_each(|_| _ = game.act(Action::apply(rot).on(unit).by(crowd[index / 2])));
        }
        game.record_events(recorded);
        if listens {
            game.set_listener(EventKind::Pulse, |_, _| {});
        }
        game.wait("10s");
        assert!(game.event_count(EventKind::Died) > 0 && game.event_count(EventKind::Warning) > 0);
        let health = Vec::from_iter(crowd.iter().map(|&unit| game.value(unit, "health")));
        (format!("{:?}", game.events()), health, game.statistics())
    };
    for recorded in [EventKinds::ALL, EventKind::Damaged | EventKind::Died] {
        assert_eq!(play(false, recorded), play(true, recorded));
    }
}

#[test]
fn a_crowds_hits_drain_in_order_up_to_any_capacity() {
    let play = |capacity: usize, listening: bool| {
        let mut game = Game::new(&format!(
            r#"limits.event_capacity = {capacity}
               effects.burn = {{ duration = "9s", period = "1s", on_pulse = [{{ damage = "stacks" }}], stacking.limit = 99 }}
               effects.chime = {{ duration = "9s", period = "1s", on_pulse = [{{ cue = "ding", inputs = {{ pitch = 3 }} }}] }}"#
        ));
        let crowd = game.crowd("unit", 80);
        for (stacks, pair) in (1..).zip(crowd.windows(2)) {
            game.act(Action::apply(game.effect("burn")).count(stacks).on(pair[0]).by(pair[1]));
        }
        game.apply("chime", crowd[70]);
        if listening {
            game.overhear(EventKind::Pulse);
        }
        game.record_events(EventKind::Damaged | EventKind::Cue);
        game.wait("1s");
        assert_eq!(
            (game.buffered_events(), game.dropped_events()),
            (capacity.min(80), 80_u64.saturating_sub(capacity as u64))
        );
        let peeked = Vec::from_iter(game.peek_events().map(|event| format!("{event:?}")));
        let mut drain = game.drain_events();
        let mut seen = Vec::new();
        // The last is left unread.
        while drain.len() > 1 {
            seen.push(format!("{:?}", drain.next().unwrap()));
        }
        drop(drain);
        assert_eq!(peeked.split_last().unwrap().1, seen);
        assert_eq!((seen.len(), game.events()), (capacity.min(80) - 1, vec![]));
        seen
    };
    for capacity in [1, 2, 3, 40, 72, 100] {
        assert_eq!(play(capacity, false), play(capacity, true), "{capacity}");
    }
}

#[test]
fn by_default_no_event_is_lost_and_a_host_that_never_drains_is_told() {
    let mut game = Game::new("");
    let [unit] = game.units();
    game.record_events(EventKind::Healed | EventKind::Died);
    let flood = Action::heal(0).times(1 << 19).on(unit);
    (0..7).for_each(|_| _ = game.act(flood.clone()));
    game.act(Action::all([flood, Action::damage(100)]).on(unit));

    let time = game.time();
    assert_eq!(game.perform(&Action::revive(1).on(unit)), Err(Refusal::Undrained));
    assert_eq!(game.advance(Time::from_secs(1)), Err(TimeError::Undrained));
    assert_eq!((game.time(), game.is_alive(unit)), (time, false));
    assert_eq!((game.buffered_events(), game.dropped_events()), ((8 << 19) + 1, 0));
    assert_eq!(game.drain_events().last().unwrap().kind(), EventKind::Died);
    game.act(Action::revive(1).on(unit));
}

#[test]
fn a_killing_blow_still_has_the_key_of_whom_it_despawned() {
    let mut game = Game::new(&format!("{POISON}\ntemplates.imp.on_death = 'despawn'"));
    let [old, new] = [HostKey(1), HostKey(2)];
    let imp = game.make("imp");
    game.set_key(imp, old).unwrap();
    game.record_events(EventKind::Damaged);
    game.apply("poison", imp);
    game.wait("3s");
    let successor = game.make("imp");
    game.set_key(successor, new).unwrap();
    assert_eq!((game.exists(imp), successor.index()), (false, imp.index()));

    let blow = game.events().pop().unwrap();
    assert_eq!(game.key_of(blow.entity().unwrap()), Some(old));
    game.wait("1s");
    assert_eq!([imp, successor].map(|entity| game.key_of(entity)), [None, Some(new)]);
}
