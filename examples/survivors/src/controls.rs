//! The keyboard and the mouse.

use bevy::prelude::*;
use bevy_egui::input::{egui_wants_any_keyboard_input, egui_wants_any_pointer_input};
use bevy_massforge::Inspector;
use bevy_massforge::prelude::*;

use crate::arena::{self, Hero, Movement, Steering};
use crate::crowd::Crowd;
use crate::hud::Notice;
use crate::{looks, saving};

pub const HELP: &str = "WASD move   P pause   T slow   F5 save   F9 load   R restart   \
                        I inspect the hero   right click inspect an enemy";
const SAVE_FILE: &str = "survivors.save.ron";

#[derive(Resource, Default)]
pub struct Pace {
    pub is_paused: bool,
    pub is_slow: bool,
}

/// The place in the arena that the mouse is over.
#[derive(Resource, Default)]
struct Cursor(Vec2);

pub fn plugin(app: &mut App) {
    let keys = (steer, cast, choose, run_menu).chain().run_if(not(egui_wants_any_keyboard_input));
    let mouse = pick.run_if(not(egui_wants_any_pointer_input));
    app.init_resource::<Pace>()
        .init_resource::<Cursor>()
        .add_systems(Update, (track_cursor, keys, mouse).chain().before(Movement))
        .add_systems(Update, keep_pace.in_set(GameplaySystems::Read));
}

fn track_cursor(
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    mut cursor: ResMut<Cursor>,
) {
    let in_arena = |at| camera.0.viewport_to_world_2d(camera.1, at).ok();
    cursor.0 = window.cursor_position().and_then(in_arena).unwrap_or(cursor.0);
}

fn steer(keys: Res<ButtonInput<KeyCode>>, mut steering: ResMut<Steering>) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    steering.0 = vec2(axis(KeyCode::KeyA, KeyCode::KeyD), axis(KeyCode::KeyS, KeyCode::KeyW));
}

/// An ability's `key` is a letter, or a name from `KeyCode`.
fn cast(
    keys: Res<ButtonInput<KeyCode>>,
    hero: Single<Entity, With<Hero>>,
    cursor: Res<Cursor>,
    gameplay: Res<Gameplay>,
    mut commands: Commands,
) {
    let rules = gameplay.rules();
    for pressed in keys.get_just_pressed().map(|key| format!("{key:?}")) {
        for ability in rules.abilities() {
            let meta = rules.meta(ability);
            if looks::text(meta, "key") == Some(pressed.trim_start_matches("Key")) {
                let usage = Usage::new(rules.name(ability).to_owned());
                let is_aimed = meta.is_some_and(|meta| meta.get("aimed").is_some());
                let usage = if is_aimed { usage.at(cursor.0.extend(0.0)) } else { usage };
                commands.entity(*hero).use_ability(usage);
            }
        }
    }
}

fn choose(
    keys: Res<ButtonInput<KeyCode>>,
    hero: Single<Entity, With<Hero>>,
    gameplay: Res<Gameplay>,
    mut commands: Commands,
) {
    let digits = [KeyCode::Digit1, KeyCode::Digit2, KeyCode::Digit3, KeyCode::Digit4];
    let mut offers = arena::offers(&gameplay, *hero).into_iter().zip(digits);
    if let Some((offer, _)) = offers.find(|&(_, key)| keys.just_pressed(key)) {
        commands.entity(*hero).use_ability(gameplay.rules().name(offer).to_owned());
    }
}

fn run_menu(
    keys: Res<ButtonInput<KeyCode>>,
    hero: Single<Entity, With<Hero>>,
    mut pace: ResMut<Pace>,
    mut inspector: ResMut<Inspector>,
    mut commands: Commands,
) {
    let with_file = |work: fn(&mut World, &std::path::Path) -> Result, done: &'static str| {
        move |world: &mut World| {
            let failed = work(world, SAVE_FILE.as_ref()).err();
            let text = failed.map_or(done.to_owned(), |why| format!("{SAVE_FILE}: {why}"));
            world.insert_resource(Notice::passing(text));
        }
    };
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::KeyP => pace.is_paused = !pace.is_paused,
            KeyCode::KeyT => pace.is_slow = !pace.is_slow,
            KeyCode::KeyR => commands.run_system_cached(arena::start),
            KeyCode::KeyI => (inspector.open, inspector.selected) = (!inspector.open, Some(*hero)),
            KeyCode::F5 => commands.queue(with_file(saving::save, "Saved")),
            KeyCode::F9 => commands.queue(with_file(saving::load, "Loaded")),
            _ => {}
        }
    }
}

fn pick(
    buttons: Res<ButtonInput<MouseButton>>,
    cursor: Res<Cursor>,
    crowd: Res<Crowd>,
    mut inspector: ResMut<Inspector>,
) {
    if buttons.just_pressed(MouseButton::Right)
        && let Some((enemy, _)) = crowd.nearest(cursor.0, 40.0)
    {
        (inspector.open, inspector.selected) = (true, Some(enemy));
    }
}

/// Gameplay follows Bevy's virtual clock, so this is all that a pause takes.
fn keep_pace(
    pace: Res<Pace>,
    hero: Single<Entity, With<Hero>>,
    gameplay: Res<Gameplay>,
    mut time: ResMut<Time<Virtual>>,
) {
    time.set_relative_speed(if pace.is_slow { 0.25 } else { 1.0 });
    if pace.is_paused || !arena::offers(&gameplay, *hero).is_empty() {
        time.pause();
    } else {
        time.unpause();
    }
}
