//! The encodings: serde, JSON, and the binary frame.
//!
//! A frame is the magic number, its own version (4 bytes), the payload's length (8), the payload,
//! and the XXH3 of all before it (8). Those integers are little-endian. The payload is Postcard,
//! and begins with the kind and the format, which decide how the rest is read.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use xxhash_rust::xxh3::xxh3_64;

use super::WorldSave;
use super::world::WorldData;
use crate::saved::error::{Flaw, ensure};
use crate::saved::snapshot::{AttributeData, EntityData};
use crate::saved::{AttributeSnapshot, EntitySnapshot, SaveError, SaveKind};

/// Like PNG's, it is changed by anything that treats the file as text.
const MAGIC: [u8; 8] = *b"\x89MFS\r\n\x1a\n";
const FRAME_VERSION: u32 = 1;
const HEADER: usize = MAGIC.len() + size_of::<u32>() + size_of::<u64>();
const CHECKSUM: usize = size_of::<u64>();

/// Generates all that the three kinds have in common.
macro_rules! kinds {
    ($($(#[$doc:meta])* $variant:ident($save:ident, $data:ident) = $key:literal;)*) => {
        /// A save of any kind, for a tool that opens whatever it is given.
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Save {
            $($(#[$doc])* #[serde(rename = $key)] $variant($save),)*
        }

        #[derive(Serialize)]
        enum Borrowed<'a> {
            $(#[serde(rename = $key)] $variant(&'a $save),)*
        }

        /// Read apart from its checks, since Postcard drops the text of an error raised while it reads.
        #[derive(Deserialize)]
        #[allow(clippy::large_enum_variant, reason = "there is one at a time, and briefly")]
        enum Unchecked {
            $(#[serde(rename = $key)] $variant($data),)*
        }

        impl Unchecked {
            fn checked(self) -> Result<Save, SaveError> {
                match self {
                    $(Self::$variant(data) => $save::checked(data).map(Save::$variant),)*
                }
            }
        }

        impl Save {
            /// Which kind it is.
            pub fn kind(&self) -> SaveKind {
                match self {
                    $(Self::$variant(_) => SaveKind::$variant,)*
                }
            }

            /// Its format's number, which each kind counts for itself.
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

            fn borrowed(&self) -> Borrowed<'_> {
                match self {
                    $(Self::$variant(save) => save.borrowed(),)*
                }
            }
        }

        encodings!(Save, Ok);

        $(
            impl $save {
                fn borrowed(&self) -> Borrowed<'_> {
                    Borrowed::$variant(self)
                }
            }

            encodings!($save, $save::try_from);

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
                    self.0.serialize(serializer)
                }
            }

            impl<'de> Deserialize<'de> for $save {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    Self::checked($data::deserialize(deserializer)?).map_err(de::Error::custom)
                }
            }
        )*
    };
}

macro_rules! encodings {
    ($save:ident, $narrow:expr) => {
        impl $save {
            /// The compact binary encoding, with its magic number, version and checksum.
            pub fn to_bytes(&self) -> Vec<u8> {
                frame(&self.borrowed())
            }

            /// The readable encoding: indented JSON, with everything by name.
            ///
            /// # Errors
            /// Only if the rows of a world save were damaged inside an encoding of the host's own.
            pub fn to_json(&self) -> Result<String, SaveError> {
                Ok(serde_json::to_string_pretty(&self.borrowed()).map_err(Flaw::new)? + "\n")
            }

            /// Writes what [`to_json`](Self::to_json) gives, without holding all of it in memory.
            ///
            /// # Errors
            /// The writer's, and as for `to_json`.
            pub fn write_json(&self, mut out: impl std::io::Write) -> std::io::Result<()> {
                serde_json::to_writer_pretty(&mut out, &self.borrowed())?;
                out.write_all(b"\n")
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
                let bytes = if is_json { self.to_json()?.into_bytes() } else { self.to_bytes() };
                super::write_atomically(path, &bytes)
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

/// Appends a value's Postcard form.
#[inline]
pub(super) fn pack(bytes: &mut Vec<u8>, value: &impl Serialize) {
    let packed = postcard::to_extend(value, std::mem::take(bytes));
    *bytes = packed.expect("every list and map in a save knows its length");
}

fn frame(save: &Borrowed) -> Vec<u8> {
    let mut bytes = [&MAGIC[..], &FRAME_VERSION.to_le_bytes(), &0_u64.to_le_bytes()].concat();
    pack(&mut bytes, save);
    let length = (bytes.len() - HEADER) as u64;
    bytes[HEADER - size_of::<u64>()..HEADER].copy_from_slice(&length.to_le_bytes());
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

/// The payload of a frame that is whole.
fn unframe(bytes: &[u8]) -> Result<&[u8], SaveError> {
    let truncated = || SaveError::Truncated { length: bytes.len() };
    let (framed, checksum) = bytes.split_last_chunk::<CHECKSUM>().ok_or_else(truncated)?;
    let (version, rest) =
        framed.get(MAGIC.len()..).and_then(<[u8]>::split_first_chunk).ok_or_else(truncated)?;
    let (length, payload) = rest.split_first_chunk().ok_or_else(truncated)?;
    let length = u64::from_le_bytes(*length);
    if xxh3_64(framed) != u64::from_le_bytes(*checksum) {
        return Err(if length > payload.len() as u64 { truncated() } else { SaveError::Checksum });
    }
    let found = u32::from_le_bytes(*version);
    ensure(found > 0, "frames are numbered from 1")?;
    if found > FRAME_VERSION {
        return Err(SaveError::NewerEncoding { found, newest: FRAME_VERSION });
    }
    ensure(length == payload.len() as u64, "the payload's length is not the one in the header")?;
    Ok(payload)
}

fn from_binary(bytes: &[u8]) -> Result<Unchecked, SaveError> {
    let payload = unframe(bytes)?;
    let unreadable = |error| Flaw::new(error).within("the payload cannot be decoded");
    let (kind, format): (SaveKind, u32) = postcard::from_bytes(payload).map_err(unreadable)?;
    kind.check_format(format)?;
    let (save, rest) = postcard::take_from_bytes(payload).map_err(unreadable)?;
    ensure(rest.is_empty(), "the payload goes on after its end")?;
    Ok(save)
}

fn from_json(bytes: &[u8]) -> Result<Unchecked, SaveError> {
    #[derive(Deserialize)]
    struct Format {
        format: u32,
    }
    serde_json::from_slice(bytes).or_else(|error| {
        if error.is_eof() {
            return Err(SaveError::Truncated { length: bytes.len() });
        }
        let formats: BTreeMap<SaveKind, Format> = serde_json::from_slice(bytes).unwrap_or_default();
        formats.into_iter().try_for_each(|(kind, found)| kind.check_format(found.format))?;
        Err(Flaw::new(error).into())
    })
}

fn open(bytes: &[u8]) -> Result<Save, SaveError> {
    // Editors on Windows may put a byte order mark before the text.
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let save = if bytes.iter().zip(MAGIC).all(|(&byte, magic)| byte == magic) {
        from_binary(bytes)
    } else if text.trim_ascii_start().starts_with(b"{") {
        from_json(text)
    } else {
        Err(SaveError::NotASave)
    };
    save?.checked()
}
