//! The table of verbs: the one vocabulary of effects, abilities, triggers and the API.
//!
//! A new verb needs its keys in `spec/action.rs` and a row here. The compiler then asks for its
//! arms in `compile/action.rs` and in the interpreter. Checks, queues and saves follow from the row.

use super::operands::{Operand, OperandMut, Operands, TermReader, TermWriter, Unreadable};
use super::step::{Arguments, Labels, Selection, Write};
use crate::formula::{Formula, LocalSlot};
use crate::ids::{
    AbilityId, AttributeId, Cue, CustomEventId, DamageKindId, EffectId, HostActionId, Label, Tag,
};
use crate::spec::ActionSpec;

/// The queues that hosts fill, in the order of their turns. Death handling comes before the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Queue {
    StateRestores,
    AttributeRestores,
    Attributes,
    Tags,
    InstantEffects,
    LastingEffects,
    Damage,
    Abilities,
}

impl Queue {
    pub(crate) const ALL: [Self; 8] = [
        Self::StateRestores,
        Self::AttributeRestores,
        Self::Attributes,
        Self::Tags,
        Self::InstantEffects,
        Self::LastingEffects,
        Self::Damage,
        Self::Abilities,
    ];
}

/// A row is `Op { operands } in Queue: Verb = code, "key" [the other keys that it takes];`.
/// Verbs that share an `Op` say by which operand they differ.
macro_rules! verbs {
    ($(
        $(#[$doc:meta])*
        $op:ident $({ $($field:ident: $type:ty),* $(,)? })? in $queue:ident:
        $($verb:ident = $code:literal, $key:literal [$($option:literal),*] $(if $by:ident: $is:path)?)|+;
    )*) => {
        /// What a step does. Counts and stacks are formulas too: their whole part is used, and less
        /// than 1 does nothing.
        #[derive(Clone, Debug)]
        pub(crate) enum Op {
            $($(#[$doc])* $op $({ $($field: $type),* })?,)*
        }

        /// The key that says what an action does. Its discriminant is its stable code.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub(crate) enum Verb {
            $($($verb = $code,)+)*
        }

        impl Verb {
            pub(crate) const ALL: &[Self] = &[$($(Self::$verb,)+)*];

            pub(crate) fn key(self) -> &'static str {
                match self {
                    $($(Self::$verb => $key,)+)*
                }
            }

            /// The keys that go with it, besides those of every action.
            pub(crate) fn options(self) -> &'static [&'static str] {
                match self {
                    $($(Self::$verb => &[$($option),*],)+)*
                }
            }

            pub(super) fn queue(self) -> Queue {
                match self {
                    $($(Self::$verb)|+ => Queue::$queue,)*
                }
            }
        }

        impl Op {
            pub(crate) fn verb(&self) -> Verb {
                match self {
                    $($(Self::$op { $($by: $is,)? .. } => Verb::$verb,)+)*
                }
            }
        }

        impl Operands for Op {
            fn visit<'a>(&'a self, visit: &mut dyn FnMut(Operand<'a>)) {
                match self {
                    $(Self::$op { $($($field),*)? } => { $($($field.visit(visit);)*)? })*
                }
            }

            fn rewrite(&mut self, visit: &mut dyn FnMut(OperandMut<'_>)) {
                match self {
                    $(Self::$op { $($($field),*)? } => { $($($field.rewrite(visit);)*)? })*
                }
            }

            fn write(&self, writer: &mut TermWriter) {
                writer.name(self.verb().key());
                match self {
                    $(Self::$op { $($($field),*)? } => {
                        $($(writer.field(stringify!($field), $field);)*)?
                    })*
                }
            }

            fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
                reader.verb = reader.keyword(Verb::ALL.iter().map(|&verb| (verb.key(), verb)))?;
                Ok(match reader.verb {
                    $($(Verb::$verb)|+ => Self::$op {
                        $($($field: reader.field(stringify!($field))?),*)?
                    },)*
                })
            }
        }
    };
}

// Saves hold the keys, the codes and the operands' names, so none may change. An operand that is
// added later must be an `Option`, a list or a `bool`, which an older save can leave out.
verbs! {
    Write { how: Write, attribute: AttributeId, amount: Formula } in Attributes:
        Add = 1, "add" ["amount"] if how: Write::Add
        | Set = 2, "set" ["amount"] if how: Write::Set
        | Scale = 3, "scale" ["amount"] if how: Write::Scale;
    Damage { amount: Formula, kind: Option<DamageKindId>, labels: Labels, store: Option<LocalSlot> }
        in Damage: Damage = 4, "damage" ["kind", "labels", "as"];
    Heal { amount: Formula, labels: Labels, store: Option<LocalSlot> } in Attributes:
        Heal = 5, "heal" ["labels", "as"];
    Revive { amount: Formula } in Attributes: Revive = 6, "revive" [];
    /// An instant effect has a queue of its own.
    Apply { effect: EffectId, inputs: Arguments, stacks: Formula, required: bool }
        in LastingEffects: Apply = 7, "apply" ["inputs", "stacks", "required"];
    Remove { selection: Selection, stacks: Option<Formula> } in LastingEffects:
        Remove = 8, "remove" ["stacks", "from"];
    Refresh { selection: Selection } in LastingEffects: Refresh = 9, "refresh" ["from"];
    Extend { selection: Selection, amount: Formula } in LastingEffects:
        Extend = 10, "extend" ["amount", "from"];
    Dispel { label: Label, count: Option<Formula> } in LastingEffects:
        Dispel = 11, "dispel" ["count"];
    AddTag { tag: Tag, count: Formula } in Tags: AddTag = 12, "add_tag" ["count"];
    RemoveTag { tag: Tag, count: Formula } in Tags: RemoveTag = 13, "remove_tag" ["count"];
    Grant { ability: AbilityId } in Abilities: Grant = 14, "grant" [];
    Revoke { ability: AbilityId } in Abilities: Revoke = 15, "revoke" [];
    ReduceCooldown { ability: AbilityId, amount: Formula } in Abilities:
        ReduceCooldown = 16, "reduce_cooldown" ["amount"];
    Interrupt in Abilities: Interrupt = 17, "interrupt" [];
    Let { local: LocalSlot, value: Formula } in Abilities: Let = 21, "let" ["value"];
    Raise { event: CustomEventId } in Abilities: Raise = 18, "raise" [];
    Cue { cue: Cue, inputs: Arguments } in Abilities: Cue = 19, "cue" ["inputs"];
    Call { action: HostActionId, inputs: Arguments } in Abilities: Call = 20, "call" ["inputs"];
}

impl ActionSpec {
    /// The keys that say what an action does, such as `damage`. An action has exactly one.
    pub fn verbs() -> impl Iterator<Item = &'static str> + Clone {
        Verb::ALL.iter().map(|verb| verb.key())
    }
}
