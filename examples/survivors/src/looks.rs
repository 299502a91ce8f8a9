//! What there is to see: colours from the rules' `meta`, and what cues and hits leave behind.

use bevy::prelude::*;
use bevy_massforge::RulesLoaded;
use bevy_massforge::massforge::{InstanceHandle, Meta};
use bevy_massforge::prelude::*;

use crate::arena::{Hero, Position};

/// Seconds of game time that a number or a ring lasts.
const FADE: f32 = 0.7;
/// More than this would hide the fight.
const MOST_NUMBERS: usize = 120;

#[derive(Component)]
pub struct Tint(pub LinearRgba);

/// A mark for each effect with `meta` that a combatant has.
#[derive(Component, Default)]
pub struct Icons(pub Vec<(InstanceHandle, LinearRgba)>);

/// Goes from 0 to 1, and then the entity is despawned.
#[derive(Component, Default)]
pub struct Age(pub f32);

#[derive(Component)]
#[require(Age)]
pub struct Ring(pub f32);

#[derive(Component)]
#[require(Age)]
pub struct DamageNumber {
    pub amount: i64,
    pub is_critical: bool,
    pub is_on_hero: bool,
}

pub fn plugin(app: &mut App) {
    app.register_required_components::<Combatant, Icons>()
        .add_observer(show_cue)
        .add_observer(forget_tints)
        .add_observer(clear_last_run)
        .add_systems(Update, (tint, show_hits, fade).in_set(GameplaySystems::Read));
}

pub fn text<'a>(meta: Option<&'a Meta>, key: &str) -> Option<&'a str> {
    meta?.get(key)?.as_str()
}

fn color(meta: Option<&Meta>) -> LinearRgba {
    text(meta, "color").and_then(|hex| Srgba::hex(hex).ok()).unwrap_or(Srgba::WHITE).into()
}

fn clear_last_run(_: On<Add, Hero>, fading: Query<Entity, With<Age>>, mut commands: Commands) {
    fading.iter().for_each(|entity| commands.entity(entity).try_despawn());
}

fn forget_tints(
    _: On<RulesLoaded>,
    tinted: Query<Entity, (With<Tint>, With<Combatant>)>,
    mut commands: Commands,
) {
    tinted.iter().for_each(|entity| _ = commands.entity(entity).remove::<Tint>());
}

fn tint(
    combatants: Query<(Entity, &Combatant), Without<Tint>>,
    projectiles: Query<(Entity, &Projectile), Without<Tint>>,
    gameplay: Res<Gameplay>,
    mut commands: Commands,
) {
    let rules = gameplay.rules();
    for (entity, combatant) in combatants {
        if let Ok(template) = rules.template(&combatant.template) {
            commands.entity(entity).try_insert(Tint(color(rules.meta(template))));
        }
    }
    for (entity, projectile) in projectiles {
        if let Some(status) = projectile.status(&gameplay) {
            commands.entity(entity).try_insert(Tint(color(rules.meta(status.effect))));
        }
    }
}

fn show_cue(
    cue: On<GameplayCue>,
    mut combatants: Query<(&Position, &mut Icons)>,
    mut commands: Commands,
) {
    let Ok((&position, mut icons)) = combatants.get_mut(cue.entity) else { return };
    match cue.kind {
        CueKind::Began(instance) => icons.0.push((instance, color(Some(&cue.meta)))),
        CueKind::Ended(instance) => icons.0.retain(|&(other, _)| other != instance),
        CueKind::Action if &*cue.name == "blast" => {
            let at = cue.place().map(Vec3::truncate).map_or(position, Position);
            let radius = cue.input("radius").unwrap_or_default().to_f64() as f32;
            commands.spawn((Ring(radius), at, Tint(color(Some(&cue.meta)))));
        }
        _ => {}
    }
}

fn show_hits(
    mut hits: MessageReader<Damaged>,
    victims: Query<(&Position, Has<Hero>)>,
    shown: Query<(), With<DamageNumber>>,
    mut commands: Commands,
) {
    let room = MOST_NUMBERS.saturating_sub(shown.count());
    let stride = hits.len().div_ceil(room.max(1)).max(1);
    for hit in hits.read().step_by(stride).take(room) {
        if let Ok((&at, is_on_hero)) = victims.get(hit.entity) {
            let amount = (hit.amount.to_f64() + hit.overkill.to_f64()).round() as i64;
            let is_critical = hit.labels.contains("critical");
            commands.spawn((DamageNumber { amount, is_critical, is_on_hero }, at));
        }
    }
    hits.clear();
}

fn fade(time: Res<Time>, fading: Query<(Entity, &mut Age)>, mut commands: Commands) {
    for (entity, mut age) in fading {
        age.0 += time.delta_secs() / FADE;
        if age.0 >= 1.0 {
            commands.entity(entity).despawn();
        }
    }
}
