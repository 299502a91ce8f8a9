//! A fight that is saved with its Bevy world.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy::world_serialization::serde::WorldDeserializer;
use bevy_massforge::prelude::*;
use bevy_massforge::{LoadError, SavedGameplay};
use serde::de::DeserializeSeed;

const RULES: &str = r#"
    attributes.health = { default = 100, lethal = true }
    effects.poison = { duration = "10s", period = "1s", on_pulse = [{ damage = "random(5, 9)" }] }
    effects.entrance = { on_apply = [{ summon = "wolf" }] }
    templates = { druid = { effects = ["entrance"] }, wolf = {}, orc = {} }
"#;

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Target(#[entities] Entity);

#[derive(Resource, Default)]
struct Summons(u32);

fn game(rules: &str) -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default(), TimePlugin))
        .add_plugins(MassforgePlugin::new(Rules::from_toml(rules).unwrap()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(250)))
        .register_type::<Target>()
        .init_resource::<Summons>()
        .add_observer(|_: On<Summoned>, mut summons: ResMut<Summons>| summons.0 += 1)
        .update();
    app
}

fn fight() -> App {
    let mut app = game(RULES);
    let mut commands = app.world_mut().commands();
    let orc = commands.spawn(Combatant::new("orc")).id();
    let druid = commands.spawn((Combatant::new("druid"), Target(orc))).id();
    commands.entity(orc).apply_effect(Application::new("poison").by(druid));
    app.world_mut().flush();
    (0..10).for_each(|_| app.update());
    app
}

fn combatants(world: &mut World) -> Vec<Entity> {
    world.query_filtered::<Entity, With<Combatant>>().iter(world).collect()
}

fn save(world: &mut World) -> String {
    let entities = combatants(world);
    let registry = world.resource::<AppTypeRegistry>().read();
    let builder = DynamicWorldBuilder::from_world(world, &registry);
    let mut scene = builder.extract_entities(entities.into_iter()).build();
    let save = world.resource::<Gameplay>().engine().save().unwrap();
    scene.resources.push(Box::new(SavedGameplay(save)));
    scene.serialize(&registry).unwrap()
}

fn parse(world: &World, text: &str) -> DynamicWorld {
    let type_registry = &world.resource::<AppTypeRegistry>().read();
    let load_from_path = &mut world.resource::<AssetServer>().clone();
    let mut text = ron::Deserializer::from_str(text).unwrap();
    WorldDeserializer { type_registry, load_from_path }.deserialize(&mut text).unwrap()
}

fn load(world: &mut World, scene: &DynamicWorld) -> Result<(), LoadError> {
    let write = |world: &mut World, map: &mut _| scene.write_to_world(world, map);
    world.load_scene(&scene.resources, OnMisfit::Refuse, write).map(drop)
}

fn hash(app: &App) -> u64 {
    app.world().resource::<Gameplay>().engine().state_hash().value()
}

#[test]
fn a_fight_goes_on_in_another_app_as_it_would_have() {
    let (mut first, mut second) = (fight(), game(RULES));
    let bystander = second.world_mut().spawn(Combatant::new("orc")).id();
    let scene = parse(second.world(), &save(first.world_mut()));
    load(second.world_mut(), &scene).unwrap();
    for app in [&mut first, &mut second] {
        (0..10).for_each(|_| app.update());
    }
    assert_eq!(hash(&second), hash(&first));

    let world = second.world_mut();
    assert_eq!((combatants(world).len(), world.resource::<Summons>().0), (3, 0));
    assert!(world.get_entity(bystander).is_err());
    let (druid, &Target(orc)) = world.query::<(Entity, &Target)>().single(world).unwrap();
    let gameplay = world.resource::<Gameplay>();
    assert_eq!((gameplay.stacks(orc, "poison"), gameplay.summons(druid).count()), (Ok(1), 1));
}

/// The fixture is frozen: players have such files.
#[test]
fn a_scene_of_release_0_2_opens_whole() {
    let mut app = game(RULES);
    let scene = parse(app.world(), include_str!("../fixtures/scene-0.2.ron"));
    load(app.world_mut(), &scene).unwrap();
    let world = app.world_mut();
    let (druid, &Target(orc)) = world.query::<(Entity, &Target)>().single(world).unwrap();
    let gameplay = world.resource::<Gameplay>();
    assert_eq!((gameplay.stacks(orc, "poison"), gameplay.summons(druid).count()), (Ok(1), 1));
    assert_eq!(gameplay.attribute(orc, "health").unwrap().to_string(), "84.585357");
}

#[test]
fn a_combatant_can_be_written_in_bsn() {
    let mut app = game(RULES);
    app.add_plugins(bevy::scene::ScenePlugin);
    let druid = app.world_mut().spawn_scene(bsn! { Combatant { template: "druid" } }).unwrap().id();
    app.update();
    assert_eq!(app.world().resource::<Gameplay>().summons(druid).count(), 1);
}

#[test]
fn a_scene_that_cannot_load_leaves_the_game_as_it_was() {
    let text = save(fight().world_mut());
    let refusal = |rules: &str, spoil: fn(&mut DynamicWorld)| {
        let mut app = game(rules);
        let orc = app.world_mut().spawn(Combatant::new("orc")).id();
        let (before, mut scene) = (hash(&app), parse(app.world(), &text));
        spoil(&mut scene);
        let error = load(app.world_mut(), &scene).unwrap_err();
        assert_eq!((hash(&app), combatants(app.world_mut())), (before, vec![orc]));
        error.to_string()
    };
    assert!(refusal(&RULES.replace("poison", "venom"), |_| {}).contains("poison"));
    assert!(refusal(RULES, |scene| scene.resources.clear()).contains("SavedGameplay"));
    assert!(
        refusal(RULES, |scene| scene.entities[2].components.push(Box::new(1u8))).contains("u8")
    );
}
