//! What a property is tried on: a rule set and a sequence of calls.

mod action;
mod formula;
mod rules;
mod shrink;
mod text;

pub use action::*;
pub use formula::*;
use massforge::{Number, Time};
pub use rules::*;
pub use text::to_spec;

pub type Name = &'static str;

/// An entity, by the order of its spawning.
pub type Id = usize;

/// Features that a case has or lacks together, beyond those that any case may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Auras,
    /// Ticks that leave more than 64 pulses owed.
    Backlog,
    Blows,
    /// Triggered uses, `recheck`, and the control of casts and cooldowns.
    Casts,
    Clocks,
    Dice,
    /// Orders of dispelling, and transfers.
    Dispels,
    /// More than 16 instances on one entity.
    Heaps,
    Hooks,
    /// Item keys on the host's applications.
    Items,
    Labels,
    /// Stack limits and charges as formulas.
    Limits,
    Links,
    Loops,
    Maths,
    Payloads,
    /// `longest`, `strength`, `keep_missing` and repeating thresholds.
    Policies,
    /// Live modifiers that follow their source.
    Sources,
    Summons,
    /// Several actions as one operation.
    Together,
    Vars,
}

impl Group {
    #[rustfmt::skip]
    pub const ALL: &[Self] = {
        use Group::*;
        &[
            Auras, Backlog, Blows, Casts, Clocks, Dice, Dispels, Heaps, Hooks, Items, Labels, Limits,
            Links, Loops, Maths, Payloads, Policies, Sources, Summons, Together, Vars,
        ]
    };
}

/// How many entities the calls can name at once.
pub const SEATS: usize = 4;

/// A name that a spawn binds. It stays bound to a despawned entity until the next spawn into it.
#[derive(Clone, Copy, Debug)]
pub struct Seat(pub usize);

#[derive(Clone, Debug)]
pub enum Call {
    Spawn { template: Name, seat: Seat, source_id: Option<Name> },
    Despawn(Seat),
    Act { action: Action, on: Seat, by: Option<Seat>, queued: bool },
    Use { ability: Name, by: Seat, on: Option<Seat>, queued: bool },
    RefreshAuras(Seat),
    Tick(Time),
    Advance(Time),
    Flush,
    Pause(bool),
    Hold(bool),
    Dilate(Number),
    Upset(Upset),
}

/// What the simulator does besides the calls that the model knows.
#[derive(Clone, Debug)]
pub enum Upset {
    Checkpoint,
    /// To the latest checkpoint, if there is one.
    Rollback,
    /// Saves the world to bytes, and loads those in place.
    Reload,
    /// Changes to the case's own rules with these `KEY=VALUE`s.
    Edit {
        edits: Vec<String>,
        retune: bool,
    },
    /// Restores the snapshot of one entity onto another.
    Copy {
        from: Seat,
        onto: Seat,
        queued: bool,
    },
    /// A client asks for a use, which the server makes if the request is in order when it arrives.
    Ask {
        ability: Name,
        by: Seat,
        on: Option<Seat>,
    },
    /// From now on the host delivers payloads, or no longer does.
    FlyProjectiles(bool),
    /// Delivers the oldest payload.
    Deliver {
        on: Option<Seat>,
        release: bool,
    },
    /// A spawn and a load for which there is no memory.
    Starve,
}

impl Call {
    fn seats(&self) -> [Option<Seat>; 2] {
        match *self {
            Self::Despawn(seat) | Self::RefreshAuras(seat) => [Some(seat), None],
            Self::Act { on, by, .. } => [Some(on), by],
            Self::Use { by, on, .. } | Self::Upset(Upset::Ask { by, on, .. }) => [Some(by), on],
            Self::Upset(Upset::Copy { from, onto, .. }) => [Some(from), Some(onto)],
            Self::Upset(Upset::Deliver { on, .. }) => [on, None],
            _ => [None, None],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    /// Seeds the world, and whatever choices a property makes.
    pub seed: u64,
    /// The groups of features that it may use.
    pub groups: Vec<Group>,
    pub rules: RuleSet,
    pub calls: Vec<Call>,
}

impl Case {
    pub fn has(&self, group: Group) -> bool {
        self.groups.contains(&group)
    }

    pub fn spawns(&self) -> usize {
        self.calls.iter().filter(|call| matches!(call, Call::Spawn { .. })).count()
    }

    /// Checks each call in turn, and names the one that fails.
    pub fn each_call<'c>(
        &'c self,
        mut check: impl FnMut(&'c Call) -> Result<(), String>,
    ) -> Result<(), String> {
        self.calls.iter().enumerate().try_for_each(|(nth, call)| {
            check(call).map_err(|fault| format!("at step {}, {call}: {fault}", nth + 1))
        })
    }

    /// Whether every seat is filled before a call names it.
    pub fn is_seated(&self) -> bool {
        let mut filled = [false; SEATS];
        self.calls.iter().all(|call| {
            if let Call::Spawn { seat, .. } = call {
                filled[seat.0] = true;
            }
            call.seats().iter().flatten().all(|seat| filled[seat.0])
        })
    }
}
