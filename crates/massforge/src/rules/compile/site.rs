//! Where a formula or an action stands, which decides what it may read and do.

use indexmap::IndexSet;

use crate::formula::LocalSlot;
use crate::ids::{EffectId, Input, Label};
use crate::number::Number;
use crate::rules::{Capture, Labels, TriggerEvent, VarDef};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    /// Where a bare name is an attribute of the owner: an attribute, a regeneration rule, a clock's
    /// rate, a stack limit or a number of charges.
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

/// What a list of actions answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Occasion {
    Trigger(TriggerEvent),
    Absorb,
    Dispel,
}

pub(super) struct Site<'a> {
    pub(super) home: Home,
    pub(super) effect: Option<EffectId>,
    pub(super) inputs: &'a [(Input, Number)],
    pub(super) vars: &'a [VarDef],
    /// Those of the effect or ability, and those of the hit or heal whose amount is being compiled.
    pub(super) labels: &'a [Label],
    pub(super) hit_labels: Labels,

    pub(super) captures: IndexSet<Capture>,
    pub(super) reads_elapsed: bool,
    /// Those that the action list has set so far.
    pub(super) locals: IndexSet<String>,

    /// The formula must always reflect what it reads, so it reads only the owner's steady state.
    pub(super) standing: bool,
    pub(super) occasion: Option<Occasion>,
    /// Nothing is running, so what a run would hold stands at its default.
    pub(super) in_tooltip: bool,
    /// The formula is evaluated for an application that may yet be refused.
    pub(super) before_instance: bool,
    /// The text comes from a save, which names each local by its slot.
    pub(super) is_stored: bool,
    pub(super) in_loop: bool,
    /// How many `do` and `pick` actions are around it.
    pub(super) nesting: usize,
    /// Why the formula cannot throw dice, if it cannot.
    pub(super) bar_on_dice: Option<&'static str>,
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
            effect: None,
            inputs,
            vars: &[],
            labels: &[],
            hit_labels: Labels::new(),
            captures: IndexSet::new(),
            reads_elapsed: false,
            locals: IndexSet::new(),
            standing: false,
            occasion: None,
            in_tooltip: false,
            before_instance: false,
            is_stored: false,
            in_loop: false,
            nesting: 0,
            bar_on_dice: None,
            bar_on_required: Some(REQUIRED_ELSEWHERE),
            runs_first: false,
        }
    }

    pub(super) fn trigger(&self) -> Option<TriggerEvent> {
        match self.occasion {
            Some(Occasion::Trigger(event)) => Some(event),
            _ => None,
        }
    }

    pub(super) fn local(&self, name: &str) -> Option<LocalSlot> {
        self.locals.get_index_of(name).map(|slot| LocalSlot(slot as u16))
    }
}
