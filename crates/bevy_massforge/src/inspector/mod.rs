//! A window on one combatant, drawn with bevy_egui.

mod sheet;

use std::fs::File;
use std::io::{BufWriter, Write};

use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;
use bevy_egui::egui::{self, Ui};
use bevy_egui::{EguiContext, EguiPrimaryContextPass, PrimaryEguiContext};
use massforge::{Action, Recorder};

use crate::calls::GameplayError;
use crate::combatant::Combatant;
use crate::gameplay::Gameplay;
use crate::publish;
use crate::world::GameplayWorld;

/// Shows the [`Inspector`] as a window. Add it beside bevy_egui's `EguiPlugin`.
#[derive(Clone, Copy, Debug, Default)]
pub struct InspectorPlugin;

impl Plugin for InspectorPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Inspector>().add_systems(EguiPrimaryContextPass, window);
    }
}

/// What the inspector shows. Set `selected` from your own picking.
#[derive(Resource, Debug)]
pub struct Inspector {
    /// Whether its window is open. It is at first.
    pub open: bool,
    /// The combatant that it shows.
    pub selected: Option<Entity>,
    /// The file that the next recording goes to. One that exists is never overwritten.
    pub recording_path: String,
    search: String,
    effect: String,
    /// How the last button's work went.
    outcome: String,
}

impl Default for Inspector {
    fn default() -> Self {
        Self {
            open: true,
            selected: None,
            recording_path: "gameplay.rec".to_owned(),
            search: String::new(),
            effect: String::new(),
            outcome: String::new(),
        }
    }
}

fn window(
    world: &mut World,
    contexts: &mut QueryState<&mut EguiContext, With<PrimaryEguiContext>>,
) {
    let Ok(context) = contexts.single_mut(world).map(|mut it| it.get_mut().clone()) else { return };
    let mut open = world.resource::<Inspector>().open;
    let window = egui::Window::new("Gameplay").default_size([340.0, 560.0]).vscroll(true);
    if window.open(&mut open).show(&context, |ui| Inspector::show(world, ui)).is_none() {
        publish::keep_history(world, None);
    }
    world.resource_mut::<Inspector>().open = open;
}

impl Inspector {
    /// Draws the inspector into a panel of your own, for which you need no [`InspectorPlugin`].
    ///
    /// # Panics
    /// Without the [`MassforgePlugin`](crate::MassforgePlugin).
    pub fn show(world: &mut World, ui: &mut Ui) {
        world.init_resource::<Self>();
        world.resource_scope(|world, mut inspector: Mut<Self>| {
            inspector.offer_recording(world, ui);
            ui.collapsing("Combatants", |ui| inspector.offer_combatants(world, ui));
            publish::keep_history(world, inspector.selected);
            if let Some(entity) = inspector.selected {
                ui.heading(title(world, entity));
                inspector.offer_effects(world, ui, entity);
            }
            if !inspector.outcome.is_empty() {
                ui.label(&inspector.outcome);
            }
            inspector.selected.into_iter().for_each(|entity| sheet::show(world, ui, entity));
        });
    }

    fn offer_recording(&mut self, world: &mut World, ui: &mut Ui) {
        ui.horizontal(|ui| {
            let mut gameplay = world.resource_mut::<Gameplay>();
            let is_recording = gameplay.engine().is_recording();
            if ui.button(if is_recording { "Stop recording" } else { "Record" }).clicked() {
                let done = self.switch_recording(&mut gameplay);
                self.outcome = done.unwrap_or_else(|why| format!("{}: {why}", self.recording_path));
            }
            ui.add_enabled(!is_recording, egui::TextEdit::singleline(&mut self.recording_path));
        });
    }

    fn switch_recording(
        &self,
        gameplay: &mut Gameplay,
    ) -> Result<String, Box<dyn std::error::Error>> {
        let path = &self.recording_path;
        gameplay.check_authority()?;
        if !gameplay.engine().is_recording() {
            gameplay
                .start_recording(Recorder::to_writer(BufWriter::new(File::create_new(path)?)))?;
            return Ok(format!("Recording to {path}"));
        }
        // The game may have started one that is in memory, and stopping would be the end of it.
        if let Ok(recorded) = gameplay.engine().recorded() {
            File::create_new(path)?.write_all(&recorded)?;
        }
        gameplay.stop_recording()?;
        Ok("The recording is complete. `massforge replay` plays it.".to_owned())
    }

    fn offer_combatants(&mut self, world: &mut World, ui: &mut Ui) {
        ui.add(egui::TextEdit::singleline(&mut self.search).hint_text("Name or template"));
        let mut combatants = world.query::<(Entity, &Combatant, Option<&Name>)>();
        let matching = combatants.iter(world).filter(|(_, combatant, name)| {
            combatant.template.contains(&self.search)
                || name.is_some_and(|name| name.contains(&self.search))
        });
        let found: Vec<_> = matching.map(|(entity, ..)| entity).collect();
        let height = ui.spacing().interact_size.y;
        let list = egui::ScrollArea::vertical().max_height(8.0 * height).auto_shrink([false, true]);
        list.show_rows(ui, height, found.len(), |ui, rows| {
            for &entity in &found[rows] {
                ui.selectable_value(&mut self.selected, Some(entity), title(world, entity));
            }
        });
    }

    fn offer_effects(&mut self, world: &mut World, ui: &mut Ui, entity: Entity) {
        ui.horizontal(|ui| {
            let rules = world.resource::<Gameplay>().rules();
            let chosen = if self.effect.is_empty() { "Choose an effect" } else { &self.effect };
            egui::ComboBox::from_id_salt("effect").selected_text(chosen).show_ui(ui, |ui| {
                for name in rules.effects().map(|effect| rules.name(effect)) {
                    ui.selectable_value(&mut self.effect, name.to_owned(), name);
                }
            });
            if ui.add_enabled(!self.effect.is_empty(), egui::Button::new("Apply")).clicked() {
                let applied = apply(world, entity, &self.effect);
                self.outcome = applied.err().map(|why| why.to_string()).unwrap_or_default();
            }
        });
    }
}

fn apply(world: &mut World, entity: Entity, effect: &str) -> Result<(), GameplayError> {
    let gameplay = world.resource::<Gameplay>();
    gameplay.check_authority()?;
    let action = Action::apply(gameplay.rules().effect(effect)?).on(gameplay.handle(entity)?);
    world.with_engine(|engine| engine.perform(&action))?;
    Ok(())
}

fn title(world: &World, entity: Entity) -> String {
    let template = world.get::<Combatant>(entity).map(|combatant| &*combatant.template);
    let name = world.get::<Name>(entity).map(Name::as_str).or(template);
    format!("{} {entity}", name.unwrap_or("entity"))
}
