//! A host's call as a value, and as a record that means the same in another process.
//!
//! A new call needs a row in the table. The compiler then asks for its arm in `World::execute`, and
//! for an [`Argument`] of each type that it takes.

mod arguments;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub(crate) use self::arguments::Resolver;
pub(super) use self::arguments::{ActionArgument, Argument};
use super::codec::{Blob, Field, Names, Undecodable, Unpacker, pack_uint, record};
use super::error::{Flaw, SaveError, ensure};
use super::restore::Restore;
use super::world::data::WorldSave;
use super::world::load::OnMisfit;
use crate::action::{Action, Use};
use crate::handles::{Entity, HostKey, InstanceHandle, Lifecycle, Payload, Point, Ticket};
use crate::number::Number;
use crate::outcome::Refusal;
use crate::rules::Rules;
use crate::spawn::Spawn;
use crate::time::Time;
use crate::view::View;

/// A row is `code Variant = method(tag argument: Type, ..);`. Recordings and saved commands hold the
/// codes, the tags and the names, so those are frozen once released.
macro_rules! commands {
    ($(
        $(#[$doc:meta])*
        $code:literal $variant:ident = $method:ident $(($($tag:literal $argument:ident: $type:ty),+))?;
    )*) => {
        /// One call that changes a world, as a value for [`World::execute`](crate::World::execute).
        ///
        /// Each variant holds the arguments of the method of its name, in order. To send one to another
        /// process, make it a [`SavedCommand`].
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        #[must_use = "a command does nothing until a world executes it"]
        #[allow(clippy::large_enum_variant, reason = "the large ones are the common ones")]
        pub enum Command {
            $($(#[$doc])* $variant $(($($type),+))?,)*
        }

        #[allow(non_camel_case_types, reason = "a variant's name may be that of its argument's type")]
        #[allow(unused_variables, reason = "a record may have no field")]
        mod records {
            use super::*;

            record! {$(
                struct $method {
                    $($($tag $argument?: <$type as Argument>::Record,)+)?
                }
            )*}
        }

        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub(in crate::save) enum CommandRecord {
            #[default]
            Blank,
            $($variant(records::$method),)*
        }

        #[derive(PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub(in crate::save) enum CommandText {
            $($variant(<records::$method as Field>::Text),)*
        }

        impl Command {
            /// The name of the method that it stands for, such as `use_ability`.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant { .. } => stringify!($method),)*
                }
            }
        }

        impl CommandRecord {
            /// # Errors
            /// [`Refusal::UnknownId`] if it holds an ID that has no name under the world's rules.
            pub(in crate::save) fn capture(command: &Command, view: View) -> Result<Self, Refusal> {
                Ok(match command {
                    $(Command::$variant $(($($argument),+))? => Self::$variant(records::$method {
                        $($($argument: Argument::capture($argument, view)?),+)?
                    }),)*
                })
            }

            fn resolve(&self, resolver: &mut Resolver) -> Result<Command, SaveError> {
                Ok(match self {
                    Self::Blank => return Err(Flaw::new("there is no command").into()),
                    $(Self::$variant(records::$method { $($($argument),+)? }) => {
                        Command::$variant $(($(Argument::resolve($argument, resolver)?),+))?
                    })*
                })
            }

            pub(in crate::save) fn name(&self) -> &'static str {
                match self {
                    Self::Blank => "",
                    $(Self::$variant { .. } => stringify!($method),)*
                }
            }
        }

        impl Field for CommandRecord {
            type Text = Option<CommandText>;

            fn is_blank(&self) -> bool {
                matches!(self, Self::Blank)
            }

            fn pack(&self, out: &mut Vec<u8>) {
                match self {
                    Self::Blank => pack_uint(0, out),
                    $(Self::$variant(record) => {
                        pack_uint($code, out);
                        record.pack(out);
                    })*
                }
            }

            fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable> {
                *self = match from.uint()? {
                    0 => Self::Blank,
                    $($code => Self::$variant(Field::unpacked(from)?),)*
                    _ => return Err(Undecodable::UnknownField),
                };
                Ok(())
            }

            fn to_text(&self, names: &Names) -> Self::Text {
                match self {
                    Self::Blank => None,
                    $(Self::$variant(record) => {
                        Some(CommandText::$variant(record.to_text(names)))
                    })*
                }
            }

            fn from_text(text: Self::Text, names: &mut Names) -> Self {
                match text {
                    None => Self::Blank,
                    $(Some(CommandText::$variant(text)) => {
                        Self::$variant(Field::from_text(text, names))
                    })*
                }
            }
        }
    };
}

commands! {
    /// [`World::spawn`](crate::World::spawn).
    1 Spawn = spawn(0 spawn: Spawn);
    /// [`World::spawn_batch`](crate::World::spawn_batch).
    2 SpawnBatch = spawn_batch(0 spawn: Spawn, 1 count: usize);
    /// [`World::despawn`](crate::World::despawn).
    3 Despawn = despawn(0 entity: Entity);
    /// [`World::set_key`](crate::World::set_key).
    4 SetKey = set_key(0 entity: Entity, 1 key: Option<HostKey>);
    /// [`World::perform`](crate::World::perform).
    5 Perform = perform(0 action: Action);
    /// [`World::perform_batch`](crate::World::perform_batch).
    6 PerformBatch = perform_batch(0 action: Action, 1 targets: Vec<Entity>);
    /// [`World::queue`](crate::World::queue).
    7 Queue = queue(0 action: Action);
    /// [`World::use_ability`](crate::World::use_ability).
    8 UseAbility = use_ability(0 usage: Use);
    /// [`World::try_use`](crate::World::try_use).
    9 TryUse = try_use(0 usage: Use);
    /// [`World::queue_use`](crate::World::queue_use).
    10 QueueUse = queue_use(0 usage: Use);
    /// [`World::restore`](crate::World::restore).
    11 Restore = restore(0 restore: Restore);
    /// [`World::queue_restore`](crate::World::queue_restore).
    12 QueueRestore = queue_restore(0 restore: Restore);
    /// [`World::cancel_ticket`](crate::World::cancel_ticket).
    13 CancelTicket = cancel_ticket(0 ticket: Ticket);
    /// [`World::cancel_lifecycle`](crate::World::cancel_lifecycle).
    14 CancelLifecycle = cancel_lifecycle(0 lifecycle: Lifecycle);
    /// [`World::refresh_auras`](crate::World::refresh_auras).
    15 RefreshAuras = refresh_auras(0 entity: Entity);
    /// [`World::remove_instance`](crate::World::remove_instance).
    16 RemoveInstance = remove_instance(0 owner: Entity, 1 instance: InstanceHandle);
    /// [`World::advance`](crate::World::advance).
    17 Advance = advance(0 delta: Time);
    /// [`World::tick`](crate::World::tick).
    18 Tick = tick(0 delta: Time);
    /// [`World::flush`](crate::World::flush).
    19 Flush = flush;
    /// [`World::advance_to`](crate::World::advance_to).
    20 AdvanceTo = advance_to(0 time: Time, 1 tie_break: u64);
    /// [`World::set_paused`](crate::World::set_paused).
    21 SetPaused = set_paused(0 paused: bool);
    /// [`World::set_held`](crate::World::set_held).
    22 SetHeld = set_held(0 held: bool);
    /// [`World::set_dilation`](crate::World::set_dilation).
    23 SetDilation = set_dilation(0 dilation: Number);
    /// [`World::reseed`](crate::World::reseed).
    24 Reseed = reseed(0 seed: u64);
    /// [`World::load_in_place`](crate::World::load_in_place).
    25 LoadInPlace = load_in_place(0 save: WorldSave, 1 on_misfit: OnMisfit);
    /// [`World::reload_rules`](crate::World::reload_rules).
    26 ReloadRules = reload_rules(0 rules: Rules, 1 on_misfit: OnMisfit);
    /// [`World::retune`](crate::World::retune).
    27 Retune = retune(0 rules: Rules, 1 on_misfit: OnMisfit);
    /// [`World::deliver`](crate::World::deliver).
    28 Deliver = deliver(0 payload: Payload, 1 target: Option<Entity>, 2 place: Option<Point>);
    /// [`World::release`](crate::World::release).
    29 Release = release(0 payload: Payload);
    /// [`World::set_auto_landing`](crate::World::set_auto_landing).
    30 SetAutoLanding = set_auto_landing(0 lands: bool);
}

impl CommandRecord {
    /// What a recording holds: the command, or if that has an ID with no name, one that is refused alike.
    pub(super) fn recorded(command: &Command, view: View) -> Self {
        Self::capture(command, view).unwrap_or_else(|_| {
            let action = match command {
                Command::Perform(action)
                | Command::PerformBatch(action, _)
                | Command::Queue(action) => ActionArgument::recorded(action, view),
                Command::UseAbility(usage) | Command::QueueUse(usage) => {
                    let request = usage.request(view);
                    ActionArgument::unknown(request.caster, request.target)
                }
                // The others raise no event.
                _ => return Self::Blank,
            };
            Self::Perform(records::perform { action })
        })
    }
}

/// The first byte of the binary encoding. It is neither white space nor the start of JSON.
const FORMAT: u8 = 1;

/// A [`Command`] that means the same in another process: definitions go by name, entities by index
/// and serial, and other handles by number. Peers in lockstep agree on all of those.
///
/// [`World::save_command`](crate::World::save_command) makes one, and has an example. It can do all
/// that a host can, so take none from a machine that you do not trust.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedCommand(pub(super) CommandRecord);

impl SavedCommand {
    pub(crate) fn capture(command: &Command, view: View) -> Result<Self, Refusal> {
        CommandRecord::capture(command, view).map(Self)
    }

    pub(crate) fn resolve(&self, resolver: &mut Resolver) -> Result<Command, SaveError> {
        self.0.resolve(resolver)
    }

    fn from_text(text: CommandText) -> Self {
        Self(CommandRecord::from_text(Some(text), &mut Names::default()))
    }

    /// The name of the method that it stands for, such as `use_ability`.
    pub fn name(&self) -> &'static str {
        self.0.name()
    }

    /// The compact encoding: about 20 bytes for a use. It has a version, but no checksum.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![FORMAT];
        self.0.pack(&mut bytes);
        bytes
    }

    /// The readable encoding: one line of JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("every key is text")
    }

    /// Reads either encoding.
    ///
    /// # Errors
    /// If it is not a command, or is one of a later release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SaveError> {
        let Some(packed) = bytes.strip_prefix(&[FORMAT]) else {
            return Ok(Self::from_text(serde_json::from_slice(bytes).map_err(Flaw::new)?));
        };
        let from = &mut Unpacker(packed);
        let record = CommandRecord::unpacked(from).and_then(|it| from.finish().map(|()| it));
        let record = record.map_err(|why| why.of("the command"))?;
        ensure(!record.is_blank(), "there is no command")?;
        Ok(Self(record))
    }
}

impl Serialize for SavedCommand {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.to_text(&Names::default()) {
            Some(text) if serializer.is_human_readable() => text.serialize(serializer),
            _ => Blob::from(self.to_bytes()).serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for SavedCommand {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        /// A tagged or flattened type claims to be readable, whatever it is read from.
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "a massforge command")]
        enum Either {
            Text(Box<CommandText>),
            Packed(Blob),
        }
        let either = match deserializer.is_human_readable() {
            true => Either::deserialize(deserializer)?,
            false => Either::Packed(Blob::deserialize(deserializer)?),
        };
        match either {
            Either::Text(text) => Ok(Self::from_text(*text)),
            Either::Packed(bytes) => Self::from_bytes(&bytes).map_err(de::Error::custom),
        }
    }
}
