//! Direct calls and queued requests.

use super::World;
use crate::action::{Action, CheckedStep, Use};
use crate::coordinator::Driver;
use crate::events::Origin;
use crate::gameplay::{Attribution, Run};
use crate::handles::{Entity, InstanceHandle, Lifecycle, Ticket};
use crate::outcome::{CancelReason, Outcome, Refusal, RemovalReason, TicketStatus};
use crate::save::{Command, Using};
use crate::state::{Call, Request, UseRequest, Work};

/// What came of [`World::try_use`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attempt {
    /// The use began.
    Used(Lifecycle),
    /// It was refused, and nothing has changed.
    Refused(Refusal),
    /// It was refused after a roll of the rules, and the next attempt rolls afresh.
    Unlucky,
}

fn checked_use(usage: &Use, run: &mut Run) -> Result<UseRequest, Refusal> {
    let request = usage.request(run.view());
    let origin =
        run.rules.abilities.contains(request.ability).then_some(Origin::Ability(request.ability));
    match run.view().check_use(&request) {
        Ok(()) => Ok(request),
        Err(reason) => {
            Err(run.refuse(reason, request.caster, Attribution { by: request.target, origin }))
        }
    }
}

pub(super) fn enqueue(run: &mut Run, work: Work) -> Result<Ticket, Refusal> {
    let queue = work.queue(run.rules);
    if run.state.requests.queue(queue).len() >= run.rules.limits.queue_capacity as usize {
        return Err(run.refuse(Refusal::QueueFull, work.subject(), Attribution::default()));
    }
    let ticket = run.state.requests.last_ticket.next();
    run.state.requests.push(queue, Request { ticket, work });
    Ok(ticket.in_world(run.state.world))
}

impl World {
    /// Performs an action now, with all its consequences. It works while paused or held too.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// let outcome = world.perform(&Action::damage(130).on(orc).by(mage))?;
    /// assert_eq!(outcome.amount, 100.into());
    /// assert_eq!(world.perform(&Action::apply(poison).on(orc)), Err(Refusal::Dead));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// Why it was refused, in which case nothing has changed. A nested action's refusal only raises an event.
    pub fn perform(&mut self, action: &Action) -> Result<Outcome, Refusal> {
        self.enter(|| Command::Perform(action.clone())).run(|world| {
            world.call(|run| {
                run.admit_action(action).and_then(|(step, call)| run.perform(&step, call))
            })
        })
    }

    /// Performs an action on each target in turn, as that many calls of [`perform`](Self::perform) would.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// let horde = world.spawn_batch(rules.template("orc")?, 1000)?;
    /// world.perform_batch(&Action::damage(1).by(mage), &horde)?;
    /// assert!(world.attribute_batch(&horde, health).all(|value| value == Some(99.into())));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The first refusal. The other targets have still had their turns.
    pub fn perform_batch(&mut self, action: &Action, targets: &[Entity]) -> Result<(), Refusal> {
        self.enter(|| Command::PerformBatch(action.clone(), targets.to_vec())).run(|world| {
            let (step, call) = world.call(|run| run.admit_action(action))?;
            let mut first = Ok(());
            for &target in targets {
                let call = Call { target: world.view().who(Some(target)), ..call };
                first = first.and(world.continue_call(|run| run.perform(&step, call)).map(drop));
            }
            first
        })
    }

    /// Queues an action for the next pass. It then does what [`perform`](Self::perform) would at that moment.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// let ticket = world.queue(Action::apply(poison).on(orc))?;
    /// assert_eq!(world.ticket(ticket), Some(TicketStatus::Pending));
    /// world.flush();
    /// assert_eq!(world.stacks(orc, poison), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Refusal::QueueFull`], or the reason why the action does not suit the rules.
    pub fn queue(&mut self, action: Action) -> Result<Ticket, Refusal> {
        self.enter(|| Command::Queue(action.clone())).run(|world| {
            world.call(|run| {
                let (step, call) = match run.admit_action(&action)? {
                    (CheckedStep::Followed(step), call) => (*step, call),
                    (CheckedStep::Own(_), call) => (action.into_step(), call),
                };
                enqueue(run, Work::Action(step, call))
            })
        })
    }

    /// Uses an ability now. An instant one has completed by the time this returns.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// let lifecycle = world.use_ability(&Use::new(bolt, mage).on(orc))?;
    /// assert_eq!(world.can_use(&Use::new(bolt, mage).on(orc)), Err(Refusal::Busy));
    /// world.cancel_lifecycle(lifecycle)?;
    /// assert!(world.cast(mage).is_none());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The first reason that holds, in which case nothing has changed.
    pub fn use_ability(&mut self, usage: &Use) -> Result<Lifecycle, Refusal> {
        self.enter_use(Using::UseAbility, usage).run(|world| {
            let number = world.call(|run| {
                checked_use(usage, run).and_then(|request| run.use_ability(&request, None))
            })?;
            Ok(number.in_world(world.state.world))
        })
    }

    /// Like [`use_ability`](Self::use_ability), but a refusal raises no event.
    pub fn try_use(&mut self, usage: &Use) -> Attempt {
        self.enter_use(Using::TryUse, usage).run(|world| {
            let (request, random) = (usage.request(world.view()), world.state.random);
            let checked = world.view().check_use(&request);
            match checked.and_then(|()| world.call(|run| run.try_use(&request, None))) {
                Ok(number) => Attempt::Used(number.in_world(world.state.world)),
                Err(Refusal::Blocked | Refusal::RolledBack) if world.state.random != random => {
                    Attempt::Unlucky
                }
                Err(reason) => Attempt::Refused(reason),
            }
        })
    }

    /// Whether [`use_ability`](Self::use_ability) would be accepted. It changes nothing and raises no event.
    ///
    /// # Errors
    /// The refusal that the use would get, except [`Refusal::RolledBack`], which only a commit finds.
    pub fn can_use(&self, usage: &Use) -> Result<(), Refusal> {
        let request = usage.request(self.view());
        self.view().check_use(&request)?;
        self.evaluator().permit(&request)
    }

    /// Queues a use for the next pass, where it is judged. Its ticket runs until its cast and channel end.
    ///
    /// # Errors
    /// [`Refusal::QueueFull`], or the reason why the use does not suit the rules.
    pub fn queue_use(&mut self, usage: &Use) -> Result<Ticket, Refusal> {
        self.enter(|| Command::QueueUse(usage.clone())).run(|world| {
            world.call(|run| {
                checked_use(usage, run).and_then(|request| enqueue(run, Work::Use(request)))
            })
        })
    }

    /// Where a request stands. `None` means that the ticket is another world's, or that 65,536 others
    /// have finished since it did.
    pub fn ticket(&self, ticket: Ticket) -> Option<TicketStatus> {
        self.state.requests.status(ticket.number).filter(|_| ticket.world == self.state.world)
    }

    /// Withdraws a pending request, or cancels the cast or channel that it began.
    ///
    /// # Errors
    /// [`Refusal::Stale`] if it has finished, or is another world's.
    pub fn cancel_ticket(&mut self, ticket: Ticket) -> Result<(), Refusal> {
        self.enter(|| Command::CancelTicket(ticket)).run(|world| match world.ticket(ticket) {
            Some(TicketStatus::Running(lifecycle)) => world.cancel_lifecycle(lifecycle),
            Some(TicketStatus::Pending) => world.cause(|run| {
                let request = run.state.requests.withdraw(ticket.number).ok_or(Refusal::Stale)?;
                let status = TicketStatus::Cancelled(CancelReason::Withdrawn);
                run.finish_ticket(request.ticket, request.work.subject(), status);
                Ok(())
            }),
            _ => Err(Refusal::Stale),
        })
    }

    /// Cancels a cast or channel, even an uninterruptible one. No `interrupted` trigger fires.
    ///
    /// # Errors
    /// [`Refusal::Stale`] if it has ended, or is another world's.
    pub fn cancel_lifecycle(&mut self, lifecycle: Lifecycle) -> Result<(), Refusal> {
        self.enter(|| Command::CancelLifecycle(lifecycle)).run(|world| {
            let slot = world.running(lifecycle).ok_or(Refusal::Stale)?;
            world.cause(|run| run.cancel(slot, CancelReason::Withdrawn));
            Ok(())
        })
    }

    /// Reads the members of each of the entity's auras now, as their next pulses would.
    ///
    /// # Errors
    /// [`Refusal::Stale`].
    pub fn refresh_auras(&mut self, entity: Entity) -> Result<(), Refusal> {
        self.enter(|| Command::RefreshAuras(entity)).run(|world| {
            let row = world.view().row(entity).ok_or(Refusal::Stale)?;
            world.call(|run| {
                run.refresh_auras(row);
                Ok(())
            })
        })
    }

    /// Removes one of an entity's instances, and runs its `on_remove`.
    ///
    /// # Errors
    /// [`Refusal::Stale`] if the entity does not have it.
    pub fn remove_instance(
        &mut self,
        owner: Entity,
        instance: InstanceHandle,
    ) -> Result<(), Refusal> {
        self.enter(|| Command::RemoveInstance(owner, instance)).run(|world| {
            let row = world.view().row(owner).filter(|_| instance.world == world.state.world);
            let found = row.and_then(|row| world.state.instances.with_number(row, instance.number));
            let slot = found.ok_or(Refusal::Stale)?;
            world.call(|run| {
                run.remove(slot, RemovalReason::Removed, Attribution::default());
                Ok(())
            })
        })
    }
}
