//! The promise: a payload lands with the power that it was launched with, whatever happens meanwhile,
//! and one that never lands goes away.

use allocation_counter::measure;
use massforge::{
    Action, Detail, Entity, EventKind, EventKinds, HostKey, MisfitKind, Number, OnMisfit, Payload,
    Refusal, Rules, SaveError, SourceId, Spawn, Time, World,
};

use crate::game::{Game, time};

const RULES: &str = r#"
    attributes = { health = { default = 1000, lethal = true }, power = { default = 10 }, pierce = {} }
    damage.fire.formula = "amount * (1 + source.pierce)"
    templates.unit = {}
    templates.mage = { attributes = { power = 100, pierce = 1 }, abilities = ["fireball"] }
    abilities.fireball = { targeting = "other", on_execute = [{ launch = "blast", flight = 2, lifetime = 5, inputs.speed = "source.power / 10" }] }

    [effects]
    blast = { inputs.speed = 0, on_apply = [{ damage = "source.power", kind = "fire" }, { apply = "burn" }] }
    burn = { duration = 1, period = 1, on_pulse = [{ damage = "source.power / 4", kind = "fire" }] }
    fork.on_apply = [{ launch = "blast" }]
    echo.on_apply = [{ launch = "echo" }]
    fuse = { duration = 9, on_apply = [{ apply = "blast" }] }
    drain.on_apply = [{ damage = "live(source.power)" }]
    rage = { duration = 1, modifiers = [{ attribute = "power", percent = 100 }] }
    [effects.pyromancy]
    duration = "infinite"
    modifiers = [
      { attribute = "power", percent = 50, labels = ["fire"], strongest_of = "school" },
      { attribute = "power", percent = "owner.pierce * 20", live = true, labels = ["fire"], strongest_of = "school" },
      { attribute = "power", add = 1000, labels = ["cold"] },
      { attribute = "power", add = 20 },
    ]
"#;

/// A mage with the key 7 and a source ID, and two others.
fn scene() -> (Game, Entity, [Entity; 2]) {
    let mut game = Game::bare(RULES);
    let mage = Spawn::new(game.rules().template("mage").unwrap());
    let mage = game.spawn(mage.key(HostKey(7)).source_id(SourceId::named("mira"))).unwrap();
    let others = game.units();
    (game, mage, others)
}

fn launch(game: &mut Game, effect: &str, by: Entity) -> Payload {
    let launch = Action::launch(game.effect(effect)).by(by);
    game.act(launch).payload.unwrap()
}

#[test]
fn a_despawned_caster_keeps_its_power_and_its_credit() {
    let (mut game, mage, [orc, goblin]) = scene();
    let fireball = launch(&mut game, "blast", mage);
    game.despawn(mage).unwrap();
    game.wait("1s");
    game.deliver(fireball, orc, None).unwrap();
    assert_eq!(game.health(orc), 800);
    assert_eq!(game.effects(orc).next().unwrap().source_id, Some(SourceId::named("mira")));
    game.wait("1s");
    assert_eq!(game.health(orc), 750);

    game.act(Action::damage(900).on(goblin));
    game.record_events(EventKind::Delivered | EventKind::Damaged | EventKind::Died);
    game.deliver(fireball, goblin, None).unwrap();
    let [delivered, hit, died] = game.events().try_into().unwrap();
    assert_eq!((hit.cause(), died.cause()), (Some(delivered.id()), Some(hit.id())));
    assert_eq!((died.other(), died.other_key()), (Some(mage), Some(HostKey(7))));
    assert_eq!(game.deliver(fireball, goblin, None), Err(Refusal::Dead));
}

#[test]
fn a_living_caster_is_read_as_it_was_unless_the_rule_says_live() {
    let (mut game, mage, [orc, goblin]) = scene();
    game.apply("rage", mage);
    let [blast, drain] = ["blast", "drain"].map(|effect| launch(&mut game, effect, mage));
    game.wait("2s");
    game.deliver(blast, orc, None).unwrap();
    game.deliver(drain, goblin, None).unwrap();
    assert_eq!([game.health(orc), game.health(goblin)], [600, 900]);
}

#[test]
fn labelled_modifiers_count_as_they_would_have_at_the_launch() {
    let (mut game, mage, [direct, late]) = scene();
    game.apply("pyromancy", mage);
    let blast = Action::apply(game.effect("blast")).on(direct).by(mage);
    game.act(blast);
    let payload = launch(&mut game, "blast", mage);
    game.despawn(mage).unwrap();
    let loaded = game.reopened();
    let [direct, late] = [direct, late].map(|it| loaded.handles.entity(it).unwrap());
    let mut game = Game(loaded.world);
    let found = game.payload_numbered(payload.number());
    assert_eq!(found, loaded.handles.payload(payload.number()));
    game.deliver(found.unwrap(), late, None).unwrap();
    assert_eq!([game.health(direct), game.health(late)], [640, 640]);
    game.wait("1s");
    assert_eq!([game.health(direct), game.health(late)], [550, 550]);
}

#[test]
fn captures_pass_to_a_fork_and_through_a_lasting_effect() {
    let (mut game, mage, [orc, goblin]) = scene();
    let [fork, fuse] = ["fork", "fuse"].map(|effect| launch(&mut game, effect, mage));
    game.despawn(mage).unwrap();
    game.deliver(fork, None, None).unwrap();
    game.release(fork).unwrap();
    let forked = game.payloads().last().unwrap();
    assert_eq!((forked.source, forked.target), (Some(mage), None));
    game.deliver(forked.payload, orc, None).unwrap();
    game.deliver(fuse, goblin, None).unwrap();
    assert_eq!([game.health(orc), game.health(goblin)], [800, 800]);
    assert_eq!(game.deliver(fuse, None, None), Err(Refusal::Stale), "an instance needs an owner");
}

#[test]
fn a_launch_tells_the_host_and_lapses_if_it_is_left() {
    let (mut game, mage, [orc, _]) = scene();
    game.record_events(EventKind::Launched | EventKind::Lapsed | EventKind::Delivered);
    game.begin("fireball", mage, orc);
    let [event] = game.events().try_into().unwrap();
    let Detail::Launched { payload, .. } = *event.detail() else { panic!("{event:?}") };
    assert_eq!((event.entity(), event.other()), (Some(mage), Some(orc)));
    assert_eq!(event.inputs(), [(game.rules().input("speed").unwrap(), Number::from(10))]);
    assert!(game.payload_inputs(payload).eq(event.inputs().iter().copied()));

    game.wait("4s");
    assert_eq!(game.payload(payload).unwrap().remaining, time("1s"));
    game.wait("1s");
    assert_eq!((game.kinds(), game.health(orc)), (vec![EventKind::Lapsed], 1000));
    assert_eq!(game.deliver(payload, orc, None), Err(Refusal::Stale));
    assert_eq!(game.release(payload), Err(Refusal::Stale));
    assert_eq!(game.payloads().count(), 0);
}

#[test]
fn another_worlds_payload_is_stale() {
    let [(mut one, mage, _), (mut other, rival, [orc, _])] = [scene(), scene()];
    let foreign = launch(&mut one, "blast", mage);
    launch(&mut other, "blast", rival);
    assert_eq!(other.deliver(foreign, orc, None), Err(Refusal::Stale));
    assert_eq!((other.release(foreign), other.payload(foreign)), (Err(Refusal::Stale), None));
}

#[test]
fn the_world_lands_it_after_its_flight_however_time_is_sliced() {
    let hashes = [1, 7, 300].map(|frames| {
        let (mut game, mage, [orc, _]) = scene();
        game.set_auto_landing(true);
        game.record_events(EventKind::Damaged);
        game.begin("fireball", mage, orc);
        (0..frames).for_each(|_| _ = game.advance(Time::from_millis(4200 / frames)).unwrap());
        let times = Vec::from_iter(game.drain_events().map(|event| event.time()));
        assert_eq!((times, game.payloads().count()), (vec![time("2s"), time("3s")], 0));
        game.state_hash()
    });
    assert_eq!(hashes, [hashes[0]; 3]);
}

#[test]
fn time_passes_while_each_payload_launches_the_next() {
    let (mut game, mage, _) = scene();
    game.set_auto_landing(true);
    launch(&mut game, "echo", mage);
    game.wait("1s");
    assert_eq!((game.time(), game.event_count(EventKind::Delivered)), (time("1s"), 1000));
}

#[test]
fn the_listener_can_release_one_that_is_due_with_another() {
    let (mut game, mage, [orc, _]) = scene();
    game.set_auto_landing(true);
    (0..2).for_each(|_| _ = game.begin("fireball", mage, orc));
    let second = game.payloads().last().unwrap().payload;
    game.set_listener(EventKind::Delivered, move |world, _| world.release(second).unwrap());
    game.wait("2s");
    assert_eq!(game.health(orc), 800);
}

#[test]
fn it_is_in_the_hash_and_survives_a_rollback_and_a_reload() {
    let (mut game, mage, [orc, _]) = scene();
    let empty = game.state_hash();
    let fireball = launch(&mut game, "blast", mage);
    let (checkpoint, holding) = (game.checkpoint().unwrap(), game.state_hash());
    assert_ne!(holding, empty);
    game.release(fireball).unwrap();
    assert_eq!(game.state_hash(), empty);
    game.rollback(&checkpoint).unwrap();
    assert_eq!(game.state_hash(), holding);

    game.despawn(mage).unwrap();
    let patched = RULES.replace("attributes = { health", "attributes = { luck = {}, health");
    let patched = patched.replace(r#"damage = "source.power","#, r#"damage = "source.power + 5","#);
    game.reload_rules(&Rules::from_toml(&patched).unwrap(), OnMisfit::Refuse).unwrap();
    game.deliver(fireball, orc, None).unwrap();
    assert_eq!(game.health(orc), 790);
}

#[test]
fn one_whose_effect_is_gone_is_a_misfit() {
    let (mut game, mage, _) = scene();
    launch(&mut game, "drain", mage);
    let (save, rules) = (game.save().unwrap(), RULES.replace("drain.", "sap."));
    let rules = Rules::from_toml(&rules).unwrap();
    assert!(matches!(World::load(&rules, &save, OnMisfit::Refuse), Err(SaveError::Misfits(_))));
    let loaded = World::load(&rules, &save, OnMisfit::Drop).unwrap();
    assert_eq!((loaded.dropped[0].kind, &*loaded.dropped[0].name), (MisfitKind::Effect, "drain"));
    assert_eq!(loaded.world.payloads().count(), 0);
}

#[test]
fn a_steady_stream_of_projectiles_allocates_nothing() {
    let (mut game, mage, [orc, _]) = scene();
    game.apply("pyromancy", mage);
    game.record_events(EventKinds::ALL);
    let shot = Action::launch(game.effect("blast")).lifetime(1).by(mage);
    let mut play = |frames| {
        for _ in 0..frames {
            let [hit, _missed] = [(); 2].map(|()| game.perform(&shot).unwrap().payload.unwrap());
            game.deliver(hit, orc, None).unwrap();
            game.release(hit).unwrap();
            game.act(Action::heal(1000).on(orc));
            game.advance(Time::from_millis(50)).unwrap();
            game.drain_events();
        }
    };
    play(4000);
    let counts = measure(|| play(1000));
    assert!(counts.count_total < 3, "{counts:?}");
    assert_eq!(game.payloads().count(), 19);
}
