//! Spawning, despawning and finding entities, and reading their attributes and tags.

use massforge::{
    AttributeId, Command, Entity, Number, Refusal, Rules, SourceId, Spawn, Tag, TemplateId,
    WorldView,
};

use crate::commands::{MfReply, spawned};
use crate::ids::{Identified, MfId, MfValue};
use crate::pointers::{Count, In, InArray, Mut, Out, OutArray, OutSized, Ref, Text, growing};
use crate::status::{MfStatus, Result, guard};
use crate::values::{MfBool, MfEntity, MfKey, MfNumber, MfSourceId, host_key, key_bits};
use crate::world::MfWorld;

/// A template, and what a new entity has differently.
#[derive(Default)]
#[repr(C)]
pub struct MfSpawn {
    size: u32,
    template_id: MfId,
    key: MfKey,
    source_id: MfSourceId,
    /// Base values to start with.
    attributes: InArray<MfValue>,
    attribute_count: Count,
}

growing!(MfSpawn);

impl MfSpawn {
    fn build(self, rules: &Rules) -> Result<Spawn> {
        let mut spawn = Spawn::new(TemplateId::resolve(self.template_id, rules)?);
        if let Some(key) = host_key(self.key) {
            spawn = spawn.key(key);
        }
        if let Some(id) = SourceId::from_bits(self.source_id) {
            spawn = spawn.source_id(id);
        }
        let mut bases = self.attributes.resolve(self.attribute_count, "attributes", rules)?;
        bases.try_fold(spawn, |spawn, base| base.map(|(id, value)| spawn.with(id, value)))
    }
}

/// The facts about an entity that exists.
#[derive(Default)]
#[repr(C)]
pub struct MfEntityInfo {
    size: u32,
    /// Whether it lives.
    alive: MfBool,
    /// What it was spawned from.
    template_id: MfId,
    reserved: u32,
    /// The host's key for it.
    key: MfKey,
    /// Its stable identity.
    source_id: MfSourceId,
    /// Who summoned it, for as long as both exist.
    summoner: MfEntity,
}

growing!(MfEntityInfo);

/// A tag and its count, apart from its children's. It will never grow.
#[repr(C)]
pub struct MfTagCount {
    /// The tag.
    tag: MfId,
    /// How many times it is held.
    count: u32,
}

/// The queries that serve both the game loop and a callback.
pub(crate) struct Reading<'a>(pub(crate) WorldView<'a>, pub(crate) &'a Rules);

impl Reading<'_> {
    pub(crate) fn existing(&self, entity: MfEntity) -> Result<Entity> {
        Ok(Some(entity.get()?).filter(|&it| self.0.exists(it)).ok_or(Refusal::Stale)?)
    }

    pub(crate) fn info(self, entity: MfEntity, info: OutSized<MfEntityInfo>) -> Result {
        let (view, entity) = (self.0, entity.get()?);
        let facts = MfEntityInfo {
            alive: view.is_alive(entity).into(),
            template_id: view.template(entity).ok_or(Refusal::Stale)?.id(),
            key: key_bits(view.key_of(entity)),
            source_id: view.source_id(entity).map_or(0, SourceId::to_bits),
            summoner: view.summoner(entity).into(),
            ..MfEntityInfo::default()
        };
        info.answer("info", facts)
    }

    pub(crate) fn with_key(self, key: MfKey, entity: Out<MfEntity>) -> Result {
        entity.answer("entity", host_key(key).and_then(|key| self.0.entity_with_key(key)).into())
    }

    pub(crate) fn attribute(self, entity: MfEntity, id: MfId, value: Out<MfNumber>) -> Result {
        let current = self.0.attribute(entity.get()?, AttributeId::resolve(id, self.1)?);
        value.answer("value", current.ok_or(Refusal::Stale)?.millionths())
    }

    pub(crate) fn tag_count(self, entity: MfEntity, tag: MfId, count: Out<u32>) -> Result {
        let entity = self.existing(entity)?;
        count.answer("count", self.0.tag_count(entity, Tag::resolve(tag, self.1)?))
    }
}

impl Ref<MfWorld<'_>> {
    fn reading(self, body: impl FnOnce(Reading) -> Result) -> MfStatus {
        self.read(|world| body(Reading(world.as_view(), world.rules())))
    }
}

/// The source ID for a name, which is the same on every machine and in every release.
#[unsafe(no_mangle)]
pub extern "C" fn mf_source_id_named(name: Text, id: Out<MfSourceId>) -> MfStatus {
    guard(|| id.answer("id", SourceId::named(name.read("name")?).to_bits()))
}

/// Spawns an entity and applies its template's effects.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_spawn(
    world: Mut<MfWorld>,
    spawn: In<MfSpawn>,
    entity: Out<MfEntity>,
) -> MfStatus {
    world.request(
        || entity.required("entity").map(|slot| move |reply: MfReply| slot.put(reply.entity)),
        |rules| Ok(Command::Spawn(spawn.read("spawn")?.build(rules)?)),
    )
}

/// Spawns `count` entities alike, or none. Several cannot share a key.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_spawn_batch(
    world: Mut<MfWorld>,
    spawn: In<MfSpawn>,
    entities: OutArray<MfEntity>,
    count: Count,
) -> MfStatus {
    world.write_hosted(|hosted| {
        let mut entities = entities.buffer(count, "entities")?;
        let spawn = spawn.read("spawn")?.build(hosted.world.rules())?;
        let reply = hosted.submit(Command::SpawnBatch(spawn, count.get()))?;
        let or_null = spawned(&reply).chain(std::iter::repeat(MfEntity::default()));
        or_null.take(count.get()).for_each(|entity| entities.push(entity));
        Ok(())
    })
}

/// Retires an entity and all that it owns, with no gameplay action.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_despawn(world: Mut<MfWorld>, entity: MfEntity) -> MfStatus {
    world.command(|_| Ok(Command::Despawn(entity.get()?)))
}

/// Every entity, in index order.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_entities(
    world: Ref<MfWorld>,
    entities: OutArray<MfEntity>,
    capacity: Count,
    count: Out<usize>,
) -> MfStatus {
    world.read(|world| {
        entities.buffer(capacity, "entities")?.fill(world.entities().map(Into::into), count)
    })
}

/// The entity that has a key, or nobody.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_entity_with_key(
    world: Ref<MfWorld>,
    key: MfKey,
    entity: Out<MfEntity>,
) -> MfStatus {
    world.reading(|world| world.with_key(key, entity))
}

/// One attribute's current value for each of `count` entities.
///
/// A stale entity reads as 0, and makes the status `MF_REFUSED_STALE` once the rest have been read.
/// `found` may be null; otherwise it takes, for each entity, whether it exists.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_attribute_batch(
    world: Ref<MfWorld>,
    attribute: MfId,
    entities: InArray<MfEntity>,
    count: Count,
    values: OutArray<MfNumber>,
    found: OutArray<MfBool>,
) -> MfStatus {
    world.read(|world| {
        let attribute = AttributeId::resolve(attribute, world.rules())?;
        let (mut values, mut found) =
            (values.buffer(count, "values")?, found.optional(count, "found")?);
        let mut all_found = true;
        for entity in entities.read(count, "entities")? {
            let value = entity.get().ok().and_then(|entity| world.attribute(entity, attribute));
            values.push(value.map_or(0, Number::millionths));
            found.push(value.is_some().into());
            all_found &= value.is_some();
        }
        if all_found { Ok(()) } else { Err(Refusal::Stale.into()) }
    })
}

/// A small number that no other existing entity of its world has, for the host's own tables. It can
/// still be read from a stale handle.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_index(entity: MfEntity, index: Out<u32>) -> MfStatus {
    guard(|| index.answer("index", entity.get()?.index()))
}

/// Whether an entity is in this world, alive or dead.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_exists(
    world: Ref<MfWorld>,
    entity: MfEntity,
    exists: Out<MfBool>,
) -> MfStatus {
    world.read(|world| exists.answer("exists", entity.existing(world).is_ok().into()))
}

/// Whether an entity is alive, and its template, key, source ID and summoner.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_info(
    world: Ref<MfWorld>,
    entity: MfEntity,
    info: OutSized<MfEntityInfo>,
) -> MfStatus {
    world.reading(|world| world.info(entity, info))
}

/// An entity's living summons, oldest first.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_summons(
    world: Ref<MfWorld>,
    entity: MfEntity,
    summons: OutArray<MfEntity>,
    capacity: Count,
    count: Out<usize>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        summons.buffer(capacity, "summons")?.fill(world.summons(entity).map(Into::into), count)
    })
}

/// Whether an entity is a summon that ends with an instance, or has been dismissed.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_is_linked(
    world: Ref<MfWorld>,
    entity: MfEntity,
    linked: Out<MfBool>,
) -> MfStatus {
    world.about(entity, |world, entity| linked.answer("linked", world.is_linked(entity).into()))
}

/// Gives an entity a key, or with zero takes its key away.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_set_key(world: Mut<MfWorld>, entity: MfEntity, key: MfKey) -> MfStatus {
    world.command(|_| Ok(Command::SetKey(entity.get()?, host_key(key))))
}

/// An attribute's current value.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_attribute(
    world: Ref<MfWorld>,
    entity: MfEntity,
    attribute: MfId,
    value: Out<MfNumber>,
) -> MfStatus {
    world.reading(|world| world.attribute(entity, attribute, value))
}

/// An attribute's base value, before modifiers.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_base(
    world: Ref<MfWorld>,
    entity: MfEntity,
    attribute: MfId,
    value: Out<MfNumber>,
) -> MfStatus {
    world.read(|world| {
        let base = world.base(entity.get()?, AttributeId::resolve(attribute, world.rules())?);
        value.answer("value", base.ok_or(Refusal::Stale)?.millionths())
    })
}

/// Whether regeneration is moving an attribute now. That raises no event, so read it each frame.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_is_regenerating(
    world: Ref<MfWorld>,
    entity: MfEntity,
    attribute: MfId,
    regenerating: Out<MfBool>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        let attribute = AttributeId::resolve(attribute, world.rules())?;
        regenerating.answer("regenerating", world.is_regenerating(entity, attribute).into())
    })
}

/// Whether `mf_entity_is_regenerating` can ever hold. A rate may start with no event, so a display
/// has to watch each entity for which this does.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_can_regenerate(
    world: Ref<MfWorld>,
    entity: MfEntity,
    attribute: MfId,
    can: Out<MfBool>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        let attribute = AttributeId::resolve(attribute, world.rules())?;
        can.answer("can", world.can_regenerate(entity, attribute).into())
    })
}

/// The count of a tag and of all those under it.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_tag_count(
    world: Ref<MfWorld>,
    entity: MfEntity,
    tag: MfId,
    count: Out<u32>,
) -> MfStatus {
    world.reading(|world| world.tag_count(entity, tag, count))
}

/// The tags that an entity holds, in name order.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_tags(
    world: Ref<MfWorld>,
    entity: MfEntity,
    tags: OutArray<MfTagCount>,
    capacity: Count,
    count: Out<usize>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        let held = world.tags(entity).map(|(tag, count)| MfTagCount { tag: tag.id(), count });
        tags.buffer(capacity, "tags")?.fill(held, count)
    })
}
