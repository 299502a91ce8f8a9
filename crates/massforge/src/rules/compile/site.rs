//! Where a formula stands, which decides what it may read.

use indexmap::IndexSet;

use crate::formula::{LocalSlot, ValueSlot};
use crate::ids::{AttributeId, EffectId, Input};
use crate::number::Number;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    /// An attribute or a regeneration rule, where a bare name is an attribute of the owner.
    Attribute,
    InstantEffect,
    LastingEffect,
    /// An ability or a cooldown group.
    Ability,
    /// A damage or heal formula.
    Pipeline,
    /// Written by the host at run time.
    Host,
}

pub(super) struct Site<'a> {
    pub(super) home: Home,
    pub(super) inputs: &'a [(Input, Number)],
    pub(super) captures: IndexSet<AttributeId>,
    /// Those that the action list has set so far.
    pub(super) locals: IndexSet<String>,
    /// The formula must always reflect what it reads, so it reads only the owner's steady state.
    pub(super) standing: bool,
    pub(super) in_trigger: bool,
    /// Nothing is running, so what a run would hold stands at its default.
    pub(super) in_tooltip: bool,
    pub(super) effect: Option<EffectId>,
    /// Why the list cannot hold a required application, if it cannot.
    pub(super) bar_on_required: Option<&'static str>,
    /// The action is a required application, which runs before the rest of its list.
    pub(super) runs_first: bool,
}

pub(super) const REQUIRED_ELSEWHERE: &str = "`required` is only for an ability's `on_execute`";

impl<'a> Site<'a> {
    pub(super) fn new(home: Home) -> Self {
        Self::with_inputs(home, &[])
    }

    pub(super) fn with_inputs(home: Home, inputs: &'a [(Input, Number)]) -> Self {
        Self {
            home,
            inputs,
            captures: IndexSet::new(),
            locals: IndexSet::new(),
            standing: false,
            in_trigger: false,
            in_tooltip: false,
            effect: None,
            bar_on_required: Some(REQUIRED_ELSEWHERE),
            runs_first: false,
        }
    }

    /// The limits on inputs and attributes keep the slot within 16 bits.
    pub(super) fn capture(&mut self, attribute: AttributeId) -> ValueSlot {
        ValueSlot((self.inputs.len() + self.captures.insert_full(attribute).0) as u16)
    }

    pub(super) fn local(&self, name: &str) -> Option<LocalSlot> {
        self.locals.get_index_of(name).map(|slot| LocalSlot(slot as u16))
    }
}
