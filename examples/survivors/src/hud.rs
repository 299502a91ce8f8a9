//! Text and bars, drawn with egui.

use bevy::prelude::*;
use bevy_egui::egui::{self, Align2, Color32, FontId, ProgressBar, RichText, Ui};
use bevy_egui::{EguiContexts, EguiPrimaryContextPass};
use bevy_massforge::massforge::Countdown;
use bevy_massforge::prelude::*;
use bevy_massforge::{RulesLoaded, RulesRejected};

use crate::arena::{self, Enemy, Hero, Position};
use crate::controls::{HELP, Pace};
use crate::looks::{self, Age, DamageNumber};

/// A line for the player, and for how many more seconds.
#[derive(Resource, Default)]
pub struct Notice(String, f32);

impl Notice {
    pub fn passing(text: String) -> Self {
        Self(text, 4.0)
    }
}

pub fn plugin(app: &mut App) {
    let of_hero = (status, action_bar, level_up).chain().run_if(rules_loaded);
    app.init_resource::<Notice>()
        .add_observer(|_: On<RulesLoaded>, mut notice: ResMut<Notice>| {
            *notice = Notice::passing("Rules loaded".to_owned());
        })
        .add_observer(|rejected: On<RulesRejected>, mut notice: ResMut<Notice>| {
            *notice = Notice(rejected.reason.clone(), f32::INFINITY);
        })
        .add_systems(EguiPrimaryContextPass, (damage_numbers, of_hero, notice).chain());
}

fn panel<T>(context: &egui::Context, anchor: Align2, contents: impl FnOnce(&mut Ui) -> T) -> T {
    let area = egui::Area::new(egui::Id::new(anchor)).anchor(anchor, anchor.to_sign() * -10.0);
    area.show(context, |ui| egui::Frame::popup(ui.style()).show(ui, contents).inner).inner
}

fn bar(share: f64, color: Color32, text: String) -> ProgressBar {
    ProgressBar::new(share as f32).fill(color).text(text).desired_width(200.0)
}

fn countdown(left: Countdown, name: &str) -> ProgressBar {
    let text = format!("{name} {:.1}", left.remaining.as_secs_f64());
    bar(left.fraction_left().to_f64(), Color32::from_gray(90), text)
}

fn damage_numbers(
    mut contexts: EguiContexts,
    camera: Single<(&Camera, &GlobalTransform)>,
    numbers: Query<(&DamageNumber, &Position, &Age)>,
) -> Result {
    let painter = contexts.ctx_mut()?.layer_painter(egui::LayerId::background());
    for (number, at, age) in numbers {
        let Ok(at) = camera.0.world_to_viewport(camera.1, at.extend(0.0)) else { continue };
        let (size, color) = match number {
            DamageNumber { is_on_hero: true, .. } => (16.0, Color32::RED),
            DamageNumber { is_critical: true, .. } => (20.0, Color32::YELLOW),
            DamageNumber { .. } => (12.0, Color32::WHITE),
        };
        let at = egui::pos2(at.x, at.y - 6.0 - 20.0 * age.0);
        let color = color.gamma_multiply(1.0 - age.0.powi(3));
        painter.text(at, Align2::CENTER_BOTTOM, number.amount, FontId::proportional(size), color);
    }
    Ok(())
}

fn status(
    mut contexts: EguiContexts,
    hero: Single<Entity, With<Hero>>,
    enemies: Query<(), With<Enemy>>,
    gameplay: Res<Gameplay>,
    pace: Res<Pace>,
) -> Result {
    let read = |name| gameplay.attribute(*hero, name).unwrap_or_default().to_f64();
    panel(contexts.ctx_mut()?, Align2::RIGHT_TOP, |ui| {
        let (health, most) = (read("health"), read("max_health"));
        ui.add(bar(health / most, Color32::DARK_RED, format!("{health:.0} / {most:.0}")));
        let level = format!("Level {}", read("level"));
        ui.add(bar(read("xp") / read("xp_needed"), Color32::DARK_BLUE, level));
        for buff in gameplay.buff_bar(*hero, Some("status")).into_iter().flatten() {
            let name = gameplay.rules().name(buff.status.effect);
            ui.add(countdown(buff.status.duration.unwrap_or_default(), name));
        }
        ui.label(format!("{} enemies, {} slain", enemies.count(), read("kills")));
        if pace.is_paused || pace.is_slow {
            ui.label(if pace.is_paused { "Paused" } else { "Slowed" });
        }
    });
    Ok(())
}

fn action_bar(
    mut contexts: EguiContexts,
    hero: Single<Entity, With<Hero>>,
    gameplay: Res<Gameplay>,
) -> Result {
    let rules = gameplay.rules();
    panel(contexts.ctx_mut()?, Align2::CENTER_BOTTOM, |ui| {
        ui.horizontal(|ui| {
            for status in gameplay.action_bar(*hero, None).into_iter().flatten() {
                let Some(key) = looks::text(rules.meta(status.ability), "key") else { continue };
                let name = format!("[{key}] {}", rules.name(status.ability));
                let ready = status.is_ready().then(|| bar(1.0, Color32::DARK_GREEN, name.clone()));
                ui.add(ready.unwrap_or_else(|| countdown(status.wait, &name)));
            }
        });
        ui.label(HELP);
    });
    Ok(())
}

fn level_up(
    mut contexts: EguiContexts,
    hero: Single<Entity, With<Hero>>,
    gameplay: Res<Gameplay>,
    mut commands: Commands,
) -> Result {
    let (context, offers) = (contexts.ctx_mut()?, arena::offers(&gameplay, *hero));
    if !gameplay.is_alive(*hero) {
        panel(context, Align2::CENTER_CENTER, |ui| ui.heading("You fell. R starts again."));
    } else if !offers.is_empty() {
        panel(context, Align2::CENTER_CENTER, |ui| -> Result {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            ui.heading("Choose an upgrade");
            for (key, offer) in (1..).zip(offers) {
                let name = gameplay.rules().name(offer);
                let text = gameplay.tooltip(offer, *hero, None)?.unwrap_or_default();
                if ui.button(RichText::new(format!("[{key}] {name}: {text}")).size(16.0)).clicked()
                {
                    commands.entity(*hero).use_ability(name.to_owned());
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn notice(mut contexts: EguiContexts, mut notice: ResMut<Notice>, time: Res<Time<Real>>) -> Result {
    if notice.1 > 0.0 {
        notice.1 -= time.delta_secs().min(0.5);
        let text = egui::Label::new(RichText::new(&notice.0).monospace()).extend();
        panel(contexts.ctx_mut()?, Align2::CENTER_TOP, |ui| ui.add(text));
    }
    Ok(())
}
