//! What every table of the rules has in common: its derives, its setters and its serde form.

/// Declares a table. Each field is one of these kinds, which decides its type and its setter:
/// `plain T`, `optional T`, `count T` (an optional integer), `list T` or `map T`.
/// `as name` renames the setter, and `ignoring key` accepts a key that other tools read.
macro_rules! table {
    (
        $(#[$meta:meta])*
        $name:ident $(ignoring $($foreign:ident),+)? {
            $($(#[$doc:meta])* $field:ident $(as $setter:ident)?: $kind:ident $item:ty,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$doc])* pub $field: field_type!($kind $item),)*
            $($(
                /// Read by the `massforge` program. The engine ignores it.
                $foreign: super::value::Ignored,
            )+)?
        }

        impl $name {
            /// A table with no key set.
            pub fn new() -> Self {
                Self::default()
            }

            $(setter!($(#[$doc])* $kind $item, $field, $($setter)? $field);)*

            /// Every key, and whether it differs from its default.
            pub(crate) fn keys(&self) -> impl Iterator<Item = (&'static str, bool)> {
                [$((super::table::key(stringify!($field)), super::table::is_set(&self.$field))),*]
                    .into_iter()
            }
        }

        /// Readable formats leave out defaults. Compact ones may count on every field being there.
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                use serde::ser::SerializeStruct;

                let all = !serializer.is_human_readable();
                let length = self.keys().filter(|&(_, set)| all || set).count()
                    $(+ [$(&self.$foreign),+].len() * usize::from(all))?;
                let mut table = serializer.serialize_struct(stringify!($name), length)?;
                $(if all || super::table::is_set(&self.$field) {
                    table.serialize_field(super::table::key(stringify!($field)), &self.$field)?;
                })*
                $(if all {
                    $(table.serialize_field(stringify!($foreign), &self.$foreign)?;)+
                })?
                table.end()
            }
        }
    };
}

macro_rules! field_type {
    (plain $item:ty) => { $item };
    (optional $item:ty) => { Option<$item> };
    (count $item:ty) => { Option<$item> };
    (list $item:ty) => { Vec<$item> };
    (map $item:ty) => { super::Map<$item> };
}

macro_rules! setter {
    ($(#[$doc:meta])* $kind:ident $item:ty, $field:ident, $name:ident $($unused:ident)?) => {
        $(#[$doc])*
        #[must_use]
        #[allow(clippy::should_implement_trait, reason = "setters are named after their keys")]
        pub fn $name(mut self, value: argument_type!($kind $item)) -> Self {
            self.$field = converted!($kind value);
            self
        }
    };
}

macro_rules! argument_type {
    (count $item:ty) => { $item };
    (list $item:ty) => { impl IntoIterator<Item = impl Into<$item>> };
    (map $item:ty) => { impl IntoIterator<Item = (impl Into<String>, impl Into<$item>)> };
    ($other:ident $item:ty) => { impl Into<$item> };
}

macro_rules! converted {
    (plain $value:ident) => {
        $value.into()
    };
    (optional $value:ident) => {
        Some($value.into())
    };
    (count $value:ident) => {
        Some($value)
    };
    (list $value:ident) => {
        $value.into_iter().map(Into::into).collect()
    };
    (map $value:ident) => {
        $value.into_iter().map(|(name, item)| (name.into(), item.into())).collect()
    };
}

pub(super) fn key(field: &'static str) -> &'static str {
    field.trim_start_matches("r#")
}

pub(super) fn is_set<T: Default + PartialEq>(field: &T) -> bool {
    *field != T::default()
}
