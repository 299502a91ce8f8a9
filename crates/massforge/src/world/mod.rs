//! The public front of the engine. Each file here is one group of [`World`]'s methods.

mod bars;
mod calls;
mod changes;
mod checkpoints;
mod clock;
mod commands;
mod entities;
mod explain;
mod findings;
mod gate;
mod host;
mod hud;
mod inspect;
mod listening;
mod lockout;
mod mirror;
mod names;
mod payloads;
mod prediction;
mod recording;
mod replay;
mod saves;
mod session;
mod snapshots;
mod terms;
mod tooltips;
mod understudy;
mod watch;

use std::fmt;

pub use bars::{AbilityStatus, Blocker, Buff, Cost};
pub use calls::Attempt;
pub use changes::ChangeFeed;
pub use checkpoints::Checkpoint;
pub use clock::{Progress, Statistics};
pub use commands::{CommandError, Reply};
pub use explain::{Explanation, ModifierShare};
pub use findings::{Culprit, Divergence, Findings};
pub use hud::{CastPhase, CastStatus, Countdown, EffectStatus};
pub use inspect::Inspection;
pub use lockout::Lockout;
pub use mirror::Mirror;
pub use payloads::PayloadStatus;
pub use prediction::{Forecast, Intent};
pub use replay::{Passage, Replay};
pub use saves::{Loaded, LoadedInPlace};
pub use terms::{Reads, Term};
pub use watch::Watch;

use crate::coordinator::PassState;
use crate::events::EventLog;
use crate::gameplay::{Callbacks, Evaluator, Scratch, WorldView};
use crate::random::Random;
use crate::rules::Rules;
use crate::save::Command;
use crate::state::State;
use crate::view::View;

/// All the mutable state of one game: entities, effects, casts, queues, the clock and the generator.
///
/// Given the same rules, seed and calls, two worlds are bit for bit the same on any machine.
/// Dropping one calls no callback.
///
/// ```
/// use massforge::{Action, Number, Rules, Time, World};
///
/// let rules = Rules::from_toml(r#"
///     attributes.health = { default = 100, lethal = true }
///     effects.poison = { duration = "6s", period = "2s", on_pulse = [{ damage = 10 }] }
///     templates.orc = {}
/// "#)?;
/// let mut world = World::new(&rules, 0);
/// let orc = world.spawn(rules.template("orc")?)?;
/// world.perform(&Action::apply(rules.effect("poison")?).on(orc))?;
/// world.advance(Time::from_secs(5))?;
/// assert_eq!(world.attribute(orc, rules.attribute("health")?), Some(Number::from(80)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct World {
    rules: Rules,
    state: gate::Guarded,
    events: EventLog,
    scratch: Scratch,
    pass_state: PassState,
    callbacks: Callbacks,
    audience: listening::Audience,
    probe: Option<host::Probe>,
    providers: Vec<inspect::Provider>,
    /// There is one while it is recorded or replayed.
    session: Option<Box<session::Session>>,
}

impl World {
    /// An empty world at time zero, whose randomness all comes from `seed`.
    pub fn new(rules: &Rules, seed: u64) -> Self {
        Self {
            rules: rules.clone(),
            state: gate::Guarded::new(State::new(&rules.0, seed)),
            events: EventLog::new(&rules.0.limits),
            scratch: Scratch::default(),
            pass_state: PassState::default(),
            callbacks: Callbacks::default(),
            audience: listening::Audience::default(),
            probe: None,
            providers: Vec::new(),
            session: None,
        }
    }

    /// Starts the generator again, as a new world's. After a [`rollback`](Self::rollback), it plays
    /// the same moment with other luck.
    pub fn reseed(&mut self, seed: u64) {
        self.enter(|| Command::Reseed(seed))
            .run(|world| world.state_mut().random = Random::seeded(seed));
    }

    /// The rules that it runs.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The world as callbacks see it, for code that serves both them and the game loop.
    #[inline]
    pub fn as_view(&self) -> WorldView<'_> {
        WorldView(self.view())
    }

    #[inline]
    fn view(&self) -> View<'_> {
        View { rules: &self.rules.0, state: &self.state }
    }

    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { view: self.view(), callbacks: &self.callbacks }
    }

    fn is_listening(&self) -> bool {
        self.scratch.hearing.is_some()
    }

    /// Whether the host must drain its events before its next call.
    #[inline]
    fn is_backed_up(&self) -> bool {
        self.events.is_backed_up() && !self.is_listening()
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("time", &self.time())
            .field("entities", &self.entity_count())
            .field("statistics", &self.statistics())
            .finish_non_exhaustive()
    }
}

const _: fn() = || {
    fn shareable<T: Send + Sync>() {}
    shareable::<World>();
};
