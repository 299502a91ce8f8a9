//! Abilities.

use massforge::Targeting;
use massforge::spec::Commit;

use super::formulas::Site;
use super::{Dice, GROUP, LABELS, LASTING, TAGS};
use crate::case::{Ability, Group, Inputs};

impl Dice {
    pub(super) fn ability(&mut self, may_channel: bool) -> Ability {
        use Targeting::{Any, Caster, Dead, None, Other};
        let site = Site::ABILITY;
        // Whether a refusal keeps these draws, after one that it must keep, is not promised.
        let checked = Site { draws: self.style.unpredictable, ..site };
        let recheck = self.of(Group::Casts, 40);
        let cast = self.maybe("casts", 55, |dice| dice.seconds(&[0, 500, 1000, 2000], checked));
        let channel = self.maybe("channels", 65, |dice| dice.span(checked));
        let channel = channel.filter(|_| may_channel);
        let charges = self.maybe("charges", 40, |dice| dice.count(&[1, 2, 3]));
        let paid_from = self.names("costs", 50, &["mana", "mana", "health", "stamina"]);
        let mut ability = Ability {
            labels: self.names("labelled hits", 40, LABELS),
            targeting: self.pick(&[None, Caster, Other, Other, Any, Any, Any, Dead]),
            inputs: Some(Inputs { level: 2 }),
            cost: self.each(&paid_from, |dice| dice.amount(&[2, 10, 20, 40], checked)),
            cooldown: self.maybe("cooldowns", 50, |dice| dice.span(site)),
            groups: self.names("groups", 40, &[GROUP]),
            recharge: charges.is_some().then(|| self.span(site)),
            charges,
            cooldown_clock: self.clock(),
            cast_clock: self.clock(),
            recheck,
            pulses: channel.is_some().then(|| self.pick(&[1, 3, 4, 11, 150])),
            commit: self.pick(&[Commit::Finish, Commit::Finish, Commit::Start]),
            requires: self.names("requirements", 5, TAGS),
            blocked_by: self.names("requirements", 15, TAGS),
            usable_when: self.maybe("conditions", if recheck { 60 } else { 15 }, |dice| {
                dice.condition(Site { draws: !recheck, ..site })
            }),
            interrupted_by: self.names("interrupted_by", 50, TAGS),
            uninterruptible: self.percent(20),
            while_busy: cast.is_none() && channel.is_none() && self.percent(50),
            while_active: self.names("while_active", 35, LASTING),
            open_to_clients: self.style.upset,
            on_execute: self.actions("on_execute", 90, site),
            on_pulse: self.actions("on_pulse", if channel.is_some() { 90 } else { 0 }, site),
            cast,
            channel,
        };
        if ability.cast.is_none() || ability.commit == Commit::Finish {
            ability.on_execute.extend(self.some("required", 35, |dice| {
                let verb = dice.application(checked, true);
                dice.action(verb, site)
            }));
        }
        ability
    }
}
