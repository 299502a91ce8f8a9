use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_massforge::prelude::*;

use crate::game::{Game, rules};

const RULES: &str = r#"
    attributes = { health = { default = 100, lethal = true }, power = { default = 10 } }
    templates = { orc = {}, mage = { attributes = { power = 30 }, abilities = ["fireball", "quake"], effects = ["keen"] } }
    abilities.fireball.on_execute = [{ launch = "fireball", inputs = { speed = 8 }, lifetime = "2s" }]
    abilities.quake.on_execute = [{ damage = 5, on = "area:blast", shape = { radius = 1 } }]
    damage.fire = {}

    [effects.keen]
    duration = "infinite"
    triggers = [{ event = "before_dealing", labels = ["fire"], actions = [{ add_label = "critical.weak" }] }]

    [effects.fireball]
    inputs = { speed = 0 }
    on_apply = [
      { cue = "boom", on = "source" },
      { damage = "source.power", kind = "fire", on = "area:blast", shape = { radius = "source.power / 10" } },
    ]
"#;

#[derive(Component)]
struct Position(f32);

fn blast(In(area): In<AreaRequest>, all: Query<(Entity, &Position)>) -> Vec<Entity> {
    let ([x, ..], radius) = (area.place::<[f32; 3]>().unwrap(), area.measure("radius").unwrap());
    all.iter().filter(|(_, at)| (at.0 - x).abs() <= radius).map(|(entity, _)| entity).collect()
}

struct Stage {
    game: Game,
    mage: Entity,
    /// At 0, 3 and 6.
    orcs: [Entity; 3],
    fireball: Entity,
}

fn stage() -> Stage {
    let mut game = Game::with(App::new(), MassforgePlugin::new(rules(RULES)));
    game.keep::<Damaged>();
    game.keep::<GameplayCue>();
    game.0.add_area("blast", blast).add_observer(
        |launched: On<Launched>, mut commands: Commands| {
            assert_eq!(launched.input("speed"), Some(8.into()));
            commands.spawn(launched.projectile);
        },
    );
    let mage = game.spawn("mage");
    let orcs = [0.0, 3.0, 6.0].map(|x| {
        let orc = game.spawn("orc");
        game.world().entity_mut(orc).insert(Position(x)).id()
    });
    game.cast(mage, "fireball");
    let world = game.world();
    let fireball = world.query_filtered::<Entity, With<Projectile>>().single(world).unwrap();
    Stage { game, mage, orcs, fireball }
}

fn land(game: &mut Game, fireball: Entity, x: f32) {
    game.order(fireball, |it| _ = it.deliver(Delivery::new().at([x, 0.0, 0.0])));
}

fn in_flight(game: &Game) -> usize {
    game.gameplay().engine().payloads().count()
}

#[test]
fn a_projectile_lands_in_full_as_often_as_it_is_delivered_though_its_caster_is_gone() {
    let Stage { mut game, mage, orcs, fireball } = stage();
    game.world().despawn(mage);
    land(&mut game, fireball, 0.0);
    land(&mut game, fireball, 5.5);
    assert_eq!(orcs.map(|orc| game.health(orc)), [70, 40, 70]);
}

#[test]
fn a_hit_has_its_kind_labels_and_source_and_its_cue_a_place() {
    let Stage { mut game, mage, orcs, fireball } = stage();
    game.hit(orcs[0], 90);
    land(&mut game, fireball, -1.5);
    game.0.update();
    let &[plain, hit] = game.kept::<Damaged>() else { panic!("there were not two hits") };
    let kind = hit.kind.map(|kind| game.gameplay().rules().name(kind));
    assert_eq!(
        (kind, hit.source, hit.amount, hit.overkill),
        (Some("fire"), Some(mage), 10.into(), 20.into())
    );
    assert!(hit.labels.contains("critical") && hit.labels.contains("critical.weak"));
    assert!(!hit.labels.contains("crit") && !plain.labels.contains("critical"));
    assert_eq!(game.kept::<GameplayCue>()[0].place(), Some([-1.5, 0.0, 0.0]));
}

#[test]
fn a_use_has_a_place_too_unless_that_is_no_number() {
    let Stage { mut game, mage, orcs, .. } = stage();
    for x in [2.0, f32::NAN] {
        game.cast(mage, Usage::new("quake").at([x, 0.0, 0.0]));
    }
    assert_eq!(orcs.map(|orc| game.health(orc)), [100, 95, 100]);
}

#[test]
fn the_payload_goes_with_its_last_entity_and_they_go_when_it_lapses() {
    let Stage { mut game, fireball, .. } = stage();
    let projectile = *game.world().get::<Projectile>(fireball).unwrap();
    let shard = game.world().spawn(projectile).id();
    game.world().despawn(fireball);
    assert_eq!(in_flight(&game), 1);
    game.world().entity_mut(shard).insert(Disabled);
    assert_eq!(in_flight(&game), 0);

    let Stage { mut game, fireball, .. } = stage();
    game.play(3);
    assert!(in_flight(&game) == 0 && !game.exists(fireball));
}

#[test]
fn a_projectile_outlives_a_load_and_a_rollback_unless_it_was_launched_since() {
    let Stage { mut game, mage, orcs, fireball } = stage();
    let save = game.gameplay().engine().save().unwrap();
    let checkpoint = game.world().checkpoint_gameplay().unwrap();
    for is_load in [false, true] {
        game.cast(mage, "fireball");
        if is_load {
            game.world().load_gameplay(&save, OnMisfit::Refuse, Some).unwrap();
        } else {
            game.world().roll_back_gameplay(&checkpoint).unwrap();
        }
        land(&mut game, fireball, -1.0);
        let world = game.world();
        assert_eq!(world.query::<&Projectile>().iter(world).count(), 1);
        assert_eq!((in_flight(&game), game.health(orcs[0])), (1, 70));
    }
}

#[test]
fn a_loaded_projectile_is_never_credited_to_whoever_has_its_casters_old_entity() {
    for is_gone_before in [true, false] {
        let Stage { mut game, mage, .. } = stage();
        if is_gone_before {
            game.world().despawn(mage);
        }
        let save = game.gameplay().engine().save().unwrap();

        let Stage { mut game, mage: stranger, fireball, .. } = stage();
        assert_eq!(stranger, mage);
        let keep_orcs = |saved| Some(saved).filter(|&saved| saved != mage);
        game.world().entity_mut(stranger).remove::<Combatant>();
        let loaded = game.world().load_gameplay(&save, OnMisfit::Refuse, keep_orcs).unwrap();
        let caster = loaded.entities.get(&mage).copied();
        caster.into_iter().for_each(|caster| _ = game.world().despawn(caster));
        land(&mut game, fireball, -1.0);
        game.0.update();
        assert_eq!(Vec::from_iter(game.kept::<Damaged>().iter().map(|hit| hit.source)), [caster]);
    }
}
