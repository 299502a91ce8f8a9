//! What the usual queries say of an entity, to compare between a server and a replica. It knows nothing
//! of how state is sent.

use std::hash::{Hash, Hasher};

use massforge::{AbilityId, Countdown, EffectStatus, Entity, Tag, Use, Visibility, World};
use massforge_net::NetId;
use rustc_hash::FxHasher;

/// How much of an entity the replica should know.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scope {
    audience: Visibility,
    /// Nothing about it is kept from the replica, so whatever follows from the rest agrees too.
    is_whole: bool,
}

impl Scope {
    pub(super) fn of(world: &World, entity: Entity, audience: Visibility) -> Self {
        let (scope, rules) = (Self { audience, is_whole: false }, world.rules());
        let is_whole = rules.attributes().all(|id| rules.attribute_visibility(id) <= audience)
            && world.effects(entity).all(|it| rules.effect_visibility(it.effect) <= audience)
            && world.tags(entity).all(|(tag, _)| scope.shows_tag(world, tag));
        Self { audience, is_whole }
    }

    fn shows_tag(self, world: &World, tag: Tag) -> bool {
        let mut names =
            std::iter::successors(Some(world.name(tag)), |name| Some(name.rsplit_once('.')?.0));
        let known = names
            .find_map(|name| world.find_name(name).filter(|_| world.rules().tag(name).is_ok()));
        known.is_none_or(|tag| world.rules().tag_visibility(tag) <= self.audience)
    }
}

const ASPECTS: [&str; 7] = ["life", "attributes", "tags", "effects", "abilities", "cast", "clocks"];

#[derive(Clone, Debug)]
pub(super) struct Readings {
    pub(super) scope: Scope,
    /// A hash for each of [`ASPECTS`].
    hashes: [u64; ASPECTS.len()],
    /// Its summoner, its cast's target, and the source of each instance.
    parties: Vec<Option<NetId>>,
}

fn times(countdown: Countdown) -> impl Hash {
    (countdown.remaining, countdown.total)
}

impl Readings {
    /// `name` gives the ID of an entity that the replica sees.
    pub(super) fn of(
        world: &World,
        entity: Entity,
        scope: Scope,
        name: impl Fn(Entity) -> Option<NetId>,
    ) -> Self {
        let mut hashers: [FxHasher; ASPECTS.len()] = Default::default();
        let [life, attributes, tags, effects, abilities, casting, clocks] = &mut hashers;
        let (rules, cast) = (world.rules(), world.cast(entity));
        let mut parties = vec![world.summoner(entity), cast.and_then(|cast| cast.target)];

        (
            world.template(entity),
            world.is_alive(entity),
            world.key_of(entity),
            world.source_id(entity),
        )
            .hash(life);
        for id in rules.attributes().filter(|&id| rules.attribute_visibility(id) <= scope.audience)
        {
            (world.attribute(entity, id), world.base(entity, id), world.bounds(entity, id))
                .hash(attributes);
        }
        for (tag, count) in world.tags(entity).filter(|&(tag, _)| scope.shows_tag(world, tag)) {
            (world.name(tag), count).hash(tags);
        }
        for status in
            world.effects(entity).filter(|it| rules.effect_visibility(it.effect) <= scope.audience)
        {
            let EffectStatus {
                effect,
                instance,
                stacks,
                duration,
                next_pulse,
                shield,
                suspended,
                ..
            } = status;
            (effect, instance.number(), stacks, duration.map(times), next_pulse, shield, suspended)
                .hash(effects);
            (status.item, status.place).hash(effects);
            world.inputs(entity, instance).for_each(|(_, value)| value.hash(effects));
            world.vars(entity, instance).for_each(|var| var.hash(effects));
            parties.push(status.source);
        }
        for id in rules.abilities() {
            times(world.recharge(entity, id)).hash(abilities);
            if scope.is_whole {
                hash_ability(world, entity, id, scope, abilities);
            }
        }
        rules
            .cooldown_groups()
            .for_each(|id| times(world.group_cooldown(entity, id)).hash(abilities));
        if let Some(cast) = cast {
            let phase = std::mem::discriminant(&cast.phase);
            (cast.ability, cast.lifecycle.number(), phase, times(cast.progress)).hash(casting);
            (cast.committed, cast.pulses_done, cast.pulses, cast.place).hash(casting);
        }
        rules.clocks().for_each(|id| world.clock_rate(entity, id).hash(clocks));

        let parties = parties.into_iter().map(|party| name(party.filter(|&it| world.exists(it))?));
        Self { scope, hashes: hashers.map(|hasher| hasher.finish()), parties: parties.collect() }
    }

    /// The first aspect in which a replica's readings differ from these, the server's. Until the link
    /// `is_idle`, another entity may have yet to come or to go.
    pub(super) fn difference(&self, replica: &Self, is_idle: bool) -> Option<&'static str> {
        let mut aspects = ASPECTS.into_iter().zip(self.hashes.into_iter().zip(replica.hashes));
        let mut parties = self.parties.iter().zip(&replica.parties);
        let name_others =
            parties.any(|(own, other)| own != other && (is_idle || own.and(*other).is_some()));
        let aspect = aspects.find(|(_, (own, other))| own != other).map(|(aspect, _)| aspect);
        aspect.or(name_others.then_some("summoner, target or sources"))
    }
}

fn hash_ability(world: &World, entity: Entity, id: AbilityId, scope: Scope, hasher: &mut FxHasher) {
    (world.is_granted(entity, id), times(world.cooldown(entity, id))).hash(hasher);
    (world.charges(entity, id), world.ready_in(entity, id)).hash(hasher);
    if scope.audience == Visibility::Owner
        && world.is_granted(entity, id)
        && world.is_predictable(id)
    {
        world.can_use(&Use::new(id, entity)).hash(hasher);
    }
}
