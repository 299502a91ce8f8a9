use bevy_ecs::prelude::*;
use bevy_massforge::prelude::*;

use crate::game::{Game, Health};

#[derive(Component, Debug, PartialEq)]
struct Target(#[entities] Entity);

#[test]
fn a_rollback_respawns_despawns_and_refills_mirrors() {
    let mut game = Game::new();
    let (orc, imp) = (game.spawn("orc"), game.spawn("imp"));
    let unmirrored = game.world().spawn(Combatant::new("imp").with("health", 7)).id();
    game.apply(imp, "poison");
    game.play(1);
    let hash = game.gameplay().engine().state_hash();
    let checkpoint = game.world().checkpoint_gameplay().unwrap();
    game.hit(orc, 30);
    game.hit(imp, 100);
    game.world().despawn(unmirrored);
    game.play(1);
    let latecomer = game.spawn("orc");

    let told = game.kinds().len();
    let now = game.world().roll_back_gameplay(&checkpoint).unwrap();
    assert_eq!(game.gameplay().engine().state_hash(), hash);
    assert_eq!((now.len(), game.health(orc), game.health(now[&imp])), (2, 100, 90));
    assert!(!game.exists(latecomer));
    let back = game.world().entity(now[&unmirrored]);
    assert_eq!(back.get(), Some(&Combatant::new("imp").with("health", 7)));
    assert!(!back.contains::<Health>());

    game.play(1);
    assert_eq!((game.health(now[&imp]), &game.kinds()[told..]), (80, &[EventKind::Damaged][..]));
}

#[test]
fn references_follow_a_combatant_through_every_respawn() {
    let mut game = Game::new();
    game.0.map_on_rollback::<Target>();
    let imp = game.spawn("imp");
    let hunter = game.world().spawn(Target(imp)).id();
    let target = |game: &mut Game| game.world().get::<Target>(hunter).unwrap().0;
    let first = game.world().checkpoint_gameplay().unwrap();
    game.hit(imp, 10);
    let second = game.world().checkpoint_gameplay().unwrap();

    for (checkpoint, health) in [(&second, 90), (&second, 90), (&first, 100)] {
        let former = target(&mut game);
        game.hit(former, 100);
        game.play(1);
        assert!(!game.exists(former));
        let now = game.world().roll_back_gameplay(checkpoint).unwrap();
        let present = target(&mut game);
        assert_eq!((now[&imp], now[&former], game.health(present)), (present, present, health));
    }

    // One that is there already is not replaced.
    let present = target(&mut game);
    game.world().roll_back_gameplay(&first).unwrap();
    assert_eq!((target(&mut game), game.health(present)), (present, 100));
}

#[test]
fn what_observers_do_to_the_respawned_does_not_change_the_checkpoint() {
    let mut game = Game::new();
    game.0.add_observer(|added: On<Add, Combatant>, mut commands: Commands| {
        commands.entity(added.entity).apply_effect("poison");
    });
    let imp = game.spawn("imp");
    let hash = game.gameplay().engine().state_hash();
    let checkpoint = game.world().checkpoint_gameplay().unwrap();
    game.world().despawn(imp);
    game.world().roll_back_gameplay(&checkpoint).unwrap();
    assert_eq!(game.gameplay().engine().state_hash(), hash);
}

#[test]
fn a_combatant_that_has_only_just_died_keeps_its_entity() {
    let mut game = Game::new();
    let imp = game.spawn("imp");
    let checkpoint = game.world().checkpoint_gameplay().unwrap();
    game.hit(imp, 100);
    game.world().with_engine(|engine| engine.flush());
    assert!(game.world().roll_back_gameplay(&checkpoint).unwrap().is_empty());
    game.play(1);
    assert_eq!(game.health(imp), 100);
}

#[test]
fn a_replay_is_marked_and_a_correction_is_not() {
    let mut game = Game::new();
    game.keep::<Damaged>();
    let orc = game.spawn("orc");
    game.hit(orc, 1);
    let checkpoint = game.world().checkpoint_gameplay().unwrap();
    game.hit(orc, 2);
    for hits in [&[2, 3][..], &[], &[2, 3, 4]] {
        game.0.update();
        game.world().roll_back_gameplay(&checkpoint).unwrap();
        hits.iter().for_each(|&amount| game.hit(orc, amount));
    }
    game.0.update();
    let hits = game.kept::<Damaged>().iter().map(|hit| (hit.amount.to_int(), hit.replayed));
    let expected =
        [(1, false), (2, false), (2, true), (3, false), (2, true), (3, true), (4, false)];
    assert_eq!(Vec::from_iter(hits), expected);
}
