//! Cuts a failing case down to what the failure needs.

use std::collections::BTreeMap;

use super::{Action, Call, Case, Name, Upset, Verb};

/// Something with parts that can be left out.
trait Parts {
    fn count(&self) -> usize;
    fn leave_out(&mut self, index: usize);
}

impl<T> Parts for Vec<T> {
    fn count(&self) -> usize {
        self.len()
    }

    fn leave_out(&mut self, index: usize) {
        self.remove(index);
    }
}

impl<T> Parts for Option<T> {
    fn count(&self) -> usize {
        self.iter().len()
    }

    fn leave_out(&mut self, _: usize) {
        *self = None;
    }
}

impl<T> Parts for BTreeMap<Name, T> {
    fn count(&self) -> usize {
        self.len()
    }

    fn leave_out(&mut self, index: usize) {
        let mut positions = 0..;
        self.retain(|_, _| positions.next() != Some(index));
    }
}

impl Parts for bool {
    fn count(&self) -> usize {
        (*self).into()
    }

    fn leave_out(&mut self, _: usize) {
        *self = false;
    }
}

type Visitor<'a> = &'a mut dyn FnMut(&mut dyn Parts);

macro_rules! visit {
    ($visit:ident, $owner:expr => $($field:ident)*) => {{ $($visit(&mut $owner.$field);)* }};
}

fn visit_actions<const N: usize>(lists: [&mut Vec<Action>; N], visit: Visitor) {
    for list in lists {
        visit(list);
        list.iter_mut().for_each(|action| visit_action(action, visit));
    }
}

fn visit_action(action: &mut Action, visit: Visitor) {
    visit!(visit, action => when on by times take order);
    match &mut action.verb {
        Verb::Apply(it) => visit!(visit, it => inputs stacks linked item),
        Verb::Launch(it) => visit!(visit, it => inputs stacks flight),
        Verb::Summon(it) => visit!(visit, it => count attributes linked),
        Verb::Hit { hit, .. } => visit(hit),
        Verb::Do { r#do, together } => {
            visit(together);
            visit_actions([r#do], visit);
        }
        Verb::Pick { pick, count } => {
            visit(pick);
            visit(count);
            pick.iter_mut().for_each(|choice| visit_actions([&mut choice.actions], visit));
        }
        _ => {}
    }
}

impl Case {
    fn visit(&mut self, visit: Visitor) {
        visit(&mut self.calls);
        for call in &mut self.calls {
            match call {
                Call::Act { action, by, queued, .. } => {
                    visit_action(action, visit);
                    visit(by);
                    visit(queued);
                }
                Call::Upset(Upset::Edit { edits, retune }) => {
                    visit(edits);
                    visit(retune);
                }
                _ => {}
            }
        }
        let rules = &mut self.rules;
        visit!(visit, rules => templates abilities effects cooldown_groups damage attributes clocks);
        visit(&mut rules.more);
        for template in rules.templates.values_mut() {
            visit!(visit, template => attributes tags abilities effects regen shares_kills);
        }
        for it in rules.abilities.values_mut() {
            visit!(visit, it => labels inputs cost cooldown groups cast channel pulses requires);
            visit!(visit, it => blocked_by usable_when interrupted_by uninterruptible while_busy);
            visit!(visit, it => while_active cooldown_clock cast_clock recheck);
            visit_actions([&mut it.on_execute, &mut it.on_pulse], visit);
        }
        for it in rules.effects.values_mut() {
            visit!(visit, it => labels inputs period pulses pulse_on_apply partial_pulse requires);
            visit!(visit, it => blocked_by suspended_by modifiers tags abilities immunity shield);
            visit!(visit, it => triggers survives_death stacking vars clock period_clock);
            visit!(visit, it => ends_with_source aura visibility);
            it.modifiers.iter_mut().for_each(|it| visit!(visit, it => strongest_of labels));
            if let Some(stacking) = &mut it.stacking {
                visit!(visit, stacking => limit strength);
            }
            if let Some(shield) = &mut it.shield {
                visit!(visit, shield => kinds priority);
                visit_actions([&mut shield.on_absorb], visit);
            }
            visit_actions([&mut it.on_apply, &mut it.on_reapply, &mut it.on_max_stacks], visit);
            visit_actions(
                [&mut it.on_pulse, &mut it.on_expire, &mut it.on_remove, &mut it.on_dispel],
                visit,
            );
            for trigger in &mut it.triggers {
                visit!(visit, trigger => labels except when cooldown priority);
                visit_actions([&mut trigger.actions], visit);
            }
        }
        for attribute in rules.attributes.values_mut() {
            visit!(visit, attribute => formula min max on_max_change thresholds visibility);
            for threshold in &mut attribute.thresholds {
                visit!(visit, threshold => tags repeat);
                visit_actions([&mut threshold.on_enter, &mut threshold.on_exit], visit);
            }
        }
        for pipeline in rules.damage.values_mut().chain([&mut rules.heal]) {
            visit!(visit, pipeline => formula attribute);
        }
    }

    /// The case without its `nth` part, if it has that many.
    fn without(&self, nth: usize) -> Option<Self> {
        let (mut smaller, mut to_skip) = (self.clone(), Some(nth));
        smaller.visit(&mut |parts| {
            let Some(index) = to_skip else { return };
            to_skip = index.checked_sub(parts.count());
            if to_skip.is_none() {
                parts.leave_out(parts.count() - 1 - index);
            }
        });
        to_skip.is_none().then_some(smaller)
    }

    /// A case that still fails, and that passes with any one part left out.
    pub fn shrunk(mut self, fails: impl Fn(&Self) -> bool) -> Self {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            let mut nth = 0;
            while let Some(smaller) = self.without(nth) {
                if fails(&smaller) {
                    (self, changed) = (smaller, true);
                } else {
                    nth += 1;
                }
            }
        }
        self
    }
}
