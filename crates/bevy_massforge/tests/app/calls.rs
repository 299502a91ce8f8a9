//! Acting and reading by Bevy entity and by name.

use bevy_ecs::prelude::*;
use bevy_massforge::GameplayError;
use bevy_massforge::massforge::{Refusal, SourceId, TicketStatus, Time};
use bevy_massforge::prelude::*;

use crate::game::{Game, Health, RULES, rules};

#[test]
fn an_effect_takes_its_source_stacks_and_inputs() {
    let mut game = Game::new();
    let id = SourceId::named("player");
    let mage = game.world().spawn(Combatant::new("mage").source_id(id)).id();
    let orc = game.world().spawn((Combatant::new("orc").with("health", 90), Health(0))).id();
    game.apply(orc, Application::new("poison").by(mage).stacks(2).input("level", 3));
    game.play(1);

    let gameplay = game.gameplay();
    assert_eq!(game.health(orc), 30);
    assert_eq!(gameplay.stacks(orc, "poison"), Ok(2));
    assert!(gameplay.has_tag(orc, "state") && !gameplay.has_tag(mage, "state"));
    let poison = gameplay.engine().effects(gameplay.handle(orc).unwrap()).next().unwrap();
    assert_eq!((gameplay.entity(poison.source.unwrap()), poison.source_id), (Some(mage), Some(id)));
}

#[test]
fn an_ability_pays_hits_and_cools_down() {
    let mut game = Game::new();
    let (mage, orc) = (game.spawn("mage"), game.spawn("orc"));
    game.cast(mage, Usage::new("bolt").on(orc).input("power", 40));
    game.play(1);
    game.cast(mage, Usage::new("bolt").on(orc));
    game.0.update();

    let gameplay = game.gameplay();
    assert_eq!(game.health(orc), 60);
    assert_eq!(gameplay.attribute(mage, "mana"), Ok(40.into()));
    assert_eq!(gameplay.cooldown(mage, "bolt").unwrap().remaining, Time::from_millis(2900));
    assert_eq!(gameplay.can_use(mage, "bolt"), Err(Refusal::Cooldown.into()));
    assert_eq!(game.kinds().last(), Some(&EventKind::Refused));
}

#[test]
fn a_target_that_is_gone_does_not_turn_a_use_on_its_caster() {
    let mut game = Game::new();
    let (mage, orc) = (game.spawn("mage"), game.spawn("orc"));
    game.world().despawn(orc);
    let bolt = Usage::new("bolt").on(orc);
    assert_eq!(game.gameplay().can_use(mage, bolt.clone()), Err(Refusal::BadTarget.into()));
    game.cast(mage, bolt);
    assert_eq!(game.health(mage), 100);
}

#[test]
fn requests_queued_through_the_resource_run_at_the_next_step() {
    let mut game = Game::new();
    let (mage, orc) = (game.spawn("mage"), game.spawn("orc"));
    let mut gameplay = game.world().resource_mut::<Gameplay>();
    let ticket = gameplay.queue_use(mage, Usage::new("bolt").on(orc)).unwrap();
    gameplay.queue_effect(orc, "poison").unwrap();
    assert_eq!(gameplay.engine().ticket(ticket), Some(TicketStatus::Pending));
    game.play(1);
    assert_eq!(game.health(orc), 65);
    assert!(matches!(game.gameplay().engine().ticket(ticket), Some(TicketStatus::Completed(_))));
}

#[test]
fn mistakes_are_errors_that_name_the_cause_and_never_panics() {
    let mut game = Game::new();
    let (orc, misspelt) = (game.spawn("orc"), game.spawn("ork"));
    let (rock, gone) = (game.world().spawn_empty().id(), game.spawn("orc"));
    game.world().despawn(gone);
    for entity in [misspelt, rock, gone] {
        game.apply(entity, "poison");
        let health = game.gameplay().attribute(entity, "health");
        assert_eq!(health, Err(GameplayError::NotCombatant(entity)));
    }
    game.apply(orc, "posion");
    game.cast(orc, "blot");
    game.play(1);
    assert_eq!(game.health(orc), 100);
    assert_eq!(
        game.gameplay().attribute(orc, "helth").unwrap_err().to_string(),
        "unknown attribute `helth`; did you mean `health`?"
    );
}

#[test]
fn the_seed_decides_the_rolls_as_it_does_in_the_bare_engine() {
    use bevy_massforge::massforge::World;
    let text = "attributes.health = {}\ntemplates.orc = { effects = ['roll'] }\n\
                effects.roll = { on_apply = [{ set = 'health', amount = 'random(0, 1000)' }] }";
    let rules = rules(text);
    let rolls = [7, 8].map(|seed| {
        let plugin = MassforgePlugin::new(rules.clone()).with_seed(seed);
        let mut game = Game::with(bevy_app::App::new(), plugin);
        let orc: Entity = game.spawn("orc");
        let mut bare = World::new(&rules, seed);
        let twin = bare.spawn(rules.template("orc").unwrap()).unwrap();
        let roll = game.gameplay().attribute(orc, "health").ok();
        assert_eq!(roll, bare.attribute(twin, rules.attribute("health").unwrap()));
        roll
    });
    assert_ne!(rolls[0], rolls[1]);
}

#[test]
fn a_tooltip_reads_both_parties() {
    let mut game = Game::new();
    let (mage, orc) = (game.spawn("mage"), game.spawn("orc"));
    game.hit(orc, 30);
    let bolt = game.gameplay().rules().ability("bolt").unwrap();
    let tooltip = game.gameplay().tooltip(bolt, mage, Some(orc)).unwrap();
    assert_eq!(tooltip.as_deref(), Some("Leaves 45 health and 40 mana."));
}

#[test]
fn an_action_in_text_follows_the_rules_of_the_moment() {
    const DRAIN: &str = "{ damage = 'source.mana', when = 'target.health > 0' }";
    let mut game = Game::new();
    let (mage, orc) = (game.spawn("mage"), game.spawn("orc"));
    game.order(orc, |orc| _ = orc.act(ActionText::new(DRAIN).by(mage)));
    assert_eq!(game.health(orc), 50);

    let shifted = RULES.replace("[attributes]", "[attributes]\nluck = { default = 7 }");
    game.world().set_rules(&rules(&shifted), OnMisfit::Refuse).unwrap();
    game.order(mage, |mage| _ = mage.act(format!("{{ set = 'mana', amount = {} }}", 20)));
    game.order(orc, |orc| _ = orc.act(ActionText::new(DRAIN).by(mage)));
    assert_eq!(game.health(orc), 30);

    let typo = game.world().resource_mut::<Gameplay>().compile("{ apply = 'posion' }").unwrap_err();
    assert!(typo.to_string().contains("`poison`"), "{typo}");
}
