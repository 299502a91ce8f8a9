//! What an action does.
//!
//! Work is done in causes: one direct call, request, pulse, expiry or cast boundary, with all its
//! consequences. Between causes the state is complete, and only then does the listener run.

mod abilities;
mod application;
mod casts;
mod chain;
mod damage;
mod death;
mod frame;
mod hooks;
mod interpreter;
mod permission;
mod plain_pulse;
mod population;
mod pulses;
mod regeneration;
mod removal;
mod settle;
mod timing;
mod triggers;
mod writes;

pub(crate) use chain::Chain;
pub(crate) use frame::{Blame, Frame, Reader};
pub(crate) use hooks::Hooks;
pub use hooks::{ActionContext, Context, WorldView};
pub(crate) use population::Birth;
pub(crate) use settle::Change;

use crate::events::EventLog;
use crate::handles::{Entity, LifecycleNumber, Row};
use crate::ids::AttributeId;
use crate::number::Number;
use crate::rules::Definitions;
use crate::state::{InstanceSlot, State};
use crate::time::Time;
use crate::view::View;

/// The most pulses of one instance or channel, or crossings of one entity, in one pass.
pub(crate) const CATCH_UP: u32 = 64;

/// What a running cause keeps track of. Its lists are empty between causes.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    pub(crate) chain: Chain,
    /// Pulses, expiries, crossings and requests so far, for `advance_budget`.
    pub(crate) work: u64,
    /// The entities that the next death check kills, unless they are sheltered.
    doomed: Vec<death::Doom>,
    /// The entities whose death check waits for a damage pipeline or a spawn.
    sheltered: Vec<Row>,
    /// The deaths under way, and whether a revival has ended each.
    dying: Vec<(Row, bool)>,
    /// The use whose `on_execute` is running, and whether that has killed its target.
    executing: Option<(LifecycleNumber, bool)>,
    running_triggers: Vec<(InstanceSlot, usize)>,
    /// Bases that an operation of several steps was given, kept whole while the bounds still move.
    wanted: Vec<(Row, AttributeId, Number)>,
    lanes: plain_pulse::Lanes,
    /// Emptied lists of area members, kept for their capacity.
    spare_members: Vec<Vec<Entity>>,
}

/// A world, borrowed for gameplay.
pub(crate) struct Run<'a> {
    pub(crate) rules: &'a Definitions,
    pub(crate) state: &'a mut State,
    pub(crate) events: &'a mut EventLog,
    pub(crate) hooks: &'a Hooks,
    pub(crate) scratch: &'a mut Scratch,
}

impl Run<'_> {
    #[inline]
    pub(crate) fn view(&self) -> View<'_> {
        View { rules: self.rules, state: self.state }
    }

    #[inline]
    fn reader(&self) -> Reader<'_> {
        Reader { view: self.view(), hooks: self.hooks }
    }

    #[inline]
    pub(crate) fn now(&self) -> Time {
        self.state.clock.now
    }

    fn reborrow(&mut self) -> Run<'_> {
        let Run { rules, state, events, hooks, scratch } = self;
        Run { rules, state, events, hooks, scratch }
    }
}
