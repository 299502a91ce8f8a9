//! Formulas of the host's own.

use massforge::{Formula, World};

use crate::pointers::{Mut, Out, OutObject, Owned, Ref, Text};
use crate::status::{MfStatus, Result, guard};
use crate::values::{MfEntity, MfNumber};
use crate::world::MfWorld;

/// A formula that was compiled from text. It never changes, so threads can share it.
pub struct MfFormula(Formula);

fn evaluate(
    world: &World,
    formula: &Formula,
    actor: MfEntity,
    target: MfEntity,
) -> Result<MfNumber> {
    Ok(world.evaluate(formula, actor.optional()?, target.optional()?)?.millionths())
}

/// Compiles a formula and gives its value now, changing no gameplay state. `actor` is its owner and
/// source, and its target too if that is nobody.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_evaluate(
    world: Mut<MfWorld>,
    formula: Text,
    actor: MfEntity,
    target: MfEntity,
    value: Out<MfNumber>,
) -> MfStatus {
    world.write(|world| {
        let formula = world.compile_formula(formula.read("formula")?, &mut ())?;
        value.answer("value", evaluate(world, &formula, actor, target)?)
    })
}

/// Compiles a formula once, for a host that asks it often in this world.
#[unsafe(no_mangle)]
pub extern "C" fn mf_formula_compile(
    world: Mut<MfWorld>,
    text: Text,
    formula: OutObject<MfFormula>,
) -> MfStatus {
    guard(|| {
        formula.give("formula", || {
            let mut hosted = world.get("world")?.hosted_mut()?;
            Ok(MfFormula(hosted.world.get_mut()?.compile_formula(text.read("text")?, &mut ())?))
        })
    })
}

/// A compiled formula's value now, with the roles of `mf_world_evaluate`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_formula_evaluate(
    world: Ref<MfWorld>,
    formula: Ref<MfFormula>,
    actor: MfEntity,
    target: MfEntity,
    value: Out<MfNumber>,
) -> MfStatus {
    world.read(|world| {
        // A host function may destroy the caller's formula, so nothing borrows it.
        let formula = formula.get("formula")?.0.clone();
        value.answer("value", evaluate(world, &formula, actor, target)?)
    })
}

/// Frees a compiled formula. Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn mf_formula_destroy(formula: Owned<MfFormula>) -> MfStatus {
    guard(|| formula.destroy(|_| Ok(())))
}
