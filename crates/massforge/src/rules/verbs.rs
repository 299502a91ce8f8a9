//! The table of verbs: the one vocabulary of effects, abilities, triggers and the API.
//!
//! A new verb needs its keys in `spec/action.rs` and a row here. The compiler then asks for its
//! arms in `compile/action.rs` and in the interpreter. Checks, queues and saves follow from the row.

use std::sync::Arc;

use super::Definitions;
use super::operands::{Operand, Operands};
use super::step::{
    Arguments, Captured, Choice, Cooldowns, HitPart, Labels, Link, Selection, Step, Write,
};
use super::terms::{TermReader, TermWriter, Unreadable};
use crate::formula::{Formula, LocalSlot, Subject, VarSlot};
use crate::handles::ItemKey;
use crate::ids::{
    AbilityId, AttributeId, ClockId, Cue, CustomEventId, DamageKindId, EffectId, HostActionId,
    Label, Tag, TemplateId,
};
use crate::spec::{ActionSpec, Choose};
use crate::symbols::Symbols;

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

            fn follow(&mut self, rules: &Definitions, symbols: &Arc<Symbols>) {
                match self {
                    $(Self::$op { $($($field),*)? } => { $($($field.follow(rules, symbols);)*)? })*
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
// added later must be an `Option`, a list, a keyword or a `bool`, which an older save can leave out.
verbs! {
    Write { how: Write, attribute: AttributeId, amount: Formula } in Attributes:
        Add = 1, "add" ["amount"] if how: Write::Add
        | Set = 2, "set" ["amount"] if how: Write::Set
        | Scale = 3, "scale" ["amount"] if how: Write::Scale;
    Damage {
        amount: Formula,
        kind: Option<DamageKindId>,
        labels: Labels,
        store: Option<LocalSlot>,
        captured: Captured,
    } in Damage: Damage = 4, "damage" ["kind", "labels", "as"];
    /// It has at least one part.
    Hit { parts: Vec<HitPart>, store: Option<LocalSlot> } in Damage:
        Hit = 22, "hit" ["labels", "as"];
    Heal {
        amount: Formula,
        labels: Labels,
        store: Option<LocalSlot>,
        prevents_death: bool,
        captured: Captured,
    } in Attributes: Heal = 5, "heal" ["labels", "as", "prevents_death"];
    Revive { amount: Formula } in Attributes: Revive = 6, "revive" [];
    /// An instant effect has a queue of its own.
    Apply {
        effect: EffectId,
        inputs: Arguments,
        stacks: Formula,
        required: bool,
        link: Option<Link>,
        item: Option<ItemKey>,
    } in LastingEffects: Apply = 7, "apply" ["inputs", "stacks", "required", "linked", "item"];
    Launch {
        effect: EffectId,
        inputs: Arguments,
        stacks: Formula,
        flight: Option<Formula>,
        lifetime: Option<Formula>,
    } in Abilities: Launch = 37, "launch" ["inputs", "stacks", "flight", "lifetime"];
    RemoveItem { item: ItemKey } in LastingEffects: RemoveItem = 38, "remove_item" [];
    Remove { selection: Selection, stacks: Option<Formula> } in LastingEffects:
        Remove = 8, "remove" ["stacks", "from"];
    Refresh { selection: Selection } in LastingEffects: Refresh = 9, "refresh" ["from"];
    Extend { selection: Selection, amount: Formula } in LastingEffects:
        Extend = 10, "extend" ["amount", "from"];
    Dispel {
        label: Label,
        count: Option<Formula>,
        choose: Choose,
        stacks: Option<Formula>,
        store: Option<LocalSlot>,
    } in LastingEffects: Dispel = 11, "dispel" ["count", "choose", "stacks", "as"];
    Transfer {
        label: Label,
        count: Option<Formula>,
        choose: Choose,
        to: Subject,
        copy: bool,
        store: Option<LocalSlot>,
    } in Abilities: Transfer = 23, "transfer" ["to", "copy", "count", "choose", "as"];
    AddTag { tag: Tag, count: Formula } in Tags: AddTag = 12, "add_tag" ["count"];
    RemoveTag { tag: Tag, count: Formula } in Tags: RemoveTag = 13, "remove_tag" ["count"];
    Grant { ability: AbilityId } in Abilities: Grant = 14, "grant" [];
    Revoke { ability: AbilityId } in Abilities: Revoke = 15, "revoke" [];
    /// The step's `by` is the caster. A triggered one has no channel.
    Use { ability: AbilityId, inputs: Arguments, triggered: bool } in Abilities:
        Use = 24, "use" ["inputs", "triggered"];
    StartCooldown { ability: Cooldowns, amount: Option<Formula> } in Abilities:
        StartCooldown = 25, "start_cooldown" ["amount"];
    ReduceCooldown { ability: Cooldowns, amount: Formula } in Abilities:
        ReduceCooldown = 16, "reduce_cooldown" ["amount"];
    Interrupt in Abilities: Interrupt = 17, "interrupt" [];
    DelayCast { amount: Formula } in Abilities: DelayCast = 26, "delay_cast" [];
    FinishCast in Abilities: FinishCast = 27, "finish_cast" [];
    AdvanceClock { clock: ClockId, amount: Formula } in Abilities:
        AdvanceClock = 28, "advance_clock" ["amount"];
    Summon {
        template: TemplateId,
        count: Formula,
        attributes: Vec<(AttributeId, Formula)>,
        link: Option<Link>,
    } in Abilities: Summon = 29, "summon" ["count", "attributes", "linked"];
    Dismiss in Abilities: Dismiss = 30, "dismiss" [];
    /// Only in a hook on a hit or a heal.
    SetAmount { amount: Formula } in Abilities: SetAmount = 31, "set_amount" [];
    /// Only in a hook on a hit or a heal.
    AddLabel { label: Label } in Abilities: AddLabel = 39, "add_label" [];
    /// Only in a hook.
    Cancel in Abilities: Cancel = 32, "cancel" [];
    /// Only in a lasting effect.
    Store { var: VarSlot, value: Formula } in Abilities: Store = 33, "store" ["value"];
    /// Only in a lasting effect.
    DrainShield { amount: Formula } in Abilities: DrainShield = 34, "drain_shield" [];
    /// Its steps, like a pick's, share the locals of the list around it, and none is required.
    Do { steps: Vec<Step>, together: bool } in Abilities: Do = 35, "do" ["together"];
    Pick { choices: Vec<Choice>, count: Formula } in Abilities: Pick = 36, "pick" ["count"];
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
