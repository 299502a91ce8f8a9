//! Effects, with their modifiers, triggers and stacking.

use std::collections::BTreeMap;

use massforge::spec::{AtLimit, ExpiryPolicy, PeriodPolicy, StackBy};
use massforge::{Number, Operation};

use super::attributes::{ATTRIBUTES, STEADY, TALENT, beneath};
use super::formulas::{Site, Stage, thousandths};
use super::{ABILITIES, CUSTOM_EVENT, DAMAGE_KINDS, Dice, HELD_TAGS, LABELS, LASTING, TAGS};
use crate::case::{
    Area, Aura, Count, DurationPolicy, Effect, Formula, Group, Inputs, Modifier, Name, Operator,
    Role, Shield, Stacking, Trigger, Variable, Vars,
};

/// Events with labels come first.
const TRIGGER_EVENTS: &[Name] = &[
    "damaged",
    "damaged",
    "dealt_damage",
    "healed",
    "used_ability",
    "got_kill",
    "died",
    "interrupted",
    CUSTOM_EVENT,
];

/// All of these have labels.
const HOOK_EVENTS: &[(Name, Stage)] = &[
    ("before_dealing", Stage::BeforeAmount),
    ("before_damage", Stage::BeforeAmount),
    ("before_loss", Stage::BeforeAmount),
    ("before_heal", Stage::BeforeAmount),
    ("before_effect", Stage::Before),
    ("before_ability", Stage::Before),
    ("dealt_heal", Stage::After),
    ("gained_effect", Stage::After),
    ("applied_effect", Stage::After),
    ("began_ability", Stage::After),
];

/// A constant that would raise a lethal attribute is a load error, so it is turned to lower it.
fn lowering((operation, amount): (Operation, Formula)) -> (Operation, Formula) {
    let Formula::Number(constant) = amount else { return (operation, amount) };
    let lowered = match operation {
        Operation::Override => constant,
        Operation::Multiply => constant.min(Number::ONE / constant),
        _ => -constant.abs(),
    };
    (operation, lowered.into())
}

impl Dice {
    fn modifier(&mut self, may_change_talent: bool) -> Modifier {
        let wants_talent = self.of(Group::Clocks, 25) || self.of(Group::Limits, 25);
        if may_change_talent && wants_talent {
            let change = (Operation::Add, self.pick(&[-2, -1, 1, 3]).into());
            let labels = Vec::new();
            return Modifier { attribute: TALENT, change, strongest_of: None, live: false, labels };
        }
        let (attribute, follows) = (self.pick(&ATTRIBUTES[1..]), self.of(Group::Sources, 50));
        let live = follows || self.with("live modifiers", 35);
        let site = if live {
            let roles = &[Role::Owner, Role::Owner, Role::Target];
            Site { roles, variables: Site::LASTING.variables, has_var: true, ..beneath(attribute) }
        } else {
            Site { lasting: false, ..Site::LASTING }
        };
        let mut change = match self.rng.u32(..10) {
            0..3 => (Operation::Add, self.amount(&[-20, -4, 4, 20], site)),
            3..6 => (Operation::Percent, self.amount(&[-120, -30, -30, 30, 50], site)),
            6 | 7 => {
                let factor = thousandths(self.pick(&[333, 500, 1500, 2001]));
                (Operation::Multiply, self.around(factor, site))
            }
            8 => (Operation::AddFinal, self.amount(&[-7, 7], site)),
            _ => (Operation::Override, self.amount(&[0, 15, 90], site)),
        };
        if follows {
            let readable = &site.attributes[..site.attributes.len().min(STEADY.len())];
            let followed = Formula::LiveSource(self.pick(readable)).then(Operator::Divide, 10);
            change.1 = change.1.then(Operator::Add, followed);
        }
        if matches!(attribute, "health" | "will") {
            change = lowering(change);
        }
        let mut labels = Vec::new();
        if self.of(Group::Labels, 60) {
            labels.extend(
                [self.pick(LABELS), self.pick(LABELS)].into_iter().take(self.pick(&[1, 1, 2])),
            );
            labels.dedup();
        }
        let named = change.0 != Operation::Override && self.with("strongest_of", 50);
        Modifier { attribute, change, strongest_of: named.then_some("rivals"), live, labels }
    }

    fn trigger(&mut self) -> Trigger {
        let (event, stage) = if self.of(Group::Hooks, 65) {
            self.pick(HOOK_EVENTS)
        } else {
            (self.pick(TRIGGER_EVENTS), Stage::After)
        };
        let filtered = if TRIGGER_EVENTS[5..].contains(&event) { 0 } else { 20 };
        Trigger {
            event,
            priority: self.priority(),
            labels: self.names("trigger filters", filtered, LABELS),
            except: self.names("trigger filters", filtered, LABELS),
            when: self.maybe("conditions", 20, |dice| dice.condition(Site::TRIGGER)),
            cooldown: self.maybe("trigger cooldowns", 30, |dice| dice.span(Site::TRIGGER)),
            actions: self.actions("triggers", 100, Site { stage, ..Site::TRIGGER }),
        }
    }

    fn priority(&mut self) -> Option<i32> {
        self.of(Group::Hooks, 40).then(|| self.pick(&[-1, 1, 2]))
    }

    fn strength(&mut self) -> Formula {
        let power = Formula::Attribute(Role::Source, "power");
        if self.percent(50) { power } else { Formula::Variable(Variable::Input) }
    }

    fn stacking(&mut self) -> Stacking {
        use DurationPolicy::{Extend, Keep, Longest, Pandemic, Refresh, Replace};
        use ExpiryPolicy::{All, Each, One};
        Stacking {
            by: if self.of(Group::Heaps, 70) {
                StackBy::None
            } else {
                self.pick(&[StackBy::Target, StackBy::Target, StackBy::Source, StackBy::None])
            },
            limit: Some(self.count(&[1, 2, 3, 5])),
            strength: self.of(Group::Policies, 40).then(|| self.strength()),
            at_limit: self.pick(&[AtLimit::Refresh, AtLimit::Refresh, AtLimit::Deny]),
            duration: if self.of(Group::Policies, 30) {
                Longest
            } else {
                self.pick(&[Refresh, Extend, Pandemic, Keep, Replace])
            },
            period: self.pick(&[PeriodPolicy::Keep, PeriodPolicy::Reset]),
            expiry: self.pick(&[All, All, One, Each]),
        }
    }

    pub(super) fn instant_effect(&mut self) -> Effect {
        Effect {
            labels: LABELS.iter().copied().filter(|_| self.percent(30)).collect(),
            inputs: Some(Inputs { level: 1 }),
            requires: self.names("requirements", 5, TAGS),
            blocked_by: self.names("requirements", 15, TAGS),
            on_apply: self.actions("on_apply", 100, Site::INSTANT),
            ..Effect::default()
        }
    }

    /// Gives the effect a duration, and usually pulses.
    fn time(&mut self, effect: &mut Effect) {
        let finite = self.percent(if self.style.crowded { 50 } else { 80 });
        effect.duration = Some(if finite { self.span(Site::TIMING) } else { Formula::Infinite });
        effect.clock = self.effect_clock();
        if !self.style.crowded && self.percent(35) {
            return;
        }
        effect.period_clock = self.effect_clock().filter(|_| self.percent(60));
        if finite && self.percent(25) {
            effect.pulses = Some(self.pick(&[1, 3, 11]));
        } else {
            let period = if self.of(Group::Backlog, 50) { &[15][..] } else { &[250, 700, 1000] };
            effect.period = Some(self.seconds(period, Site::TIMING));
        }
        effect.pulse_on_apply = self.with("pulse_on_apply", 25);
        effect.partial_pulse = finite && self.with("partial_pulse", 40);
        effect.on_pulse = if self.percent(if self.style.crowded { 85 } else { 20 }) {
            vec![self.damage(Site::LASTING).into()]
        } else {
            self.actions("on_pulse", 90, Site::LASTING)
        };
    }

    pub(super) fn lasting_effect(&mut self) -> Effect {
        let rank = self.rng.usize(..HELD_TAGS.len());
        let suspenders = [&["state.calm", "marked", "level"], &HELD_TAGS[..rank]].concat();
        let stacking = self.percent(80).then(|| self.stacking());
        // An effect that changed what its own limit follows would make a cycle.
        let is_limit_fixed =
            !matches!(stacking, Some(Stacking { limit: Some(Count::Standing(_)), .. }));
        let hook_chance = if self.of(Group::Hooks, 100) { 50 } else { 0 };
        let mut effect = Effect {
            vars: self.of(Group::Vars, 100).then_some(Vars { bank: 3 }),
            ends_with_source: self.of(Group::Links, 20),
            suspended_by: self.names("suspension", 35, &suspenders),
            modifiers: self.some("modifiers", 70, |dice| dice.modifier(is_limit_fixed)),
            tags: self.names("held tags", 50, &HELD_TAGS[rank..]),
            abilities: self.names("held grants", 20, ABILITIES),
            immunity: self.names("immunity", 10, LABELS),
            shield: self.maybe("shields", 30, |dice| Shield {
                amount: dice.amount(&[0, 3, 8, 30], Site { lasting: false, ..Site::LASTING }),
                kinds: dice.names("kinds", 30, DAMAGE_KINDS),
                priority: dice.priority(),
                on_absorb: dice.actions("on_absorb", hook_chance, Site::ABSORB),
            }),
            triggers: self.some("triggers", 45 + hook_chance, Self::trigger),
            survives_death: self.with("survives_death", 30),
            on_apply: self.actions("on_apply", 25, Site::LASTING),
            on_reapply: self.actions("on_reapply", 25, Site::LASTING),
            on_max_stacks: self.actions("on_max_stacks", 30, Site::LASTING),
            on_expire: self.actions("on_expire", 30, Site::LASTING),
            on_remove: self.actions("on_remove", 35, Site::LASTING),
            on_dispel: self.actions("on_dispel", hook_chance, Site::DISPEL),
            stacking,
            ..self.instant_effect()
        };
        self.time(&mut effect);
        effect
    }

    /// An aura gives a later effect, and no held tag suspends it, so there is no cycle.
    pub(super) fn add_auras(&mut self, effects: &mut BTreeMap<Name, Effect>) {
        for (rank, effect) in effects.values_mut().enumerate().take(LASTING.len() - 1) {
            if self.of(Group::Auras, 45) {
                let area = self.pick(&[Area::All, Area::Marked]);
                effect.aura = Some(Aura { effect: self.pick(&LASTING[rank + 1..]), area });
                effect.suspended_by.retain(|tag| !HELD_TAGS.contains(tag));
            }
        }
    }
}
