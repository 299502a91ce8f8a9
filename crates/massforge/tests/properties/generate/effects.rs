//! Effects, with their modifiers, triggers and stacking.

use massforge::Operation;
use massforge::spec::{AtLimit, DurationPolicy, ExpiryPolicy, PeriodPolicy, StackBy};

use super::attributes::{ATTRIBUTES, beneath};
use super::formulas::{Site, thousandths};
use super::{ABILITIES, CUSTOM_EVENT, DAMAGE_KINDS, Dice, HELD_TAGS, LABELS, TAGS};
use crate::case::{Effect, Formula, Inputs, Modifier, Name, Role, Shield, Stacking, Trigger};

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

impl Dice {
    fn modifier(&mut self) -> Modifier {
        let (attribute, live) = (self.pick(ATTRIBUTES), self.with("live modifiers", 35));
        let site = if live {
            let roles = &[Role::Owner, Role::Owner, Role::Target];
            Site { roles, variables: Site::LASTING.variables, ..beneath(attribute) }
        } else {
            Site { lasting: false, ..Site::LASTING }
        };
        let change = match self.rng.u32(..10) {
            0..3 => (Operation::Add, self.amount(&[-20, -4, 4, 20], site)),
            3..6 => (Operation::Percent, self.amount(&[-120, -30, -30, 30, 50], site)),
            6 | 7 => {
                let factor = thousandths(self.pick(&[333, 500, 1500, 2001]));
                (Operation::Multiply, self.around(factor, site))
            }
            8 => (Operation::AddFinal, self.amount(&[-7, 7], site)),
            _ => (Operation::Override, self.amount(&[0, 15, 90], site)),
        };
        let named = change.0 != Operation::Override && self.with("strongest_of", 50);
        Modifier { attribute, change, strongest_of: named.then_some("rivals"), live }
    }

    fn trigger(&mut self) -> Trigger {
        let event = self.pick(TRIGGER_EVENTS);
        let filtered = if TRIGGER_EVENTS[..5].contains(&event) { 20 } else { 0 };
        Trigger {
            event,
            labels: self.names("trigger filters", filtered, LABELS),
            except: self.names("trigger filters", filtered, LABELS),
            when: self.maybe("conditions", 20, |dice| dice.condition(Site::TRIGGER)),
            cooldown: self.maybe("trigger cooldowns", 30, |dice| dice.span(Site::TRIGGER)),
            actions: self.actions("triggers", 100, Site::TRIGGER),
        }
    }

    fn stacking(&mut self) -> Stacking {
        use DurationPolicy::{Extend, Keep, Pandemic, Refresh, Replace};
        use ExpiryPolicy::{All, Each, One};
        Stacking {
            by: self.pick(&[StackBy::Target, StackBy::Target, StackBy::Source, StackBy::None]),
            limit: self.pick(&[1, 2, 3, 5]),
            at_limit: self.pick(&[AtLimit::Refresh, AtLimit::Refresh, AtLimit::Deny]),
            duration: self.pick(&[Refresh, Extend, Pandemic, Keep, Replace]),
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
        let finite = self.percent(if self.style.plain_pulses { 50 } else { 80 });
        effect.duration = Some(if finite { self.span(Site::TIMING) } else { Formula::Infinite });
        if !self.style.plain_pulses && self.percent(35) {
            return;
        }
        if finite && self.percent(25) {
            effect.pulses = Some(self.pick(&[1, 3, 11]));
        } else {
            let period = if self.with("rapid pulses", 30) { &[15][..] } else { &[250, 700, 1000] };
            effect.period = Some(self.seconds(period, Site::TIMING));
        }
        effect.pulse_on_apply = self.with("pulse_on_apply", 25);
        effect.partial_pulse = finite && self.with("partial_pulse", 40);
        effect.on_pulse = if self.percent(if self.style.plain_pulses { 85 } else { 20 }) {
            vec![self.damage(Site::LASTING).into()]
        } else {
            self.actions("on_pulse", 90, Site::LASTING)
        };
    }

    pub(super) fn lasting_effect(&mut self) -> Effect {
        let rank = self.rng.usize(..HELD_TAGS.len());
        let suspenders = [&["state.calm", "marked", "level"], &HELD_TAGS[..rank]].concat();
        let mut effect = Effect {
            suspended_by: self.names("suspension", 35, &suspenders),
            modifiers: self.some("modifiers", 70, Self::modifier),
            tags: self.names("held tags", 50, &HELD_TAGS[rank..]),
            abilities: self.names("held grants", 20, ABILITIES),
            immunity: self.names("immunity", 10, LABELS),
            shield: self.maybe("shields", 30, |dice| Shield {
                amount: dice.amount(&[0, 3, 8, 30], Site { lasting: false, ..Site::LASTING }),
                kinds: dice.names("kinds", 30, DAMAGE_KINDS),
            }),
            triggers: self.some("triggers", 45, Self::trigger),
            survives_death: self.with("survives_death", 30),
            on_apply: self.actions("on_apply", 25, Site::LASTING),
            on_reapply: self.actions("on_reapply", 25, Site::LASTING),
            on_max_stacks: self.actions("on_max_stacks", 30, Site::LASTING),
            on_expire: self.actions("on_expire", 30, Site::LASTING),
            on_remove: self.actions("on_remove", 35, Site::LASTING),
            stacking: self.percent(80).then(|| self.stacking()),
            ..self.instant_effect()
        };
        self.time(&mut effect);
        effect
    }
}
