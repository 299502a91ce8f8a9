//! The hash of attributes. Current values follow from the bases and the instances, and are left out.

use super::mix::{Mix, bits, join};
use crate::view::View;

const LINE: usize = 8;

#[inline(never)]
pub(super) fn attributes(view: View) -> u64 {
    let rules = view.rules;
    let modified =
        Vec::from_iter(rules.attributes.ids().filter(|&id| rules.attribute_plan(id).modified));
    let mut total = 0_u64;
    let mut add = |term| total = total.wrapping_add(term);
    for row in view.state.entities.rows() {
        for id in rules.stored_attributes() {
            let cell = match modified.binary_search(&id) {
                Ok(column) => row.index() * modified.len() + column,
                Err(_) => row.index() * rules.attributes.len() + id.index(),
            };
            let place = Mix::new((row.index() % LINE) as u64, id.0).end() | 1;
            let line = Mix::new((cell / LINE) as u64, u64::MAX).end() | 1;
            add(bits(view.regenerated_base(row, id)).wrapping_mul(place).wrapping_mul(line));
        }
        for (rule, flow) in view.flows(row) {
            let carry = view.regenerated(row, rule, flow).1.carry;
            add(Mix::new(join(rule.attribute.0.into(), row.0), carry as u64).end());
        }
        let held = (0..rules.thresholds.len()).filter(|&index| view.holds_threshold(row, index));
        held.for_each(|index| add(Mix::new(row.0, index as u64).word(0_u64).end()));
    }
    total
}
