//! The engine gives the same results, events and answers to queries as the model.

use crate::campaign::check;
use crate::driver::Driver;
use crate::generate::Style;
use crate::model::Model;

#[test]
fn the_engine_agrees_with_the_model() {
    check(120, Style::PREDICTABLE, |case, rules| {
        let (mut engine, mut model) = (Driver::new(case, rules), Model::new(&case.rules));
        case.each_call(|call| {
            let expected = (!model.unspecified).then(|| model.observe(call));
            match expected.filter(|_| !model.unspecified) {
                Some(expected) => engine.observe(call).same_as(&expected),
                None => Ok(()),
            }
        })
    });
}
