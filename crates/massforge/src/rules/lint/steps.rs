//! Every action of the rules, nested ones included, with where it stands.

use super::path_of;
use crate::diagnostics::KeyPath;
use crate::formula::{Formula, Role};
use crate::ids::{AbilityId, AttributeId, DamageKindId, EffectId, Label};
use crate::rules::{Definitions, Op, Recipient, Step, StepList, ThresholdDef, TriggerDef};
use crate::spec::{ActionSpec, RulesSpec};

/// The definition that a list belongs to.
#[derive(Clone, Copy)]
pub(super) enum Owner<'a> {
    Threshold(&'a ThresholdDef),
    Effect(EffectId),
    Ability(AbilityId),
}

/// An outermost list.
#[derive(Clone, Copy)]
pub(super) struct List<'a> {
    pub(super) owner: Owner<'a>,
    /// Such as `on_pulse`.
    pub(super) key: &'static str,
    pub(super) trigger: Option<&'a TriggerDef>,
}

pub(super) struct PlacedStep<'a> {
    pub(super) step: &'a Step,
    pub(super) spec: &'a ActionSpec,
    pub(super) path: KeyPath,
    pub(super) list: List<'a>,
    /// The index of the `do` or `pick` around it.
    parent: Option<usize>,
    /// The role, in the outermost list, that `target` stands for here. `None` is somebody else.
    target: Option<Role>,
}

impl<'a> PlacedStep<'a> {
    /// The role in the outermost list that a role here stands for. Outside abilities, that list's
    /// target is its owner.
    pub(super) fn resolve(&self, role: Role) -> Option<Role> {
        if role == Role::Target { self.target } else { Some(role) }
    }

    /// Who receives it, as a role in the outermost list.
    pub(super) fn recipient(&self) -> Option<Role> {
        match self.step.on {
            Recipient::Role(role) => self.resolve(role),
            _ => None,
        }
    }

    /// Itself, and then each `do` or `pick` around it.
    pub(super) fn lineage(&'a self, all: &'a [Self]) -> impl Iterator<Item = &'a Self> {
        std::iter::successors(Some(self), |placed| placed.parent.map(|parent| &all[parent]))
    }

    pub(super) fn verb_path(&self) -> KeyPath {
        self.path.key(self.step.op.verb().key())
    }
}

/// In the order they are written, each before those inside it. The rules must have been compiled
/// from the spec, so that their lists match element for element.
pub(super) fn all_steps<'a>(spec: &'a RulesSpec, rules: &'a Definitions) -> Vec<PlacedStep<'a>> {
    let mut all = Vec::new();
    let mut add = |path: &KeyPath, list: List<'a>, steps: &'a StepList, specs: &'a [ActionSpec]| {
        let target =
            if matches!(list.owner, Owner::Ability(_)) { Role::Target } else { Role::Owner };
        let around = Around { list, parent: None, target: Some(target) };
        if !specs.is_empty() {
            around.collect(&mut all, &path.key(list.key), &steps.steps, specs);
        }
    };
    let thresholds = spec.attributes.iter().flat_map(|(name, attribute)| {
        let at = move |index| path_of("attributes", name).key("thresholds").index(index);
        attribute.thresholds.iter().enumerate().map(move |(index, spec)| (at(index), spec))
    });
    for ((path, spec), def) in thresholds.zip(&rules.thresholds) {
        let list = |key| List { owner: Owner::Threshold(def), key, trigger: None };
        add(&path, list("on_enter"), &def.on_enter, &spec.on_enter);
        add(&path, list("on_exit"), &def.on_exit, &spec.on_exit);
    }
    for ((id, def), (name, spec)) in rules.effects.iter().zip(&spec.effects) {
        let path = path_of("effects", name);
        let list = |key| List { owner: Owner::Effect(id), key, trigger: None };
        add(&path, list("on_apply"), &def.on_apply, &spec.on_apply);
        add(&path, list("on_reapply"), &def.on_reapply, &spec.on_reapply);
        add(&path, list("on_max_stacks"), &def.on_max_stacks, &spec.on_max_stacks);
        add(&path, list("on_pulse"), &def.on_pulse, &spec.on_pulse);
        add(&path, list("on_expire"), &def.on_expire, &spec.on_expire);
        add(&path, list("on_dispel"), &def.on_dispel, &spec.on_dispel);
        add(&path, list("on_remove"), &def.on_remove, &spec.on_remove);
        if let Some((def, spec)) = def.shield.as_ref().zip(spec.shield.as_ref()) {
            add(&path.key("shield"), list("on_absorb"), &def.on_absorb, &spec.on_absorb);
        }
        for (index, (def, spec)) in def.triggers.iter().zip(&spec.triggers).enumerate() {
            let list = List { trigger: Some(def), ..list("actions") };
            add(&path.key("triggers").index(index), list, &def.actions, &spec.actions);
        }
    }
    for ((id, def), (name, spec)) in rules.abilities.iter().zip(&spec.abilities) {
        let path = path_of("abilities", name);
        let list = |key| List { owner: Owner::Ability(id), key, trigger: None };
        add(&path, list("on_execute"), &def.on_execute, &spec.on_execute);
        add(&path, list("on_pulse"), &def.on_pulse, &spec.on_pulse);
    }
    all
}

/// What the steps of one list have in common.
#[derive(Clone, Copy)]
struct Around<'a> {
    list: List<'a>,
    parent: Option<usize>,
    target: Option<Role>,
}

impl<'a> Around<'a> {
    fn collect(
        self,
        all: &mut Vec<PlacedStep<'a>>,
        path: &KeyPath,
        steps: &'a [Step],
        specs: &'a [ActionSpec],
    ) {
        let Self { list, parent, target } = self;
        for (index, (step, spec)) in steps.iter().zip(specs).enumerate() {
            let target = target.filter(|_| !step.on.is_many());
            let placed = PlacedStep { step, spec, path: path.index(index), list, parent, target };
            let inside = Self { list, parent: Some(all.len()), target: placed.recipient() };
            all.push(placed);
            if let (Op::Do { steps, .. }, Some(specs)) = (&step.op, &spec.r#do) {
                inside.collect(all, &path.index(index).key("do"), steps, specs);
            }
            let choices = step.op.lists().zip(spec.pick.iter().flatten());
            for (choice, (steps, spec)) in choices.enumerate() {
                let path = path.index(index).key("pick").index(choice).key("actions");
                inside.collect(all, &path, steps, &spec.actions);
            }
        }
    }
}

/// The steps of a list and of those inside it.
pub(super) fn flattened(list: &StepList) -> impl Iterator<Item = &Step> {
    let mut waiting: Vec<_> = list.steps.iter().collect();
    std::iter::from_fn(move || {
        waiting.pop().inspect(|step| waiting.extend(step.op.lists().flatten()))
    })
}

/// One `damage`, or one part of a `hit`.
pub(super) struct Damage<'a> {
    pub(super) amount: &'a Formula,
    /// With the default filled in.
    pub(super) kind: Option<DamageKindId>,
    own_labels: &'a [Label],
}

impl Damage<'_> {
    pub(super) fn of<'a>(op: &'a Op, rules: &Definitions) -> Vec<Damage<'a>> {
        let part = |amount, kind: &Option<_>, own_labels| Damage {
            amount,
            kind: kind.or(rules.default_damage),
            own_labels,
        };
        match op {
            Op::Damage { amount, kind, labels, .. } => vec![part(amount, kind, labels)],
            Op::Hit { parts, .. } => {
                parts.iter().map(|it| part(&it.amount, &it.kind, &it.labels)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// What trigger filters see.
    pub(super) fn labels(&self, rules: &Definitions) -> impl Iterator<Item = Label> {
        self.own_labels.iter().copied().chain(self.kind.map(|kind| rules.damage_kinds[kind].label))
    }

    pub(super) fn attribute(&self, rules: &Definitions) -> Option<AttributeId> {
        self.kind.map_or(rules.lethal.first().copied(), |kind| rules.damage_kinds[kind].attribute)
    }
}
