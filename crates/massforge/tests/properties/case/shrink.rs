//! Cuts a failing case down to what the failure needs.

use std::collections::BTreeMap;

use super::{Action, Case, Name};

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
        list.iter_mut().for_each(|action| visit!(visit, action => when on by));
    }
}

impl Case {
    fn visit(&mut self, visit: Visitor) {
        visit(&mut self.calls);
        let rules = &mut self.rules;
        visit!(visit, rules => templates abilities effects cooldown_groups damage attributes);
        for template in rules.templates.values_mut() {
            visit!(visit, template => attributes tags abilities effects regen);
        }
        for it in rules.abilities.values_mut() {
            visit!(visit, it => labels inputs cost cooldown groups cast channel pulses requires);
            visit!(visit, it => blocked_by usable_when interrupted_by uninterruptible while_busy);
            visit(&mut it.while_active);
            visit_actions([&mut it.on_execute, &mut it.on_pulse], visit);
        }
        for it in rules.effects.values_mut() {
            visit!(visit, it => labels inputs period pulses pulse_on_apply partial_pulse requires);
            visit!(visit, it => blocked_by suspended_by modifiers tags abilities immunity shield);
            visit!(visit, it => triggers survives_death stacking);
            visit_actions([&mut it.on_apply, &mut it.on_reapply, &mut it.on_max_stacks], visit);
            visit_actions([&mut it.on_pulse, &mut it.on_expire, &mut it.on_remove], visit);
            for trigger in &mut it.triggers {
                visit!(visit, trigger => labels except when cooldown);
                visit_actions([&mut trigger.actions], visit);
            }
        }
        for attribute in rules.attributes.values_mut() {
            visit!(visit, attribute => formula min max on_max_change thresholds);
            for threshold in &mut attribute.thresholds {
                visit(&mut threshold.tags);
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
