//! What the runtime takes on trust, and a user cannot see directly.

use super::*;
use crate::formula::{Binding, Expr, Program, Role, Subject, ValueSlot, Variable};
use crate::ids::AttributeId;
use crate::number::Number;
use crate::rules::{Lifetime, Op, Term, Unreadable};
use crate::symbols::NameError;

const RULES: &str = r#"
    events = ["turn"]
    host = { actions = ["push"], functions = { distance = 0 } }
    [attributes]
    health = { lethal = true, max = "max_health", on_max_change = "keep_ratio" }
    max_health = { formula = "10 * stamina + tag(owner, 'big')" }
    stamina = {}
    rage = {}
    power = { formula = "rage / 2" }
    [damage]
    fire = { formula = "amount - owner.stamina" }
    plain = { formula = "amount" }
    [effects.burn]
    inputs = { level = 1 }
    duration = "source.power + input.level"
    modifiers = [{ attribute = "stamina", add = "base(owner, stamina)", live = true }]
    triggers = [{ event = "damaged", actions = [{ heal = "live(source.rage)", as = "a" }, { let = "a", value = 1 }] }]
    [abilities.blink]
    [templates.orc]
    regen = [{ attribute = "rage", amount = "stamina", interval = 0 }]
"#;

struct Names;

impl Scope for Names {
    fn entity(&mut self, name: &str) -> Result<Option<crate::handles::Entity>, NameError> {
        if ["boss", "other"].contains(&name) {
            Ok(None)
        } else {
            Err(NameError::unknown("entity", name, ["boss"]))
        }
    }

    fn value(&mut self, name: &str, arguments: &[&str]) -> Option<Result<Number, NameError>> {
        match (name, arguments) {
            ("time", []) => Some(Ok(7.into())),
            ("sum", ["horde.health"]) => Some(Ok(100.into())),
            ("sum", [crowd]) => Some(Err(NameError::unknown("crowd", crowd, ["horde.health"]))),
            _ => None,
        }
    }
}

fn rules() -> Arc<Definitions> {
    Rules::from_toml(RULES).unwrap().0
}

fn formula(text: &str) -> Result<Formula, RulesError> {
    let rules = rules();
    compile_host_formula(&rules, &mut rules.symbols.clone(), text, &mut Names)
}

fn root(formula: &Formula) -> &Expr {
    &formula.program().unwrap().root
}

#[test]
fn constants_fold_to_their_values() {
    for (text, value) in [
        ("2 + 3 * 4", "14"),
        ("10 - 4 - 3", "3"),
        ("12 / 2 / 3", "2"),
        ("-2 * -3 - -1", "7"),
        ("1 or 0 and 0", "1"),
        ("not 1 == 2", "1"),
        ("not 0 and 0", "0"),
        ("2 and 3", "1"),
        ("1h + 2min + 3s + 250ms", "3723.25"),
        ("0.0005ms + .5", "0.500001"),
        ("9000000000000.000001 + 0", "9000000000000.000001"),
        ("min(4, 2, 3) + max(1, 9, 5)", "11"),
        ("clamp(12, 0, 10) + floor(-1.5) + ceil(1.2) + round(2.5) + abs(-1)", "14"),
        ("if(0, 1 / 0, 5) + (0 and boss.health) + (true or chance(0.5))", "6"),
        ("time + sum(horde.health)", "107"),
    ] {
        assert_eq!(formula(text).unwrap().as_constant(), Some(value.parse().unwrap()), "{text}");
    }
}

#[test]
fn what_warns_or_draws_is_never_folded() {
    for text in
        ["1 / 0", "0 * (1 / 0)", "chance(1)", "random(2, 2)", "distance()", "chance(0.5) and 0"]
    {
        assert_eq!(formula(text).unwrap().as_constant(), None, "{text}");
    }
}

#[test]
fn the_hosts_names_win_over_roles_and_are_recorded() {
    assert!(matches!(
        root(&formula("other.health").unwrap()),
        Expr::Attribute(Subject::Named(None), _)
    ));
    assert!(matches!(
        root(&formula("source.health").unwrap()),
        Expr::Attribute(Subject::Role(Role::Source), _)
    ));
    let both = formula("alive(boss) + sum(horde.health)").unwrap();
    let [Binding::Entity { name, .. }, Binding::Value { arguments, .. }] =
        &both.program().unwrap().bindings[..]
    else {
        panic!("{both:?}");
    };
    assert_eq!((&**name, &*arguments[0]), ("boss", "horde.health"));
    let error = formula("bos.health + sum(hord.health)").unwrap_err();
    let found: Vec<_> = error
        .diagnostics()
        .iter()
        .map(|found| (found.text_range().unwrap(), found.help().unwrap()))
        .collect();
    assert_eq!(found, [(0..3, "did you mean `boss`?"), (17..28, "did you mean `horde.health`?")]);
}

#[test]
fn shared_symbols_are_copied_only_for_a_new_name() {
    let rules = rules();
    let mut symbols = rules.symbols.clone();
    compile_host_formula(&rules, &mut symbols, "tag(owner, big)", &mut ()).unwrap();
    assert!(Arc::ptr_eq(&symbols, &rules.symbols));
    compile_host_formula(&rules, &mut symbols, "tag(owner, 'brand.new')", &mut ()).unwrap();
    assert!(symbols.find("brand").is_some() && rules.symbols.find("brand").is_none());
}

#[test]
fn a_lasting_effect_captures_its_source_after_its_inputs() {
    let rules = rules();
    let burn = &rules.effects[rules.effects.id_at(0)];
    let captured: Vec<_> = burn.captures.iter().map(|capture| capture.attribute).collect();
    assert_eq!(captured, [rules.attributes.id_at(4), rules.attributes.id_at(3)]);
    let Lifetime::Finite(duration) = &burn.lifetime else { panic!() };
    let slots = root(duration).children();
    assert!(matches!(
        slots,
        [
            Expr::Variable(Variable::Value(ValueSlot(1))),
            Expr::Variable(Variable::Value(ValueSlot(0)))
        ]
    ));
    let actions = &burn.triggers[0].actions;
    let Op::Heal { amount, .. } = &actions.steps[0].op else { panic!() };
    assert!(
        matches!(root(amount), Expr::Variable(Variable::Live(id, ValueSlot(2))) if id.index() == 3)
    );
    assert_eq!((actions.locals, actions.steps[0].by), (1, Role::Owner));
}

#[test]
fn attributes_are_linked_by_what_they_read() {
    let rules = rules();
    let [health, max_health, stamina, rage, power] =
        [0, 1, 2, 3, 4].map(|at| rules.attributes.id_at(at));
    let links = |attribute: AttributeId| &rules.attributes[attribute].links;
    assert_eq!(rules.attribute_order, [stamina, max_health, health, rage, power]);
    assert_eq!(
        (links(health).rank, &links(health).reads, &links(stamina).readers),
        (2, &vec![max_health], &vec![max_health])
    );
    assert!(links(stamina).reads.is_empty());
    assert!(
        links(rage).regenerates
            && links(power).volatile
            && !links(power).regenerates
            && !links(health).volatile
    );
    assert!(rules.attribute_plan(stamina).modified && !rules.attribute_plan(health).modified);
    assert_eq!(rules.status_readers, [max_health]);
}

#[test]
fn defaults_are_filled_in() {
    let rules = rules();
    assert_eq!(
        rules.attributes[rules.attributes.id_at(0)].min.as_ref().unwrap().as_constant(),
        Some(Number::ZERO)
    );
    let kinds: Vec<_> = rules.damage_kinds.iter().map(|(_, kind)| kind).collect();
    let victim = &root(kinds[0].formula.as_ref().unwrap()).children()[1];
    assert!(matches!(victim, Expr::Attribute(Subject::Role(Role::Target), _)));
    assert!(kinds[1].formula.is_none() && kinds[1].attribute == Some(rules.attributes.id_at(0)));
    assert_eq!(
        rules.templates.iter().next().unwrap().1.regen[0].interval,
        Some(crate::time::Time::SHORTEST)
    );
}

#[test]
fn the_fingerprint_follows_names_and_their_order_only() {
    let fingerprint = |text| Rules::from_toml(text).unwrap().0.fingerprint;
    let plain = fingerprint("attributes = { a = {}, b = {} }");
    assert_eq!(plain, fingerprint("attributes = { a = { default = 1 }, b = {} }"));
    assert_ne!(plain, fingerprint("attributes = { b = {}, a = {} }"));
    assert_ne!(plain, fingerprint("attributes = { a = {} }\neffects = { b = {} }"));
}

fn step(text: &str) -> Step {
    let (rules, spec) = (rules(), toml::from_str(text).unwrap());
    compile_host_step(&rules, &mut rules.symbols.clone(), &spec, &mut Names).unwrap()
}

/// Saves hold these paths.
#[test]
fn a_step_comes_back_from_its_terms() {
    let rules = rules();
    for (text, paths) in [
        ("scale = 'rage'\namount = 2", "attribute amount"),
        ("damage = 'boss.rage'\nkind = 'fire'\nlabels = ['big']", "amount kind labels labels.0"),
        ("apply = 'burn'\ninputs.level = 2", "effect inputs inputs.0 inputs.0.value stacks"),
        ("refresh = 'burn'\nfrom = 'source'\nwhen = 1", "selection.effect selection.from when"),
    ] {
        let step = step(text);
        let mut terms = step.to_terms(&rules, &rules.symbols);
        let found: Vec<_> =
            terms.iter().filter_map(|term| term.0.strip_prefix("action.")).collect();
        assert_eq!(found.join(" "), format!("{paths} on on.role by"));
        let read = |terms| Step::from_terms(terms, &rules, &mut rules.symbols.clone());
        assert_eq!(format!("{:?}", read(terms.clone()).unwrap()), format!("{step:?}"));
        terms.push(("action.colour".into(), Term::Count(1)));
        assert_eq!(read(terms).unwrap_err(), Unreadable::Malformed("action.colour".into()));
    }
}

#[test]
fn a_hosts_nested_action_survives_as_names_and_text() {
    let rules = rules();
    let step = step(
        r#"
        times = 2
        do = [
            { hit = [{ amount = 1, labels = ["big"] }], as = "dealt", on = "boss" },
            { pick = [{ actions = [{ heal = "local.dealt * index", prevents_death = true }] }] },
            { transfer = "big", to = "boss", choose = "newest" },
            { start_cooldown = "label:big", on = "summons", take = 1, order = "random" },
            { summon = "orc", attributes.rage = 1, linked = "burn" },
        ]
        "#,
    );
    assert_eq!((step.check(&rules, &rules.symbols), step.locals()), (Ok(()), 1));
    let mut symbols = rules.symbols.clone();
    let mut terms = step.to_terms(&rules, &symbols);
    for (_, term) in &mut terms {
        if let Term::Formula(formula) = term
            && let Some(Program { text, .. }) = formula.program()
        {
            *formula = compile_stored_formula(&rules, &mut symbols, text, &mut ()).unwrap();
        }
    }
    let read = Step::from_terms(terms, &rules, &mut symbols).unwrap();
    assert_eq!(format!("{read:?}"), format!("{step:?}"));
}

#[test]
fn captures_differ_by_labels_only_where_a_modifier_can_tell() {
    let rules = Rules::from_toml(
        r#"
        attributes = { health.lethal = true, power = {}, luck = {} }
        damage = { fire.formula = "amount * source.luck * source.power", cold = {} }
        [effects.gear]
        duration = 1
        modifiers = [{ attribute = "power", add = 1, labels = ["spell", "fire"] }]
        [effects.curse]
        labels = ["spell.dark"]
        duration = "source.power"
        on_pulse = [
            { damage = "source.power", kind = "cold" },
            { do = [{ damage = "source.power", kind = "fire" }] },
            { damage = 1, kind = "fire", by = "owner" },
        ]
        "#,
    );
    let rules = rules.unwrap().0;
    let curse = &rules.effects[rules.effects.id_at(1)];
    let captures = curse.captures.iter().map(|capture| {
        let labels = capture.labels.iter().map(|label| rules.symbols.name(label.0));
        [rules.attributes.name(capture.attribute)].into_iter().chain(labels).collect::<Vec<_>>()
    });
    assert_eq!(
        captures.collect::<Vec<_>>(),
        [&["power"][..], &["power", "fire", "spell.dark"], &["luck"]]
    );
    assert!(curse.own_captures == 2 && rules.needs_format_5);
    let captured = |step: &Step| match &step.op {
        Op::Damage { captured, .. } => captured.0.to_vec(),
        _ => panic!(),
    };
    let inner = &curse.on_pulse.steps[1].op.lists().next().unwrap()[0];
    assert_eq!(
        captured(inner),
        [(rules.attributes.id_at(2), ValueSlot(2)), (rules.attributes.id_at(1), ValueSlot(1))]
    );
    assert_eq!(captured(&curse.on_pulse.steps[2]), []);
}

#[test]
fn the_default_clock_is_resolved() {
    let rules = Rules::from_toml(
        r#"
        clocks = { turns.rate = 0, default.rate = 2 }
        effects.a = { duration = 1, period = 1, period_clock = "source.turns" }
        effects.b = { duration = 1, clock = "world" }
        "#,
    );
    let rules = rules.unwrap().0;
    let clocks = rules.effects.iter().flat_map(|(_, effect)| [effect.clock, effect.period_clock]);
    let clocks: Vec<_> =
        clocks.map(|clock| (clock.id.map(|id| id.index()), clock.of_source)).collect();
    assert_eq!(clocks, [(Some(1), false), (Some(0), true), (None, false), (None, false)]);
    assert!(rules.needs_format_5 && !self::rules().needs_format_5);
}
