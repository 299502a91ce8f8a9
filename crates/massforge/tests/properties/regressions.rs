//! Faults that the properties found, and corners that the generator does not reach.

use massforge::{Action, Entity, Number, OnMisfit, Rules, World};

/// A world with one `unit`.
struct Scene {
    world: World,
    unit: Entity,
}

impl Scene {
    fn new(rules: &str) -> Self {
        let rules = Rules::from_toml(rules).unwrap();
        let mut world = World::new(&rules, 0);
        let unit = world.spawn(rules.template("unit").unwrap()).unwrap();
        Self { world, unit }
    }

    fn apply(&mut self, effect: &str) {
        let effect = self.world.rules().effect(effect).unwrap();
        self.world.perform(&Action::apply(effect).on(self.unit).by(self.unit)).unwrap();
    }

    #[track_caller]
    fn expect(&mut self, formula: &str, value: impl Into<Number>) {
        let compiled = self.world.compile_formula(formula, &mut ()).unwrap();
        assert_eq!(
            self.world.evaluate(&compiled, Some(self.unit), None),
            Ok(value.into()),
            "{formula}"
        );
    }
}

#[test]
fn stacks_with_their_own_timers_ignore_the_replace_policy() {
    let mut scene = Scene::new(
        r#"templates.unit = {}
        effects.bleed = { duration = 4, stacking = { limit = 3, expiry = "each", duration = "replace" } }"#,
    );
    scene.apply("bleed");
    scene.apply("bleed");
    scene.expect("stacks(owner, bleed)", 2);
}

#[test]
fn a_snapshot_reads_the_same_whether_or_not_another_effect_modifies_the_attribute() {
    for unused in
        ["", r#"effects.unused = { duration = 1, modifiers = [{ attribute = "rage", add = 1 }] }"#]
    {
        let mut scene = Scene::new(&format!(
            r#"templates.unit = {{}}
            attributes = {{ rage = {{ formula = "10 * stacks(owner, fury)" }}, power = {{}} }}
            effects.fury = {{ duration = 4, modifiers = [{{ attribute = "power", add = "owner.rage" }}] }}
            {unused}"#
        ));
        scene.apply("fury");
        scene.expect("owner.power", 10);
    }
}

#[test]
fn a_threshold_that_holds_itself_stays_held_through_a_save() {
    let mut scene = Scene::new(
        r#"templates.unit = { attributes = { nerve = 10 } }
        attributes.nerve.thresholds = [{ below = "if(tag(owner, 'routed'), 50, 20)", tags = ["routed"] }]
        effects.rally.on_apply = [{ add = "nerve", amount = 25 }]"#,
    );
    scene.apply("rally");
    let save = scene.world.save().unwrap();
    let handles = scene.world.load_in_place(&save, OnMisfit::Refuse).unwrap().handles;
    scene.unit = handles.entity(scene.unit).unwrap();
    scene.expect("tag(owner, 'routed')", 1);
    scene.apply("rally");
    scene.expect("tag(owner, 'routed')", 0);
}

#[test]
fn a_damage_formula_sees_the_labels_of_what_dealt_the_hit_and_a_trigger_does_not() {
    let mut scene = Scene::new(
        r#"templates.unit = { effects = ["watch"] }
        attributes = { health = { default = 100, lethal = true }, seen = {} }
        damage.default.formula = "amount * (1 + has_label('spell'))"
        effects.zap = { labels = ["spell.fire"], on_apply = [{ damage = 10 }] }
        [effects.watch]
        labels = ["spell"]
        duration = "infinite"
        triggers = [{ event = "damaged", actions = [{ add = "seen", amount = "1 + has_label('spell')" }] }]"#,
    );
    scene.apply("zap");
    scene.expect("owner.health", 80);
    scene.expect("owner.seen", 1);
}
