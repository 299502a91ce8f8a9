use bevy_app::App;
use bevy_massforge::massforge::Blocker;
use bevy_massforge::prelude::*;

use crate::game::{Game, rules};

const RULES: &str = r#"
    attributes.health = { start_full = true, max = "max_health", lethal = true }
    attributes.max_health.default = 100
    attributes.mana = { default = 15, min = 0 }
    effects.ring = { labels = ["gear"], inputs = { life = 0 }, duration = "infinite", modifiers = [{ attribute = "max_health", add = "input.life" }] }
    effects.haste = { labels = ["buff.magic"], duration = "5s" }
    abilities.bolt = { cost = { mana = 10 }, cooldown = "4s" }
    abilities.ritual = { cast = "3s", on_execute = [{ damage = 1 }] }
    templates.hero.abilities = ["bolt", "ritual"]
"#;

fn game() -> Game {
    Game::with(App::new(), MassforgePlugin::new(rules(RULES)))
}

fn ring(key: u64, life: i32) -> Application {
    Application::new("ring").item(ItemKey(key)).input("life", life)
}

#[test]
fn a_swap_at_full_health_loses_none_and_a_key_outlives_a_load() {
    let mut game = game();
    let hero = game.spawn("hero");
    game.order(hero, |it| {
        _ = it.together(Together::new().apply_effect(ring(1, 100)).apply_effect(ring(2, 1)))
    });
    game.order(hero, |it| _ = it.act("{ heal = 100 }"));
    game.order(hero, |it| {
        _ = it.together(Together::new().remove_item(ItemKey(1)).apply_effect(ring(3, 120)))
    });
    assert_eq!(game.health(hero), 200);

    let save = game.gameplay().engine().save().unwrap();
    game.world().load_gameplay(&save, OnMisfit::Refuse, Some).unwrap();
    game.order(hero, |it| _ = it.remove_item(ItemKey(3)));
    assert_eq!(game.health(hero), 101);
}

#[test]
fn each_bar_is_one_query() {
    let mut game = game();
    let hero = game.spawn("hero");
    game.apply(hero, ring(7, 1));
    game.apply(hero, "haste");
    game.cast(hero, "bolt");
    game.play(1);

    let gameplay = game.gameplay();
    let bar: Vec<_> = gameplay.action_bar(hero, None).unwrap().collect();
    let mana = gameplay.rules().attribute("mana").unwrap();
    assert_eq!(bar[0].blockers(), [Blocker::Cooldown, Blocker::Cost(mana)]);
    assert!(bar[0].wait.remaining.as_secs_number() == 3.into() && bar[1].is_ready());
    let items =
        |label| Vec::from_iter(gameplay.buff_bar(hero, label).unwrap().map(|it| it.status.item));
    assert_eq!((items(None), items(Some("buff"))), (vec![Some(ItemKey(7)), None], vec![None]));
    assert!(gameplay.buff_bar(hero, Some("bluff")).is_err());
}

#[test]
fn a_cast_can_be_cancelled() {
    let mut game = game();
    let hero = game.spawn("hero");
    game.cast(hero, "ritual");
    game.order(hero, |it| _ = it.cancel_ability().cancel_ability());
    game.play(4);
    assert_eq!(game.kinds(), [EventKind::Activated, EventKind::Cancelled]);
}
