//! The promise: an entity that holds very many things gives the results of one that holds few, and
//! a deep chain needs little stack.

use massforge::{Action, EventKind, Number, SourceId, Spawn};

use crate::game::{Game, number};

const RAID: &str = r#"
    limits.effect_slots = 1000
    attributes.power = { default = 10 }
    effects.ward = { duration = "infinite", shield.amount = 1, stacking.by = "none" }
    effects.gag = { duration = "1s", tags = ["gagged"] }
    [effects.mark]
    duration = "10s"
    suspended_by = ["gagged"]
    modifiers = [{ attribute = "power", add = "stacks" }, { attribute = "power", percent = "10 * stacks", strongest_of = "mark" }]
    stacking = { by = "source", limit = 3 }
"#;

#[test]
fn many_sources_stack_suspend_and_expire_as_few_do() {
    for raiders in [3, 16, 17, 300] {
        let mut game = Game::new(RAID);
        let ([boss], raid) = (game.units(), game.crowd("unit", raiders as usize));
        let mark = game.effect("mark");
        for &raider in raid.iter().chain([&raid[1]]) {
            game.act(Action::apply(mark).on(boss).by(raider));
        }
        assert_eq!(
            (game.effects(boss).count(), game.stacks(boss, mark)),
            (raid.len(), raiders + 1)
        );
        assert_eq!(game.value(boss, "power"), Number::from(11 + raiders) * number("1.2"));

        game.apply("gag", boss);
        assert_eq!(game.value(boss, "power"), Number::from(10));
        game.wait("1s");
        game.act(Action::remove(mark).on(boss).by(raid[1]).only_from_source());
        assert_eq!(game.value(boss, "power"), Number::from(9 + raiders) * number("1.1"));
        game.wait("9s");
        assert_eq!((game.value(boss, "power"), game.stacks(boss, mark)), (Number::from(10), 0));
    }
}

#[test]
fn a_source_id_finds_its_instance_in_a_crowd_after_its_entity_is_gone() {
    let mut game = Game::new(RAID);
    let ([boss], mark) = (game.units(), game.effect("mark"));
    let hero = Spawn::new(game.template(boss).unwrap()).source_id(SourceId::named("hero"));
    for raider in game.crowd("unit", 40) {
        game.act(Action::apply(mark).on(boss).by(raider));
    }
    for _ in 0..2 {
        let hero = game.spawn(hero.clone()).unwrap();
        game.act(Action::apply(mark).on(boss).by(hero));
        game.despawn(hero).unwrap();
    }
    assert_eq!((game.effects(boss).count(), game.effects(boss).last().unwrap().stacks), (41, 2));
}

#[test]
fn many_shields_are_spent_oldest_first() {
    let mut game = Game::new(RAID);
    let [boss] = game.units();
    let wards = Vec::from_iter((0..50).map(|_| game.apply("ward", boss).instance.unwrap()));
    game.act(Action::damage(number("30.5")).on(boss));
    assert_eq!((game.shield(boss), game.health(boss)), (number("19.5"), 100));
    assert_eq!(Vec::from_iter(game.effects(boss).map(|status| status.instance)), wards[30..]);
}

#[test]
fn the_deepest_chain_fits_a_small_stack() {
    let play = || {
        let mut game = Game::new(
            r#"limits.chain_depth = 256
            effects.echo = { duration = "1s", on_apply = [{ apply = "echo" }], on_reapply = [{ apply = "echo" }] }"#,
        );
        let [unit] = game.units();
        game.apply("echo", unit);
        game.event_count(EventKind::Reapplied)
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(play).unwrap();
    assert_eq!(thread.join().unwrap(), 256);
}
