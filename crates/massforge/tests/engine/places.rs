//! The promise: the area callback learns how large the area is and where, however deep the action lies.

use massforge::{Action, Entity, EventKind, Number, Point, Refusal, Restore, Use};

use crate::game::{Game, Shared};

const RULES: &str = r#"
    attributes.radius.default = 3
    templates.mage.abilities = ["blizzard", "meteor"]
    abilities.blizzard = { cast = 1, channel = 2, pulses = 2, on_pulse = [{ apply = "blast" }] }
    abilities.meteor.on_execute = [{ launch = "outer" }]

    [effects]
    blast.on_apply = [{ damage = 1, on = "area:blast", shape = { radius = "source.radius * 2" } }]
    outer.on_apply = [{ apply = "blast", on = "source" }, { cue = "boom" }]
    proc.on_apply = [{ use = "meteor", triggered = true }]
    puddle = { duration = 2, period = 1, keeps_place = true, on_pulse = [{ apply = "blast" }] }
    bomb = { duration = 1, on_apply = [{ apply = "blast" }], on_expire = [{ apply = "blast" }] }
    wet.duration = "infinite"
    rain = { duration = 1, period = 1, keeps_place = true, aura = { effect = "wet", area = "blast", shape.radius = "owner.radius" } }
"#;

type Asked = (Option<Point>, i64);

fn crater() -> Point {
    Point::new(4, -2, Number::from_millionths(500_000))
}

/// Installs an area callback that only notes the place and the radius.
fn watch(game: &mut Game) -> Shared<Asked> {
    let (asked, radius) = (Shared::default(), game.rules().input("radius").unwrap());
    let sink = asked.clone();
    game.set_areas(move |context, _, _| {
        sink.push((context.place(), context.measure(radius).unwrap().to_int()));
    });
    asked
}

fn scene() -> (Game, Entity, Shared<Asked>) {
    let mut game = Game::new(RULES);
    let (mage, asked) = (game.make("mage"), watch(&mut game));
    (game, mage, asked)
}

fn apply_at(game: &mut Game, effect: &str, mage: Entity) {
    let action = Action::apply(game.effect(effect)).on(mage).by(mage).at(crater());
    game.act(action);
}

#[test]
fn a_shape_is_evaluated_when_its_action_runs() {
    let (mut game, mage, asked) = scene();
    let (blast, radius) = (game.effect("blast"), game.attr("radius"));
    game.act(Action::apply(blast).on(mage).by(mage));
    game.act(Action::set(radius, 5).on(mage));
    apply_at(&mut game, "outer", mage);
    let (area, size) = (game.intern("blast").unwrap(), game.intern("radius").unwrap());
    game.act(Action::damage(1).in_area(area).shape(size, 8).at(crater()));
    assert_eq!(asked.take(), [(None, 6), (Some(crater()), 10), (Some(crater()), 8)]);
    assert_eq!(game.perform(&Action::damage(1).on(mage).shape(size, 8)), Err(Refusal::BadOption));
}

#[test]
fn a_delivery_gives_its_own_place_or_that_of_the_launch() {
    let (mut game, mage, asked) = scene();
    apply_at(&mut game, "proc", mage);
    let meteor = game.payloads().next().unwrap();
    assert_eq!(meteor.place, Some(crater()));
    let radius = game.attr("radius");
    game.act(Action::set(radius, 50).on(mage));
    game.record_events(EventKind::Delivered | EventKind::Cue);
    game.deliver(meteor.payload, None, None).unwrap();
    game.deliver(meteor.payload, None, Point::default()).unwrap();
    assert_eq!(asked.take(), [(Some(crater()), 6), (Some(Point::default()), 6)]);
    let places = Vec::from_iter(game.drain_events().flat_map(|event| event.place()));
    assert_eq!(places, [crater(), crater(), Point::default(), Point::default()]);
}

#[test]
fn only_an_effect_that_says_so_keeps_its_place() {
    let (mut game, mage, asked) = scene();
    apply_at(&mut game, "bomb", mage);
    game.wait("1s");
    assert_eq!(asked.take(), [(Some(crater()), 6), (None, 6)]);
    apply_at(&mut game, "rain", mage);
    game.wait("1s");
    assert_eq!(asked.take(), [(Some(crater()), 3); 2]);
}

#[test]
fn saves_and_snapshots_keep_the_places_of_instances_casts_and_requests() {
    let (mut game, mage, _) = scene();
    let placed = |place| {
        let (mut game, mage, _) = scene();
        let blizzard = Use::new(game.ability("blizzard"), mage).at(place);
        game.use_ability(&blizzard).unwrap();
        game.state_hash()
    };
    assert_ne!(placed(crater()), placed(Point::default()));

    apply_at(&mut game, "puddle", mage);
    let blizzard = Use::new(game.ability("blizzard"), mage).at(crater());
    game.use_ability(&blizzard).unwrap();
    let snapshot = game.snapshot(mage).unwrap();
    let (blast, meteor) = (game.effect("blast"), game.ability("meteor"));
    let second = game.make("mage");
    game.queue(Action::apply(blast).on(mage).by(mage).at(crater())).unwrap();
    game.queue_use(&Use::new(meteor, second).at(crater())).unwrap();

    let mut loaded = Game(game.reopened().world);
    let asked = watch(&mut loaded);
    loaded.wait("9s");
    assert_eq!(asked.take(), [(Some(crater()), 6); 5]);
    assert_eq!(loaded.payloads().next().unwrap().place, Some(crater()));

    let (mut elsewhere, double, asked) = scene();
    elsewhere.restore(&Restore::state(&snapshot, double)).unwrap();
    elsewhere.wait("9s");
    assert_eq!(asked.take(), [(Some(crater()), 6); 4]);
}

#[test]
fn a_launch_tells_the_place_of_the_use() {
    let (mut game, mage, _) = scene();
    game.record_events(EventKind::Launched);
    let usage = Use::new(game.ability("meteor"), mage).at(crater());
    game.use_ability(&usage).unwrap();
    assert_eq!(Vec::from_iter(game.drain_events().map(|it| it.place())), [Some(crater())]);
}
