use super::*;
use crate::formula::Scope;
use crate::rules::{Rules, compile_host_step};
use crate::symbols::NameError;

const RULES: &str = r#"
    attributes.health.lethal = true
    clocks.turns.rate = 0
    damage = { fire = {}, cold = {} }
    cooldown_groups.global = 1
    effects.focus = { duration = 1, labels = ["magic"] }
    abilities = { nova.inputs.level = 1, beam.channel = 1 }
    templates.imp = {}
"#;

fn boss() -> Entity {
    Entity::from_bits(1 << 64 | 1 << 32 | 1).unwrap()
}

struct Boss;

impl Scope for Boss {
    fn entity(&mut self, name: &str) -> Result<Option<Entity>, NameError> {
        if name == "boss" { Ok(Some(boss())) } else { ().entity(name) }
    }
}

#[test]
fn a_builder_makes_what_the_rules_write() -> Result<(), NameError> {
    let rules = Rules::from_toml(RULES).unwrap();
    let (magic, focus) = (rules.label("magic")?, rules.effect("focus")?);
    let [fire, cold] = ["fire", "cold"].map(|name| rules.damage_kind(name).unwrap());
    let summon = Action::summon(rules.template("imp")?).attribute(rules.attribute("health")?, 5);
    for (action, text) in [
        (
            Action::hit([(fire, 1), (cold, 2)]).label(magic),
            "hit = [{ amount = 1, kind = 'fire' }, { amount = 2, kind = 'cold' }]; labels = ['magic']",
        ),
        (Action::heal(1).prevents_death().times(3), "heal = 1; prevents_death = true; times = 3"),
        (Action::apply(focus).linked(focus), "apply = 'focus'; linked = 'focus'"),
        (
            Action::dispel(magic).choose(Choose::Random).stacks_each(2),
            "dispel = 'magic'; choose = 'random'; stacks = 2",
        ),
        (
            Action::transfer(magic, boss()).copy().count(1),
            "transfer = 'magic'; to = 'boss'; copy = true; count = 1",
        ),
        (
            Action::triggered_use(rules.ability("nova")?).input(rules.input("level")?, 2),
            "use = 'nova'; triggered = true; inputs.level = 2",
        ),
        (Action::start_cooldown(magic).lasting(4), "start_cooldown = 'label:magic'; amount = 4"),
        (
            Action::reduce_cooldown(rules.cooldown_group("global")?, 1),
            "reduce_cooldown = 'group:global'; amount = 1",
        ),
        (Action::advance_clock(rules.clock("turns")?, 1), "advance_clock = 'turns'"),
        (summon.count(2), "summon = 'imp'; attributes.health = 5; count = 2"),
        (
            Action::dismiss().on_summons().take(1).shuffled(),
            "dismiss = true; on = 'summons'; take = 1; order = 'random'",
        ),
        (
            Action::all([Action::delay_cast(1), Action::finish_cast().on(boss())]),
            "do = [{ delay_cast = 1 }, { finish_cast = true, on = 'boss' }]",
        ),
        (
            Action::together([
                Action::remove_item(ItemKey(1)),
                Action::apply(focus).item(ItemKey(2)),
            ]),
            "do = [{ remove_item = 1 }, { apply = 'focus', item = 2 }]; together = true",
        ),
        (
            Action::launch(focus).count(2).flight(3).lifetime(4),
            "launch = 'focus'; stacks = 2; flight = 3; lifetime = 4",
        ),
        (
            Action::pick([(3, Action::interrupt())]).count(2),
            "pick = [{ weight = 3, actions = [{ interrupt = true }] }]; count = 2",
        ),
    ] {
        let spec = toml::from_str(&text.replace(';', "\n")).unwrap();
        let step = compile_host_step(&rules.0, &mut rules.0.symbols.clone(), &spec, &mut Boss);
        assert_eq!(format!("{:?}", action.step), format!("{:?}", step.unwrap()), "{text}");
        assert!(!action.misused && action.step.check(&rules.0, &rules.0.symbols).is_ok());
    }
    Ok(())
}

#[test]
fn what_no_rule_could_say_is_a_bad_option() -> Result<(), NameError> {
    let rules = Rules::from_toml(RULES).unwrap();
    for action in [
        Action::damage(1).prevents_death(),
        Action::damage(1).take(1),
        Action::damage(1).shape(rules.input("level")?, 1),
        Action::damage(1).item(ItemKey(1)),
        Action::apply(rules.effect("focus")?).flight(1),
        Action::all([Action::heal(1).at(Point::default())]),
        Action::hit::<i32>([]),
        Action::triggered_use(rules.ability("beam")?),
        Action::all([Action::heal(1).copy()]),
        Action::all([Action::heal(1).by(boss())]),
        (0..100_000).fold(Action::heal(1), |inner, _| Action::all([inner])),
    ] {
        let verdict = action.step.check(&rules.0, &rules.0.symbols);
        assert!(action.misused || verdict == Err(Refusal::BadOption), "{action:?}");
    }
    Ok(())
}
