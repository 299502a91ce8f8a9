//! The engine gives the same results, events and answers to queries as the model.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use crate::campaign::{check, is_default};
use crate::driver::Driver;
use crate::generate::Style;
use crate::model::Model;

/// What the default cases must reach, or their agreement would say little.
#[rustfmt::skip]
const RARITIES: &[&str] = &[
    "backlog", "heap", "negated", "weaker", "unlinked", "overflow", "domain", "rolled_back",
    "shield_spent", "no_slot", "busy", "orphaned_payload", "kept_bound", "added_label",
];

#[test]
fn the_engine_agrees_with_the_model() {
    let (calls, compared) = (Cell::new(0_u64), Cell::new(0_u64));
    let unreached = RefCell::new(BTreeSet::from_iter(RARITIES));
    check(150, Style::PREDICTABLE, |case, rules| {
        let (mut engine, mut model) = (Driver::new(case, rules), Model::new(case));
        case.each_call(|call| {
            calls.update(|count| count + 1);
            let expected = (!model.unspecified).then(|| model.observe(call));
            let Some(expected) = expected.filter(|_| !model.unspecified) else { return Ok(()) };
            compared.update(|count| count + 1);
            unreached.borrow_mut().retain(|&rarity| {
                !model.coverage.contains(rarity)
                    && !expected.events.iter().any(|it| it.detail.ends_with(rarity))
            });
            engine.observe(call).same_as(&expected)
        })
    });
    let (calls, compared, unreached) = (calls.get(), compared.get(), unreached.into_inner());
    println!("{compared} of {calls} calls compared");
    if is_default() {
        assert!(compared * 4 >= calls * 3, "the model gives up too often");
        assert!(unreached.is_empty(), "no case reached {unreached:?}");
    }
}
