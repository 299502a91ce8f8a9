use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_massforge::massforge::Meta;
use bevy_massforge::prelude::*;

use crate::game::{Game, rules};

const RULES: &str = r#"
    attributes.health = { default = 100, lethal = true }
    effects.burning = { duration = "2s", period = "1s", meta = { icon = "flame" } }
    effects.unseen = { duration = "2s", period = "1s" }
    abilities.roar = { on_execute = [{ cue = "sfx.roar", inputs = { volume = 3 } }], meta = { icon = "mouth" } }
    templates.imp = { on_death = "despawn", abilities = ["roar"] }
"#;

fn stage(plugin: fn(MassforgePlugin) -> MassforgePlugin) -> (Game, Entity) {
    let mut game = Game::with(App::new(), plugin(MassforgePlugin::new(rules(RULES))));
    game.keep::<GameplayCue>();
    let imp = game.spawn("imp");
    game.apply(imp, "unseen");
    game.apply(imp, Application::new("burning").by(imp));
    (game, imp)
}

fn shown(game: &Game) -> Vec<String> {
    let describe = |cue: &GameplayCue| {
        let kind = match cue.kind {
            CueKind::Began(_) => "began",
            CueKind::Pulsed(_) => "pulsed",
            CueKind::Ended(_) => "ended",
            _ => "ran",
        };
        format!("{} {kind} {}", cue.name, cue.meta.get("icon").and_then(Meta::as_str).unwrap())
    };
    game.kept().iter().map(describe).collect()
}

const BEGAN: &str = "burning began flame";
const PULSED: &str = "burning pulsed flame";
const ENDED: &str = "burning ended flame";

#[test]
fn an_effect_with_meta_gives_cues_though_no_other_kind_is_published() {
    let (mut game, imp) = stage(|plugin| plugin.with_events(EventKind::Cue));
    game.play(3);
    assert_eq!(shown(&game), [BEGAN, PULSED, PULSED, ENDED]);
    assert!(
        game.kept::<GameplayCue>().iter().all(|cue| (cue.entity, cue.source) == (imp, Some(imp)))
    );
    assert_eq!(game.kinds(), []);
}

#[test]
fn cues_are_left_out_with_their_kind() {
    let (mut game, _) = stage(|plugin| plugin.with_events(EventKind::Applied));
    game.play(3);
    assert!(shown(&game).is_empty());
}

#[test]
fn the_action_has_its_inputs_and_the_meta_of_its_origin_and_death_ends_an_effect() {
    #[derive(Resource, Default)]
    struct Volume(Option<Number>);

    let (mut game, imp) = stage(|plugin| plugin);
    game.0.init_resource::<Volume>().world_mut().entity_mut(imp).observe(
        |cue: On<GameplayCue>, mut volume: ResMut<Volume>| {
            volume.0 = volume.0.or(cue.input("volume"))
        },
    );
    game.cast(imp, "roar");
    game.hit(imp, 100);
    game.play(1);
    assert_eq!(shown(&game), [BEGAN, "sfx.roar ran mouth", ENDED]);
    assert_eq!(game.world().resource::<Volume>().0, Some(3.into()));
}

#[test]
fn a_load_ends_the_cues_that_there_were_and_begins_its_own() {
    let (mut game, imp) = stage(|plugin| plugin);
    let save = game.gameplay().engine().save().unwrap();
    let now = game.world().load_gameplay(&save, OnMisfit::Refuse, |_| None).unwrap().entities;
    game.0.update();
    assert_eq!(shown(&game), [BEGAN, ENDED, BEGAN]);
    let places = game.kept::<GameplayCue>().iter().map(|cue| cue.entity);
    assert_eq!(Vec::from_iter(places), [imp, imp, now[&imp]]);
}

#[test]
fn a_cue_comes_once_however_often_its_frame_is_played() {
    let (mut game, imp) = stage(|plugin| plugin);
    let checkpoint = game.world().checkpoint_gameplay().unwrap();
    for seconds in [1, 3, 1, 3] {
        game.world().roll_back_gameplay(&checkpoint).unwrap();
        game.play(seconds);
    }
    assert_eq!(shown(&game), [BEGAN, PULSED, PULSED, ENDED]);

    // A correction adds what the prediction lacked.
    game.world().roll_back_gameplay(&checkpoint).unwrap();
    game.cast(imp, "roar");
    game.play(3);
    assert_eq!(shown(&game)[4..], ["sfx.roar ran mouth"]);
}

#[test]
fn a_cue_that_is_unread_at_a_reload_keeps_its_name() {
    let (mut game, imp) = stage(|plugin| plugin);
    game.cast(imp, "roar");
    let longer = format!("abilities.bark.on_execute = [{{ cue = 'sfx.bark' }}]\n{RULES}");
    game.world().set_rules(&rules(&longer), OnMisfit::Refuse).unwrap();
    game.0.update();
    assert_eq!(shown(&game), [BEGAN, "sfx.roar ran mouth"]);
    let name = |told: &GameplayEvent| match *told.event.detail() {
        Detail::Cue { cue, .. } => Some(game.gameplay().engine().name(cue)),
        _ => None,
    };
    assert_eq!(Vec::from_iter(game.kept().iter().filter_map(name)), ["sfx.roar"]);
}
