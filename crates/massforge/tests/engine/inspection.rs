//! The promise: any value can be traced, and any entity shown whole.

use massforge::{Action, Inspection, Number};
use serde_json::json;

use crate::game::{Game, time};

const RULES: &str = r#"
    attributes.speed = { group = "combat", default = 100, min = 60 }
    effects.chill = { duration = "9s", period = "4s", tags = ["slow.chill", "cold"], modifiers = [{ attribute = "speed", percent = -20, strongest_of = "slow" }] }
    effects.freeze = { duration = "infinite", shield.amount = 7, modifiers = [{ attribute = "speed", percent = -50, strongest_of = "slow" }] }
    effects.root = { duration = "1s", modifiers = [{ attribute = "speed", override = 70 }] }
    abilities.ritual = { cast = "3s", cooldown = "9s", commit = "start" }
    templates.mage = { abilities = ["ritual"], regen = [{ attribute = "health", per_second = 2 }] }
"#;

#[test]
fn explain_shows_the_losers_and_the_clamp() {
    let mut game = Game::new(RULES);
    let ([unit], speed) = (game.units(), game.attr("speed"));
    game.apply("chill", unit);
    game.apply("freeze", unit);
    let why = game.explain(unit, speed).unwrap();
    assert_eq!([why.base, why.unclamped, why.current].map(Number::to_int), [100, 50, 60]);
    assert_eq!((why.min, why.max), (Some(60.into()), None));
    let shares =
        why.modifiers.iter().map(|share| (share.effect, share.amount.to_int(), share.beaten));
    assert_eq!(
        Vec::from_iter(shares),
        [(game.effect("chill"), -20, true), (game.effect("freeze"), -50, false)]
    );

    game.apply("root", unit);
    let why = game.explain(unit, speed).unwrap();
    assert_eq!(
        Vec::from_iter(why.modifiers.iter().map(|share| share.overridden)),
        [true, true, false]
    );
    assert_eq!(why.current.to_int(), 70);
}

#[test]
fn effects_list_their_stacks_time_and_source() {
    let mut game = Game::new(RULES);
    let [unit, caster] = game.units();
    game.act(Action::apply(game.effect("chill")).on(unit).by(caster));
    game.apply("freeze", unit);
    game.wait("5s");
    let [chill, freeze] = Vec::from_iter(game.effects(unit))[..] else { panic!() };
    let duration = chill.duration.unwrap();
    assert_eq!(
        (duration.remaining, duration.total, chill.next_pulse),
        (time("4s"), time("9s"), Some(time("3s")))
    );
    assert_eq!((chill.stacks, chill.source, chill.shield), (1, Some(caster), None));
    assert_eq!(
        (freeze.duration, freeze.next_pulse, freeze.source, freeze.shield),
        (None, None, None, Some(7.into()))
    );
    assert_eq!(
        Vec::from_iter(game.tags(unit).map(|(tag, _)| game.name(tag))),
        ["cold", "slow.chill"]
    );
}

#[test]
fn inspect_gives_the_whole_entity_and_the_hosts_sections() {
    let mut game = Game::new(RULES);
    let mage = game.make("mage");
    game.apply("chill", mage);
    game.begin("ritual", mage, None);
    game.wait("1s");
    game.add_inspector("place", |_, entity| Some(Inspection::map([("x", entity.serial().into())])));
    game.add_inspector("silent", |_, _| None);
    let data = serde_json::to_value(game.inspect(mage).unwrap()).unwrap();
    assert_eq!(data["attributes"]["combat"], json!({ "speed": { "base": 100, "current": 80 } }));
    assert_eq!(data["attributes"]["support"]["health"]["current"], 102);
    assert_eq!(data["tags"], json!({ "cold": 1, "slow.chill": 1 }));
    assert_eq!(
        (&data["effects"][0]["remaining"], &data["cast"]["remaining"]),
        (&json!("8s"), &json!("2s"))
    );
    assert_eq!(data["abilities"]["ritual"]["cooldown"], "8s");
    assert_eq!(data["host"], json!({ "place": { "x": 1 } }));
    game.despawn(mage).unwrap();
    assert_eq!(game.inspect(mage), None);
}
