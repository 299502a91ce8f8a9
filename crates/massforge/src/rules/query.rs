//! What a host can ask of the rules.

use std::num::NonZeroU32;
use std::sync::Arc;

use super::{AttributeGroup, Limits, Presentation, Rules, Targeting};
use crate::ids::{
    AbilityId, Area, AttributeId, ClockId, CooldownGroupId, Cue, CustomEventId, DamageKindId,
    DefinitionId, EffectId, HostActionId, HostFunctionId, Input, Key, Label, Name, Tag, TemplateId,
    kind_of,
};
use crate::number::Number;
use crate::spec::Meta;
use crate::symbols::NameError;

/// The ID of a definition, such as an [`EffectId`]. [`Rules::name`] takes any of them.
///
/// An ID stands for its definition's name, so it works in later rules too, and equals the ID that they
/// give. It follows `renamed_from`. Where the definition is gone, a call is refused with
/// [`Refusal::UnknownId`](crate::Refusal::UnknownId) and a query has its neutral answer. IDs sort in an
/// order that means nothing, but is the same on every machine.
///
/// This trait is sealed.
pub trait Id: Copy + sealed::Sealed {
    /// A number from 1 to 2²⁶ - 1 that stands for it, to cross a language boundary. It must not be saved.
    fn to_bits(self) -> u32;

    /// The reverse of [`to_bits`](Self::to_bits), if the rules have the definition.
    fn from_bits(bits: u32, rules: &Rules) -> Option<Self>;
}

mod sealed {
    pub trait HasPresentation {
        fn presentation(self, rules: &crate::rules::Rules) -> Option<&crate::rules::Presentation>;
    }

    pub trait Sealed {
        fn name_in(self, rules: &crate::rules::Rules) -> &str;
    }
}

macro_rules! definitions {
    ($($id:ident in $catalog:ident: $one:ident, $all:ident, $kind:literal;)*) => {
        impl Rules {$(
            #[doc = concat!("The ", $kind, " of this name.")]
            ///
            /// # Errors
            /// If there is none. The error suggests a similar name.
            pub fn $one(&self, name: &str) -> Result<$id, NameError> {
                self.0.$catalog.find(name)
            }

            #[doc = concat!("Every ", $kind, ", in the order of their indices.")]
            pub fn $all(&self) -> impl ExactSizeIterator<Item = $id> + Clone + use<> {
                let rules = self.clone();
                (0..self.0.$catalog.len()).map(move |position| rules.0.$catalog.id_at(position))
            }
        )*}

        $(
            impl Id for $id {
                #[inline]
                fn to_bits(self) -> u32 {
                    self.key().0.get()
                }

                #[inline]
                fn from_bits(bits: u32, rules: &Rules) -> Option<Self> {
                    rules.0.$catalog.with_key(Key(NonZeroU32::new(bits)?))
                }
            }

            impl sealed::Sealed for $id {
                fn name_in(self, rules: &Rules) -> &str {
                    rules.0.$catalog.name(self)
                }
            }
        )*
    };
}

definitions! {
    AttributeId in attributes: attribute, attributes, "attribute";
    EffectId in effects: effect, effects, "effect";
    AbilityId in abilities: ability, abilities, "ability";
    CooldownGroupId in groups: cooldown_group, cooldown_groups, "cooldown group";
    TemplateId in templates: template, templates, "template";
    ClockId in clocks: clock, clocks, "clock";
    DamageKindId in damage_kinds: damage_kind, damage_kinds, "kind of damage";
    CustomEventId in events: custom_event, custom_events, "custom event";
    HostFunctionId in host_functions: host_function, host_functions, "host function";
    HostActionId in host_actions: host_action, host_actions, "host action";
}

macro_rules! mentioned {
    ($($method:ident -> $name:ident;)*) => {
        impl Rules {$(
            #[doc = concat!("The ", stringify!($method), " of a name that the rules mention.")]
            ///
            /// # Errors
            /// If they never mention it. The error suggests a similar name.
            pub fn $method(&self, name: &str) -> Result<$name, NameError> {
                self.mentioned(name)
            }
        )*}
    };
}

mentioned! {
    tag -> Tag;
    label -> Label;
    cue -> Cue;
    input -> Input;
    area -> Area;
}

/// Facts about one definition. For one that these rules lack, each has a neutral answer.
impl Rules {
    /// The name of a definition.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// assert_eq!(Vec::from_iter(rules.effects().map(|id| rules.name(id))), ["poison", "might"]);
    /// assert!(rules.effect("posion").unwrap_err().to_string().contains("poison"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn name(&self, id: impl Id) -> &str {
        id.name_in(self)
    }

    /// These rules' own ID for a definition, whose `index` is its place here.
    pub fn current<I: Id>(&self, id: I) -> Option<I> {
        I::from_bits(id.to_bits(), self)
    }

    /// The project's own schema version, which snapshots store.
    pub fn schema(&self) -> u32 {
        self.0.schema
    }

    /// The bounds on a world's work and storage.
    pub fn limits(&self) -> Limits {
        self.0.limits
    }

    /// How snapshots and inspection arrange an attribute.
    pub fn attribute_group(&self, attribute: AttributeId) -> AttributeGroup {
        self.0.attributes.followed(attribute).map(|attribute| attribute.group).unwrap_or_default()
    }

    /// An attribute's base value where a template gives none.
    pub fn attribute_default(&self, attribute: AttributeId) -> Number {
        self.0.attributes.followed(attribute).map(|attribute| attribute.default).unwrap_or_default()
    }

    /// Whether an entity dies when this attribute is at its lower bound.
    pub fn is_lethal(&self, attribute: AttributeId) -> bool {
        self.0.attributes.followed(attribute).is_some_and(|attribute| attribute.lethal)
    }

    /// Whether a formula gives this attribute's base, which then cannot be written.
    pub fn is_derived(&self, attribute: AttributeId) -> bool {
        self.0.attributes.followed(attribute).is_some_and(|attribute| attribute.derived.is_some())
    }

    /// Whether an effect has no duration, and so leaves no instance.
    pub fn is_instant(&self, effect: EffectId) -> bool {
        self.0.effects.followed(effect).is_some_and(|effect| effect.is_instant())
    }

    /// The most stacks that an instance of an effect can have. For a limit that is a formula, it is
    /// the most that any formula can give.
    pub fn stack_limit(&self, effect: EffectId) -> u32 {
        self.0.effects.followed(effect).map_or(0, |effect| effect.stacking.limit)
    }

    /// Whom an ability can be used on.
    pub fn targeting(&self, ability: AbilityId) -> Targeting {
        self.0.abilities.followed(ability).map(|ability| ability.targeting).unwrap_or_default()
    }

    /// How many charges an ability stores, which is 0 if it does not use them. For a number that
    /// is a formula, it is the most that any formula can give.
    pub fn max_charges(&self, ability: AbilityId) -> u32 {
        let charges =
            self.0.abilities.followed(ability).and_then(|ability| ability.charges.as_ref());
        charges.map_or(0, |charges| charges.count)
    }

    /// How many arguments a host function takes.
    pub fn argument_count(&self, function: HostFunctionId) -> usize {
        self.0.host_functions.followed(function).map_or(0, |function| function.arguments.into())
    }

    fn mentioned<N: Name>(&self, name: &str) -> Result<N, NameError> {
        let symbols = &self.0.symbols;
        let found = symbols.find(name).map(|symbol| N::from_bits(symbol.0));
        found.ok_or_else(|| NameError::unknown(kind_of::<N>(), name, symbols.names()))
    }
}

/// The ID of a definition that can have `text` and `meta`: an attribute, effect, ability or template.
///
/// This trait is sealed.
pub trait Presented: Id + sealed::HasPresentation {}

macro_rules! presented {
    ($($id:ident in $catalog:ident),*) => {$(
        impl Presented for $id {}

        impl sealed::HasPresentation for $id {
            fn presentation(self, rules: &Rules) -> Option<&Presentation> {
                rules.0.$catalog.followed(self)?.presentation.as_deref()
            }
        }
    )*};
}

presented!(
    AttributeId in attributes, EffectId in effects, AbilityId in abilities, TemplateId in templates
);

impl Rules {
    /// Whether the two are clones of each other.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Whether an ability may be used during a cast or channel.
    pub fn is_usable_while_busy(&self, ability: AbilityId) -> bool {
        self.0.abilities.followed(ability).is_some_and(|ability| ability.while_busy)
    }

    /// A definition's `meta`, if it has any.
    pub fn meta(&self, id: impl Presented) -> Option<&Meta> {
        id.presentation(self)?.meta.as_ref()
    }

    pub(crate) fn presentation(&self, id: impl Presented) -> Option<&Presentation> {
        id.presentation(self)
    }
}
