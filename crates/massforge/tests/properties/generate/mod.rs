//! Makes a case from a seed.
//!
//! The vocabulary is small and the times are round, so that things meet. Each case leaves out about
//! a third of the basic features altogether, and most [`Group`]s, which lets the others happen often.

mod abilities;
mod actions;
mod attributes;
mod calls;
mod clocks;
mod effects;
mod formulas;
mod upsets;

use std::collections::BTreeMap;

pub use attributes::ATTRIBUTES;

use crate::case::{Case, CooldownGroup, Group, Limits, Name, RuleSet};

/// Tags that actions add. `state` is the parent of the first two.
const FREE_TAGS: &[Name] = &["state.calm", "state.dazed", "marked"];
/// Tags that effects hold. An effect is suspended only by those before its own, so there is no cycle.
pub const HELD_TAGS: &[Name] = &["aura.one", "aura.two", "state.dazed.deeply"];
const THRESHOLD_TAGS: &[Name] = &["level.low", "level.high"];
pub const TAGS: &[Name] = &[
    "state",
    "state.calm",
    "state.dazed",
    "state.dazed.deeply",
    "marked",
    "aura",
    "aura.one",
    "aura.two",
    "level",
    "level.low",
    "level.high",
];
pub const LABELS: &[Name] = &["buff", "debuff", "debuff.magic", "fire"];
const LASTING: &[Name] = &["bleed", "chill", "guard", "haste"];
const INSTANT: &[Name] = &["jolt"];
const ABILITIES: &[Name] = &["beam", "bolt", "dash"];
/// Those that are never channels.
const TRIGGERABLE: &[Name] = &["dash"];
const DAMAGE_KINDS: &[Name] = &["drain", "fire"];
const TEMPLATES: &[Name] = &["knight", "troll"];
const SUMMONED: Name = "totem";
const GROUP: Name = "global";
const CUSTOM_EVENT: Name = "turn";
const ITEMS: &[u64] = &[0, 1, 7];
const LOCAL: Name = "x";

/// What a property needs of its cases.
#[derive(Clone, Copy)]
pub struct Style {
    /// Any formula may draw, and chains and advances may run out of their budgets.
    unpredictable: bool,
    /// There is a crowd, and most effects do nothing but deal damage over time.
    crowded: bool,
    /// There are secrets, callbacks and [upsets](crate::case::Upset), which only the simulator plays.
    upset: bool,
}

impl Style {
    pub const PREDICTABLE: Self = Self { unpredictable: false, crowded: false, upset: false };
    pub const UNPREDICTABLE: Self = Self { unpredictable: true, ..Self::PREDICTABLE };
    pub const CROWDED: Self = Self { crowded: true, ..Self::UNPREDICTABLE };
    pub const UPSET: Self = Self { upset: true, ..Self::UNPREDICTABLE };
}

struct Dice {
    rng: fastrand::Rng,
    style: Style,
    features: BTreeMap<Name, bool>,
    groups: Vec<Group>,
    /// The clocks that the rules declare.
    clocks: Vec<Name>,
}

impl Dice {
    fn percent(&mut self, chance: u32) -> bool {
        self.rng.u32(..100) < chance
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// True with the given chance in the cases that have the feature.
    fn with(&mut self, feature: Name, chance: u32) -> bool {
        let suits_pulses =
            matches!(feature, "formulas" | "pipelines" | "kinds" | "inputs" | "ticks");
        let share = if self.style.crowded && !suits_pulses { 25 } else { 67 };
        let present = self.percent(share);
        *self.features.entry(feature).or_insert(present) && self.percent(chance)
    }

    /// True with the given chance in the cases that have the group.
    fn of(&mut self, group: Group, chance: u32) -> bool {
        self.groups.contains(&group) && self.percent(chance)
    }

    fn maybe<T>(
        &mut self,
        feature: Name,
        chance: u32,
        make: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        self.with(feature, chance).then(|| make(self))
    }

    /// Nothing, or with the given chance one or two.
    fn some<T>(&mut self, feature: Name, chance: u32, make: impl Fn(&mut Self) -> T) -> Vec<T> {
        let count = if self.with(feature, chance) { self.rng.usize(1..=2) } else { 0 };
        (0..count).map(|_| make(self)).collect()
    }

    /// Nothing, or with the given chance one or two different names.
    fn names(&mut self, feature: Name, chance: u32, choices: &[Name]) -> Vec<Name> {
        let mut names = self.some(feature, chance, |dice| dice.pick(choices));
        names.dedup();
        names
    }

    fn each<T>(&mut self, names: &[Name], make: impl Fn(&mut Self) -> T) -> BTreeMap<Name, T> {
        names.iter().map(|&name| (name, make(self))).collect()
    }

    fn limits(&mut self) -> Limits {
        let tight = self.style.unpredictable;
        Limits {
            effect_slots: if self.of(Group::Heaps, 100) { 24 } else { self.pick(&[2, 4, 8, 8]) },
            queue_capacity: self.pick(&[2, 100]),
            queue_budget: self.pick(&[1, 2, 100]),
            chain_depth: self.pick(&[2, 4, 6]),
            chain_actions: if tight { self.pick(&[5, 300]) } else { 300 },
            advance_budget: if tight { self.pick(&[20, 3000, 3000]) } else { 3000 },
        }
    }

    fn rules(&mut self) -> RuleSet {
        let clocks = self.declare_clocks();
        let attributes = self.attributes();
        let mut effects = self.each(LASTING, Self::lasting_effect);
        self.add_auras(&mut effects);
        let mut templates = self.each(TEMPLATES, Self::template);
        templates.extend(self.of(Group::Summons, 100).then(|| (SUMMONED, self.summoned())));
        effects.extend(self.each(INSTANT, Self::instant_effect));
        RuleSet {
            events: vec![CUSTOM_EVENT],
            limits: self.limits(),
            attributes,
            clocks,
            damage: self.damage_kinds(),
            heal: self.pipeline(),
            effects,
            cooldown_groups: self.each(&[GROUP], |dice| CooldownGroup {
                cooldown: dice.span(formulas::Site::STANDING),
                clock: dice.clock(),
            }),
            abilities: ABILITIES
                .iter()
                .map(|&it| (it, self.ability(!TRIGGERABLE.contains(&it))))
                .collect(),
            templates,
            more: Vec::new(),
        }
    }
}

/// A case with the given groups, or else with a few of them.
pub fn case(seed: u64, style: Style, groups: Option<&[Group]>) -> Case {
    let mut rng = fastrand::Rng::with_seed(seed);
    let share = rng.u32(5..50);
    let drawn = Group::ALL.iter().copied().filter(|_| rng.u32(..100) < share).collect();
    let groups: Vec<Group> = groups.map_or(drawn, Vec::from);
    let mut dice = Dice { rng, style, features: BTreeMap::new(), groups, clocks: Vec::new() };
    let mut case =
        Case { seed, rules: dice.rules(), calls: dice.calls(), groups: dice.groups.clone() };
    if style.upset {
        dice.upset(&mut case);
    }
    case
}
