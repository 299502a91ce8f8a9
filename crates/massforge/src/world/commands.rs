//! Executing a [`Command`], and what it answers.

use super::World;
use super::calls::Attempt;
use super::clock::Progress;
use super::saves::LoadedInPlace;
use super::session::Replied;
use crate::gameplay::{Aliases, HandleKind};
use crate::handles::{Entity, Lifecycle, Ticket};
use crate::outcome::{Outcome, Refusal};
use crate::save::{Command, Misfit, Resolver, SaveError, SavedCommand, Verdict};
use crate::time::TimeError;

/// What the method that a [`Command`] stands for returned.
#[derive(Debug)]
#[non_exhaustive]
pub enum Reply {
    /// From a method that returns nothing.
    Done,
    /// From `spawn`.
    Entity(Entity),
    /// From `spawn_batch`.
    Entities(Vec<Entity>),
    /// From `perform` and `deliver`.
    Outcome(Outcome),
    /// From `use_ability`.
    Lifecycle(Lifecycle),
    /// From the methods that queue.
    Ticket(Ticket),
    /// From `try_use`.
    Attempt(Attempt),
    /// From the methods that move time.
    Progress(Progress),
    /// From `restore` and `reload_rules`.
    Misfits(Vec<Misfit>),
    /// From `load_in_place`.
    Loaded(LoadedInPlace),
}

/// The error of the method that a [`Command`] stands for.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CommandError {
    /// From a call on entities.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// From a call on the clock.
    #[error(transparent)]
    Time(#[from] TimeError),
    /// From a load or a reload.
    #[error(transparent)]
    Save(#[from] SaveError),
}

impl World {
    /// Makes a call that was kept as a value. It does just what the method of that name does.
    ///
    /// ```
    /// use massforge::{Action, Command, Number, Rules, Time, World};
    ///
    /// let rules = Rules::from_toml("attributes.health = { default = 100, lethal = true }\ntemplates.orc = {}")?;
    /// let mut world = World::new(&rules, 0);
    /// let orc = world.spawn(rules.template("orc")?)?;
    /// for command in [Command::Perform(Action::damage(30).on(orc)), Command::Advance(Time::from_secs(1))] {
    ///     world.execute(command)?;
    /// }
    /// assert_eq!(world.attribute(orc, rules.attribute("health")?), Some(Number::from(70)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// That method's.
    #[expect(clippy::unit_arg, reason = "`done` shows that the method returns nothing to lose")]
    pub fn execute(&mut self, command: Command) -> Result<Reply, CommandError> {
        let done = |()| Reply::Done;
        Ok(match command {
            Command::Spawn(spawn) => Reply::Entity(self.spawn(spawn)?),
            Command::SpawnBatch(spawn, count) => Reply::Entities(self.spawn_batch(spawn, count)?),
            Command::Despawn(entity) => done(self.despawn(entity)?),
            Command::SetKey(entity, key) => done(self.set_key(entity, key)?),
            Command::Perform(action) => Reply::Outcome(self.perform(&action)?),
            Command::PerformBatch(action, targets) => done(self.perform_batch(&action, &targets)?),
            Command::Queue(action) => Reply::Ticket(self.queue(action)?),
            Command::UseAbility(usage) => Reply::Lifecycle(self.use_ability(&usage)?),
            Command::TryUse(usage) => Reply::Attempt(self.try_use(&usage)),
            Command::QueueUse(usage) => Reply::Ticket(self.queue_use(&usage)?),
            Command::Restore(restore) => Reply::Misfits(self.restore(&restore)?),
            Command::QueueRestore(restore) => Reply::Ticket(self.queue_restore(restore)?),
            Command::CancelTicket(ticket) => done(self.cancel_ticket(ticket)?),
            Command::CancelLifecycle(lifecycle) => done(self.cancel_lifecycle(lifecycle)?),
            Command::RefreshAuras(entity) => done(self.refresh_auras(entity)?),
            Command::RemoveInstance(owner, instance) => {
                done(self.remove_instance(owner, instance)?)
            }
            Command::Advance(delta) => Reply::Progress(self.advance(delta)?),
            Command::Tick(delta) => Reply::Progress(self.tick(delta)?),
            Command::Flush => done(self.flush()),
            Command::AdvanceTo(time, tie_break) => {
                Reply::Progress(self.advance_to(time, tie_break)?)
            }
            Command::SetPaused(paused) => done(self.set_paused(paused)),
            Command::SetHeld(held) => done(self.set_held(held)),
            Command::SetDilation(dilation) => done(self.set_dilation(dilation)?),
            Command::Reseed(seed) => done(self.reseed(seed)),
            Command::LoadInPlace(save, on_misfit) => {
                Reply::Loaded(self.load_in_place(&save, on_misfit)?)
            }
            Command::Retune(rules, on_misfit) => Reply::Misfits(self.retune(&rules, on_misfit)?),
            Command::ReloadRules(rules, on_misfit) => {
                Reply::Misfits(self.reload_rules(&rules, on_misfit)?)
            }
            Command::Deliver(payload, target, place) => {
                Reply::Outcome(self.deliver(payload, target, place)?)
            }
            Command::Release(payload) => done(self.release(payload)?),
            Command::SetAutoLanding(lands) => done(self.set_auto_landing(lands)),
        })
    }

    /// A command by names and numbers, to send to a peer or to keep. It changes nothing.
    ///
    /// ```
    /// use massforge::{Action, Command, Rules, SavedCommand, World};
    ///
    /// let rules = Rules::from_toml("attributes.health = { default = 100, lethal = true }\ntemplates.orc = {}")?;
    /// let [mut here, mut there] = [0, 0].map(|seed| World::new(&rules, seed));
    /// let orc = here.spawn(rules.template("orc")?)?;
    /// there.spawn(rules.template("orc")?)?;
    ///
    /// let command = Command::Perform(Action::damage(30).on(orc));
    /// let packet = here.save_command(&command)?.to_bytes();
    /// here.execute(command)?;
    ///
    /// let command = there.load_command(&SavedCommand::from_bytes(&packet)?)?;
    /// there.execute(command)?;
    /// assert_eq!(here.state_hash(), there.state_hash());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Refusal::UnknownId`] if it holds an ID or a formula that this world's rules have no name for.
    pub fn save_command(&self, command: &Command) -> Result<SavedCommand, Refusal> {
        SavedCommand::capture(command, self.view())
    }

    /// A saved command with this world's IDs and handles. It interns the names that it needs.
    ///
    /// # Errors
    /// [`SaveError::Misfits`] with what the rules do not define, or [`SaveError::Invalid`].
    pub fn load_command(&mut self, saved: &SavedCommand) -> Result<Command, SaveError> {
        let (rules, world, aliases) = (&*self.rules.0, self.state.world, &Aliases::default());
        saved.resolve(&mut Resolver { rules, symbols: self.state.symbols_mut(), world, aliases })
    }
}

impl Replied for () {}
impl Replied for Misfit {}
impl Replied for LoadedInPlace {}

impl<T: Replied, E: Replied> Replied for Result<T, E> {
    fn tell(&self, verdict: &mut Verdict) {
        verdict.refused = self.is_err();
        match self {
            Ok(value) => value.tell(verdict),
            Err(error) => error.tell(verdict),
        }
    }
}

impl Replied for Refusal {
    fn tell(&self, verdict: &mut Verdict) {
        verdict.lacked_room = matches!(self, Self::OutOfMemory | Self::Undrained);
    }
}

impl Replied for TimeError {
    fn tell(&self, verdict: &mut Verdict) {
        verdict.lacked_room = matches!(self, Self::Undrained);
    }
}

impl Replied for SaveError {
    fn tell(&self, verdict: &mut Verdict) {
        verdict.lacked_room = matches!(self, Self::OutOfMemory);
    }
}

impl<T: Replied> Replied for Vec<T> {
    fn tell(&self, verdict: &mut Verdict) {
        self.iter().for_each(|item| item.tell(verdict));
    }
}

impl Replied for Entity {
    fn tell(&self, verdict: &mut Verdict) {
        verdict.gave(HandleKind::Entity, self.who.to_bits());
    }
}

impl Replied for Lifecycle {
    fn tell(&self, verdict: &mut Verdict) {
        verdict.gave(HandleKind::Lifecycle, self.number());
    }
}

impl Replied for Ticket {
    fn tell(&self, verdict: &mut Verdict) {
        verdict.gave(HandleKind::Ticket, self.number());
    }
}

impl Replied for Outcome {
    fn tell(&self, verdict: &mut Verdict) {
        let Self { amount: _, instance, payload } = self;
        instance.iter().for_each(|it| verdict.gave(HandleKind::Instance, it.number()));
        payload.iter().for_each(|it| verdict.gave(HandleKind::Payload, it.number()));
    }
}

impl Replied for Attempt {
    fn tell(&self, verdict: &mut Verdict) {
        match self {
            Self::Used(lifecycle) => lifecycle.tell(verdict),
            &Self::Refused(reason) => Err::<(), _>(reason).tell(verdict),
            Self::Unlucky => verdict.refused = true,
        }
    }
}

impl Replied for Progress {
    fn tell(&self, verdict: &mut Verdict) {
        verdict.out_of_budget = self.out_of_budget;
    }
}
