//! A small survivors-like with no window. A horde closes in on a hero, whose nova sets it on fire,
//! and the fire spreads from those who die.
//!
//! `cargo run --release -p bevy_massforge --example survivors [ENEMIES]`

use std::collections::HashMap;
use std::f32::consts::TAU;
use std::time::{Duration, Instant};

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_massforge::prelude::*;
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy};

const FPS: u32 = 60;
const SECONDS: u32 = 30;
const CELL: f32 = 4.0;

#[derive(Component, Clone, Copy)]
struct Position(f32, f32);

impl Position {
    fn distance(self, other: Self) -> f32 {
        (self.0 - other.0).hypot(self.1 - other.1)
    }

    fn cell(self) -> (i32, i32) {
        ((self.0 / CELL).floor() as i32, (self.1 / CELL).floor() as i32)
    }
}

#[derive(Component)]
struct Hero;

/// Follows the `speed` attribute, so the rules' slows show in the movement.
#[derive(Component, Default, PartialEq)]
struct Speed(f32);

impl From<Number> for Speed {
    fn from(value: Number) -> Self {
        Self(value.to_f64() as f32)
    }
}

/// The enemies by cell, so that an area need not look at them all.
#[derive(Resource, Default)]
struct Grid(HashMap<(i32, i32), Vec<(Entity, Position)>>);

#[derive(Resource, Default)]
struct Kills(u32);

fn chase(
    time: Res<Time>,
    hero: Single<&Position, With<Hero>>,
    enemies: Query<(Entity, &mut Position, &Speed), Without<Hero>>,
    mut grid: ResMut<Grid>,
) {
    grid.0.values_mut().for_each(Vec::clear);
    for (enemy, mut at, speed) in enemies {
        let share = speed.0 * time.delta_secs() / at.distance(**hero).max(1.0);
        *at = Position(at.0 + (hero.0 - at.0) * share, at.1 + (hero.1 - at.1) * share);
        grid.0.entry(at.cell()).or_default().push((enemy, *at));
    }
}

fn attack(hero: Single<Entity, With<Hero>>, gameplay: Res<Gameplay>, mut commands: Commands) {
    if gameplay.can_use(*hero, "nova").is_ok() {
        commands.entity(*hero).use_ability("nova");
    }
}

/// The enemies within `RADIUS` of whoever asks.
fn within<const RADIUS: i32>(
    In(area): In<AreaRequest>,
    positions: Query<&Position>,
    grid: Res<Grid>,
) -> Vec<Entity> {
    let Some(&centre) = area.owner.and_then(|owner| positions.get(owner).ok()) else {
        return Vec::new();
    };
    let ((x, y), reach) = (centre.cell(), (RADIUS as f32 / CELL).ceil() as i32);
    let cells = (x - reach..=x + reach).flat_map(|x| (y - reach..=y + reach).map(move |y| (x, y)));
    let nearby = cells.filter_map(|cell| grid.0.get(&cell)).flatten();
    nearby.filter(|(_, at)| at.distance(centre) <= RADIUS as f32).map(|&(enemy, _)| enemy).collect()
}

/// An even spiral round the hero, about one to each three units of area.
fn enemy(index: u32) -> (Combatant, Position, Speed) {
    let radius = (400.0 + index as f32).sqrt();
    let (sin, cos) = ((f64::from(index) * 0.381_966).fract() as f32 * TAU).sin_cos();
    (Combatant::new("ghoul"), Position(radius * cos, radius * sin), Speed::default())
}

fn game(enemies: u32) -> Result<App> {
    let rules = Rules::from_toml(include_str!("survivors.toml"))?;

    let mut app = App::new();
    app.add_plugins((TimePlugin, MassforgePlugin::new(rules).with_events(EventKind::Died)))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / FPS))
        .init_resource::<Grid>()
        .init_resource::<Kills>()
        .mirror_attribute::<Speed>("speed")
        .add_area("nova", within::<12>)
        .add_area("embers", within::<2>)
        .add_observer(|_: On<Died>, mut kills: ResMut<Kills>| kills.0 += 1)
        .add_systems(Update, (chase, attack).chain().before(GameplaySystems::Step));
    app.world_mut().spawn((Hero, Combatant::new("hero"), Position(0.0, 0.0)));
    app.world_mut().spawn_batch((0..enemies).map(enemy));
    app.update();
    Ok(app)
}

fn main() -> Result {
    let enemies = std::env::args().nth(1).map_or(Ok(20_000), |count| count.parse());
    let enemies: u32 = enemies.map_err(|error| format!("the count of enemies: {error}"))?;
    let mut app = game(enemies)?;

    let mut frames = Vec::new();
    for second in 1..=SECONDS {
        for _ in 0..FPS {
            let start = Instant::now();
            app.update();
            frames.push(start.elapsed());
        }
        if second % 5 == 0 {
            let kills = app.world().resource::<Kills>().0;
            let burning = app.world().resource::<Gameplay>().engine().statistics().active_effects;
            println!("{second:>2} s: {kills} of {enemies} enemies dead, {burning} burning");
        }
    }
    frames.sort();
    let (median, p99) = (frames[frames.len() / 2], frames[frames.len() * 99 / 100]);
    println!("frame time, movement included: median {median:.2?}, p99 {p99:.2?}");
    Ok(())
}

#[test]
fn the_hero_wins_and_the_dead_leave_no_entity() -> Result {
    let mut app = game(20)?;
    (0..15 * FPS).for_each(|_| app.update());
    let world = app.world_mut();
    assert_eq!(world.resource::<Kills>().0, 20);
    assert_eq!(world.query::<&Position>().iter(world).count(), 1);
    Ok(())
}
