//! bevy_ggrs's sync test rolls back on every frame, and compares the checksums of each replay.

use std::time::Duration;

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_ggrs::prelude::*;
use bevy_ggrs::{LocalInputs, RollbackFrameCount};
use bevy_massforge::MassforgeGgrsPlugin;
use bevy_massforge::prelude::*;

type Config = GgrsConfig<u8>;

const FPS: usize = 20;
const FRAMES: i32 = 120;
const WINDOW: usize = 7;

/// A bat lives three to five frames and a wolf two, so both come and go within the window.
const RULES: &str = r#"
    attributes.health = { default = 30, lethal = true }
    templates.mage = { abilities = ["howl"], regen = [{ attribute = "health", per_second = 1 }] }
    templates.bat = { on_death = "despawn" }
    templates.decoy = {}
    templates.wolf = {}
    abilities.howl = { cooldown = "300ms", on_execute = [{ apply = "pack" }, { cue = "howl" }] }
    effects.pack = { duration = "100ms", on_apply = [{ summon = "wolf", linked = "self" }] }

    [effects.burning]
    duration = "1s"
    period = "50ms"
    on_pulse = [{ damage = "random(6, 12)" }]
    meta.icon = "flame"
"#;

#[derive(Component, Default, PartialEq)]
struct Health(Number);

impl From<Number> for Health {
    fn from(value: Number) -> Self {
        Self(value)
    }
}

/// The combatant that this one stares at.
#[derive(Component, Clone, Copy, MapEntities)]
struct Target(#[entities] Entity);

#[derive(Resource, Clone, Default, Hash)]
struct Kills(u32);

/// What no rollback takes back.
#[derive(Resource, Default)]
struct Seen {
    cues: Vec<String>,
    deaths: u32,
    frames_played: usize,
    mismatches: usize,
}

fn play(
    frame: Res<RollbackFrameCount>,
    inputs: Res<PlayerInputs<Config>>,
    mut mage: Single<(Entity, &mut Target), With<Name>>,
    mut seen: ResMut<Seen>,
    mut commands: Commands,
) {
    seen.frames_played += 1;
    let (mage, ref mut decoy) = *mage;
    if inputs[0].0 == 1 {
        commands.entity(mage).use_ability("howl");
    }
    if frame.0 % 3 == 0 {
        let burning = Application::new("burning").by(mage);
        commands.spawn((Combatant::new("bat"), Health::default())).apply_effect(burning);
    }
    // The game despawns these itself, so a rollback has to make new entities for them.
    if frame.0 % 4 == 0 {
        commands.entity(decoy.0).despawn();
        decoy.0 = commands.spawn((Combatant::new("decoy"), Health::default(), Target(mage))).id();
        commands.entity(decoy.0).insert(Target(decoy.0));
    }
    commands.entity(decoy.0).act("{ damage = 'random(1, 5)' }");
}

fn check(
    all: Query<(Entity, &Combatant, Option<&Health>, Option<&Target>)>,
    gameplay: Res<Gameplay>,
) {
    for (entity, combatant, health, target) in all {
        let value = gameplay.attribute(entity, "health").ok();
        if combatant.template != "wolf" && value.is_some() {
            assert_eq!(health.map(|health| health.0), value, "{combatant:?}");
        }
        assert!(target.is_none_or(|target| gameplay.is_alive(target.0)), "{combatant:?}");
    }
}

fn game(check_distance: usize) -> App {
    let session = SessionBuilder::<Config>::new().with_num_players(1).unwrap();
    let session = session.with_check_distance(check_distance).start_synctest_session().unwrap();
    let plugin = MassforgePlugin::new(Rules::from_toml(RULES).unwrap()).in_schedule(GgrsSchedule);
    let mut app = App::new();
    app.add_plugins((TimePlugin, GgrsPlugin::<Config>::default(), plugin, MassforgeGgrsPlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / FPS as u32))
        .insert_resource(RollbackFrameRate(FPS))
        .insert_resource(Session::SyncTest(session))
        .init_resource::<Kills>()
        .init_resource::<Seen>()
        .mirror_attribute::<Health>("health")
        .rollback_component_with_copy::<Target>()
        .update_component_with_map_entities::<Target>()
        .rollback_resource_with_clone::<Kills>()
        .checksum_resource_with_hash::<Kills>()
        .add_systems(ReadInputs, |frame: Res<RollbackFrameCount>, mut commands: Commands| {
            let pressed = u8::from(frame.0 % 5 == 0);
            commands.insert_resource(LocalInputs::<Config>([(0, pressed)].into()));
        })
        .add_systems(GgrsSchedule, play.before(GameplaySystems::Step))
        .add_systems(GgrsSchedule, check.in_set(GameplaySystems::Read))
        .add_observer(|_: On<SyncTestMismatch>, mut seen: ResMut<Seen>| seen.mismatches += 1)
        .add_observer(|died: On<Died>, mut kills: ResMut<Kills>, mut seen: ResMut<Seen>| {
            kills.0 += 1;
            seen.deaths += u32::from(!died.replayed);
        })
        .add_observer(
            |cue: On<GameplayCue>, frame: Res<RollbackFrameCount>, mut seen: ResMut<Seen>| {
                let kind = std::mem::discriminant(&cue.kind);
                seen.cues.push(format!("{} {kind:?} in {}", cue.name, frame.0));
            },
        );
    let decoy = app.world_mut().spawn((Combatant::new("decoy"), Health::default())).id();
    app.world_mut().spawn((
        Name::new("mage"),
        Combatant::new("mage"),
        Health::default(),
        Target(decoy),
    ));
    app
}

fn run(mut app: App) -> App {
    (0..=FRAMES).for_each(|_| app.update());
    app
}

#[test]
fn spawns_and_deaths_inside_the_window_replay_exactly_and_each_cue_comes_once() {
    let (straight, rolled) = (run(game(0)), run(game(WINDOW)));
    let (straight, rolled) = (straight.world(), rolled.world());
    let seen = rolled.resource::<Seen>();
    assert_eq!((seen.mismatches, rolled.resource::<RollbackFrameCount>().0), (0, FRAMES));
    assert!(seen.frames_played > WINDOW * 100 && seen.deaths > 30 && seen.cues.len() > 200);

    let hash = |world: &World| world.resource::<Gameplay>().engine().state_hash();
    assert_eq!(hash(rolled), hash(straight));
    assert_eq!(seen.cues, straight.resource::<Seen>().cues);
    assert_eq!([seen.deaths, rolled.resource::<Kills>().0], [straight.resource::<Kills>().0; 2]);
}

#[test]
fn gameplay_that_differs_in_a_replay_is_a_mismatch() {
    let cheat = |mage: Single<Entity, With<Name>>, seen: Res<Seen>, mut commands: Commands| {
        if seen.frames_played == 50 {
            commands.entity(*mage).act("{ damage = 1 }");
        }
    };
    let mut app = game(WINDOW);
    app.add_systems(GgrsSchedule, cheat.before(play));
    assert!(run(app).world().resource::<Seen>().mismatches > 0);
}

#[test]
fn the_dead_are_despawned_once_their_frame_is_confirmed() {
    let app = run(game(WINDOW));
    let combatant = app.world().component_id::<Combatant>().unwrap();
    let archetypes = app.world().archetypes().iter().filter(|it| it.contains(combatant));
    assert!(archetypes.map(|it| it.len()).sum::<u32>() < 10);
}
