//! Judging and carrying out what clients ask.

use massforge::{AbilityId, Entity, Refusal, Time, Use, Visibility, World};

use super::inbox::Arrived;
use super::slots::Slots;
use super::state::{Running, Server};
use crate::error::Rejection;
use crate::ids::ClientId;

/// A use that a client has asked for, and has the right to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// Who asks.
    pub client: ClientId,
    /// An ability that is open to clients.
    pub ability: AbilityId,
    /// An entity that the client owns.
    pub caster: Entity,
    /// An entity that the client sees.
    pub target: Option<Entity>,
}

/// The refusals that a client can have taken to be over, when its request is only a little early.
const PASSING: [Refusal; 6] = [
    Refusal::Cooldown,
    Refusal::GroupCooldown,
    Refusal::NoCharges,
    Refusal::Busy,
    Refusal::Cost,
    Refusal::Blocked,
];

fn authorise(
    world: &World,
    client: ClientId,
    slots: &Slots,
    arrived: &Arrived,
) -> Result<Request, Rejection> {
    if !arrived.is_within_rate {
        return Err(Rejection::RateLimited);
    }
    let (rules, ask) = (world.rules(), arrived.ask);
    let caster = slots.resolve(ask.caster).filter(|slot| slot.audience == Visibility::Owner);
    let caster = caster.ok_or(Rejection::NotOwned)?.entity;
    let ability =
        rules.abilities().nth(ask.ability as usize).filter(|&id| rules.is_open_to_clients(id));
    let target =
        ask.target.map(|alias| slots.resolve(alias).map(|it| it.entity).ok_or(Rejection::NotSeen));
    Ok(Request {
        client,
        ability: ability.ok_or(Rejection::NotOpen)?,
        caster,
        target: target.transpose()?,
    })
}

impl Server {
    /// Carries out the clients' requests, with the abilities' default inputs. Call it once a frame, after
    /// the world has advanced. `elapsed` is the real time since the last call, paused or not.
    ///
    /// Each client's requests run once, in their order. One that comes a little before a cooldown is over
    /// waits for that, up to [`patience`](crate::ServerOptions::patience).
    pub fn update(&mut self, world: &mut World, elapsed: Time) {
        self.update_with(world, elapsed, |_, _, usage| Some(usage));
    }

    /// The same, where `supply` gives each use its inputs, or denies it with `None`: the place for a
    /// check of range or line of sight. It is asked again in each frame in which a request waits.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// let request = replica.use_ability(blink, own, None)?;
    /// server.receive(alice, replica.send())?;
    /// server.update_with(&mut world, Time::frame(60), |_world, _request, _usage| None);
    /// replica.receive(server.send(&mut world, alice, 1200)?)?;
    /// assert!(replica.drain_events().any(|it| it == ReplicaEvent::Rejected { request, reason: Rejection::Denied }));
    /// assert_eq!(replica.world().attribute(own, mana), Some(100.into()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn update_with(
        &mut self,
        world: &mut World,
        elapsed: Time,
        mut supply: impl FnMut(&World, &Request, Use) -> Option<Use>,
    ) {
        self.now += elapsed.max(Time::ZERO);
        self.collect(world);
        for place in 0..self.order.len() {
            while self.serve(world, self.order[place], &mut supply).is_some() {}
        }
    }

    /// Answers a client's next request, unless it has none or that must wait.
    fn serve(
        &mut self,
        world: &mut World,
        client: ClientId,
        supply: &mut impl FnMut(&World, &Request, Use) -> Option<Use>,
    ) -> Option<()> {
        let connection = self.connections.get(&client)?;
        let (arrived, number) = (*connection.inbox.waiting.front()?, connection.inbox.next());
        let may_wait = self.now - arrived.since < self.options.patience;
        let result = match authorise(world, client, &connection.slots, &arrived) {
            Err(reason) => Err(reason),
            Ok(request) if arrived.ask.is_cancel => {
                let cast =
                    world.cast(request.caster).filter(|cast| cast.ability == request.ability);
                let cancelled =
                    cast.map_or(Err(Refusal::Stale), |it| world.cancel_lifecycle(it.lifecycle));
                cancelled.map_err(Rejection::Refused)
            }
            Ok(request) => match supply(
                world,
                &request,
                Use::new(request.ability, request.caster).on(request.target),
            ) {
                None => Err(Rejection::Denied),
                // To wait on dice would be to roll until they suit.
                Some(usage)
                    if may_wait
                        && world.can_use(&usage).is_err_and(|reason| PASSING.contains(&reason))
                        && world.is_predictable(request.ability) =>
                {
                    return None;
                }
                Some(usage) => world.use_ability(&usage).map(drop).map_err(Rejection::Refused),
            },
        };
        self.collect_for(world, Some(Running { client, request: number }));
        let (connection, caster) = (self.connections.get_mut(&client)?, arrived.ask.caster);
        connection.inbox.answer(result.map(|()| world.time()));
        if result.is_ok() && connection.slots.resolve(caster).is_some() {
            connection.slots.all[caster.index as usize].last_request = number;
            connection.slots.mark_changed(caster.index);
        }
        Some(())
    }
}
