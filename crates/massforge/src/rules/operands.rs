//! What a step is made of, for code that treats all verbs alike: checks, lints and saves.

use std::sync::Arc;

use smallvec::SmallVec;

use super::terms::{self, Term, TermReader, TermWriter, Unreadable};
use super::{
    Captured, Choice, Choose, Cooldowns, Definitions, HitPart, Link, Op, Recipient, Selection,
    Step, Verb, Write,
};
use crate::formula::{Formula, LocalSlot, Role, Subject, VarSlot};
use crate::handles::{Entity, ItemKey};
use crate::ids::{
    AbilityId, Area, AttributeId, ClockId, CooldownGroupId, Cue, CustomEventId, DamageKindId,
    EffectId, HostActionId, Input, Label, Symbol, Tag, TemplateId,
};
use crate::symbols::Symbols;

/// Anything that a step holds.
pub(super) trait Operands: Sized {
    fn visit<'a>(&'a self, _: &mut dyn FnMut(Operand<'a>)) {}
    /// Replaces the IDs and formulas of earlier rules. What these rules lack is left for the check.
    fn follow(&mut self, _: &Definitions, _: &Arc<Symbols>) {}
    /// Only what may be absent, such as `None`, writes nothing at the writer's own path.
    fn write(&self, writer: &mut TermWriter);
    fn read(reader: &mut TermReader) -> Result<Self, Unreadable>;
}

impl TermWriter<'_> {
    pub(super) fn field(&mut self, key: &str, operand: &impl Operands) {
        self.under(key, |writer| operand.write(writer));
    }
}

impl TermReader<'_> {
    pub(super) fn field<T: Operands>(&mut self, key: &str) -> Result<T, Unreadable> {
        self.under(key, T::read)
    }
}

impl Step {
    /// The step as a flat list of paths and names, such as `action.labels.0` and `fire`, in a fixed order.
    pub(crate) fn to_terms(&self, rules: &Definitions, symbols: &Symbols) -> Vec<(String, Term)> {
        terms::write_all(rules, symbols, |writer| self.write(writer))
    }

    /// The reverse of [`to_terms`](Self::to_terms), under rules that may have changed. The step
    /// still needs its [`check`](Self::check).
    pub(crate) fn from_terms(
        terms: impl IntoIterator<Item = (String, Term)>,
        rules: &Definitions,
        symbols: &mut Arc<Symbols>,
    ) -> Result<Self, Unreadable> {
        terms::read_all(terms, rules, symbols, Self::read)
    }
}

macro_rules! definitions {
    ($($variant:ident($id:ident) in $catalog:ident;)*) => {
        /// One leaf of a step, or a step itself just before its leaves.
        #[derive(Clone, Copy, Debug)]
        pub(crate) enum Operand<'a> {
            Step(&'a Step),
            Formula(&'a Formula),
            /// A tag, label, cue, input or area.
            Name(Symbol),
            Local(LocalSlot),
            $($variant($id),)*
        }

        impl Operand<'_> {
            /// Whether it means something under these rules and names.
            pub(super) fn is_known(self, rules: &Definitions, symbols: &Symbols) -> bool {
                match self {
                    Self::Step(_) | Self::Local(_) => true,
                    Self::Formula(formula) => formula.suits(rules),
                    Self::Name(name) => symbols.contains(name),
                    $(Self::$variant(id) => rules.$catalog.contains(id),)*
                }
            }
        }

        $(impl Operands for $id {
            fn visit<'a>(&'a self, visit: &mut dyn FnMut(Operand<'a>)) {
                visit(Operand::$variant(*self));
            }

            fn follow(&mut self, rules: &Definitions, _: &Arc<Symbols>) {
                *self = rules.$catalog.follow(*self).unwrap_or(*self);
            }

            fn write(&self, writer: &mut TermWriter) {
                writer.name(writer.rules.$catalog.name(*self));
            }

            fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
                reader.definition(&reader.rules.$catalog)
            }
        })*
    };
}

definitions! {
    Attribute(AttributeId) in attributes;
    Effect(EffectId) in effects;
    Ability(AbilityId) in abilities;
    Group(CooldownGroupId) in groups;
    Template(TemplateId) in templates;
    Clock(ClockId) in clocks;
    DamageKind(DamageKindId) in damage_kinds;
    Event(CustomEventId) in events;
    HostAction(HostActionId) in host_actions;
}

macro_rules! names {
    ($($name:ident),*) => {$(
        impl Operands for $name {
            fn visit<'a>(&'a self, visit: &mut dyn FnMut(Operand<'a>)) {
                visit(Operand::Name(self.0));
            }

            fn write(&self, writer: &mut TermWriter) {
                writer.name(writer.symbols.name(self.0));
            }

            fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
                reader.symbol().map(Self)
            }
        }
    )*};
}

names!(Tag, Label, Cue, Input, Area);

/// Structs whose fields are all operands.
macro_rules! records {
    ($($record:ident { $($field:ident),* })*) => {$(
        impl Operands for $record {
            fn visit<'a>(&'a self, visit: &mut dyn FnMut(Operand<'a>)) {
                $(self.$field.visit(visit);)*
            }

            fn follow(&mut self, rules: &Definitions, symbols: &Arc<Symbols>) {
                $(self.$field.follow(rules, symbols);)*
            }

            fn write(&self, writer: &mut TermWriter) {
                $(writer.field(stringify!($field), &self.$field);)*
            }

            fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
                Ok(Self { $($field: reader.field(stringify!($field))?),* })
            }
        }
    )*};
}

records! {
    Selection { effect, from }
    HitPart { amount, kind, labels, captured }
    Choice { weight, steps }
}

/// Enums whose variants each hold one operand or none.
macro_rules! unions {
    ($($union:ident { $($word:literal => $variant:ident $(($inner:ident))?),* })*) => {$(
        impl Operands for $union {
            fn visit<'a>(&'a self, visit: &mut dyn FnMut(Operand<'a>)) {
                match self {
                    $(Self::$variant $(($inner))? => { $($inner.visit(visit);)? })*
                }
            }

            fn follow(&mut self, rules: &Definitions, symbols: &Arc<Symbols>) {
                match self {
                    $(Self::$variant $(($inner))? => { $($inner.follow(rules, symbols);)? })*
                }
            }

            fn write(&self, writer: &mut TermWriter) {
                match self {
                    $(Self::$variant $(($inner))? => {
                        writer.name($word);
                        $(writer.field(stringify!($inner), $inner);)?
                    })*
                }
            }

            fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
                match reader.name()?.as_str() {
                    $($word => Ok(Self::$variant $((reader.field(stringify!($inner))?))?),)*
                    _ => Err(reader.malformed()),
                }
            }
        }
    )*};
}

unions! {
    Recipient { "role" => Role(role), "area" => Area(area), "summons" => Summons, "named" => Named(entity) }
    Subject { "role" => Role(role), "named" => Named(entity) }
    Link { "self" => Running, "newest" => Newest(effect) }
}

/// An ability is its name alone, and the others have a key of their own under it.
impl Operands for Cooldowns {
    fn visit<'a>(&'a self, visit: &mut dyn FnMut(Operand<'a>)) {
        match self {
            Self::Ability(ability) => ability.visit(visit),
            Self::Labelled(label) => label.visit(visit),
            Self::Group(group) => group.visit(visit),
        }
    }

    fn follow(&mut self, rules: &Definitions, symbols: &Arc<Symbols>) {
        match self {
            Self::Ability(ability) => ability.follow(rules, symbols),
            Self::Labelled(_) => {}
            Self::Group(group) => group.follow(rules, symbols),
        }
    }

    fn write(&self, writer: &mut TermWriter) {
        match self {
            Self::Ability(ability) => ability.write(writer),
            Self::Labelled(label) => writer.field("label", label),
            Self::Group(group) => writer.field("group", group),
        }
    }

    fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
        if reader.is_present() {
            return AbilityId::read(reader).map(Self::Ability);
        }
        match reader.field("label")? {
            Some(label) => Ok(Self::Labelled(label)),
            None => reader.field("group").map(Self::Group),
        }
    }
}

impl Operands for Choose {
    fn write(&self, writer: &mut TermWriter) {
        match self {
            Self::Oldest => {}
            Self::Newest => writer.name("newest"),
            Self::Random => writer.name("random"),
        }
    }

    fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
        if !reader.is_present() {
            return Ok(Self::Oldest);
        }
        reader.keyword([("newest", Self::Newest), ("random", Self::Random)])
    }
}

impl Operands for Option<Entity> {
    fn write(&self, writer: &mut TermWriter) {
        writer.term(Term::Entity(*self));
    }

    fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
        match reader.take() {
            Some(Term::Entity(entity)) => Ok(entity),
            _ => Err(reader.malformed()),
        }
    }
}

impl Operands for ItemKey {
    fn write(&self, writer: &mut TermWriter) {
        writer.term(Term::Item(*self));
    }

    fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
        match reader.take() {
            Some(Term::Item(item)) => Ok(item),
            _ => Err(reader.malformed()),
        }
    }
}

/// A host's action captures nothing.
impl Operands for Captured {
    fn write(&self, _: &mut TermWriter) {}

    fn read(_: &mut TermReader) -> Result<Self, Unreadable> {
        Ok(Self::default())
    }
}

/// A host's action has no vars.
impl Operands for VarSlot {
    fn write(&self, _: &mut TermWriter) {}

    fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
        Err(reader.malformed())
    }
}

impl Operands for Step {
    fn visit<'a>(&'a self, visit: &mut dyn FnMut(Operand<'a>)) {
        let Self { op, when, times, on, shape, take, shuffled: _, by } = self;
        visit(Operand::Step(self));
        when.visit(visit);
        times.visit(visit);
        on.visit(visit);
        shape.visit(visit);
        take.visit(visit);
        by.visit(visit);
        op.visit(visit);
    }

    fn follow(&mut self, rules: &Definitions, symbols: &Arc<Symbols>) {
        let Self { op, when, times, on, shape, take, shuffled: _, by: _ } = self;
        [when, times, take].into_iter().for_each(|formula| formula.follow(rules, symbols));
        on.follow(rules, symbols);
        shape.follow(rules, symbols);
        op.follow(rules, symbols);
    }

    fn write(&self, writer: &mut TermWriter) {
        let Self { op, when, times, on, shape, take, shuffled, by } = self;
        op.write(writer);
        writer.field("when", when);
        writer.field("times", times);
        writer.field("on", on);
        writer.field("shape", shape);
        writer.field("take", take);
        writer.field("shuffled", shuffled);
        writer.field("by", by);
    }

    fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
        Ok(Self {
            op: Op::read(reader)?,
            when: reader.field("when")?,
            times: reader.field("times")?,
            on: reader.field("on")?,
            shape: reader.field("shape")?,
            take: reader.field("take")?,
            shuffled: reader.field("shuffled")?,
            by: reader.field("by")?,
        })
    }
}

impl Operands for Formula {
    fn visit<'a>(&'a self, visit: &mut dyn FnMut(Operand<'a>)) {
        visit(Operand::Formula(self));
    }

    fn follow(&mut self, rules: &Definitions, symbols: &Arc<Symbols>) {
        if let Some(followed) = self.followed(rules, symbols) {
            *self = followed;
        }
    }

    fn write(&self, writer: &mut TermWriter) {
        writer.term(Term::Formula(self.clone()));
    }

    fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
        match reader.take() {
            Some(Term::Formula(formula)) => Ok(formula),
            _ => Err(reader.malformed()),
        }
    }
}

impl Operands for Role {
    fn write(&self, writer: &mut TermWriter) {
        writer.name(self.name());
    }

    fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
        reader.keyword(Self::ALL.map(|role| (role.name(), role)))
    }
}

impl Operands for LocalSlot {
    fn visit<'a>(&'a self, visit: &mut dyn FnMut(Operand<'a>)) {
        visit(Operand::Local(*self));
    }

    fn write(&self, writer: &mut TermWriter) {
        writer.term(Term::Count(self.0.into()));
    }

    fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
        u16::try_from(reader.count()?).map(Self).map_err(|_| reader.malformed())
    }
}

/// The verb already says which it is.
impl Operands for Write {
    fn write(&self, _: &mut TermWriter) {}

    fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
        Ok(match reader.verb {
            Verb::Set => Self::Set,
            Verb::Scale => Self::Scale,
            _ => Self::Add,
        })
    }
}

impl Operands for bool {
    fn write(&self, writer: &mut TermWriter) {
        if *self {
            writer.term(Term::Count(1));
        }
    }

    fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
        Ok(reader.is_present() && reader.count()? != 0)
    }
}

impl<T: Operands> Operands for Option<T> {
    fn visit<'a>(&'a self, visit: &mut dyn FnMut(Operand<'a>)) {
        self.iter().for_each(|operand| operand.visit(visit));
    }

    fn follow(&mut self, rules: &Definitions, symbols: &Arc<Symbols>) {
        self.iter_mut().for_each(|operand| operand.follow(rules, symbols));
    }

    fn write(&self, writer: &mut TermWriter) {
        self.iter().for_each(|operand| operand.write(writer));
    }

    fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
        reader.is_present().then(|| T::read(reader)).transpose()
    }
}

impl<N: Operands> Operands for (N, Formula) {
    fn visit<'a>(&'a self, visit: &mut dyn FnMut(Operand<'a>)) {
        self.0.visit(visit);
        self.1.visit(visit);
    }

    fn follow(&mut self, rules: &Definitions, symbols: &Arc<Symbols>) {
        self.0.follow(rules, symbols);
        self.1.follow(rules, symbols);
    }

    fn write(&self, writer: &mut TermWriter) {
        self.0.write(writer);
        writer.field("value", &self.1);
    }

    fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
        Ok((N::read(reader)?, reader.field("value")?))
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty;)*) => {$(
        impl<$($generics)*> Operands for $list {
            fn visit<'a>(&'a self, visit: &mut dyn FnMut(Operand<'a>)) {
                self.iter().for_each(|operand| operand.visit(visit));
            }

            fn follow(&mut self, rules: &Definitions, symbols: &Arc<Symbols>) {
                self.iter_mut().for_each(|operand| operand.follow(rules, symbols));
            }

            fn write(&self, writer: &mut TermWriter) {
                if !self.is_empty() {
                    writer.term(Term::Count(self.len() as u32));
                }
                for (index, operand) in self.iter().enumerate() {
                    writer.field(&index.to_string(), operand);
                }
            }

            fn read(reader: &mut TermReader) -> Result<Self, Unreadable> {
                let length = if reader.is_present() { reader.count()? } else { 0 };
                // Every element has a term, so a false length cannot ask for much memory.
                if length as usize > reader.terms.len() {
                    return Err(reader.malformed());
                }
                (0..length).map(|index| reader.field(&index.to_string())).collect()
            }
        }
    )*};
}

lists! {
    [T: Operands] Vec<T>;
    [T: Operands, const N: usize] SmallVec<[T; N]>;
}

impl Step {
    /// Visits this step, its operands, and those of the steps inside it.
    pub(crate) fn visit_operands<'a>(&'a self, mut visit: impl FnMut(Operand<'a>)) {
        self.visit(&mut visit);
    }

    /// A host's step of earlier rules, with the IDs and formulas of these. It still needs its check.
    pub(crate) fn followed(&self, rules: &Definitions, symbols: &Arc<Symbols>) -> Self {
        let mut step = self.clone();
        step.follow(rules, symbols);
        step
    }
}
