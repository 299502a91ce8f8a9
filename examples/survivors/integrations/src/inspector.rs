//! The inspector, read and clicked as a person would, with egui and no window.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_egui::egui::{self, Pos2, Shape};
use bevy_massforge::Inspector;
use bevy_massforge::massforge::{Recording, Replay};
use bevy_massforge::prelude::*;

const RULES: &str = r#"
    attributes = { health = { default = 100, lethal = true }, speed = { default = 5, min = 0 } }
    abilities.dash.cooldown = "8s"
    templates = { scout = { abilities = ["dash"] }, orc = {} }

    [effects.frostbite]
    duration = "6s"
    period = "1s"
    tags = ["state.cold"]
    modifiers = [{ attribute = "speed", percent = -40 }]
    on_pulse = [{ damage = 7 }]
"#;

struct Screen {
    app: App,
    context: egui::Context,
    texts: Vec<(String, Pos2)>,
}

fn collect(shape: &Shape, texts: &mut Vec<(String, Pos2)>) {
    match shape {
        Shape::Text(text) => {
            texts.push((text.galley.text().to_owned(), text.visual_bounding_rect().center()))
        }
        Shape::Vec(shapes) => shapes.iter().for_each(|shape| collect(shape, texts)),
        _ => {}
    }
}

impl Screen {
    fn new() -> Self {
        // The inspector must show events that the game does not publish.
        let plugin =
            MassforgePlugin::new(Rules::from_toml(RULES).unwrap()).with_events(EventKind::Died);
        let mut app = App::new();
        app.add_plugins((TimePlugin, plugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(250)))
            .init_resource::<Inspector>()
            .update();
        Self { app, context: egui::Context::default(), texts: Vec::new() }
    }

    fn draw(&mut self, events: Vec<egui::Event>) {
        let input = egui::RawInput { events, predicted_dt: 0.1, ..default() };
        let mut output = self.context.run_ui(input, |ui| Inspector::show(self.app.world_mut(), ui));
        output.textures_delta.clear();
        self.texts.clear();
        output.shapes.iter().for_each(|clipped| collect(&clipped.shape, &mut self.texts));
    }

    #[track_caller]
    fn find(&mut self, wanted: &str) -> Pos2 {
        (0..3).for_each(|_| self.draw(Vec::new()));
        let found = self.texts.iter().find(|(text, _)| text.contains(wanted));
        found.unwrap_or_else(|| panic!("no `{wanted}` among {:?}", self.texts)).1
    }

    #[track_caller]
    fn click(&mut self, text: &str) {
        let (pos, button) = (self.find(text), egui::PointerButton::Primary);
        self.draw(vec![egui::Event::PointerMoved(pos)]);
        for pressed in [true, false] {
            self.draw(vec![egui::Event::PointerButton {
                pos,
                button,
                pressed,
                modifiers: default(),
            }]);
        }
    }

    fn play(&mut self, seconds: u32) {
        (0..4 * seconds).for_each(|_| self.app.update());
    }
}

#[test]
fn a_combatant_is_picked_given_an_effect_and_explained() {
    let mut screen = Screen::new();
    let world = screen.app.world_mut();
    world.spawn(Combatant::new("orc"));
    let scout = world
        .commands()
        .spawn((Name::new("Wren"), Combatant::new("scout")))
        .use_ability("dash")
        .id();
    world.flush();
    for text in ["Combatants", "Wren", "Choose an effect", "frostbite", "Apply"] {
        screen.click(text);
    }
    screen.play(2);
    screen.click("speed = 3");
    let expected =
        ["health = 86", "base 5", "Percent -40 from frostbite", "min 0", "state.cold ×1"];
    let timers = ["frostbite ×1", "4.0 s", "dash", "6.0 s", "cooldown"];
    let events = ["0.00 applied frostbite", "2.00 damaged amount 7 (frostbite)"];
    expected.iter().chain(&timers).chain(&events).for_each(|text| _ = screen.find(text));

    screen.app.world_mut().despawn(scout);
    screen.click("Apply");
    screen.find("is not a combatant");
    screen.find("despawned");
}

#[test]
fn a_recording_replays_and_is_never_overwritten() {
    let (mut screen, folder) = (Screen::new(), tempfile::tempdir().unwrap());
    let path = folder.path().join("fight.rec");
    screen.app.world_mut().resource_mut::<Inspector>().recording_path = path.display().to_string();
    screen.click("Record");
    screen.app.world_mut().commands().spawn(Combatant::new("orc")).apply_effect("frostbite");
    screen.app.world_mut().flush();
    screen.play(3);
    screen.click("Stop recording");
    screen.click("Record");
    screen.find("exists");

    let mut replay =
        Replay::new(&Recording::from_bytes(std::fs::read(path).unwrap()).unwrap()).unwrap();
    replay.play().unwrap();
    assert_eq!(
        replay.world().state_hash(),
        screen.app.world().resource::<Gameplay>().engine().state_hash()
    );
}
