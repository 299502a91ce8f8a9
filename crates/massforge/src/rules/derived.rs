//! What the run time looks up on every hit, worked out once from the definitions.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Definitions;
use super::definitions::{AttributeDef, ClockDef, EffectDef, ModifierDef, Side, TriggerEvent};
use super::flags::EntityFlags;
use crate::formula::{Environment, Evaluation, Expr, Formula, Query, Subject};
use crate::ids::{AbilityId, AttributeId, ClockId, DamageKindId, EffectId, Label, Place};
use crate::number::Number;
use crate::random::Random;
use crate::spec::choices::Operation;
use crate::time::Time;

/// One number that every entity has. It takes no memory for as long as it keeps its usual value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pub(crate) index: u32,
    pub(crate) usual: i64,
}

impl Field {
    pub(crate) fn is_fixed(self) -> bool {
        self.index == u32::MAX
    }

    /// One that is the same for all entities.
    fn fixed(value: Number) -> Self {
        Self { index: u32::MAX, usual: value.millionths() }
    }
}

/// A closed interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bounds {
    pub(crate) min: Number,
    pub(crate) max: Number,
}

impl Bounds {
    const STEP: Number = Number::from_millionths(1);

    /// The minimum wins where the two cross.
    #[inline]
    pub(crate) fn clamp(self, value: Number) -> Number {
        value.min(self.max).max(self.min)
    }

    #[inline]
    pub(crate) fn contains(self, value: Number) -> bool {
        self.min <= value && value <= self.max
    }

    /// The values at which an attribute with these bounds does not kill.
    pub(crate) fn survivable(self, lethal: bool) -> Self {
        Self { min: if lethal { self.min + Self::STEP } else { Number::MIN }, max: Number::MAX }
    }

    /// The part in which a threshold stays as it is.
    pub(crate) fn keeping(self, side: Side, level: Number, held: bool) -> Self {
        match (side, held) {
            (Side::Below, false) => Self { min: self.min.max(level), ..self },
            (Side::Below, true) => Self { max: self.max.min(level - Self::STEP), ..self },
            (Side::Above, false) => Self { max: self.max.min(level), ..self },
            (Side::Above, true) => Self { min: self.min.max(level + Self::STEP), ..self },
        }
    }

    /// The nearest number outside, the way that `direction` points.
    pub(crate) fn exit(self, direction: Number) -> Number {
        if direction > Number::ZERO { self.max + Self::STEP } else { self.min - Self::STEP }
    }
}

/// Where an attribute is stored, and what has to follow a change of it.
#[derive(Debug)]
pub(crate) struct AttributePlan {
    pub(crate) current: Field,
    /// The current value less the base, wrapping.
    pub(crate) shaping: Field,
    /// The bounds, as last evaluated.
    pub(crate) min: Field,
    pub(crate) max: Field,
    /// The quiet interval: the current values at which no threshold flips and the entity lives.
    pub(crate) quiet_min: Field,
    pub(crate) quiet_max: Field,
    /// On an entity with one of these, the stored values may have fallen behind the clock.
    pub(crate) moves_under: EntityFlags,
    /// On an entity with one of these, the stored current value may not be the one to read.
    pub(crate) derives_under: EntityFlags,
    /// On an entity with one of these, a write must be settled even inside the quiet interval.
    pub(crate) settles_under: EntityFlags,
    /// Some effect modifies it.
    pub(crate) modified: bool,
    /// Its places in `Definitions::thresholds`.
    pub(crate) thresholds: Range<usize>,
    /// The attributes with a threshold whose level reads it.
    pub(crate) level_readers: Vec<AttributeId>,
    /// A clock's rate, a stack limit or a number of charges reads it.
    pub(crate) feeds_rates: bool,
}

impl AttributePlan {
    /// Those that queries read.
    #[inline]
    pub(crate) fn fields(&self) -> [Field; 4] {
        [self.current, self.shaping, self.min, self.max]
    }

    /// Whether its quiet interval can have an end.
    pub(crate) fn is_guarded(&self) -> bool {
        self.quiet_min.index != u32::MAX
    }

    fn always_settles(&mut self) {
        self.settles_under |= EntityFlags::EXISTS;
    }
}

/// The fields of one regeneration rule.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FlowFields {
    pub(crate) rate: Field,
    pub(crate) carry: Field,
}

impl FlowFields {
    /// When the stored bases and the flows were true.
    pub(crate) const ANCHOR: Field = Field { index: 0, usual: 0 };
    /// The next crossing or death, else `NEVER`. Rates may change there, so no read goes past it.
    pub(crate) const WAKE: Field = Field { index: 1, usual: Time::NEVER.flicks() };
    const FIRST: u32 = 2;
    const EACH: u32 = 2;

    /// Those of the rule at this place in its template.
    #[inline]
    pub(crate) fn of(place: usize, amount: &Formula) -> Self {
        let index = Self::FIRST + Self::EACH * place as u32;
        let usual = amount.as_constant().unwrap_or_default().millionths();
        Self { rate: Field { index, usual }, carry: Field { index: index + 1, usual: 0 } }
    }
}

/// The fields of one clock. Each is described in `state::LocalClock`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ClockFields {
    pub(crate) anchor: Field,
    pub(crate) base: Field,
    pub(crate) carry: Field,
    pub(crate) rate: Field,
    pub(crate) earlier_rate: Field,
    pub(crate) jump: Field,
}

impl ClockDef {
    pub(crate) fn rate(&self, env: &impl Environment, evaluation: &mut Evaluation) -> Number {
        evaluation.of(&self.rate, env).clamp(Number::ZERO, Number::from_int(1000))
    }
}

/// A reason to look for some of an entity's instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Topic {
    Effect(EffectId),
    Trigger(TriggerEvent),
    /// A modifier on the attribute that [is no plain term of a sum](ModifierDef::is_summed).
    Modifier(AttributeId),
    Grant(AbilityId),
    Shield,
    Immunity,
    Suspendable,
    /// It may run on a clock that is not the world's.
    Clocked,
    /// Its stack limit is a formula.
    Limited,
    Aura,
}

impl ModifierDef {
    /// Whether it counts the same, whatever other modifiers there are and in whatever order.
    pub(crate) fn is_summed(&self) -> bool {
        matches!(self.operation, Operation::Add | Operation::Percent | Operation::AddFinal)
            && !self.live
            && self.strongest_of.is_none()
            && self.labels.is_empty()
    }
}

/// Where things are among an instance's values, and what it gives its owner.
///
/// Inputs come first, then captures.
#[derive(Debug)]
pub(crate) struct EffectPlan {
    /// The snapshot of each modifier. A live one's stays zero.
    pub(crate) modifiers: usize,
    pub(crate) shield: usize,
    pub(crate) vars: usize,
    /// The strength of the last application, if the effect has a `strength`.
    pub(crate) strength: usize,
    /// With `partial_pulse`, how much of the coming period an earlier pulse has paid for.
    pub(crate) prepaid: usize,
    /// With `keeps_place`, whether it has one, and then the three coordinates.
    pub(crate) place: usize,
    /// What each attribute in `follows` is on the source, or was when it was captured.
    pub(crate) followed: usize,
    /// When it was made, if the effect reads `self.elapsed`. The rest are readings of its clock too.
    pub(crate) born: usize,
    /// When each trigger is ready again.
    pub(crate) triggers: usize,
    pub(crate) len: usize,
    pub(crate) flags: EntityFlags,
    /// With no repeats.
    pub(crate) topics: Vec<Topic>,
    pub(crate) is_clocked: bool,
    /// It follows its source's values or clocks, or ends with it.
    pub(crate) depends_on_source: bool,
}

impl EffectPlan {
    fn of(effect: EffectId, def: &EffectDef) -> Self {
        let modifiers = def.inputs.len() + def.captures.len();
        let shield = modifiers + def.modifiers.len();
        let vars = shield + usize::from(def.shield.is_some());
        let strength = vars + def.vars.len();
        let prepaid = strength + usize::from(def.stacking.strength.is_some());
        let place = prepaid + usize::from(def.partial_pulse);
        let followed = place + 4 * usize::from(def.keeps_place);
        let born = followed + def.follows.len();
        let triggers = born + usize::from(def.reads_elapsed);
        let clocks = [def.clock, def.period_clock];
        let is_clocked = clocks.iter().any(|clock| clock.id.is_some() || clock.of_source);
        let depends_on_source = def.ends_with_source
            || !def.follows.is_empty()
            || clocks.iter().any(|clock| clock.of_source);

        let mut flags: EntityFlags = def.triggers.iter().map(|it| it.event.flag()).collect();
        flags.set(EntityFlags::MODIFIERS, !def.modifiers.is_empty());
        let is_labelled = |modifier: &ModifierDef| !modifier.labels.is_empty();
        flags.set(EntityFlags::LABELLED_MODIFIERS, def.modifiers.iter().any(is_labelled));
        let mut topics = indexmap::IndexSet::from([Topic::Effect(effect)]);
        topics.extend(def.triggers.iter().map(|trigger| Topic::Trigger(trigger.event)));
        let unsummed = def.modifiers.iter().filter(|modifier| !modifier.is_summed());
        topics.extend(unsummed.map(|modifier| Topic::Modifier(modifier.attribute)));
        topics.extend(def.abilities.iter().copied().map(Topic::Grant));
        for (has, flag, topic) in [
            (def.shield.is_some(), EntityFlags::SHIELDS, Topic::Shield),
            (!def.immunity.is_empty(), EntityFlags::IMMUNITY, Topic::Immunity),
            (!def.suspended_by.is_empty(), EntityFlags::SUSPENDABLE, Topic::Suspendable),
            (def.stacking.limit_formula.is_some(), EntityFlags::LIMITS, Topic::Limited),
            (is_clocked, EntityFlags::empty(), Topic::Clocked),
            (def.aura.is_some(), EntityFlags::empty(), Topic::Aura),
        ] {
            flags.set(flag, has);
            topics.extend(has.then_some(topic));
        }
        let topics = Vec::from_iter(topics);
        let len = triggers + def.triggers.len();
        Self {
            modifiers,
            shield,
            vars,
            strength,
            prepaid,
            place,
            followed,
            born,
            triggers,
            len,
            flags,
            topics,
            is_clocked,
            depends_on_source,
        }
    }
}

/// What a kind of damage, or the lack of one, comes to.
#[derive(Debug)]
pub(crate) struct DamagePlan {
    pub(crate) kind: Option<DamageKindId>,
    pub(crate) label: Option<Label>,
    pub(crate) formula: Option<Formula>,
    pub(crate) attribute: Option<AttributeId>,
}

impl DamagePlan {
    fn of(rules: &Definitions, kind: Option<DamageKindId>) -> Self {
        let kind = kind.or(rules.default_damage);
        let def = kind.map(|kind| &rules.damage_kinds[kind]);
        Self {
            kind,
            label: def.map(|def| def.label),
            formula: def.and_then(|def| def.formula.clone()),
            attribute: def.map_or(rules.lethal.first().copied(), |def| def.attribute),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Derived {
    /// For damage of no kind, and then for each kind.
    damage: Vec<DamagePlan>,
    attributes: Vec<AttributePlan>,
    effects: Vec<EffectPlan>,
    clocks: Vec<ClockFields>,
    /// By [`TriggerEvent::place`], the priorities of the triggers, highest first.
    trigger_priorities: [Vec<i32>; TriggerEvent::PLACES],
    shield_priorities: Vec<i32>,
    /// Some modifier has labels.
    pub(crate) has_labelled_modifiers: bool,
    /// A clock's rate, a stack limit or a number of charges reads tags, stacks or instances.
    pub(crate) rates_read_status: bool,
    /// The first of the fields that have a bit for each threshold.
    first_threshold_field: u32,
    /// The attributes whose values or bounds come from formulas.
    pub(crate) computed: Vec<AttributeId>,
    /// The stored attributes with a bound that is a formula.
    pub(crate) movably_bounded: Vec<AttributeId>,
    /// The attributes that are lethal or have a threshold.
    pub(crate) guarded: Vec<AttributeId>,
    /// The attributes with a threshold whose level reads tags, stacks or instances.
    pub(crate) status_levels: Vec<AttributeId>,
}

impl Definitions {
    #[inline(always)]
    pub(crate) fn attribute_plan(&self, attribute: AttributeId) -> &AttributePlan {
        &self.derived.attributes[attribute.index()]
    }

    #[inline(always)]
    pub(crate) fn effect_plan(&self, effect: impl Into<Place<EffectId>>) -> &EffectPlan {
        &self.derived.effects[effect.into().index()]
    }

    #[inline(always)]
    pub(crate) fn damage_plan(&self, kind: Option<DamageKindId>) -> &DamagePlan {
        &self.derived.damage[kind.map_or(0, |kind| kind.index() + 1)]
    }

    #[inline(always)]
    pub(crate) fn clock_fields(&self, clock: ClockId) -> &ClockFields {
        &self.derived.clocks[clock.index()]
    }

    /// The priorities that the triggers or the shields of a topic have, highest first.
    #[inline]
    pub(crate) fn priorities(&self, topic: Topic) -> &[i32] {
        match topic {
            Topic::Trigger(event) => &self.derived.trigger_priorities[event.place()],
            _ => &self.derived.shield_priorities,
        }
    }

    /// The field, and the bit in it, that is set while a threshold is held.
    #[inline]
    pub(crate) fn threshold_bit(&self, threshold: usize) -> (Field, i64) {
        let index = self.derived.first_threshold_field + (threshold / 64) as u32;
        (Field { index, usual: 0 }, 1 << (threshold % 64))
    }
}

impl AttributeDef {
    /// Whether its base can be held to a bound that later moves.
    pub(crate) fn has_moving_bounds(&self) -> bool {
        self.derived.is_none() && (is_formula(&self.min) || is_formula(&self.max))
    }

    #[inline]
    pub(crate) fn bounds(&self, env: &impl Environment, evaluation: &mut Evaluation) -> Bounds {
        let mut bound = |formula: &Option<Formula>, none| {
            formula.as_ref().map_or(none, |formula| evaluation.of(formula, env))
        };
        Bounds { min: bound(&self.min, Number::MIN), max: bound(&self.max, Number::MAX) }
    }
}

fn only_if(test: bool, flags: EntityFlags) -> EntityFlags {
    if test { flags } else { EntityFlags::empty() }
}

fn is_formula(value: &Option<Formula>) -> bool {
    value.as_ref().is_some_and(|formula| formula.program().is_some())
}

/// The values of an entity that has nothing but the defaults.
struct Defaults(Vec<Number>);

impl Environment for Defaults {
    fn attribute(&self, _: Subject, attribute: AttributeId) -> Number {
        self.0[attribute.index()]
    }

    fn query(&self, subject: Subject, query: Query) -> Number {
        match query {
            Query::Base(attribute) => self.attribute(subject, attribute),
            _ => Number::ZERO,
        }
    }
}

/// Calls `visit` with each attribute that a standing formula reads, and with `None` if it reads anything else.
fn visit_reads(formula: &Formula, mut visit: impl FnMut(Option<AttributeId>)) {
    let Some(program) = formula.program() else { return };
    program.root.walk(&mut |expr| match *expr {
        Expr::Attribute(_, read) | Expr::Query(_, Query::Base(read)) => visit(Some(read)),
        Expr::Query(..) => visit(None),
        _ => {}
    });
}

impl Derived {
    pub(super) fn of(rules: &Definitions) -> Self {
        let flows = rules.templates.iter().map(|(_, def)| def.regen.len()).max().unwrap_or(0);
        let first_threshold_field = FlowFields::FIRST + FlowFields::EACH * flows as u32;
        let first_field = first_threshold_field + rules.thresholds.len().div_ceil(64) as u32;
        let (mut attributes, clocks) = lay_out(rules, first_field);

        let mut status_levels = Vec::new();
        for threshold in &rules.thresholds {
            visit_reads(&threshold.level, |read| {
                let readers = match read {
                    Some(read) => &mut attributes[read.index()].level_readers,
                    None => &mut status_levels,
                };
                if readers.last() != Some(&threshold.attribute) {
                    readers.push(threshold.attribute);
                }
            });
        }
        for rule in rules.templates.iter().flat_map(|(_, def)| &def.regen) {
            visit_reads(&rule.amount, |read| {
                let plan = read.map(|read| &mut attributes[read.index()]);
                plan.into_iter().for_each(|plan| plan.settles_under |= EntityFlags::REGENERATES);
            });
        }
        let rates = rules.clocks.iter().map(|(_, clock)| (&clock.rate, EntityFlags::EXISTS));
        let limits = rules.effects.iter().flat_map(|(_, def)| &def.stacking.limit_formula);
        let charges = rules.abilities.iter().flat_map(|(_, def)| &def.charges);
        let charges = charges.flat_map(|def| &def.count_formula);
        let mut rates_read_status = false;
        for (formula, flag) in rates
            .chain(limits.map(|limit| (limit, EntityFlags::LIMITS)))
            .chain(charges.map(|charges| (charges, EntityFlags::EXISTS)))
        {
            visit_reads(formula, |read| match read.map(|read| &mut attributes[read.index()]) {
                Some(plan) => {
                    (plan.feeds_rates, plan.settles_under) = (true, plan.settles_under | flag)
                }
                None => rates_read_status = true,
            });
        }
        for (_, def) in rules.attributes.iter() {
            for formula in [&def.min, &def.max, &def.derived].into_iter().flatten() {
                visit_reads(formula, |read| {
                    read.into_iter().for_each(|read| attributes[read.index()].always_settles());
                });
            }
        }
        for ((_, def), plan) in rules.attributes.iter().zip(&mut attributes) {
            // Any reader that was not found above is a live modifier.
            plan.settles_under |= only_if(!def.links.readers.is_empty(), EntityFlags::MODIFIERS);
            if !plan.level_readers.is_empty() {
                plan.always_settles();
            }
        }

        let effects = || rules.effects.iter().map(|(_, def)| def);
        let trigger_priorities = std::array::from_fn(|place| {
            let triggers = effects().flat_map(|def| &def.triggers);
            descending(triggers.filter(|it| it.event.place() == place).map(|it| it.priority))
        });
        let shields = effects().flat_map(|def| &def.shield);
        let those = |test: &dyn Fn(AttributeId, &AttributeDef) -> bool| {
            Vec::from_iter(
                rules.attributes.iter().filter(|(id, def)| test(*id, def)).map(|it| it.0),
            )
        };
        let kinds = std::iter::once(None).chain(rules.damage_kinds.ids().map(Some));
        Self {
            damage: kinds.map(|kind| DamagePlan::of(rules, kind)).collect(),
            effects: rules.effects.iter().map(|(id, def)| EffectPlan::of(id, def)).collect(),
            clocks,
            trigger_priorities,
            shield_priorities: descending(shields.map(|shield| shield.priority)),
            has_labelled_modifiers: rules.attributes.iter().any(|(_, def)| def.links.labelled),
            rates_read_status,
            first_threshold_field,
            computed: those(&|_, def| {
                def.derived.is_some() || def.has_moving_bounds() || !def.links.reads.is_empty()
            }),
            movably_bounded: those(&|_, def| def.has_moving_bounds()),
            guarded: those(&|id, _| attributes[id.index()].is_guarded()),
            status_levels,
            attributes,
        }
    }
}

fn descending(priorities: impl Iterator<Item = i32>) -> Vec<i32> {
    BTreeSet::from_iter(priorities).into_iter().rev().collect()
}

/// Gives each attribute and clock its fields. Their usual values are those of an entity with only the defaults.
fn lay_out(rules: &Definitions, first_field: u32) -> (Vec<AttributePlan>, Vec<ClockFields>) {
    let evaluation = &mut Evaluation::new(Random::seeded(0));
    let mut defaults = Defaults(vec![Number::ZERO; rules.attributes.len()]);
    for &id in &rules.attribute_order {
        let def = &rules.attributes[id];
        let base = def.derived.as_ref().map_or(def.initial, |base| evaluation.of(base, &defaults));
        defaults.0[id.index()] = def.bounds(&defaults, evaluation).clamp(base);
    }
    let mut modified = vec![false; rules.attributes.len()];
    for modifier in rules.effects.iter().flat_map(|(_, effect)| &effect.modifiers) {
        modified[modifier.attribute.index()] = true;
    }

    let mut indices = first_field..;
    let mut field = |varies: bool, usual: Number| match varies {
        true => Field { index: indices.next().expect("it is endless"), usual: usual.millionths() },
        false => Field::fixed(usual),
    };
    let clocks = rules.clocks.iter().map(|(_, def)| {
        let rate = def.rate(&defaults, evaluation);
        let [anchor, base, carry, jump] = [(); 4].map(|()| field(true, Number::ZERO));
        ClockFields {
            anchor,
            base,
            carry,
            rate: field(true, rate),
            earlier_rate: field(true, rate),
            jump,
        }
    });
    let clocks = clocks.collect();
    let plans = rules.attributes.iter().zip(modified).map(|((id, def), modified)| {
        let start =
            rules.thresholds.partition_point(|threshold| threshold.attribute.index() < id.index());
        let thresholds =
            start..rules.thresholds.partition_point(|it| it.attribute.index() <= id.index());
        let bounds = def.bounds(&defaults, evaluation);
        let mut quiet = bounds.survivable(def.lethal);
        for threshold in &rules.thresholds[thresholds.clone()] {
            quiet =
                quiet.keeping(threshold.side, evaluation.of(&threshold.level, &defaults), false);
        }
        let guarded = def.lethal || !thresholds.is_empty();
        let unsettled =
            EntityFlags::DEAD | EntityFlags::DOOMED | EntityFlags::FORMING | EntityFlags::UNSTABLE;
        AttributePlan {
            current: field(true, defaults.0[id.index()]),
            shaping: field(modified, Number::ZERO),
            min: field(is_formula(&def.min), bounds.min),
            max: field(is_formula(&def.max), bounds.max),
            quiet_min: field(guarded, quiet.min),
            quiet_max: field(!thresholds.is_empty(), quiet.max),
            moves_under: only_if(def.links.volatile, EntityFlags::REGENERATES),
            derives_under: only_if(def.links.volatile, EntityFlags::REGENERATES)
                | only_if(def.links.labelled, EntityFlags::LABELLED_MODIFIERS),
            settles_under: unsettled
                | only_if(modified, EntityFlags::MODIFIERS)
                | only_if(def.links.followed, EntityFlags::FOLLOWED),
            modified,
            thresholds,
            level_readers: Vec::new(),
            feeds_rates: false,
        }
    });
    (plans.collect(), clocks)
}
