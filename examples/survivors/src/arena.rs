//! What the rules leave to the game: where everything is, and how it moves.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_massforge::massforge::AbilityId;
use bevy_massforge::prelude::*;

use crate::crowd::Crowd;

/// Enemies rise between these distances from the hero.
const RING: (f32, f32) = (330.0, 1000.0);
const SIGHT: f32 = 400.0;
const BOLT_RADIUS: f32 = 8.0;

#[derive(Component, Reflect, Clone, Copy, Deref)]
#[reflect(Component)]
pub struct Position(pub Vec2);

#[derive(Component, Reflect)]
#[reflect(Component)]
pub struct Hero;

#[derive(Component, Reflect)]
#[reflect(Component)]
pub struct Enemy;

/// A projectile bursts on the first enemy that it meets or, if it has a `goal`, there.
#[derive(Component, Reflect)]
#[reflect(Component)]
pub struct Flight {
    velocity: Vec2,
    goal: Option<Vec2>,
}

/// The entities that make up a run.
pub type InPlay = Or<(With<Combatant>, With<Projectile>)>;

/// Which way the player is steering.
#[derive(Resource, Default)]
pub struct Steering(pub Vec2);

/// The systems that move things, before gameplay takes its step.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Movement;

macro_rules! mirrors {
    ($($component:ident = $attribute:literal),*) => {
        $(
            #[derive(Component, Default, PartialEq)]
            pub struct $component(pub f32);

            impl From<Number> for $component {
                fn from(value: Number) -> Self {
                    Self(value.to_f64() as f32)
                }
            }
        )*

        fn mirror(app: &mut App) {
            $(app.mirror_attribute::<$component>($attribute);)*
            $(app.register_required_components::<Combatant, $component>();)*
        }
    };
}

mirrors!(Health = "health", MaxHealth = "max_health", Speed = "speed", Size = "size");

pub fn plugin(app: &mut App) {
    let movement = (steer, chase, fly, attack).chain().in_set(Movement);
    app.add_plugins(mirror)
        .register_type::<Position>()
        .register_type::<Hero>()
        .register_type::<Enemy>()
        .register_type::<Flight>()
        .init_resource::<Crowd>()
        .init_resource::<Steering>()
        .add_area("around", around)
        .add_observer(place_enemy)
        .add_observer(place_projectile)
        .add_systems(Startup, start)
        .add_systems(Update, movement.before(GameplaySystems::Step).run_if(rules_loaded));
}

/// Clears the arena, and begins a run.
pub fn start(all: Query<Entity, InPlay>, mut commands: Commands) {
    all.iter().for_each(|entity| commands.entity(entity).despawn());
    commands.spawn((Hero, Combatant::new("hero"), Position(Vec2::ZERO)));
    commands.spawn(Combatant::new("crypt"));
}

fn around(
    In(area): In<AreaRequest>,
    positions: Query<&Position>,
    crowd: Res<Crowd>,
) -> Vec<Entity> {
    let of_owner = || Some(positions.get(area.owner?).ok()?.0);
    let Some(centre) = area.place().map(Vec3::truncate).or_else(of_owner) else {
        return Vec::new();
    };
    let radius = area.measure("radius").unwrap_or_default();
    crowd.within(centre, radius).map(|(enemy, _)| enemy).collect()
}

/// Spreads them evenly over the ring, by two sequences that never repeat.
fn place_enemy(
    summoned: On<Summoned>,
    hero: Single<&Position, With<Hero>>,
    mut count: Local<f64>,
    mut commands: Commands,
) {
    *count += 1.0;
    let [turn, depth] = [0.754_877_666, 0.569_840_291].map(|step| (*count * step).fract() as f32);
    let distance = RING.0.powi(2).lerp(RING.1.powi(2), depth).sqrt();
    let at = hero.0 + Vec2::from_angle(turn * TAU) * distance;
    commands.entity(summoned.entity).insert((Enemy, Position(at)));
}

fn place_projectile(
    launched: On<Launched>,
    positions: Query<&Position>,
    crowd: Res<Crowd>,
    mut commands: Commands,
) {
    let Some(&from) = launched.source.and_then(|source| positions.get(source).ok()) else { return };
    let input = |name| launched.input(name).unwrap_or_default().to_f64() as f32;
    let goal = launched.place().map(Vec3::truncate);
    let aim = goal.or_else(|| crowd.nearest(*from, SIGHT).map(|(_, at)| at));
    let ahead = aim.and_then(|aim| (aim - *from).try_normalize()).unwrap_or(Vec2::X);
    let velocity = Vec2::from_angle(input("turn") * TAU).rotate(ahead) * input("speed");
    commands.spawn((launched.projectile, from, Flight { velocity, goal }));
}

fn steer(
    time: Res<Time>,
    steering: Res<Steering>,
    hero: Single<(&mut Position, &Speed, &Health), With<Hero>>,
) {
    let (mut at, speed, health) = hero.into_inner();
    if health.0 > 0.0 {
        at.0 += steering.0.normalize_or_zero() * speed.0 * time.delta_secs();
    }
}

fn chase(
    time: Res<Time>,
    hero: Single<&Position, (With<Hero>, Without<Enemy>)>,
    enemies: Query<(Entity, &mut Position, &Speed), With<Enemy>>,
    mut crowd: ResMut<Crowd>,
) {
    crowd.refill(enemies.iter().map(|(enemy, at, _)| (enemy, at.0)));
    for (enemy, mut at, speed) in enemies {
        let step = (hero.0 - at.0).clamp_length_max(speed.0 * time.delta_secs());
        // Half of those who are blocked try their left, and half their right.
        let aside = if enemy.index_u32() % 2 == 0 { step.perp() } else { -step.perp() };
        let mut ways = [at.0 + step, at.0 + aside / 2.0].into_iter();
        at.0 = ways.find(|&to| crowd.try_move(enemy, at.0, to)).unwrap_or(at.0);
    }
}

fn fly(
    time: Res<Time>,
    crowd: Res<Crowd>,
    projectiles: Query<(Entity, &mut Position, &Flight)>,
    mut commands: Commands,
) {
    for (projectile, mut at, flight) in projectiles {
        let step = flight.velocity * time.delta_secs();
        // In strides, so that a slow frame does not carry it past anyone.
        let strides = (step.length() / BOLT_RADIUS).ceil().max(1.0);
        let mut path = (1..=strides as u32).map(|stride| at.0 + step * stride as f32 / strides);
        let burst = path.find(|&here| match flight.goal {
            Some(goal) => here.distance(goal) <= BOLT_RADIUS,
            None => crowd.within(here, BOLT_RADIUS).next().is_some(),
        });
        at.0 += step;
        if let Some(here) = burst {
            commands.entity(projectile).deliver(Delivery::new().at(here.extend(0.0))).despawn();
        }
    }
}

/// Uses each ability that is marked `auto` whenever it is ready.
fn attack(hero: Single<Entity, With<Hero>>, gameplay: Res<Gameplay>, mut commands: Commands) {
    let rules = gameplay.rules();
    for status in gameplay.action_bar(*hero, None).into_iter().flatten() {
        if status.is_ready() && is_marked(rules, status.ability, "auto") {
            commands.entity(*hero).use_ability(rules.name(status.ability).to_owned());
        }
    }
}

fn is_marked(rules: &Rules, ability: AbilityId, mark: &str) -> bool {
    rules.meta(ability).is_some_and(|meta| meta.get(mark).is_some())
}

/// The upgrades that the hero has to choose between now.
pub fn offers(gameplay: &Gameplay, hero: Entity) -> Vec<AbilityId> {
    let ready = gameplay.action_bar(hero, None).into_iter().flatten().filter(|it| it.is_ready());
    let abilities = ready.map(|status| status.ability);
    abilities.filter(|&ability| is_marked(gameplay.rules(), ability, "upgrade")).collect()
}
