//! The cast or channel that is under way.

use smallvec::SmallVec;

use super::common::{Holder, Party, PlaceRecord};
use super::context::{Capture, Install, NameReader};
use super::mix::{Mix, sum};
use crate::gameplay::Run;
use crate::handles::{LifecycleNumber, Point, TicketNumber, Who};
use crate::ids::AbilityId;
use crate::number::Number;
use crate::rules::Definitions;
use crate::save::codec::{Map, Name, record};
use crate::save::error::{Flaw, ensure};
use crate::save::misfit::{MisfitKind, MisfitReason, Misfits};
use crate::state::{Cast, CastSlot, Phase};
use crate::time::Time;
use crate::view::View;

record! {
    struct CastRecord {
        0 ability: Name,
        1 version: u32,
        2 target: Party,
        3 inputs?: Map<Name, Number>,
        4 committed?: bool,
        5 channelling?: bool,
        /// The lengths as evaluated at activation.
        6 cast: Time,
        7 channel: Time,
        /// When the cast ends and the channel begins.
        8 cast_ends: Time,
        9 pulses: u32,
        10 pulses_done: u32,
        /// How much later the cast ends than its length says. It is negative if it was finished early.
        11 delay?: Time,
        /// How much sooner the channel ends than its length says.
        12 cut?: Time,
        13 place?: Option<PlaceRecord>,
    }
}

/// What a cast gets from the world that it comes into.
pub(in crate::save) struct CastHandles {
    pub(in crate::save) ability: AbilityId,
    pub(in crate::save) lifecycle: LifecycleNumber,
    pub(in crate::save) ticket: Option<TicketNumber>,
    /// Who stands for a target that a snapshot left outside.
    pub(in crate::save) outside: Who,
}

/// A cast that waits until its caster has settled and its target exists.
pub(in crate::save) struct WaitingCast {
    pub(in crate::save) cast: Cast,
    inputs: SmallVec<[Number; 2]>,
    place: Option<Point>,
}

impl CastRecord {
    pub(super) fn capture(from: &mut Capture, slot: CastSlot) -> Self {
        let (view, casts) = (from.view, &from.view.state.casts);
        let Cast {
            caster: _,
            target,
            ability,
            lifecycle: _,
            ticket: _,
            phase,
            committed,
            cast,
            channel,
            began,
            cast_ends,
            channel_ends,
            pulses,
            pulses_done,
            interrupters: _,
        } = casts[slot];
        let (def, mut inputs) = (&view.rules.abilities[ability], Map::default());
        from.inputs(&mut inputs, &def.inputs, casts.inputs(slot).iter().copied());
        Self {
            ability: from.names.of(&view.rules.abilities, ability),
            version: def.version,
            target: from
                .party(target, || Party::Outside(view.state.entities.source_id(target.row))),
            inputs,
            committed,
            channelling: phase == Phase::Channelling,
            cast,
            channel,
            cast_ends: cast_ends - view.cast_reading(&casts[slot]),
            delay: cast_ends - began - cast,
            place: casts.place(slot).map(Into::into),
            cut: channel - (channel_ends - cast_ends),
            pulses,
            pulses_done,
        }
    }

    pub(super) fn validate(&self, holder: Holder) -> Result<(), Flaw> {
        let Self { cast, channel, cast_ends, pulses, pulses_done, .. } = *self;
        let known = match self.target {
            Party::Nobody | Party::Itself => true,
            Party::Entity(_) => holder == Holder::World,
            Party::Outside(_) => holder == Holder::Snapshot,
        };
        ensure(known, "this kind of save cannot have that `target`")?;
        ensure(cast >= Time::ZERO, "`cast` cannot be negative")?;
        let has_channel = self.channelling || channel != Time::ZERO || pulses > 0;
        let shortest = Time::SHORTEST.times(pulses.max(1).into());
        ensure(
            !has_channel || channel >= shortest,
            "a channel must last at least 1ms for each pulse",
        )?;
        ensure(pulses_done <= pulses, "`pulses_done` cannot be above `pulses`")?;
        ensure(self.delay >= Time::ZERO - cast, "`delay` cannot end the cast before it began")?;
        let longest_cut = if self.channelling { channel } else { Time::ZERO };
        ensure(
            (Time::ZERO..=longest_cut).contains(&self.cut),
            "`cut` must lie within a channel that is under way",
        )?;
        if self.channelling {
            ensure(
                self.committed && cast_ends <= Time::ZERO,
                "a channel needs a cast that has ended and is committed",
            )
        } else {
            ensure(
                cast > Time::ZERO && cast_ends <= cast,
                "`cast` must be above 0, and no less than `cast_ends`",
            )?;
            ensure(pulses_done == 0, "no pulse can be done before the channel")
        }
    }

    pub(super) fn fit(
        &self,
        rules: &Definitions,
        names: &NameReader,
        misfits: &mut Misfits,
    ) -> Option<AbilityId> {
        let ability: AbilityId = names.require(self.ability, misfits)?;
        if rules.abilities[ability].version == self.version {
            return Some(ability);
        }
        misfits.reject(MisfitKind::Ability, &names.table[self.ability], MisfitReason::OtherVersion)
    }

    pub(in crate::save) fn prepare(&self, into: &Install, handles: CastHandles) -> WaitingCast {
        let CastHandles { ability, lifecycle, ticket, outside } = handles;
        let Self {
            ability: _,
            version: _,
            target,
            ref inputs,
            committed,
            channelling,
            cast,
            channel,
            cast_ends,
            pulses,
            pulses_done,
            delay,
            cut,
            place,
        } = *self;
        let clock = into.run.rules.abilities[ability].cast_clock;
        let cast_ends = into.run.view().reading(into.row, clock).after(cast_ends);
        let cast = Cast {
            caster: into.row,
            target: into.who(target, outside),
            ability,
            lifecycle,
            ticket,
            phase: if channelling { Phase::Channelling } else { Phase::Casting },
            committed,
            cast,
            channel,
            began: cast_ends.before(cast + delay),
            cast_ends,
            channel_ends: cast_ends.after(channel - cut),
            pulses,
            pulses_done,
            interrupters: 0,
        };
        WaitingCast {
            cast,
            inputs: into.names.inputs(&into.run.rules.abilities[ability].inputs, inputs).collect(),
            place: place.map(Into::into),
        }
    }
}

impl WaitingCast {
    pub(in crate::save) fn install(self, run: &mut Run) {
        let Self { cast, inputs, place } = self;
        let interrupters = run.view().interrupters(cast.caster, &run.rules.abilities[cast.ability]);
        let slot = run.state.casts.begin(Cast { interrupters, ..cast }, &inputs, place);
        run.reschedule_cast(slot);
    }
}

#[inline(never)]
pub(in crate::save) fn hash(view: View) -> u64 {
    let casts = &view.state.casts;
    sum(casts.iter().map(|(slot, own)| {
        let Cast {
            caster,
            target,
            ability,
            lifecycle: _,
            ticket: _,
            phase,
            committed,
            cast,
            channel,
            began,
            cast_ends,
            channel_ends,
            pulses,
            pulses_done,
            interrupters: _,
        } = *own;
        Mix::new(caster.0, ability.index() as u64)
            .two(phase == Phase::Channelling, committed)
            .times(cast, channel)
            .times(cast_ends - began, channel_ends - cast_ends)
            .two((cast_ends - view.cast_reading(own)).flicks() as u64, target.to_bits())
            .two(pulses, pulses_done)
            .numbers(casts.inputs(slot))
            .place(casts.place(slot))
    }))
}
