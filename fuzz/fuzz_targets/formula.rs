//! Formulas, compiled against real rules and evaluated.
#![no_main]

use massforge::World;
use massforge_fuzz::RULES;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut world = World::new(&RULES, 1);
    let entity = RULES.templates().next().map(|template| world.spawn(template).unwrap());
    match world.compile_formula(text, &mut ()) {
        Ok(formula) => _ = world.evaluate(&formula, entity, None).unwrap(),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
