//! A client's view of the server's gameplay, by the client's own entities.

use std::collections::HashMap;

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use massforge::{AbilityId, Rules};
use massforge_net::{Rejection, Replica, RequestId};

/// The server has carried out, or refused, a client's use or cancellation of an ability.
#[derive(Message, EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Answered {
    /// The caster.
    pub entity: Entity,
    /// What it asked to use; `None` for a cancellation.
    pub ability: Option<AbilityId>,
    /// After a rejection, what was predicted has been rolled back.
    pub result: Result<(), Rejection>,
}

#[derive(Debug)]
pub(crate) struct Remote {
    pub(crate) replica: Replica,
    pub(crate) handles: EntityHashMap<massforge::Entity>,
    pub(crate) entities: HashMap<massforge::Entity, Entity>,
    /// What each request will be answered with if all goes well.
    pub(crate) asked: HashMap<RequestId, Answered>,
    pub(crate) answers: Vec<Answered>,
}

impl Remote {
    pub(crate) fn new(rules: &Rules) -> Self {
        Self {
            replica: Replica::new(rules),
            handles: EntityHashMap::new(),
            entities: HashMap::new(),
            asked: HashMap::new(),
            answers: Vec::new(),
        }
    }

    pub(crate) fn use_ability(
        &mut self,
        caster: Entity,
        ability: AbilityId,
        target: Option<Entity>,
    ) {
        let target = target.map(|target| self.handles.get(&target).ok_or(Rejection::NotSeen));
        let request = (target.transpose()).and_then(|target| {
            self.replica.use_ability(ability, self.handles[&caster], target.copied())
        });
        self.note(request, caster, Some(ability));
    }

    pub(crate) fn cancel(&mut self, caster: Entity) {
        let request = self.replica.cancel(self.handles[&caster]);
        self.note(request, caster, None);
    }

    fn note(
        &mut self,
        request: Result<RequestId, Rejection>,
        entity: Entity,
        ability: Option<AbilityId>,
    ) {
        let answer = Answered { entity, ability, result: request.map(drop) };
        match request {
            Ok(request) => _ = self.asked.insert(request, answer),
            Err(_) => self.answers.push(answer),
        }
    }
}
