//! Saves and snapshots as bytes, and changing the rules of a running world.

use std::ffi::c_char;

use massforge::{
    Command, HandleMap, Misfit, OnMisfit, Refusal, Restore, Save, SnapshotFormat, SourceId,
    WorldSave,
};

use crate::pointers::{Count, In, InArray, Mut, Out, OutArray, OutSized, Ref, Text, growing};
use crate::rules::{MfRules, MfSource};
use crate::status::{Error, MF_ERROR_NAME, MF_ERROR_SAVE, MfStatus, Result, guard};
use crate::values::{
    MfBool, MfEntity, MfInstance, MfLifecycle, MfPayload, MfSourceId, MfTicket, MfTime,
};
use crate::world::MfWorld;

/// How a save or a snapshot is written: an `MF_ENCODING_*`. Reading takes either.
pub type MfEncoding = u32;

/// Compact, with a checksum.
pub const MF_ENCODING_BINARY: MfEncoding = 0;
/// Readable, with everything by name. No NUL follows it.
pub const MF_ENCODING_JSON: MfEncoding = 1;

/// What to do with saved state that the rules have no place for: an `MF_MISFIT_*`.
pub type MfOnMisfit = u32;

/// Fail, with a message that names all of it.
pub const MF_MISFIT_REFUSE: MfOnMisfit = 0;
/// Go on without it. `mf_world_dropped` says what it was.
pub const MF_MISFIT_DROP: MfOnMisfit = 1;

/// What some bytes hold: an `MF_SAVE_*`.
pub type MfSaveKind = u32;

/// One entity's base values.
pub const MF_SAVE_ATTRIBUTES: MfSaveKind = 1;
/// One entity's state.
pub const MF_SAVE_ENTITY: MfSaveKind = 2;
/// A whole world.
pub const MF_SAVE_WORLD: MfSaveKind = 3;

/// What can be said of a save or a snapshot without a world.
#[derive(Default)]
#[repr(C)]
pub struct MfSaveInfo {
    size: u32,
    /// What it holds.
    kind: MfSaveKind,
    /// The format's number, which each kind counts for itself.
    format: u32,
    /// The `schema` of the rules that it was made under.
    schema: u32,
    /// A world's game time.
    time: MfTime,
    /// Whether an entity was casting at somebody else, whom `MfRestore.target` must name.
    needs_target: MfBool,
    reserved: u32,
    /// That target's source ID, if it had one.
    target_source_id: MfSourceId,
}

growing!(MfSaveInfo);

impl From<Save> for MfSaveInfo {
    fn from(save: Save) -> Self {
        let common = Self { format: save.format(), schema: save.schema(), ..Self::default() };
        match save {
            Save::Attributes(_) => Self { kind: MF_SAVE_ATTRIBUTES, ..common },
            Save::Entity(snapshot) => Self {
                kind: MF_SAVE_ENTITY,
                needs_target: snapshot.needs_target().into(),
                target_source_id: snapshot.target_reference().map_or(0, SourceId::to_bits),
                ..common
            },
            Save::World(world) => {
                Self { kind: MF_SAVE_WORLD, time: world.time().flicks(), ..common }
            }
            _ => common,
        }
    }
}

/// A snapshot of either kind, and the entity that it is to be restored onto.
#[derive(Default)]
#[repr(C)]
pub struct MfRestore {
    size: u32,
    reserved: u32,
    entity: MfEntity,
    /// Whom a saved cast at somebody else is now aimed at.
    target: MfEntity,
    bytes: InArray<u8>,
    length: Count,
}

growing!(MfRestore);

impl In<MfRestore> {
    fn build(&self) -> Result<Restore> {
        let given = self.read("restore")?;
        let (onto, target) = (given.entity.get()?, given.target.optional()?);
        match Save::from_bytes(&given.bytes.to_vec(given.length, "bytes")?)? {
            Save::Attributes(snapshot) => Ok(Restore::attributes(&snapshot, onto)),
            Save::Entity(snapshot) => {
                let restore = Restore::state(&snapshot, onto);
                Ok(match target {
                    Some(target) => restore.target(snapshot.target_reference(), target),
                    None => restore,
                })
            }
            other => {
                let message = format!("expected a snapshot, but found a {}", other.kind().name());
                Err(Error::new(MF_ERROR_SAVE, message))
            }
        }
    }
}

impl OutArray<u8> {
    fn encode(self, save: Save, encoding: MfEncoding, room: Count, length: Out<usize>) -> Result {
        let buffer = self.buffer(room, "bytes")?;
        match encoding {
            MF_ENCODING_BINARY => buffer.copy(&save.to_bytes(), length),
            MF_ENCODING_JSON => buffer.copy(save.to_json()?.as_bytes(), length),
            _ => Err(not_an_encoding(encoding)),
        }
    }
}

pub(crate) fn not_an_encoding(encoding: MfEncoding) -> Error {
    Error::argument(format_args!("{encoding} is not an MF_ENCODING"))
}

fn policy(on_misfit: MfOnMisfit) -> Result<OnMisfit> {
    match on_misfit {
        MF_MISFIT_REFUSE => Ok(OnMisfit::Refuse),
        MF_MISFIT_DROP => Ok(OnMisfit::Drop),
        _ => Err(Error::argument(format_args!("{on_misfit} is not an MF_MISFIT policy"))),
    }
}

/// Saves the whole world. Asking for the size costs as much as saving, so keep the buffer.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_save(
    world: Ref<MfWorld>,
    encoding: MfEncoding,
    bytes: OutArray<u8>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    world.read(|world| bytes.encode(Save::World(world.save()?), encoding, capacity, length))
}

/// The same, with named bytes of the host's own in the save, under the same checksum.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_save_with(
    world: Ref<MfWorld>,
    encoding: MfEncoding,
    attachments: InArray<MfSource>,
    count: Count,
    bytes: OutArray<u8>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    world.read(|world| {
        let mut save = world.save()?;
        for attachment in attachments.read(count, "attachments")? {
            attachment.read().map(|(name, contents)| save.attach(name, contents))?;
        }
        bytes.encode(Save::World(save), encoding, capacity, length)
    })
}

/// What a world's save has attached under a name. If nothing, that is `MF_ERROR_NAME`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_save_attachment(
    save: InArray<u8>,
    save_length: Count,
    name: Text,
    bytes: OutArray<u8>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    guard(|| {
        let (save, name) =
            (WorldSave::from_bytes(&save.to_vec(save_length, "save")?)?, name.read("name")?);
        let missing = || Error::new(MF_ERROR_NAME, format!("the save has no attachment `{name}`"));
        bytes.buffer(capacity, "bytes")?.copy(save.attachment(name).ok_or_else(missing)?, length)
    })
}

/// Becomes the saved world, under this one's rules, which may have been patched since. A failure
/// changes nothing.
///
/// Callbacks and event settings stay. Buffered events are discarded and every handle goes stale, but
/// entities keep their keys and indices.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_load(
    world: Mut<MfWorld>,
    bytes: InArray<u8>,
    length: Count,
    on_misfit: MfOnMisfit,
) -> MfStatus {
    world.command(|_| {
        let save = WorldSave::from_bytes(&bytes.to_vec(length, "bytes")?)?;
        Ok(Command::LoadInPlace(save, policy(on_misfit)?))
    })
}

impl Ref<MfWorld<'_>> {
    fn loaded<N, F: From<N>>(
        self,
        handle: Out<F>,
        find: impl FnOnce(&HandleMap) -> Result<Option<N>>,
    ) -> MfStatus {
        self.read_hosted(|hosted| {
            let map = hosted.loaded.as_ref().ok_or(Refusal::Stale)?;
            handle.answer("now", find(map)?.ok_or(Refusal::Stale)?.into())
        })
    }
}

/// After a load, the new handle for an entity of the world that was saved. One that came after the
/// save is `MF_REFUSED_STALE`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_loaded_entity(
    world: Ref<MfWorld>,
    saved: MfEntity,
    now: Out<MfEntity>,
) -> MfStatus {
    world.loaded(now, |map| Ok(map.entity(saved.get()?)))
}

/// The same for an instance.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_loaded_instance(
    world: Ref<MfWorld>,
    saved: MfInstance,
    now: Out<MfInstance>,
) -> MfStatus {
    world.loaded(now, |map| Ok(map.instance(saved.get()?.number())))
}

/// The same for a use.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_loaded_lifecycle(
    world: Ref<MfWorld>,
    saved: MfLifecycle,
    now: Out<MfLifecycle>,
) -> MfStatus {
    world.loaded(now, |map| Ok(map.lifecycle(saved.get()?.number())))
}

/// The same for a payload.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_loaded_payload(
    world: Ref<MfWorld>,
    saved: MfPayload,
    now: Out<MfPayload>,
) -> MfStatus {
    world.loaded(now, |map| Ok(map.payload(saved.get()?.number())))
}

/// The same for a ticket.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_loaded_ticket(
    world: Ref<MfWorld>,
    saved: MfTicket,
    now: Out<MfTicket>,
) -> MfStatus {
    world.loaded(now, |map| Ok(map.ticket(saved.get()?.number())))
}

/// Changes the rules of a running world. A failure changes nothing.
///
/// Handles, callbacks, event settings and unread events stay. So do IDs, but one whose definition is
/// gone is refused as unknown.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_reload_rules(
    world: Mut<MfWorld>,
    rules: Ref<MfRules>,
    on_misfit: MfOnMisfit,
) -> MfStatus {
    world.command(|_| Ok(Command::ReloadRules(rules.get("rules")?.0.clone(), policy(on_misfit)?)))
}

/// The same, and then it brings changed defaults, template values, tags, abilities and effects to the
/// entities that exist, keeping what play has changed. This is the call for a hot reload.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_retune(
    world: Mut<MfWorld>,
    rules: Ref<MfRules>,
    on_misfit: MfOnMisfit,
) -> MfStatus {
    world.command(|_| Ok(Command::Retune(rules.get("rules")?.0.clone(), policy(on_misfit)?)))
}

/// What the last successful load, change of rules or direct restore left out because the rules have
/// no place for it, and then what their limits clipped, one thing a line. The length counts the NUL,
/// so it is 1 if there was nothing.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_dropped(
    world: Ref<MfWorld>,
    text: OutArray<c_char>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    world.read_hosted(|hosted| {
        let lines: Vec<_> = hosted.dropped.iter().map(Misfit::to_string).collect();
        text.text(&lines.join("\n"), capacity, length)
    })
}

/// One entity's state, which can be restored in any world at any time. `format` is 0 for all of it;
/// an older one, from 1, leaves out the later sections.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_snapshot(
    world: Ref<MfWorld>,
    entity: MfEntity,
    format: u32,
    encoding: MfEncoding,
    bytes: OutArray<u8>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        let snapshot = match format {
            0 => world.snapshot(entity),
            _ => world
                .snapshot_as(entity, SnapshotFormat::try_from(format).map_err(Error::argument)?),
        };
        bytes.encode(Save::Entity(snapshot?), encoding, capacity, length)
    })
}

/// One entity's base values alone.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_snapshot_attributes(
    world: Ref<MfWorld>,
    entity: MfEntity,
    encoding: MfEncoding,
    bytes: OutArray<u8>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        let snapshot = Save::Attributes(world.snapshot_attributes(entity)?);
        bytes.encode(snapshot, encoding, capacity, length)
    })
}

/// Restores a snapshot now, running no action or trigger. A refusal changes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_restore(world: Mut<MfWorld>, restore: In<MfRestore>) -> MfStatus {
    world.command(|_| Ok(Command::Restore(restore.build()?)))
}

/// The status that `mf_world_restore` would give. It changes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_can_restore(world: Ref<MfWorld>, restore: In<MfRestore>) -> MfStatus {
    world.read(|world| Ok(world.can_restore(&restore.build()?).map(drop)?))
}

/// Queues a restore for the next pass, where it is judged. `ticket` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_queue_restore(
    world: Mut<MfWorld>,
    restore: In<MfRestore>,
    ticket: Out<MfTicket>,
) -> MfStatus {
    world.queue(ticket, |_| Ok(Command::QueueRestore(restore.build()?)))
}

/// Checks a save or a snapshot, and says what it is.
#[unsafe(no_mangle)]
pub extern "C" fn mf_save_info(
    bytes: InArray<u8>,
    length: Count,
    info: OutSized<MfSaveInfo>,
) -> MfStatus {
    guard(|| info.answer("info", Save::from_bytes(&bytes.to_vec(length, "bytes")?)?.into()))
}

/// Replaces a file, so that a crash or a full disk leaves either the old contents or the new.
#[unsafe(no_mangle)]
pub extern "C" fn mf_write_file(path: Text, bytes: InArray<u8>, length: Count) -> MfStatus {
    guard(|| Ok(massforge::write_atomically(path.read("path")?, &bytes.to_vec(length, "bytes")?)?))
}
