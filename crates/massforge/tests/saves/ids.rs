//! An ID keeps its meaning across reloads, and one whose definition is gone is refused.

use std::collections::{BTreeSet, HashMap, HashSet};

use massforge::{
    Action, Cue, Detail, Entity, EventKind, Id, Name, Number, OnMisfit, Origin, Refusal, Rules,
    SaveError, Spawn, Tag, Time, Use, World,
};

use crate::support::{Shorthand, edited, world};

/// Each `#+` is where [`shifted`] puts a definition before the others.
const RULES: &str = r#"
[attributes]
#+ = { default = 1 }
health = { default = 100, lethal = true }
power = { default = 5, max = 50 }
[damage]
#+ = { formula = "amount * 100" }
fire = { formula = "amount * 2" }
[clocks]
#+ = { rate = 7 }
turns = { rate = 0 }
[cooldown_groups]
#+ = 9
global = 1
[curves]
growth = [[0, 0], [10, 10]]
[effects]
#+ = { duration = 1, tags = ["state.early"], on_apply = [{ cue = "early" }] }
rage = { duration = 8, tags = ["state.angry"], on_apply = [{ cue = "roar" }], text = "Rage" }
[abilities]
#+ = { cooldown = 9 }
smash = { targeting = "other", cooldown = 3, groups = ["global"], inputs.force = 1, on_execute = [{ damage = "input.force" }] }
[templates]
#+ = {}
orc = { abilities = ["smash"] }
"#;

fn original() -> Rules {
    edited(RULES, &[])
}

fn shifted(edits: &[(&str, &str)]) -> Rules {
    edited(RULES, &[&[("#+", "added")], edits].concat())
}

fn start(rules: &Rules) -> (World, Entity) {
    let mut world = world(rules);
    let orc = world.add("orc");
    (world, orc)
}

fn reload(world: &mut World, rules: &Rules) {
    world.reload_rules(rules, OnMisfit::Drop).unwrap();
}

#[test]
fn the_ids_of_both_rules_work_in_every_call() -> Result<(), Box<dyn std::error::Error>> {
    let (old, new) = (original(), shifted(&[]));
    for ids in [&old, &new] {
        let (mut world, first) = start(&old);
        let (health, power) = (ids.attribute("health")?, ids.attribute("power")?);
        let (rage, smash) = (ids.effect("rage")?, ids.ability("smash")?);
        let double = world.compile_formula("owner.power * 2", &mut ())?;
        let compiled =
            world.compile(serde_json::json!({ "add": "power", "amount": "target.power" }));
        reload(&mut world, &new);

        let orc = world.spawn(Spawn::new(ids.template("orc")?).with(power, 6))?;
        assert_eq!(world.template(orc), Some(ids.template("orc")?));
        world.perform(&Action::all([Action::apply(rage), compiled]).on(orc))?;
        world.perform_batch(&Action::damage(1).kind(ids.damage_kind("fire")?), &[orc, first])?;
        world.queue(Action::add(power, 1).on(orc))?;
        world.flush();
        world.use_ability(
            &Use::new(smash, orc).on(first).input(ids.input("force")?, double.clone()),
        )?;

        world.expect(orc, "owner.power + 100 * stacks(owner, 'rage') + 1000 * owner.added", 1113.0);
        assert_eq!(world.attribute(first, health), Some(Number::from(100 - 2 - 26)));
        assert_eq!(world.base(orc, power), Some(Number::from(13)));
        assert_eq!(world.explain(orc, power).unwrap().max, Some(Number::from(50)));
        assert_eq!(world.bounds(orc, power).unwrap().end(), &Number::from(50));
        assert_eq!(world.evaluate(&double, Some(orc), None), Ok(Number::from(26)));
        assert_eq!(world.value(&world.term(&double)?, orc, orc), Number::from(26));
        assert_eq!((world.stacks(orc, rage), world.is_granted(orc, smash)), (1, true));
        assert_eq!(world.effects(orc).next().unwrap().effect, rage);
        assert_eq!(world.cooldown(orc, smash).remaining, Time::from_secs(3));
        assert_eq!(world.ready_in(orc, smash), Time::from_secs(3));
        let global = world.group_cooldown(orc, ids.cooldown_group("global")?);
        assert_eq!(global.remaining, Time::from_secs(1));
        assert_eq!(world.clock_rate(orc, ids.clock("turns")?), Some(Number::ZERO));
        assert!(world.has_tag(orc, ids.tag("state.angry")?));
        assert_eq!(world.tooltip(rage, None, None).as_deref(), Some("Rage"));
        assert_eq!((new.name(rage), new.is_lethal(health)), ("rage", true));
        assert_eq!(new.current(rage).map(|id| id.index()), Some(1));
    }
    Ok(())
}

#[test]
fn ids_are_equal_as_keys_and_as_bits() {
    let (old, new) = (original(), shifted(&[]));
    let [before, after] = [&old, &new].map(|rules| rules.effect("rage").unwrap());
    assert_ne!(before.index(), after.index());
    assert!(HashSet::<_>::from_iter(new.effects()).contains(&before));
    assert_eq!(BTreeSet::from_iter(new.effects().chain(old.effects())).len(), 2);
    assert_eq!(Id::from_bits(before.to_bits(), &new), Some(after));
    assert_eq!(
        Id::from_bits(new.effect("added").unwrap().to_bits(), &old),
        None::<massforge::EffectId>
    );
}

#[test]
fn what_is_gone_is_refused_until_it_is_back() {
    let (old, new) = (shifted(&[]), original());
    let (mut world, orc) = start(&old);
    let (attribute, effect) = (old.attribute("added").unwrap(), old.effect("added").unwrap());
    let formula = world.compile_formula("owner.added", &mut ()).unwrap();
    reload(&mut world, &new);
    let hash = world.state_hash();
    for action in
        [Action::apply(effect), Action::set(attribute, 0), Action::damage(formula.clone())]
    {
        assert_eq!(world.perform(&action.on(orc)), Err(Refusal::UnknownId));
    }
    let usage = Use::new(old.ability("added").unwrap(), orc);
    assert_eq!(world.use_ability(&usage), Err(Refusal::UnknownId));
    assert_eq!(world.spawn(old.template("added").unwrap()), Err(Refusal::UnknownId));
    assert_eq!(world.evaluate(&formula, Some(orc), None), Err(Refusal::UnknownId));
    assert_eq!((world.attribute(orc, attribute), new.name(effect)), (None, ""));
    assert_eq!(world.state_hash(), hash);

    reload(&mut world, &shifted(&[]));
    assert_eq!(world.evaluate(&formula, Some(orc), None), Ok(Number::ONE));
    assert!(world.perform(&Action::apply(effect).on(orc)).is_ok());
}

#[test]
fn unread_events_and_interned_names_keep_their_names() {
    let old = shifted(&[]);
    let (mut world, orc) = start(&old);
    let own: Tag = world.intern("host.own").unwrap();
    world.record_events(EventKind::Cue);
    drop(world.drain_events());
    world.apply("added", orc, orc);
    world.apply("rage", orc, orc);
    reload(&mut world, &original());

    let heard = Vec::from_iter(world.peek_events().map(|event| match *event.detail() {
        Detail::Cue { cue, .. } => (world.name(cue), event.origin()),
        _ => unreachable!(),
    }));
    let of = |name| Some(Origin::Effect(old.effect(name).unwrap()));
    assert_eq!(heard, [("early", of("added")), ("roar", of("rage"))]);
    assert_eq!(old.cue("roar"), world.rules().cue("roar"));
    world.perform(&Action::add_tag(own).on(orc)).unwrap();
    world.expect(orc, "tag(owner, 'host')", 1.0);
}

#[test]
fn an_id_follows_any_chain_of_renames() {
    let named = |name: &str, former: &str| {
        let definition = format!("{name} = {{ renamed_from = [{former}], default = 5");
        shifted(&[("power = { default = 5", &definition)])
    };
    let old = original();
    let (mut world, orc) = start(&old);
    let power = old.attribute("power").unwrap();
    let formula = world.compile_formula("owner.power + 1", &mut ()).unwrap();
    assert_eq!(named("might", "'power'").attribute("might"), Ok(power));
    for rules in [named("might", "'power'"), named("vigour", "'might'"), named("vigour", "")] {
        reload(&mut world, &rules);
        world.perform(&Action::add(power, 1).on(orc)).unwrap();
        let value = world.attribute(orc, power).unwrap();
        assert_eq!(world.evaluate(&formula, Some(orc), None), Ok(value + Number::ONE));
    }
    world.expect(orc, "owner.vigour", 8.0);
}

#[test]
fn a_reload_that_would_change_an_ids_meaning_is_refused() {
    let renamed = edited(RULES, &[("power = {", "might = { renamed_from = ['power'],")]);
    let reused = edited(RULES, &[("power = {", "power = {}\nmight = {")]);
    let (mut world, _) = start(&renamed);
    let error = world.reload_rules(&reused, OnMisfit::Drop).unwrap_err();
    assert!(matches!(error, SaveError::IdClash { .. }));
    assert!(error.to_string().contains("attribute `might` would stand for `power`"), "{error}");
    assert!(world.rules().is_same(&renamed));
}

#[test]
fn a_formula_reads_the_present_curve() {
    let (mut world, orc) = start(&original());
    let formula = world.compile_formula("curve('growth', owner.power)", &mut ()).unwrap();
    reload(&mut world, &edited(RULES, &[("[10, 10]", "[10, 30]")]));
    assert_eq!(world.evaluate(&formula, Some(orc), None), Ok(Number::from(15)));
}

#[test]
fn a_rollback_across_a_reload_keeps_later_ids_and_names() {
    let (mut world, orc) = start(&original());
    let checkpoint = world.checkpoint().unwrap();
    let new = shifted(&[]);
    reload(&mut world, &new);
    let own: Cue = world.intern("own").unwrap();
    world.rollback(&checkpoint).unwrap();
    world.perform(&Action::apply(new.effect("rage").unwrap()).on(orc)).unwrap();
    world.expect(orc, "stacks(owner, 'rage')", 1.0);
    assert_eq!(world.name(own), "own");
}

#[test]
fn names_with_one_digest_stay_apart() {
    let rules = original();
    let (mut probe, mut seen) = (World::new(&rules, 0), HashMap::new());
    let (first, second) = (0..)
        .map(|number| format!("n{number}"))
        .find_map(|name| {
            let bits = World::new(&rules, 0).intern::<Tag>(&name).unwrap().to_bits();
            seen.insert(bits, name.clone()).map(|earlier| (earlier, name))
        })
        .unwrap();

    let [one, other] = [&first, &second].map(|name| probe.intern::<Tag>(name).unwrap());
    assert_eq!([probe.name(one), probe.name(other)], [&first, &second]);
    let both =
        Rules::from_toml(&format!("effects = {{ {first} = {{}}, {second} = {{}} }}")).unwrap();
    assert_ne!(both.effect(&first), both.effect(&second));

    let only_second = Rules::from_toml(&format!("effects.{second} = {{}}")).unwrap();
    let refused = World::new(&both, 0).reload_rules(&only_second, OnMisfit::Drop);
    assert!(matches!(refused, Err(SaveError::IdClash { .. })), "{refused:?}");
    let refused = probe.reload_rules(&edited(RULES, &[("roar", &second)]), OnMisfit::Drop);
    assert!(matches!(refused, Err(SaveError::IdClash { .. })), "{refused:?}");
}
