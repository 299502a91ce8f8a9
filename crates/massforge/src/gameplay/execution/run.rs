//! A world as gameplay borrows it, and what a running cause keeps track of.

use std::fmt;

use rustc_hash::FxHashMap;

use super::frame::{Attribution, Frame};
use super::host::Context;
use super::transcript::Transcript;
use crate::action::Action;
use crate::events::{EventId, EventLog};
use crate::gameplay::effects::admission::Planned;
use crate::handles::{Entity, LifecycleNumber, Row, Who};
use crate::ids::{Area, AttributeId, Input};
use crate::number::Number;
use crate::random::Random;
use crate::rules::Definitions;
use crate::state::{InstanceSlot, State};
use crate::time::Time;
use crate::view::View;

/// The most pulses of one instance or channel, or crossings of one entity, in one pass.
pub(crate) const CATCH_UP: u32 = 64;

/// One cause's count against the limits, and where in its consequences it is.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Chain {
    /// The action lists, and calls of the listener, that are nested around the present action.
    pub(crate) depth: u32,
    /// The actions so far, less those that crowds have been allowed.
    pub(crate) actions: i64,
    /// The most members that one of its areas has had.
    pub(crate) crowd: u32,
    pub(crate) warned: bool,
    /// No action list runs, as in a restore.
    pub(crate) silent: bool,
    /// The event whose consequences are running.
    pub(crate) cause: Option<EventId>,
}

impl Chain {
    pub(crate) const START: Self =
        Self { depth: 0, actions: 0, crowd: 0, warned: false, silent: false, cause: None };
}

/// The event that the listener is hearing, and how deep in its chain that was raised.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hearing {
    pub(crate) event: EventId,
    pub(crate) depth: u32,
}

/// A lethal attribute that has reached its minimum, and what brought it there.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Doom {
    pub(crate) row: Row,
    pub(crate) attribution: Attribution,
    pub(crate) cause: Option<EventId>,
}

/// A death that is under way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dying {
    pub(crate) row: Row,
    pub(crate) revived: bool,
}

/// A use whose `on_execute` is running.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Executing {
    pub(crate) lifecycle: LifecycleNumber,
    pub(crate) killed_target: bool,
}

/// One trigger of one instance, by its place in the effect's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TriggerRef {
    pub(crate) instance: InstanceSlot,
    pub(crate) index: usize,
}

/// A base that an operation of several steps was given, kept whole while the bounds still move.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HeldBase {
    pub(crate) row: Row,
    pub(crate) attribute: AttributeId,
    pub(crate) base: Number,
}

/// Several actions that are one operation.
#[derive(Debug, Default)]
pub(crate) struct Together {
    pub(crate) is_open: bool,
    /// The entities that have yet to settle in full, with repeats.
    pub(crate) unsettled: Vec<Row>,
}

/// What a running cause keeps track of. Its lists are empty between causes.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    pub(crate) chain: Chain,
    pub(crate) hearing: Option<Hearing>,
    /// In the world where a client plays ahead of its server, the entity that it plays.
    pub(crate) predicting: Option<Who>,
    /// Pulses, expiries, crossings and requests so far, for `advance_budget`.
    pub(crate) work: u64,
    /// What the generator goes back to if the call under way is refused.
    pub(crate) rewind_to: Random,
    /// The entities that the next death check kills, unless they are sheltered.
    pub(crate) doomed: Vec<Doom>,
    pub(crate) held_bases: Vec<HeldBase>,
    pub(crate) together: Together,
    /// Emptied lists of area members, kept for their capacity.
    pub(crate) spare_members: Vec<Vec<Entity>>,
    /// The same for the required applications of uses.
    pub(crate) spare_plans: Vec<Vec<Planned>>,

    // These are stacks, which only `Run::within` pushes and pops.
    /// The entities whose death check waits for a damage pipeline or a spawn.
    pub(crate) sheltered: Vec<Row>,
    pub(crate) dying: Vec<Dying>,
    pub(crate) executing: Vec<Executing>,
    pub(crate) running_triggers: Vec<TriggerRef>,
}

impl Scratch {
    pub(crate) fn is_idle(&self) -> bool {
        self.doomed.is_empty()
            && self.held_bases.is_empty()
            && !self.together.is_open
            && self.sheltered.is_empty()
            && self.dying.is_empty()
            && self.executing.is_empty()
            && self.running_triggers.is_empty()
    }
}

type AreaCallback = Box<dyn Fn(&Context<'_>, Area, &mut Vec<Entity>) + Send + Sync>;
type FunctionCallback = Box<dyn Fn(&Context<'_>, &[Number]) -> Number + Send + Sync>;
type ActionCallback = Box<dyn Fn(&mut ActionContext<'_>) + Send + Sync>;

/// What the host supplies. Functions and actions go by name, so that they outlive a change of rules.
#[derive(Default)]
pub(crate) struct Callbacks {
    pub(crate) areas: Option<AreaCallback>,
    pub(crate) functions: FxHashMap<Box<str>, FunctionCallback>,
    pub(crate) actions: FxHashMap<Box<str>, ActionCallback>,
    /// The host flies no payloads, so the world lands them.
    pub(crate) auto_landing: bool,
    /// There is one while the world is recorded or replayed.
    pub(crate) transcript: Option<Box<Transcript>>,
}

/// A world, borrowed for gameplay.
pub(crate) struct Run<'a> {
    pub(crate) rules: &'a Definitions,
    pub(crate) state: &'a mut State,
    pub(crate) events: &'a mut EventLog,
    pub(crate) callbacks: &'a Callbacks,
    pub(crate) scratch: &'a mut Scratch,
}

impl Run<'_> {
    #[inline(always)]
    pub(crate) fn view(&self) -> View<'_> {
        View { rules: self.rules, state: self.state }
    }

    #[inline(always)]
    pub(crate) fn now(&self) -> Time {
        self.state.clock.now
    }

    pub(crate) fn reborrow(&mut self) -> Run<'_> {
        let Run { rules, state, events, callbacks, scratch } = self;
        Run { rules, state, events, callbacks, scratch }
    }

    /// Runs `body` with an entry on one of the scratch stacks, and returns the entry as that left it.
    #[inline(always)]
    pub(crate) fn within<E, T>(
        &mut self,
        stack: impl Fn(&mut Scratch) -> &mut Vec<E>,
        entry: E,
        body: impl FnOnce(&mut Self) -> T,
    ) -> (E, T) {
        stack(self.scratch).push(entry);
        let result = body(self);
        (stack(self.scratch).pop().expect("what is nested pops only its own"), result)
    }

    /// Runs `body` while the entity's death check waits.
    #[inline(always)]
    pub(crate) fn sheltering<T>(&mut self, row: Row, body: impl FnOnce(&mut Self) -> T) -> T {
        self.within(|scratch| &mut scratch.sheltered, row, body).1
    }
}

/// One call of an action that the host supplies.
pub struct ActionContext<'a> {
    pub(super) run: Run<'a>,
    pub(super) frame: Frame<'a>,
    pub(super) inputs: &'a [(Input, Number)],
    /// What it has performed, while a recording wants to know.
    pub(super) performed: Option<&'a mut Vec<Action>>,
}

impl fmt::Debug for ActionContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ActionContext").field("inputs", &self.inputs).finish_non_exhaustive()
    }
}
