//! All that there is to read about one combatant.

use std::fmt::Write;

use bevy_ecs::prelude::*;
use bevy_egui::egui::{CollapsingHeader, Grid, ProgressBar, RichText, Ui};
use massforge::{Countdown, Explanation, FieldValue, Origin};

use crate::events::GameplayEvent;
use crate::gameplay::Gameplay;
use crate::herald::Herald;

type Engine = massforge::World;

pub(super) fn show(world: &World, ui: &mut Ui, entity: Entity) {
    let gameplay = world.resource::<Gameplay>();
    let engine = gameplay.engine();
    match gameplay.handle(entity) {
        Ok(handle) => {
            if !engine.is_alive(handle) {
                ui.label("Dead");
            }
            section(ui, "Attributes", |ui| attributes(engine, ui, handle));
            section(ui, "Tags", |ui| tags(engine, ui, handle));
            section(ui, "Effects", |ui| effects(engine, ui, handle));
            section(ui, "Abilities", |ui| abilities(engine, ui, handle));
        }
        Err(why) => _ = ui.label(why.to_string()),
    }
    section(ui, "Events", |ui| {
        for told in world.resource::<Herald>().history.events.iter().rev() {
            ui.label(describe(engine, told));
        }
    });
}

fn section(ui: &mut Ui, name: &str, contents: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(RichText::new(name).strong()).default_open(true).show(ui, contents);
}

fn attributes(engine: &Engine, ui: &mut Ui, handle: massforge::Entity) {
    for attribute in engine.rules().attributes() {
        let Some(explanation) = engine.explain(handle, attribute) else { continue };
        let name = engine.rules().name(attribute);
        let header = CollapsingHeader::new(format!("{name} = {}", explanation.current));
        header.id_salt(name).show(ui, |ui| explain(engine, ui, &explanation));
    }
}

fn explain(engine: &Engine, ui: &mut Ui, explanation: &Explanation) {
    ui.label(format!("base {}", explanation.base));
    for share in &explanation.modifiers {
        let effect = engine.rules().name(share.effect);
        let line = RichText::new(format!("{:?} {} from {effect}", share.operation, share.amount));
        ui.label(if share.beaten || share.overridden { line.strikethrough() } else { line });
    }
    for (name, bound) in [("min", explanation.min), ("max", explanation.max)] {
        bound.into_iter().for_each(|bound| _ = ui.label(format!("{name} {bound}")));
    }
}

fn tags(engine: &Engine, ui: &mut Ui, handle: massforge::Entity) {
    for (tag, count) in engine.tags(handle) {
        ui.label(format!("{} ×{count}", engine.name(tag)));
    }
}

fn effects(engine: &Engine, ui: &mut Ui, handle: massforge::Entity) {
    Grid::new("effects").show(ui, |ui| {
        for status in engine.effects(handle) {
            ui.label(format!("{} ×{}", engine.rules().name(status.effect), status.stacks));
            match status.duration {
                Some(duration) => countdown(ui, duration),
                None => _ = ui.label("infinite"),
            }
            status.shield.into_iter().for_each(|left| _ = ui.label(format!("shield {left}")));
            if status.suspended {
                ui.label("suspended");
            }
            ui.end_row();
        }
    });
}

fn abilities(engine: &Engine, ui: &mut Ui, handle: massforge::Entity) {
    Grid::new("abilities").show(ui, |ui| {
        for status in engine.action_bar(handle, None) {
            ui.label(engine.rules().name(status.ability));
            if !status.wait.is_over() {
                countdown(ui, status.wait);
            }
            let blockers = status.blockers().iter().map(|blocker| match blocker.name(engine) {
                Some(name) => format!("{} {name}", blocker.kind()),
                None => blocker.kind().to_owned(),
            });
            let blockers = blockers.collect::<Vec<_>>().join(", ");
            ui.label(if status.is_ready() { "ready" } else { &blockers });
            ui.end_row();
        }
    });
}

fn countdown(ui: &mut Ui, countdown: Countdown) {
    let bar = ProgressBar::new(countdown.fraction_left().to_f64() as f32).desired_width(100.0);
    ui.add(bar.text(format!("{:.1} s", countdown.remaining.as_secs_f64())));
}

fn describe(engine: &Engine, told: &GameplayEvent) -> String {
    let (event, rules) = (&told.event, engine.rules());
    let mut line = format!("{:.2} {}", event.time().as_secs_f64(), event.kind());
    event.detail().for_each_field(|field, value| {
        let _ = match value {
            FieldValue::Number(number) if number != 0.into() => write!(line, " {field} {number}"),
            FieldValue::Count(count) => write!(line, " {field} {count}"),
            FieldValue::Flag(flag) => write!(line, " {field} {flag}"),
            FieldValue::Attribute(id) => write!(line, " {}", rules.name(id)),
            FieldValue::Effect(id) => write!(line, " {}", rules.name(id)),
            FieldValue::Ability(id) => write!(line, " {}", rules.name(id)),
            FieldValue::DamageKind(id) => write!(line, " {}", rules.name(id)),
            FieldValue::CustomEvent(id) => write!(line, " {}", rules.name(id)),
            FieldValue::Template(id) => write!(line, " {}", rules.name(id)),
            FieldValue::Tag(tag) => write!(line, " {}", engine.name(tag)),
            FieldValue::Cue(cue) => write!(line, " {}", engine.name(cue)),
            FieldValue::Refusal(reason) => write!(line, " {reason}"),
            FieldValue::CancelReason(reason) => write!(line, " {reason}"),
            FieldValue::RemovalReason(reason) => write!(line, " {reason}"),
            FieldValue::Warning(warning) => write!(line, " {warning}"),
            _ => Ok(()),
        };
    });
    let origin = match event.origin() {
        Some(Origin::Effect(effect)) => Some(rules.name(effect)),
        Some(Origin::Ability(ability)) => Some(rules.name(ability)),
        _ => None,
    };
    line.extend(origin.map(|name| format!(" ({name})")));
    line
}
