//! Moving time, and the controls and statistics that go with it.

use serde::Serialize;

use super::World;
use super::gate::Open;
use crate::coordinator::{self, Tally};
use crate::handles::Entity;
use crate::ids::ClockId;
use crate::number::Number;
use crate::save::Command;
use crate::time::{Time, TimeError};

/// What a call of [`World::advance`] or [`World::tick`] did with its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// How far the clock moved.
    pub elapsed: Time,
    /// Scaled time that the next call will spend.
    pub banked: Time,
    /// The call stopped early at `advance_budget`. The next one resumes there, even with a zero delta.
    pub out_of_budget: bool,
}

/// Counters for diagnosing the scheduler. Those named `last_tick` total the last call that ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// Instances of lasting effects.
    pub active_effects: u64,
    /// Entries in their deadline heap, stale ones included. At most 2 × `scheduled_effects` + 64.
    pub heap_entries: u64,
    /// Their schedule records. An endless instance has one too, but no entry unless it pulses.
    pub scheduled_effects: u64,
    /// Instances whose deadlines were processed.
    pub due_last_tick: u64,
    /// Instances whose owners the liveness probe was asked about.
    pub validity_checks_last_tick: u64,
    /// Entries that fell due and were found stale.
    pub stale_entries_last_tick: u64,
    /// Requests in all the queues, death handling included.
    pub pending_requests: u64,
}

impl World {
    /// The game time since the world began.
    #[inline]
    pub fn time(&self) -> Time {
        self.state.clock.now
    }

    /// A span of game time before whose end nothing falls due, or `None` if nothing ever will. It is
    /// zero while a request is pending.
    ///
    /// A host that must react at the very instant of an event can [`advance`](Self::advance) by this
    /// much at a time. It may end before the next deadline does, so it must not steer gameplay.
    #[inline]
    pub fn idle_for(&self) -> Option<Time> {
        let next = coordinator::next_pass(&self.state);
        (next != Time::NEVER).then(|| next - self.time())
    }

    /// Moves time on, stopping at every deadline on the way. Most games should call this each frame.
    ///
    /// The events and the final state do not depend on how time is sliced into calls, and a call
    /// costs only the work that falls due in it.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// world.perform(&Action::apply(poison).on(orc))?;
    /// for _ in 0..4 * 144 {
    ///     world.advance(Time::frame(144))?;
    /// }
    /// assert_eq!(world.attribute(orc, health), Some(80.into()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the delta is negative or would overflow the clock, or millions of recorded events wait to be
    /// drained. Nothing has changed then.
    pub fn advance(&mut self, delta: Time) -> Result<Progress, TimeError> {
        self.enter(|| Command::Advance(delta)).run(|world| world.spend(delta, coordinator::advance))
    }

    /// Like [`advance`](Self::advance), but to a game time, whatever the dilation, and leaving banked
    /// time in the bank. Entities whose work is due together go in an order drawn from `tie_break`,
    /// and not in that of their indices, which would favour whoever was spawned first.
    ///
    /// # Errors
    /// If the time is past or would overflow the clock, or too many events wait undrained. Nothing has changed then.
    pub fn advance_to(&mut self, time: Time, tie_break: u64) -> Result<Progress, TimeError> {
        self.enter(|| Command::AdvanceTo(time, tie_break))
            .run(|world| world.run_to(time, Some(tie_break)))
    }

    /// Runs one pass, whose work is bounded: the queues, then the whole delta at once, then what is due,
    /// instance by instance. Unlike with [`advance`](Self::advance), the result depends on the slicing.
    ///
    /// # Errors
    /// If the delta is negative or would overflow the clock, or millions of recorded events wait to be
    /// drained. Nothing has changed then.
    pub fn tick(&mut self, delta: Time) -> Result<Progress, TimeError> {
        self.enter(|| Command::Tick(delta)).run(|world| {
            world.spend(delta, |world| {
                coordinator::pass(world, world.state.clock.limit());
                false
            })
        })
    }

    /// Runs one pass that uses no time, even while paused: queues, backlog and clean-up. While the
    /// world is held, it does nothing.
    pub fn flush(&mut self) {
        self.enter(|| Command::Flush).run(|world| {
            if world.open_call() {
                coordinator::pass(world, world.time());
            }
        })
    }

    /// While paused, `advance` and `tick` do nothing, and the time that they were given is not caught up later.
    pub fn set_paused(&mut self, paused: bool) {
        self.enter(|| Command::SetPaused(paused))
            .run(|world| world.state_mut().clock.paused = paused)
    }

    /// Whether the world is paused.
    pub fn is_paused(&self) -> bool {
        self.state.clock.paused
    }

    /// While held, `advance` and `tick` only bank their scaled delta for the first call after the hold.
    pub fn set_held(&mut self, held: bool) {
        self.enter(|| Command::SetHeld(held)).run(|world| world.state_mut().clock.held = held)
    }

    /// Whether the host holds the world.
    pub fn is_held(&self) -> bool {
        self.state.clock.held
    }

    /// Scales every later delta: 0.5 is half speed.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// world.set_dilation("0.5".parse()?)?;
    /// assert_eq!(world.advance(Time::from_secs(2))?.elapsed, Time::from_secs(1));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If it is negative.
    pub fn set_dilation(&mut self, dilation: Number) -> Result<(), TimeError> {
        self.enter(|| Command::SetDilation(dilation)).run(|world| {
            if dilation < Number::ZERO {
                return Err(TimeError::Negative);
            }
            world.state_mut().clock.dilation = dilation;
            Ok(())
        })
    }

    /// What deltas are scaled by.
    pub fn dilation(&self) -> Number {
        self.state.clock.dilation
    }

    /// How fast one of the entity's clocks runs now, or `None` for a stale handle.
    pub fn clock_rate(&self, entity: Entity, clock: ClockId) -> Option<Number> {
        let (row, clock) = (self.view().row(entity)?, self.rules.0.clocks.follow(clock)?);
        Some(self.view().clock(row, Some(clock)).rate)
    }

    /// The scheduler's counters.
    pub fn statistics(&self) -> Statistics {
        let (instances, tally) = (&self.state.instances, self.pass_state.tally);
        Statistics {
            active_effects: instances.len() as u64,
            heap_entries: instances.schedule.len() as u64,
            scheduled_effects: instances.len() as u64,
            due_last_tick: tally.due,
            validity_checks_last_tick: tally.validity_checks,
            stale_entries_last_tick: tally.stale,
            pending_requests: self.state.requests.len() as u64,
        }
    }
}

impl Open<'_> {
    #[inline]
    fn spend(
        &mut self,
        delta: Time,
        drive: impl FnOnce(&mut Self) -> bool,
    ) -> Result<Progress, TimeError> {
        if self.is_backed_up() {
            return Err(TimeError::Undrained);
        }
        self.state_mut().clock.grant(delta)?;
        let start = self.time();
        let out_of_budget = !self.is_paused() && self.open_call() && drive(self);
        Ok(Progress {
            elapsed: self.time() - start,
            banked: self.state.clock.banked,
            out_of_budget,
        })
    }

    /// Begins a call that runs passes, unless the world is held.
    #[inline]
    fn open_call(&mut self) -> bool {
        let safe = !self.is_held() && !self.is_listening();
        if safe {
            self.pass_state.tally = Tally::default();
            self.events.forget_keys_if_drained();
            if self.probe.is_some() || self.session.is_some() {
                self.sweep();
            }
        }
        safe
    }

    /// Advances to a game time, and leaves banked time in the bank.
    pub(super) fn run_to(
        &mut self,
        time: Time,
        tie_break: Option<u64>,
    ) -> Result<Progress, TimeError> {
        let (start, banked) = (self.time(), self.state.clock.banked);
        if self.is_backed_up() {
            return Err(TimeError::Undrained);
        }
        if time < start {
            return Err(TimeError::Negative);
        }
        if time >= Time::LAST - banked {
            return Err(TimeError::Overflow);
        }
        let mut out_of_budget = false;
        if !self.is_paused() && self.open_call() {
            self.state_mut().clock.banked = time - start;
            self.pass_state.tie_break = tie_break;
            out_of_budget = coordinator::advance(self);
            self.pass_state.tie_break = None;
            self.state_mut().clock.banked = banked + (self.state.clock.limit() - time);
        }
        Ok(Progress {
            elapsed: self.time() - start,
            banked: self.state.clock.banked,
            out_of_budget,
        })
    }
}
