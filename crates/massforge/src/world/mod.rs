//! The public front of the engine. Each file here is one group of [`World`]'s methods.

mod bars;
mod calls;
mod checkpoints;
mod clock;
mod entities;
mod explain;
mod host;
mod hud;
mod inspect;
mod listening;
mod names;
mod saves;
mod snapshots;
mod tooltips;
mod waiting;

use std::fmt;

pub use bars::{AbilityStatus, Blocker, Buff, Cost};
pub use checkpoints::Checkpoint;
pub use clock::{Progress, Statistics};
pub use entities::Spawn;
pub use explain::{Explanation, ModifierShare};
pub use hud::{CastPhase, CastStatus, Countdown, EffectStatus};
pub use inspect::Inspection;
pub use saves::{Loaded, LoadedInPlace};
pub use waiting::{Alarms, Attempt, ChangeFeed, Lockout, Reads, Term};

use crate::coordinator::{Driver, PassState};
use crate::events::EventLog;
use crate::gameplay::{Callbacks, Evaluator, Run, Scratch, WorldView};
use crate::outcome::Refusal;
use crate::random::Random;
use crate::rules::Rules;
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
    state: State,
    events: EventLog,
    scratch: Scratch,
    pass_state: PassState,
    callbacks: Callbacks,
    audience: listening::Audience,
    probe: Option<host::Probe>,
    providers: Vec<inspect::Provider>,
}

impl World {
    /// An empty world at time zero, whose randomness all comes from `seed`.
    pub fn new(rules: &Rules, seed: u64) -> Self {
        Self {
            rules: rules.clone(),
            state: State::new(&rules.0, seed),
            events: EventLog::new(&rules.0.limits),
            scratch: Scratch::default(),
            pass_state: PassState::default(),
            callbacks: Callbacks::default(),
            audience: listening::Audience::default(),
            probe: None,
            providers: Vec::new(),
        }
    }

    /// Starts the generator again, as a new world's. After a [`rollback`](Self::rollback), it plays
    /// the same moment with other luck.
    pub fn reseed(&mut self, seed: u64) {
        self.state.random = Random::seeded(seed);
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

    /// Runs a direct call as one cause.
    #[inline]
    fn call<T>(&mut self, body: impl FnOnce(&mut Run) -> Result<T, Refusal>) -> Result<T, Refusal> {
        if self.events.is_backed_up() && !self.is_listening() {
            return Err(Refusal::Undrained);
        }
        self.continue_call(body)
    }

    /// Runs one more cause of a call that has been let in.
    #[inline]
    fn continue_call<T>(
        &mut self,
        body: impl FnOnce(&mut Run) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        self.cause(|run| run.admit_call().and_then(|()| body(run)))
    }
}

impl Driver for World {
    #[inline]
    fn run(&mut self) -> Run<'_> {
        let Self { rules, state, events, callbacks, scratch, .. } = self;
        Run { rules: &rules.0, state, events, callbacks, scratch }
    }

    #[inline]
    fn pass_state(&mut self) -> &mut PassState {
        &mut self.pass_state
    }

    #[inline]
    fn deliver(&mut self) {
        if !self.events.unheard.is_empty() && !self.is_listening() {
            self.tell_audience();
        }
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
