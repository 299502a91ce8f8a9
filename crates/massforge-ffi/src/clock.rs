//! Moving time, and the controls and statistics that go with it.

use massforge::{ClockId, Command, Number, Refusal, Time, World};

use crate::hud::MF_NEVER;
use crate::ids::{Identified, MfId};
use crate::pointers::{Mut, Out, OutSized, Ref, growing};
use crate::status::MfStatus;
use crate::values::{MfBool, MfEntity, MfNumber, MfTime};
use crate::world::MfWorld;

/// What a call did with its time.
#[derive(Default)]
#[repr(C)]
pub struct MfProgress {
    pub(crate) size: u32,
    /// The call stopped early at `advance_budget`. The next one resumes there.
    pub(crate) out_of_budget: MfBool,
    /// How far the clock moved.
    pub(crate) elapsed: MfTime,
    /// Scaled time that the next call will spend.
    pub(crate) banked: MfTime,
}

growing!(MfProgress);

/// The clock and its controls.
#[derive(Default)]
#[repr(C)]
pub struct MfClock {
    size: u32,
    /// Whether time is dropped.
    paused: MfBool,
    /// Whether time is banked.
    held: MfBool,
    reserved: u32,
    /// The game time since the world began.
    now: MfTime,
    /// What every delta is scaled by.
    dilation: MfNumber,
    /// A span before whose end nothing falls due, or `MF_NEVER` if nothing ever will.
    /// It may end before the next deadline, so it must not steer gameplay.
    idle_for: MfTime,
}

growing!(MfClock);

/// Counters for diagnosis. Those named `last_tick` total the last call that moved time.
#[derive(Default)]
#[repr(C)]
pub struct MfStatistics {
    size: u32,
    reserved: u32,
    /// Entities, alive or dead.
    entities: u64,
    /// Instances of lasting effects.
    active_effects: u64,
    /// Entries in their deadline heap, stale ones included.
    heap_entries: u64,
    /// Their schedule records.
    scheduled_effects: u64,
    /// Instances whose deadlines were processed.
    due_last_tick: u64,
    /// Instances whose owners the liveness probe was asked about.
    validity_checks_last_tick: u64,
    /// Entries that fell due and were found stale.
    stale_entries_last_tick: u64,
    /// Requests in all the queues.
    pending_requests: u64,
    /// Events that were lost to an `event_capacity` that the rules set.
    dropped_events: u64,
    /// The most entities that may exist at once under these rules.
    entity_limit: u64,
}

growing!(MfStatistics);

/// Moves time on, stopping at every deadline, so that the result does not depend on the frame rate.
/// Most games call this each frame. `progress` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_advance(
    world: Mut<MfWorld>,
    delta: MfTime,
    progress: OutSized<MfProgress>,
) -> MfStatus {
    world.request(|| progress.takes_reply(), |_| Ok(Command::Advance(Time::from_flicks(delta))))
}

/// Runs one pass of bounded work: the queues, the whole delta at once, then what is due. The result
/// depends on the frame rate. `progress` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_tick(
    world: Mut<MfWorld>,
    delta: MfTime,
    progress: OutSized<MfProgress>,
) -> MfStatus {
    world.request(|| progress.takes_reply(), |_| Ok(Command::Tick(Time::from_flicks(delta))))
}

/// Runs one pass that uses no time, even while paused.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_flush(world: Mut<MfWorld>) -> MfStatus {
    world.command(|_| Ok(Command::Flush))
}

/// While paused, time that the world is given is dropped, and the queues wait.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_set_paused(world: Mut<MfWorld>, paused: MfBool) -> MfStatus {
    world.command(|_| Ok(Command::SetPaused(paused != 0)))
}

/// While held, time that the world is given is banked for the first call after the hold.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_set_held(world: Mut<MfWorld>, held: MfBool) -> MfStatus {
    world.command(|_| Ok(Command::SetHeld(held != 0)))
}

/// Scales every later delta: `MF_ONE / 2` is half speed.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_set_dilation(world: Mut<MfWorld>, dilation: MfNumber) -> MfStatus {
    world.command(|_| Ok(Command::SetDilation(Number::from_millionths(dilation))))
}

/// Reads the clock.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_clock(world: Ref<MfWorld>, clock: OutSized<MfClock>) -> MfStatus {
    let read = |world: &World| MfClock {
        paused: world.is_paused().into(),
        held: world.is_held().into(),
        now: world.time().flicks(),
        dilation: world.dilation().millionths(),
        idle_for: world.idle_for().map_or(MF_NEVER, Time::flicks),
        ..MfClock::default()
    };
    world.read(|world| clock.answer("clock", read(world)))
}

/// How fast one of an entity's own clocks runs now: `MF_ONE` keeps up with the world's.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_clock_rate(
    world: Ref<MfWorld>,
    entity: MfEntity,
    clock: MfId,
    rate: Out<MfNumber>,
) -> MfStatus {
    world.read(|world| {
        let now = world.clock_rate(entity.get()?, ClockId::resolve(clock, world.rules())?);
        rate.answer("rate", now.ok_or(Refusal::Stale)?.millionths())
    })
}

/// Reads the counters.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_statistics(
    world: Ref<MfWorld>,
    statistics: OutSized<MfStatistics>,
) -> MfStatus {
    world.read(|world| statistics.answer("statistics", MfStatistics::of(world)))
}

impl MfStatistics {
    fn of(world: &World) -> Self {
        let counted = world.statistics();
        Self {
            entities: world.entity_count() as u64,
            active_effects: counted.active_effects,
            heap_entries: counted.heap_entries,
            scheduled_effects: counted.scheduled_effects,
            due_last_tick: counted.due_last_tick,
            validity_checks_last_tick: counted.validity_checks_last_tick,
            stale_entries_last_tick: counted.stale_entries_last_tick,
            pending_requests: counted.pending_requests,
            dropped_events: world.dropped_events(),
            entity_limit: world.entity_limit() as u64,
            ..Self::default()
        }
    }
}
