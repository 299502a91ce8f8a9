//! Saves reconnect Bevy entities, and new rules carry the game over.

use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_massforge::massforge::{Misfit, MisfitKind, Restore, WorldSave};
use bevy_massforge::prelude::*;

use crate::areas::{neighbours, place};
use crate::game::{Game, Health, RULES, rules};

fn save(game: &Game) -> WorldSave {
    WorldSave::from_bytes(&game.gameplay().engine().save().unwrap().to_bytes()).unwrap()
}

#[test]
fn a_quick_load_keeps_revives_and_despawns_as_the_save_has_it() {
    let mut game = Game::new();
    game.0.add_area("blast", neighbours);
    let (mage, orc) = (place(&mut game, "mage", 0), place(&mut game, "orc", 1));
    let imp = game.spawn("imp");
    game.apply(imp, Application::new("poison").stacks(3));
    game.play(1);
    let save = save(&game);
    game.hit(orc, 50);
    game.play(3);
    let latecomer = game.spawn("orc");

    game.0.add_observer(|added: On<Add, Combatant>, mut commands: Commands| {
        commands.entity(added.entity).insert(Health(0));
    });
    let now = game.world().load_gameplay(&save, OnMisfit::Refuse, Some).unwrap().entities;
    assert_eq!((now[&mage], now[&orc], game.health(orc)), (mage, orc, 100));
    assert!(!game.exists(imp) && !game.exists(latecomer));
    game.cast(mage, "nova");
    game.play(1);
    assert_eq!((game.health(orc), game.health(now[&imp])), (70, 40));
    game.play(2);
    assert!(!game.exists(now[&imp]));
}

#[test]
fn another_run_maps_saved_entities_to_its_own() {
    let mut first = Game::new();
    let (mage, orc) = (first.spawn("mage"), first.spawn("orc"));
    first.apply(orc, Application::new("poison").by(mage));
    first.play(2);

    // The same two IDs exist here, in each other's roles.
    let mut second = Game::new();
    let (new_orc, new_mage) = (second.spawn("orc"), second.spawn("mage"));
    assert_eq!((new_orc, new_mage), (mage, orc));
    second.keep::<Damaged>();
    let swap = |old| Some(if old == mage { new_mage } else { new_orc });
    second.world().load_gameplay(&save(&first), OnMisfit::Refuse, swap).unwrap();
    second.play(1);
    assert_eq!((second.health(new_orc), second.health(new_mage)), (70, 100));
    assert!(matches!(second.kept(), &[Damaged { source, .. }] if source == Some(new_mage)));
}

#[test]
fn two_combatants_never_share_an_entity() {
    let mut game = Game::new();
    let (first, second) = (game.spawn("orc"), game.spawn("orc"));
    let save = save(&game);
    let now =
        game.world().load_gameplay(&save, OnMisfit::Refuse, |_| Some(second)).unwrap().entities;
    assert!(now[&first] == second && now[&second] != second && !game.exists(first));
    assert!(game.gameplay().is_alive(now[&second]));
}

#[test]
fn a_save_that_does_not_fit_changes_nothing() {
    let mut richer = Game::new();
    richer.spawn("monk");
    let text = "attributes.health = { default = 5 }\ntemplates.orc = {}";
    let mut game = Game::with(App::new(), MassforgePlugin::new(rules(text)));
    let orc = game.spawn("orc");
    let error = game.world().load_gameplay(&save(&richer), OnMisfit::Refuse, Some).unwrap_err();
    assert!(error.to_string().contains("monk"), "{error}");
    assert_eq!(game.health(orc), 5);
}

#[test]
fn what_the_rules_have_lost_can_be_dropped_and_is_named() {
    let mut game = Game::new();
    let (orc, imp) = (game.spawn("orc"), game.spawn("imp"));
    let save = save(&game);
    let text = "attributes.health = { default = 5 }\ntemplates.orc = {}";
    let lost_imp = |dropped: &[Misfit]| {
        dropped.iter().any(|it| it.kind == MisfitKind::Template && it.name == "imp")
    };

    assert!(lost_imp(&game.world().set_rules(&rules(text), OnMisfit::Drop).unwrap()));
    assert!(game.exists(orc) && !game.exists(imp));

    let loaded = game.world().load_gameplay(&save, OnMisfit::Drop, Some).unwrap();
    assert!(lost_imp(&loaded.dropped));
    assert_eq!(Vec::from_iter(loaded.entities), [(orc, orc)]);
    assert_eq!(game.health(orc), 100);
}

#[test]
fn a_host_function_outlives_a_load() {
    let text = "host.functions = { might = 0 }\nattributes.health = { default = 9, lethal = true }\n\
                effects.smite = { on_apply = [{ damage = 'might()' }] }\ntemplates.orc = {}";
    let mut game = Game::with(App::new(), MassforgePlugin::new(rules(text)));
    game.world().with_engine(|engine| engine.define_function("might", |_, _| 4.into())).unwrap();
    let orc = game.spawn("orc");
    let save = save(&game);
    game.world().load_gameplay(&save, OnMisfit::Refuse, Some).unwrap();
    game.apply(orc, "smite");
    assert_eq!(game.health(orc), 5);
}

#[test]
fn a_restored_snapshot_shows_in_the_mirror() {
    let mut game = Game::new();
    let (hurt, fresh) = (game.spawn("orc"), game.spawn("orc"));
    game.hit(hurt, 30);
    let [from, to] = [hurt, fresh].map(|orc| game.gameplay().handle(orc).unwrap());
    let copy = |engine: &mut bevy_massforge::massforge::World| {
        engine.restore(&Restore::state(&engine.snapshot(from)?, to))
    };
    game.world().with_engine(copy).unwrap();
    assert_eq!(game.health(fresh), 70);
}

#[test]
fn new_rules_keep_areas_and_take_in_those_that_waited_for_a_template() {
    let mut game = Game::new();
    game.0.add_area("blast", neighbours);
    let (mage, troll) = (place(&mut game, "mage", 0), place(&mut game, "troll", 1));
    game.world().set_rules(&rules(&format!("{RULES}troll = {{}}")), OnMisfit::Refuse).unwrap();
    game.cast(mage, "nova");
    assert_eq!(game.health(troll), 70);
}

#[test]
fn rules_that_kill_do_so_with_their_areas_on_a_reload_and_without_on_a_load() {
    let deadly = rules(&RULES.replace("lethal = true", "min = 60, lethal = true"));
    let stage = |plugin| {
        let mut game = Game::with(App::new(), plugin);
        game.0.add_area("blast", neighbours);
        game
    };
    let mut game = stage(MassforgePlugin::new(rules(RULES)));
    let bomb = (Combatant::new("bomb").with("health", 50), crate::areas::Position(0));
    let (bomb, orc) = (game.world().spawn(bomb).id(), place(&mut game, "orc", 1));
    let save = save(&game);

    game.world().set_rules(&deadly, OnMisfit::Refuse).unwrap();
    game.0.update();
    assert!(!game.exists(bomb) && !game.gameplay().is_alive(orc));

    let mut game = stage(MassforgePlugin::new(deadly));
    let now = game.world().load_gameplay(&save, OnMisfit::Refuse, |_| None).unwrap().entities;
    game.0.update();
    assert!(!game.exists(now[&bomb]) && game.gameplay().is_alive(now[&orc]));
}

#[test]
fn a_load_leaves_alone_resources_observers_systems_and_pooled_entities() {
    #[derive(Resource)]
    struct Score;

    let mut game = Game::new();
    let imp = game.spawn("imp");
    let save = save(&game);
    let world = game.world();
    world.insert_resource(Score);
    let others = [
        world.query_filtered::<Entity, With<Score>>().single(world).unwrap(),
        world.add_observer(|_: On<Healed>| {}).id(),
        world.register_system(|| {}).entity(),
        world.spawn((Combatant::new("imp"), Disabled)).id(),
    ];
    for other in others {
        let loaded = game.world().load_gameplay(&save, OnMisfit::Refuse, |_| Some(other)).unwrap();
        assert_ne!(loaded.entities[&imp], other);
        game.hit(loaded.entities[&imp], 100);
        game.play(1);
    }
    assert!(others.iter().all(|&other| game.exists(other)));
    assert!(game.world().contains_resource::<Score>());
}

#[test]
fn a_load_lists_what_it_clipped_and_whom_that_killed() {
    let mut game = Game::new();
    let (_hale, frail) = (game.spawn("orc"), game.spawn("orc"));
    game.hit(frail, 50);
    let harsher = RULES.replace("lethal = true", "min = 60, lethal = true");
    let mut later = Game::with(App::new(), MassforgePlugin::new(rules(&harsher)));
    let loaded = later.world().load_gameplay(&save(&game), OnMisfit::Refuse, |_| None).unwrap();
    assert_eq!(Vec::from_iter(loaded.clipped.iter().map(|it| &*it.name)), ["health"]);
    assert_eq!(loaded.died, [loaded.entities[&frail]]);
}
