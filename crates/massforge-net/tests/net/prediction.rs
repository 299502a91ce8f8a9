//! The owner's own use shows at once, and is confirmed or rolled back.

use massforge::{EventKind, Number, Refusal, Time, Use};
use massforge_net::{Rejection, ReplicaEvent};

use crate::support::{ALICE, BOB, CLEAR, Game, STORM, Weather};

/// How often Alice's hero uses an ability in 20 seconds, if she asks in every frame.
fn uses_when_hammered(weather: Weather, ability: &str) -> (u64, Game) {
    let mut game = Game::new(weather);
    let [hero, foe] = game.duel();
    for _ in 0..1200 {
        _ = game.ask(ALICE, ability, hero, Some(foe).filter(|_| ability != "parry"));
        game.run(1);
    }
    game.run(60);
    (game.world.event_count(EventKind::Activated), game)
}

#[test]
fn at_a_round_trip_of_200_ms_an_ability_fires_as_often_as_it_does_locally() {
    // Half a second of cooldown, of cast, and of an effect that blocks the next use.
    for ability in ["jab", "bolt", "parry"] {
        let mut local = Game::new(CLEAR);
        let [hero, foe] = local.duel();
        let usage = Use::new(local.world.rules().ability(ability).unwrap(), hero);
        for _ in 0..1200 {
            _ = local
                .world
                .use_ability(&usage.clone().on(Some(foe).filter(|_| ability != "parry")));
            local.world.advance(Time::frame(60)).unwrap();
        }
        assert_eq!(local.world.event_count(EventKind::Activated), 40);

        for weather in [CLEAR, Weather { delay: 80, jitter: 40, lost: 0.05, repeated: 0.05 }] {
            let (uses, mut game) = uses_when_hammered(weather, ability);
            assert!((40..=41).contains(&uses), "{ability}: {uses}");
            assert_eq!(game.client(ALICE).rejections(), []);
            let heard = game.client(ALICE).heard(EventKind::Activated);
            assert!(heard.len() as u64 == uses && heard.iter().all(|&(_, predicted)| predicted));
        }
    }
}

#[test]
fn a_storm_costs_no_rollback_and_no_event_comes_twice() {
    let (uses, mut game) = uses_when_hammered(STORM, "jab");
    assert!((39..=41).contains(&uses), "{uses}");
    assert_eq!(game.client(ALICE).rejections(), []);
    for client in [ALICE, BOB] {
        for kind in [EventKind::Cue, EventKind::Damaged, EventKind::Completed] {
            assert_eq!(game.client(client).heard(kind).len() as u64, uses, "{kind}");
        }
    }
}

const DASHED: &str = "(owner.mana < 80) + (cooldown(owner, dash) > 0) + tag(owner, 'state.fast') + (owner.haste == 1.5)";

#[test]
fn a_use_shows_at_once_without_its_dice_and_never_flickers() {
    let mut game = Game::new(STORM);
    let [hero, _] = game.duel();
    game.act("{ apply = 'edge' }", hero);
    game.run(60);
    let request = game.ask(ALICE, "dash", hero, None).unwrap();
    assert_eq!(game.reads(ALICE, hero, "stacks(owner, lucky) + stacks(owner, ward)"), Number::ZERO);
    assert_eq!(game.ask(ALICE, "dash", hero, None), Err(Refusal::Cooldown.into()));
    for _ in 0..55 {
        assert_eq!(
            [DASHED, "owner.power"].map(|it| game.reads(ALICE, hero, it)),
            [4, 15].map(Number::from)
        );
        game.run(1);
    }
    assert_eq!(
        game.reads(ALICE, hero, "stacks(owner, lucky) + stacks(owner, ward)"),
        Number::from(2)
    );
    let client = game.client(ALICE);
    assert!(client.events.contains(&ReplicaEvent::Confirmed { request }));
    let predicted =
        |kind| Vec::from_iter(client.heard(kind).iter().map(|&(_, predicted)| predicted));
    assert_eq!(
        (predicted(EventKind::Applied), predicted(EventKind::Cue)),
        (vec![true, false, false], vec![true])
    );
}

#[test]
fn a_use_that_the_server_refuses_is_rolled_back() {
    let mut game = Game::new(CLEAR);
    let [hero, _] = game.duel();
    game.act("{ add_tag = 'state.stunned' }", hero);
    game.ask(ALICE, "dash", hero, None).unwrap();
    assert_eq!(game.reads(ALICE, hero, DASHED), Number::from(4));
    game.run(60);
    assert_eq!(game.client(ALICE).rejections(), [Refusal::Blocked.into()]);
    assert_eq!(
        [DASHED, "owner.mana"].map(|it| game.reads(ALICE, hero, it)),
        [0, 100].map(Number::from)
    );
}

#[test]
fn a_prediction_goes_back_with_the_clock() {
    let mut game = Game::new(CLEAR);
    let [hero, _] = game.duel();
    let checkpoint = game.world.checkpoint().unwrap();
    game.run(600);
    game.world.rollback(&checkpoint).unwrap();
    game.ask(ALICE, "dash", hero, None).unwrap();
    for _ in 0..60 {
        game.run(1);
        assert!(game.reads(ALICE, hero, "cooldown(owner, dash)") <= Number::from(3));
    }
}

#[test]
fn a_cast_is_cancelled_at_once_and_nothing_is_predicted_of_its_target() {
    let mut game = Game::new(CLEAR);
    let [hero, foe] = game.duel();
    game.ask(ALICE, "bolt", hero, Some(foe)).unwrap();
    game.run(3);
    let own = game.seen(ALICE, hero).unwrap();
    game.client(ALICE).replica.cancel(own).unwrap();
    for _ in 0..60 {
        assert_eq!(game.reads(ALICE, hero, "casting(owner)"), Number::ZERO);
        game.run(1);
    }
    assert_eq!(
        (
            game.world.event_count(EventKind::Cancelled),
            game.client(ALICE).heard(EventKind::Cancelled).len()
        ),
        (1, 1)
    );

    game.ask(ALICE, "bolt", hero, Some(foe)).unwrap();
    game.run(31);
    assert_eq!(game.reads(ALICE, hero, "casting(owner)"), Number::ZERO);
    assert_eq!(game.reads(ALICE, foe, "stacks(owner, poison)"), Number::ZERO);
    game.run(30);
    assert_eq!(game.reads(ALICE, foe, "stacks(owner, poison)"), Number::ONE);
}

#[test]
fn what_takes_dice_or_an_unknown_function_is_only_asked_for() {
    let mut game = Game::new(CLEAR);
    let [hero, foe] = game.duel();
    game.world.define_function("distance", |_, _| Number::ONE).unwrap();
    game.ask(ALICE, "gamble", hero, None).unwrap();
    game.ask(ALICE, "reach", hero, None).unwrap();
    assert_eq!(game.reads(ALICE, hero, "owner.mana + cooldown(owner, reach)"), Number::from(100));

    game.client(BOB).replica.define_function("distance", |_, _| Number::ONE).unwrap();
    game.ask(BOB, "reach", foe, None).unwrap();
    assert_eq!(game.reads(BOB, foe, "cooldown(owner, reach)"), Number::ONE);
    assert_eq!(game.ask(BOB, "reach", foe, None), Err(Rejection::Refused(Refusal::Cooldown)));
    game.run(30);
    assert_eq!(game.world.event_count(EventKind::Activated), 3);
}

#[test]
fn an_action_is_predicted_only_if_the_owner_knows_all_that_it_reads() {
    for (action, is_predicted) in [
        ("add = 'x', amount = '1 + owner.gold + target.x + stacks(owner, mark)'", true),
        ("add = 'x', amount = '1 + owner.luck'", false),
        ("add = 'x', amount = '1 + target.gold'", false),
        ("add = 'x', amount = '1 + stacks(owner, plot)'", false),
        ("add = 'x', amount = '1 + shield(target) + tag(target, open)'", true),
        ("add = 'x', amount = '1 + tag(target, hidden)'", false),
        ("dispel = 'magic'", true),
        ("dispel = 'magic', choose = 'random'", false),
    ] {
        let rules = format!(
            r#"attributes = {{ x = {{}}, gold.visibility = "owner", luck.visibility = "server" }}
            tags = {{ open.visibility = "everyone", hidden.visibility = "owner" }}
            effects.mark = {{ duration = "infinite", labels = ["magic"] }}
            effects.plot = {{ duration = 1, visibility = "server" }}
            abilities.act = {{ open_to_clients = true, targeting = "other", on_execute = [{{ on = "owner", {action} }}] }}
            templates.hero = {{ abilities = ["act"], effects = ["mark"] }}"#
        );
        let mut game = Game::with_rules(&rules, CLEAR);
        let [hero, foe] = game.duel();
        game.ask(ALICE, "act", hero, Some(foe)).unwrap();
        let is_shown = |game: &mut Game| {
            game.reads(ALICE, hero, "owner.x > 0 or stacks(owner, mark) == 0") == Number::ONE
        };
        assert_eq!(is_shown(&mut game), is_predicted, "{action}");
        game.run(30);
        assert!(is_shown(&mut game), "{action}");
    }
}
