//! The action bar and the buff bar.

use massforge::{AbilityStatus, Action, Blocker, Countdown, Entity, Refusal, Time, Use};

use crate::game::{Game, number, time};

const RULES: &str = r#"
    attributes.mana = { default = 50, min = 5 }
    attributes.rage = {}
    attributes.haste = {}
    clocks = { hasted.rate = "1 + haste", turns.rate = 0 }
    cooldown_groups = { global = { cooldown = "3s", clock = "hasted" }, round = { cooldown = 3, clock = "turns" } }
    templates.hero.abilities = ["execute", "dash", "jab", "prayer", "gamble", "rally"]

    [abilities]
    dash = { charges = 2, recharge = "10s", groups = ["global"] }
    jab = { cooldown = "2s", groups = ["global"] }
    prayer = { cast = "5s", inputs.level = 1, cost.mana = "10 * input.level" }
    gamble = { usable_when = "owner.rage > 0 and chance(0.5)" }
    rally = { cooldown = 1, cooldown_clock = "turns", groups = ["round"] }
    unknown = {}

    [abilities.execute]
    targeting = "other"
    requires = ["stance.battle"]
    blocked_by = ["state.disarmed", "state.stunned"]
    usable_when = "owner.rage >= 10 and target.health < 20"
    cost = { mana = "target.health / 2", rage = 10 }
    groups = ["global"]

    [effects]
    bleed = { labels = ["debuff.physical"], duration = "6s", stacking = { limit = 5, expiry = "each" } }
    frenzy = { labels = ["buff", "magic"], duration = "4s", stacking = { limit = 5, expiry = "one" } }
    crown = { duration = "infinite" }
"#;

fn button(game: &Game, hero: Entity, name: &str, target: Option<Entity>) -> AbilityStatus {
    game.action_bar(hero, target).find(|it| it.ability == game.ability(name)).unwrap()
}

fn why(game: &Game, status: &AbilityStatus) -> Vec<String> {
    let word = |it: &Blocker| format!("{} {}", it.kind(), it.name(game).unwrap_or_default());
    assert!(status.blockers().iter().all(|it| Blocker::KINDS.contains(&it.kind())));
    status.blockers().iter().map(|it| word(it).trim().to_owned()).collect()
}

fn seconds(countdown: Countdown) -> [f64; 2] {
    [countdown.remaining, countdown.total].map(|it| it.as_secs_number().to_f64())
}

#[test]
fn a_button_names_everything_that_blocks_it() {
    let mut game = Game::new(RULES);
    let (hero, foe) = (game.make("hero"), game.make("unit"));
    let stunned = game.intern("state.stunned.hard").unwrap();
    game.begin("jab", hero, None);
    game.begin("prayer", hero, None);
    game.act(Action::add_tag(stunned).on(hero));

    let execute = button(&game, hero, "execute", Some(foe));
    let expected = [
        "busy prayer",
        "requires stance.battle",
        "blocked_by state.stunned",
        "usable_when owner.rage >= 10 and target.health < 20",
        "group_cooldown global",
        "cost mana",
        "cost rage",
    ];
    assert_eq!(why(&game, &execute), expected);
    let costs = execute.costs().iter().map(|it| [it.amount, it.available].map(|it| it.to_int()));
    assert_eq!(costs.collect::<Vec<_>>(), [[50, 45], [10, 0]]);

    game.act(Action::damage(100).on(hero));
    let unknown = game.ability_status(&Use::new(game.ability("unknown"), hero).on(foe)).unwrap();
    assert_eq!(why(&game, &unknown), ["dead", "not_granted", "bad_target"]);

    game.despawn(hero).unwrap();
    assert_eq!(game.action_bar(hero, None).count(), 0);
    assert_eq!(game.ability_status(&Use::new(game.ability("jab"), hero)), Err(Refusal::Stale));
}

#[test]
fn without_a_target_only_the_casters_part_of_a_condition_blocks() {
    let mut game = Game::new(RULES);
    let (hero, foe) = (game.make("hero"), game.make("unit"));
    let (stance, rage) = (game.rules().tag("stance.battle").unwrap(), game.attr("rage"));
    let (mana, execute) = (game.attr("mana"), game.ability("execute"));
    game.act(Action::add_tag(stance).on(hero));
    game.act(Action::set(mana, 100).on(hero));
    let blockers = |game: &Game, target| button(game, hero, "execute", target).blockers().to_vec();
    assert_eq!(blockers(&game, None), [Blocker::UsableWhen(execute), Blocker::Cost(rage)]);

    game.act(Action::set(rage, 10).on(hero));
    let alone = button(&game, hero, "execute", None);
    assert!(alone.is_ready() && alone.needs_target);
    assert_eq!(blockers(&game, Some(hero)), [Blocker::BadTarget]);
    assert_eq!(blockers(&game, Some(foe)), [Blocker::UsableWhen(execute)]);

    game.act(Action::damage(90).on(foe));
    let aimed = button(&game, hero, "execute", Some(foe));
    assert!(aimed.is_ready() && !aimed.needs_target);
    assert!(button(&game, hero, "jab", Some(foe)).is_ready(), "it ignores the selection");
}

#[test]
fn a_button_does_not_give_away_the_dice() {
    let mut game = Game::new(RULES);
    let (hero, rage) = (game.make("hero"), game.attr("rage"));
    assert!(!button(&game, hero, "gamble", None).is_ready());
    game.act(Action::set(rage, 1).on(hero));
    let gamble = Use::new(game.ability("gamble"), hero);
    let misses = (0..32).filter(|_| {
        assert!(button(&game, hero, "gamble", None).is_ready());
        game.use_ability(&gamble).is_err()
    });
    assert!(misses.count() > 0);
}

#[test]
fn a_cost_follows_the_inputs() {
    let mut game = Game::new(RULES);
    let (hero, level) = (game.make("hero"), game.rules().input("level").unwrap());
    let usage = Use::new(game.ability("prayer"), hero).input(level, 5);
    let status = game.ability_status(&usage).unwrap();
    assert_eq!(status.costs()[0].amount, number("50"));
    assert_eq!(status.blockers(), [Blocker::Cost(game.attr("mana"))]);
}

#[test]
fn the_countdown_is_the_one_that_ends_last_in_game_time() {
    let mut game = Game::new(RULES);
    let (hero, haste) = (game.make("hero"), game.attr("haste"));
    game.begin("jab", hero, None);
    assert_eq!(seconds(button(&game, hero, "jab", None).wait), [3.0, 3.0]);
    game.act(Action::set(haste, 1).on(hero));
    let jab = button(&game, hero, "jab", None);
    assert_eq!((seconds(jab.wait), jab.ready_in), ([2.0, 2.0], time("2s")));

    game.wait("2s");
    game.begin("dash", hero, None);
    game.wait("2s");
    let dash = button(&game, hero, "dash", None);
    assert_eq!((dash.charges, dash.max_charges, dash.ready_in), (1, 2, Time::ZERO));
    assert_eq!((seconds(dash.wait), seconds(dash.recharge)), ([0.0, 0.0], [8.0, 10.0]));
    game.begin("dash", hero, None);
    let dash = button(&game, hero, "dash", None);
    assert_eq!(seconds(dash.wait), [8.0, 10.0]);
    assert_eq!(why(&game, &dash), ["group_cooldown global", "no_charges"]);

    game.begin("rally", hero, None);
    assert_eq!(seconds(button(&game, hero, "rally", None).wait), [3.0, 3.0], "in turns");
}

#[test]
fn a_buff_has_its_labels_and_the_time_until_a_stack_drops() {
    let mut game = Game::new(RULES);
    let hero = game.make("hero");
    for effect in ["bleed", "frenzy", "crown"] {
        game.apply(effect, hero);
    }
    game.wait("1s");
    game.apply("bleed", hero);
    game.apply("frenzy", hero);
    game.wait("1s");

    let bar = game.buff_bar(hero, None).map(|buff| {
        let labels: Vec<_> = buff.labels.iter().map(|&label| game.name(label)).collect();
        (labels, buff.status.next_drop.map(seconds), buff.status.duration.map(seconds))
    });
    let expected = [
        (vec!["debuff.physical"], Some([4.0, 6.0]), Some([5.0, 6.0])),
        (vec!["buff", "magic"], Some([3.0, 4.0]), Some([3.0, 4.0])),
        (vec![], None, None),
    ];
    assert_eq!(bar.collect::<Vec<_>>(), expected);

    let debuffs = game.buff_bar(hero, game.rules().label("debuff").ok());
    assert_eq!(debuffs.map(|it| it.status.effect).collect::<Vec<_>>(), [game.effect("bleed")]);
}
