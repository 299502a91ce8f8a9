//! The engine gives the same results, events and answers to queries as the model.

use std::cell::Cell;

use crate::campaign::check;
use crate::driver::Driver;
use crate::generate::Style;
use crate::model::Model;

#[test]
fn the_engine_agrees_with_the_model() {
    let (calls, compared) = (Cell::new(0_u64), Cell::new(0_u64));
    check(150, Style::PREDICTABLE, |case, rules| {
        let (mut engine, mut model) = (Driver::new(case, rules), Model::new(&case.rules));
        case.each_call(|call| {
            calls.update(|count| count + 1);
            let expected = (!model.unspecified).then(|| model.observe(call));
            let Some(expected) = expected.filter(|_| !model.unspecified) else { return Ok(()) };
            compared.update(|count| count + 1);
            engine.observe(call).same_as(&expected)
        })
    });
    let (calls, compared) = (calls.get(), compared.get());
    println!("{compared} of {calls} calls compared");
    assert!(calls < 1000 || compared * 10 >= calls * 8, "the model gives up too often");
}
