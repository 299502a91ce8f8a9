//! The client's half: a replica in the engine's place, paired with bevy_replicon's entities.

use std::mem;

use bevy_app::{App, Last, PostUpdate, PreUpdate};
use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::prelude::*;
use bevy_replicon::prelude::*;
use bevy_replicon::shared::replication::registry::{DespawnFn, ReplicationRegistry};
use bevy_replicon::shared::server_entity_map::ServerEntityMap;
use bevy_state::state::State;
use bevy_time::{Real, Time};
use massforge::{EffectId, InstanceHandle};
use massforge_net::{PacketError, ReplicaEvent};

use super::packets::{ClientPacket, ServerPacket};
use crate::calls::entity_for;
use crate::combatant::{self, Combatant, catch_up};
use crate::cues::CueKind;
use crate::events::RulesLoaded;
use crate::gameplay::{Gameplay, rules_loaded};
use crate::herald::Herald;
use crate::plugin::GameplaySystems;
use crate::remote::{Answered, Remote};
use crate::{mirror, publish};

#[derive(Resource)]
struct Client {
    /// How bevy_replicon despawned before the plugin took that over.
    despawn: DespawnFn,
    /// Those that the server has despawned, and whose last events have yet to come.
    lingering: EntityHashSet,
    /// Those that have lost their counterparts in this frame.
    left: Vec<Entity>,
    /// The instances whose cues have begun.
    cued: EntityHashMap<Vec<(EffectId, InstanceHandle)>>,
    last_refusal: Option<PacketError>,
}

pub(super) fn add(app: &mut App) {
    let mut registry = app.world_mut().resource_mut::<ReplicationRegistry>();
    // A despawn travels apart from the killing blow, and usually gets there first.
    let despawn = mem::replace(&mut registry.despawn, |context, mut entity| {
        let (id, despawn) = (entity.id(), entity.resource::<Client>().despawn);
        if entity.resource::<Gameplay>().handle(id).is_ok() {
            entity.resource_mut::<Client>().lingering.insert(id);
        } else {
            despawn(context, entity);
        }
    });
    let (lingering, left, cued) = Default::default();
    let take_in = (follow_connection, (receive, pair, show).chain().run_if(is_client)).chain();
    let give_out = (show, send).chain().run_if(is_client);
    app.insert_resource(Client { despawn, lingering, left, cued, last_refusal: None })
        .add_message::<Answered>()
        .add_observer(|_: On<RulesLoaded>, gameplay: ResMut<Gameplay>| {
            let Gameplay { engine, remote, .. } = gameplay.into_inner();
            remote.iter_mut().for_each(|remote| remote.replica.reload_rules(engine.rules()));
        })
        .add_systems(PreUpdate, take_in.run_if(rules_loaded).after(ClientSystems::Receive))
        .add_systems(PostUpdate, give_out.before(ClientSystems::Send))
        .add_systems(Last, clear_away.in_set(GameplaySystems::Despawn));
}

fn is_client(gameplay: Res<Gameplay>) -> bool {
    gameplay.remote.is_some()
}

fn remote(world: &mut World) -> &mut Remote {
    let gameplay = world.resource_mut::<Gameplay>().into_inner();
    gameplay.remote.as_deref_mut().expect("this runs only on a client")
}

fn follow_connection(world: &mut World) {
    let is_connected = *world.resource::<State<ClientState>>() == ClientState::Connected;
    let mut gameplay = world.resource_mut::<Gameplay>();
    if is_connected == gameplay.remote.is_some() {
        return;
    }
    let fresh = is_connected.then(|| Box::new(Remote::new(gameplay.engine.rules())));
    if let Some(former) = mem::replace(&mut gameplay.remote, fresh) {
        world.resource_mut::<Client>().left.extend(former.handles.into_keys());
        revise_cues(world);
    }
    publish::connect(world);
}

fn receive(
    mut packets: MessageReader<ServerPacket>,
    time: Res<Time<Real>>,
    mut gameplay: ResMut<Gameplay>,
    mut client: ResMut<Client>,
) -> Result {
    let Some(remote) = &mut gameplay.remote else { return Ok(()) };
    remote.replica.advance(time.delta().try_into()?);
    for packet in packets.read() {
        let refusal = remote.replica.receive(&packet.0).err();
        if let Some(error) = refusal.filter(|_| refusal != client.last_refusal) {
            log::warn!("the server's gameplay packets are refused: {error}");
        }
        client.last_refusal = refusal;
    }
    Ok(())
}

/// Gives each entity of the replica the one that bevy_replicon has for its key, once there is one.
fn pair(world: &mut World) {
    let Some(link) = &world.resource::<Gameplay>().remote else { return };
    let (replica, map) = (link.replica.world(), world.resource::<ServerEntityMap>().to_client());
    let new_pair = |handle| {
        let &entity = map.get(&replica.key_of(handle).and_then(entity_for)?)?;
        let is_new =
            link.entities.get(&handle) != Some(&entity) && world.get_entity(entity).is_ok();
        is_new.then_some((handle, entity, replica.template(handle)?))
    };
    for (handle, entity, template) in replica.entities().filter_map(new_pair).collect::<Vec<_>>() {
        let link = remote(world);
        link.handles.insert(entity, handle);
        if let Some(former) = link.entities.insert(handle, entity) {
            link.handles.remove(&former);
            world.resource_mut::<Client>().left.push(former);
        }
        combatant::adopt(world, entity, template);
        mirror::start(world, entity);
    }
    world.flush();
}

/// Shows the game what the replica has learnt or predicted.
fn show(world: &mut World) {
    let (mut received, mut left, mut is_reloaded) = (Vec::new(), Vec::new(), false);
    let Remote { replica, asked, answers, .. } = remote(world);
    for event in replica.drain_events() {
        let mut answer = |request, result| {
            answers.extend(asked.remove(&request).map(|asked| Answered { result, ..asked }));
        };
        match event {
            ReplicaEvent::Gameplay { event, .. } => received.push(event),
            ReplicaEvent::Left { entity } => left.push(entity),
            ReplicaEvent::Confirmed { request } => answer(request, Ok(())),
            ReplicaEvent::Rejected { request, reason } => answer(request, Err(reason)),
            ReplicaEvent::Reloaded => is_reloaded = true,
            _ => {}
        }
    }
    let answers = mem::take(answers);
    if is_reloaded {
        publish::connect(world);
        mirror::start_all(world);
    }
    world.resource_mut::<Gameplay>().received.append(&mut received);
    catch_up(world);

    for handle in left {
        let link = remote(world);
        let Some(entity) = link.entities.remove(&handle) else { continue };
        // It may have entered again already, under a new handle.
        if link.handles.get(&entity) == Some(&handle) {
            link.handles.remove(&entity);
            world.resource_mut::<Client>().left.push(entity);
        }
    }
    revise_cues(world);
    world.write_message_batch(answers.iter().copied());
    answers.into_iter().for_each(|answer| world.trigger(answer));
    world.flush();
}

/// Begins and ends cues by the replica's state, since events tell neither of what an entity had when it
/// came into sight nor of a prediction that was wrong.
fn revise_cues(world: &mut World) {
    let mut former = mem::take(&mut world.resource_mut::<Client>().cued);
    let (gameplay, mut cued, mut changes) =
        (world.resource::<Gameplay>(), EntityHashMap::new(), Vec::new());
    let Some(cues) = world.resource::<Herald>().cues() else { return };
    for (handle, entity) in gameplay.pairs().filter(|_| gameplay.remote.is_some()) {
        let (mut unmatched, mut kept) = (former.remove(&entity).unwrap_or_default(), Vec::new());
        let mut statuses: Vec<_> =
            gameplay.engine().effects(handle).filter(|it| cues.has(it.effect)).collect();
        // A predicted instance gets another handle when it is confirmed, so those are matched last.
        statuses.sort_by_key(|status| !unmatched.contains(&(status.effect, status.instance)));
        for status in statuses {
            let exact = (status.effect, status.instance);
            let alike = || unmatched.iter().position(|&(effect, _)| effect == status.effect);
            if let Some(place) = unmatched.iter().position(|&it| it == exact).or_else(alike) {
                kept.push(unmatched.remove(place));
            } else {
                let source = status.source.and_then(|source| gameplay.entity(source));
                changes.extend(cues.of_effect(
                    status.effect,
                    CueKind::Began(status.instance),
                    entity,
                    source,
                ));
                kept.push(exact);
            }
        }
        cued.extend((!kept.is_empty()).then_some((entity, kept)));
        former.extend((!unmatched.is_empty()).then_some((entity, unmatched)));
    }
    let ended = former.iter().flat_map(|(&entity, instances)| {
        let end = move |&(effect, instance)| {
            cues.of_effect(effect, CueKind::Ended(instance), entity, None)
        };
        instances.iter().filter_map(end)
    });
    let changes = ended.chain(changes).collect();
    world.resource_mut::<Client>().cued = cued;
    publish::show_cues(world, changes);
}

fn send(mut gameplay: ResMut<Gameplay>, mut packets: MessageWriter<ClientPacket>) {
    if let Some(remote) = &mut gameplay.remote {
        packets.write(ClientPacket(remote.replica.send().to_vec()));
    }
}

/// Runs once the game's readers have seen the last events of those who left.
fn clear_away(mut client: ResMut<Client>, gameplay: Res<Gameplay>, mut commands: Commands) {
    for entity in mem::take(&mut client.left) {
        let Ok(mut entity) = commands.get_entity(entity) else { continue };
        if gameplay.handle(entity.id()).is_ok() {
            continue;
        } else if client.lingering.remove(&entity.id()) {
            entity.try_despawn();
        } else {
            entity.try_remove::<Combatant>();
        }
    }
}
