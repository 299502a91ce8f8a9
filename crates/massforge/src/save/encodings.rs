//! The three encodings of each kind of save: the binary frame, JSON, and a game's own serde format.

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::codec::checksum::Path;
use super::codec::{Field, Names, frame};
use super::embedded::{Envelope, Unchecked};
use super::error::{Flaw, SaveError};
use super::kind::SaveKind;
use super::payload::{self, Payload};
use super::snapshot::{AttributeData, AttributeSnapshot, EntityData, EntitySnapshot};
use super::world::data::{WorldData, WorldSave};
use crate::scalar_serde::Integer;

/// Generates all that the three kinds have in common.
macro_rules! kinds {
    ($($(#[$doc:meta])* $variant:ident($save:ident, $data:ident) = $key:literal;)*) => {
        /// A save of any kind, for a tool that opens whatever it is given.
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Save {
            $($(#[$doc])* #[serde(rename = $key)] $variant($save),)*
        }

        /// Read apart from its checks, so that their errors stay as they are.
        #[derive(Deserialize)]
        #[allow(clippy::large_enum_variant, reason = "there is one at a time, and briefly")]
        enum UncheckedSave {
            $(#[serde(rename = $key)] $variant(Unchecked<$data>),)*
        }

        impl UncheckedSave {
            fn checked(self) -> Result<Save, SaveError> {
                match self {
                    $(Self::$variant(data) => $save::checked(data.0).map(Save::$variant),)*
                }
            }

            fn from_frame(bytes: &[u8]) -> Result<Self, SaveError> {
                let payload = frame::unwrap(bytes)?;
                Ok(match payload::kind_of(payload)? {
                    $(SaveKind::$variant => Self::$variant(Unchecked(payload::read(payload)?)),)*
                })
            }
        }

        impl Save {
            /// Which kind it is.
            pub fn kind(&self) -> SaveKind {
                match self {
                    $(Self::$variant(_) => SaveKind::$variant,)*
                }
            }

            /// The number of the format that it was made or stored in, which each kind counts for itself.
            pub fn format(&self) -> u32 {
                match self {
                    $(Self::$variant(save) => save.0.format,)*
                }
            }

            /// The `schema` of the rules that it was made under.
            pub fn schema(&self) -> u32 {
                match self {
                    $(Self::$variant(save) => save.schema(),)*
                }
            }

            fn frame(&self) -> Vec<u8> {
                match self {
                    $(Self::$variant(save) => save.frame(),)*
                }
            }

            fn json(&self, out: &mut dyn io::Write) -> io::Result<()> {
                match self {
                    $(Self::$variant(save) => save.json(out),)*
                }
            }
        }

        methods!(Save, Ok);

        $(
            impl $save {
                fn frame(&self) -> Vec<u8> {
                    payload::to_frame(&*self.0)
                }

                fn json(&self, out: &mut dyn io::Write) -> io::Result<()> {
                    let mut data = self.0.as_written().into_owned();
                    data.checksum = format!("{:016x}", data.checksum(Path::default().key($key))?);
                    let document = BTreeMap::from([($key, data.to_text(&Names::default()))]);
                    serde_json::to_writer_pretty(&mut *out, &document)?;
                    out.write_all(b"\n")
                }
            }

            methods!($save, $save::try_from);

            impl From<$save> for Save {
                fn from(save: $save) -> Self {
                    Self::$variant(save)
                }
            }

            impl TryFrom<Save> for $save {
                type Error = SaveError;

                fn try_from(save: Save) -> Result<Self, SaveError> {
                    match save {
                        Save::$variant(save) => Ok(save),
                        other => Err(SaveError::WrongKind { expected: SaveKind::$variant, found: other.kind() }),
                    }
                }
            }

            impl Serialize for $save {
                fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    if serializer.is_human_readable() {
                        self.0.as_written().to_text(&Names::default()).serialize(serializer)
                    } else {
                        Envelope::new(self.frame()).serialize(serializer)
                    }
                }
            }

            impl<'de> Deserialize<'de> for $save {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    Self::checked(Unchecked::deserialize(deserializer)?.0).map_err(de::Error::custom)
                }
            }
        )*
    };
}

macro_rules! methods {
    ($save:ident, $narrow:expr) => {
        impl $save {
            /// The compact binary encoding, with its magic number, version and checksum.
            pub fn to_bytes(&self) -> Vec<u8> {
                self.frame()
            }

            /// The readable encoding: indented JSON, with everything by name, and a checksum.
            ///
            /// # Errors
            /// Only if the rows of a world save were damaged inside an encoding of the host's own.
            pub fn to_json(&self) -> Result<String, SaveError> {
                let mut json = Vec::new();
                self.json(&mut json).map_err(Flaw::new)?;
                Ok(String::from_utf8(json).expect("JSON is text"))
            }

            /// Writes what [`to_json`](Self::to_json) gives, without holding all of it in memory.
            ///
            /// # Errors
            /// The writer's, and as for `to_json`.
            pub fn write_json(&self, mut out: impl io::Write) -> io::Result<()> {
                self.json(&mut out)
            }

            /// Reads either encoding.
            ///
            /// # Errors
            /// If it is damaged, invalid, of a newer format or of another kind.
            pub fn from_bytes(bytes: &[u8]) -> Result<Self, SaveError> {
                open(bytes).and_then($narrow)
            }

            /// Writes the file [atomically](crate::write_atomically): as JSON if its name ends in
            /// `.json`, else as binary.
            ///
            /// # Errors
            /// If it cannot be written. A file that was there is then as it was.
            #[cfg(feature = "files")]
            pub fn write(&self, path: impl AsRef<std::path::Path>) -> Result<(), SaveError> {
                let path = path.as_ref();
                let is_json = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"));
                super::files::write(path, |out| {
                    if is_json { self.json(out) } else { out.write_all(&self.frame()) }
                })
            }

            /// Reads a file in either encoding, whatever its name.
            ///
            /// # Errors
            /// If it cannot be read, and as for [`from_bytes`](Self::from_bytes).
            #[cfg(feature = "files")]
            pub fn read(path: impl AsRef<std::path::Path>) -> Result<Self, SaveError> {
                Self::from_bytes(&super::files::read(path.as_ref())?)
            }
        }
    };
}

kinds! {
    /// One entity's base values.
    Attributes(AttributeSnapshot, AttributeData) = "attribute_snapshot";
    /// One entity's state.
    Entity(EntitySnapshot, EntityData) = "entity_snapshot";
    /// A whole world.
    World(WorldSave, WorldData) = "world_save";
}

impl UncheckedSave {
    /// The format and the checksum come first, so that a newer or damaged save is called one whatever it holds.
    fn from_json(json: &[u8]) -> Result<Self, SaveError> {
        #[derive(Deserialize)]
        struct Head {
            format: Integer<u32>,
            checksum: Option<String>,
        }
        let unreadable = |error: serde_json::Error| match error {
            _ if error.is_eof() => SaveError::Truncated { length: json.len() },
            _ if error.to_string().starts_with(&SaveError::OutOfMemory.to_string()) => {
                SaveError::OutOfMemory
            }
            _ => Flaw::new(error).into(),
        };
        // Skipping a value does not tell a number that is cut short from a wrong one, but summing it does.
        let diagnose = |error| unreadable(Path::default().sum_json(json).err().unwrap_or(error));
        let heads: BTreeMap<SaveKind, Head> = serde_json::from_slice(json).map_err(diagnose)?;
        for (kind, Head { format, checksum }) in heads {
            kind.check_format(format.0)?;
            if let Some(stored) = checksum
                && stored != format!("{:016x}", Path::default().sum_json(json).map_err(unreadable)?)
            {
                return Err(SaveError::Checksum);
            }
        }
        serde_json::from_slice(json).map_err(unreadable)
    }
}

fn open(bytes: &[u8]) -> Result<Save, SaveError> {
    // Editors on Windows may put a byte order mark before the text.
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let save = if frame::begins(bytes) {
        UncheckedSave::from_frame(bytes)
    } else if text.trim_ascii_start().starts_with(b"{") {
        UncheckedSave::from_json(text)
    } else {
        Err(SaveError::NotASave)
    };
    save?.checked()
}
