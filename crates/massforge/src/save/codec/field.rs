//! Records of tagged fields, each declared once for both encodings.
//!
//! Packed, a record is a mask of the fields that are not blank, then those fields. So a format can
//! gain fields without moving any, and any subset of a record is a record too. It is read over the
//! one before it, because allocating for each of a million rows would be most of a load.
//!
//! For readable formats each type has a twin, its `Text`, which has names spelled out and derives serde.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::bytes::{Undecodable, Unpacker, pack_bytes, pack_uint};
use super::names::{Name, Named, Names};
use crate::handles::{HostKey, ItemKey, SourceId};
use crate::number::Number;
use crate::scalar_serde::Integer;
use crate::time::Time;

/// Anything that a record can hold.
pub(in crate::save) trait Field: Default {
    type Text: Serialize + DeserializeOwned + Default + PartialEq;

    /// Whether it is the default, which a packed record leaves out.
    fn is_blank(&self) -> bool;

    /// Makes it the default. A list keeps its memory.
    #[inline(always)]
    fn clear(&mut self) {
        *self = Self::default();
    }

    fn pack(&self, out: &mut Vec<u8>);
    fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable>;

    #[inline(always)]
    fn unpacked(from: &mut Unpacker) -> Result<Self, Undecodable> {
        let mut value = Self::default();
        value.unpack(from).map(|()| value)
    }

    fn to_text(&self, names: &Names) -> Self::Text;
    fn from_text(text: Self::Text, names: &mut Names) -> Self;
}

pub(in crate::save) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares records. A field's tag, name and meaning are frozen once released, and tags must rise.
/// Readable formats may leave out a field that is marked `?`, as every later one must be.
macro_rules! record {
    ($(
        $(#[$meta:meta])*
        struct $name:ident {
            $($(#[$doc:meta])* $tag:literal $field:ident $(? $(@$optional:tt)?)?: $type:ty,)*
        }
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub(in crate::save) struct $name {
            $($(#[$doc])* pub(in crate::save) $field: $type,)*
        }

        const _: () = {
            use $crate::save::codec::{Field, Names, Undecodable, Unpacker, pack_uint};

            const TAGS: u64 = 0 $(| 1 << $tag)*;
            assert!(TAGS.count_ones() as usize == <[u8]>::len(&[$($tag),*]), "a tag is used twice");

            mod text {
                #[allow(unused_imports, reason = "the fields' types may all be built in")]
                use super::*;

                #[derive(Default, PartialEq, serde::Serialize, serde::Deserialize)]
                #[serde(deny_unknown_fields)]
                pub(in crate::save) struct $name {$(
                    $($(@$optional)? #[serde(default, skip_serializing_if = "crate::save::codec::is_default")])?
                    pub(super) $field: <$type as $crate::save::codec::Field>::Text,
                )*}
            }

            impl Field for $name {
                type Text = text::$name;

                #[inline]
                fn is_blank(&self) -> bool {
                    true $(&& self.$field.is_blank())*
                }

                #[inline]
                fn clear(&mut self) {
                    $(Field::clear(&mut self.$field);)*
                }

                #[inline]
                fn pack(&self, out: &mut Vec<u8>) {
                    let present = 0 $(| u64::from(!self.$field.is_blank()) << $tag)*;
                    pack_uint(present, out);
                    $(if present & 1 << $tag != 0 {
                        self.$field.pack(out);
                    })*
                }

                #[inline]
                fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable> {
                    let present = from.uint()?;
                    if present & !TAGS != 0 {
                        return Err(Undecodable::UnknownField);
                    }
                    $(if present & 1 << $tag != 0 {
                        self.$field.unpack(from)?;
                    } else {
                        Field::clear(&mut self.$field);
                    })*
                    Ok(())
                }

                fn to_text(&self, names: &Names) -> Self::Text {
                    text::$name { $($field: self.$field.to_text(names),)* }
                }

                fn from_text(text: Self::Text, names: &mut Names) -> Self {
                    Self { $($field: Field::from_text(text.$field, names),)* }
                }
            }
        };
    )*};
}

pub(in crate::save) use record;

/// Implements [`Field`] for what is packed as one integer.
macro_rules! integers {
    ($($type:ty as $text:ty: $to_bits:expr, $from_bits:expr, $to_text:expr, $from_text:expr;)*) => {$(
        impl Field for $type {
            type Text = $text;

            #[inline(always)]
            fn is_blank(&self) -> bool {
                is_default(self)
            }

            #[inline(always)]
            fn pack(&self, out: &mut Vec<u8>) {
                pack_uint(($to_bits)(*self), out);
            }

            #[inline(always)]
            fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable> {
                *self = ($from_bits)(from.uint()?).ok_or(Undecodable::OutOfRange)?;
                Ok(())
            }

            fn to_text(&self, _: &Names) -> Self::Text {
                ($to_text)(*self)
            }

            fn from_text(text: Self::Text, _: &mut Names) -> Self {
                ($from_text)(text)
            }
        }
    )*};
}

pub(in crate::save) use integers;

#[inline(always)]
fn zigzag(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

#[inline(always)]
fn unzigzag(bits: u64) -> Option<i64> {
    Some((bits >> 1) as i64 ^ -((bits & 1) as i64))
}

fn same<T>(value: T) -> T {
    value
}

fn inner<T>(integer: Integer<T>) -> T {
    integer.0
}

integers! {
    u32 as Integer<u32>: u64::from, |bits| u32::try_from(bits).ok(), Integer, inner;
    u64 as Integer<u64>: same, Some, Integer, inner;
    i64 as Integer<i64>: zigzag, unzigzag, Integer, inner;
    Number as Number:
        |number: Number| zigzag(number.millionths()),
        |bits| unzigzag(bits).map(Number::from_millionths),
        same, same;
    Time as Time:
        |time: Time| zigzag(time.flicks()), |bits| unzigzag(bits).map(Time::from_flicks), same, same;
    ItemKey as ItemKey: |key: ItemKey| key.0, |bits| Some(ItemKey(bits)), same, same;
    Option<HostKey> as Option<HostKey>:
        |key: Option<HostKey>| key.map_or(0, |key| key.0), |bits| Some(Some(HostKey(bits))), same, same;
    Option<SourceId> as Option<SourceId>:
        |id: Option<SourceId>| id.map_or(0, SourceId::to_bits),
        |bits| Some(SourceId::from_bits(bits)),
        same, same;
}

/// Its bit in the mask says all, so it can only be a record's own field.
impl Field for bool {
    type Text = bool;

    #[inline(always)]
    fn is_blank(&self) -> bool {
        !self
    }

    #[inline(always)]
    fn pack(&self, _: &mut Vec<u8>) {}

    #[inline(always)]
    fn unpack(&mut self, _: &mut Unpacker) -> Result<(), Undecodable> {
        *self = true;
        Ok(())
    }

    fn to_text(&self, _: &Names) -> bool {
        *self
    }

    fn from_text(text: bool, _: &mut Names) -> Self {
        text
    }
}

impl Field for String {
    type Text = String;

    fn is_blank(&self) -> bool {
        self.is_empty()
    }

    fn pack(&self, out: &mut Vec<u8>) {
        pack_bytes(self.as_bytes(), out);
    }

    fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable> {
        str::from_utf8(from.bytes()?).map_err(|_| Undecodable::NotText)?.clone_into(self);
        Ok(())
    }

    fn to_text(&self, _: &Names) -> String {
        self.clone()
    }

    fn from_text(text: String, _: &mut Names) -> Self {
        text
    }
}

impl Field for Name {
    type Text = String;

    #[inline(always)]
    fn is_blank(&self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    fn pack(&self, out: &mut Vec<u8>) {
        self.0.pack(out);
    }

    #[inline(always)]
    fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable> {
        self.0.unpack(from)
    }

    fn to_text(&self, names: &Names) -> String {
        names[*self].to_owned()
    }

    fn from_text(text: String, names: &mut Names) -> Self {
        names.intern(&text)
    }
}

impl Names {
    pub(in crate::save) fn pack(&self, out: &mut Vec<u8>) {
        pack_uint(self.len() as u64, out);
        self.iter().for_each(|name| pack_bytes(name.as_bytes(), out));
    }

    pub(in crate::save) fn unpack(from: &mut Unpacker) -> Result<Self, Undecodable> {
        let name = |from: &mut Unpacker| {
            str::from_utf8(from.bytes()?).map(str::to_owned).map_err(|_| Undecodable::NotText)
        };
        (0..from.length()?).map(|_| name(from)).collect()
    }
}

impl<T: Field> Field for Named<T> {
    type Text = T::Text;

    fn is_blank(&self) -> bool {
        self.names.len() == 0 && self.record.is_blank()
    }

    fn pack(&self, out: &mut Vec<u8>) {
        self.names.pack(out);
        self.record.pack(out);
    }

    fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable> {
        self.names = Names::unpack(from)?;
        self.record.unpack(from)
    }

    fn to_text(&self, _: &Names) -> T::Text {
        self.record.to_text(&self.names)
    }

    fn from_text(text: T::Text, _: &mut Names) -> Self {
        let mut names = Names::default();
        Self { record: T::from_text(text, &mut names), names }
    }
}

/// The order of the table says only how the record was made.
impl<T: Field> PartialEq for Named<T> {
    fn eq(&self, other: &Self) -> bool {
        self.to_text(&self.names) == other.to_text(&other.names)
    }
}

impl<T: Field> Eq for Named<T> {}
