//! Saved state that the rules have no place for.

use std::collections::BTreeMap;
use std::fmt;

use crate::ids::{
    AbilityId, AttributeId, ClockId, CooldownGroupId, CustomEventId, DamageKindId, DefinitionId,
    EffectId, HostActionId, TemplateId,
};
use crate::outcome::named;

/// Saved state that the rules have no place for, or that they clipped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Misfit {
    /// What it is about.
    pub kind: MisfitKind,
    /// The name that it was saved under.
    pub name: String,
    /// What is wrong with it.
    pub reason: MisfitReason,
    /// How many saved values, instances, entities or requests that goes for.
    pub count: u64,
}

named! {
    /// What a [`Misfit`] is about.
    MisfitKind {
        Attribute = "attribute": "An attribute.",
        Effect = "effect": "An effect.",
        Ability = "ability": "An ability.",
        CooldownGroup = "cooldown_group": "A shared cooldown group.",
        Template = "template": "A template, and with it each entity that was spawned from it.",
        DamageKind = "damage_kind": "A kind of damage in a pending request.",
        CustomEvent = "custom_event": "A custom event in a pending request.",
        HostAction = "host_action": "An action of the host's in a pending request.",
        Name = "name": "A tag, label, cue, input or area in a pending request.",
        Formula = "formula": "A formula in a pending request. The name is its text.",
        Request = "request": "A pending action or use. The name is the refusal that it would now get.",
        Clock = "clock": "A clock in a pending request.",
    }
}

named! {
    /// What is wrong with a [`Misfit`].
    MisfitReason {
        Missing = "missing": "It is not in the rules.",
        NowDerived = "now_derived": "It is now derived.",
        NowInstant = "now_instant": "It no longer lasts.",
        NowSingle = "now_single": "It now has one instance for each target.",
        OtherVersion = "other_version": "It was being cast under another version.",
        CastLost = "cast_lost": "It has lost the cast that held it.",
        NoSlot = "no_slot": "It is beyond `effect_slots`.",
        Invalid = "invalid": "It is not valid under the rules.",
        Clipped = "clipped": "It was clipped to the rules' limits.",
        LinkLost = "link_lost": "It has lost the instance, aura or source that it ends with.",
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.kind.name().replace('_', " ");
        let predicate = self.reason.description().trim_start_matches("It ").trim_end_matches('.');
        write!(f, "{kind} `{}` {predicate} ({} saved)", self.name.escape_debug(), self.count)
    }
}

/// A kind of definition that saves refer to by name.
pub(super) trait SavedByName: DefinitionId {
    const MISFIT: MisfitKind;
}

macro_rules! saved_by_name {
    ($($id:ident => $kind:ident,)*) => {
        $(impl SavedByName for $id {
            const MISFIT: MisfitKind = MisfitKind::$kind;
        })*

        impl MisfitKind {
            /// The one for the definitions that messages call `kind`.
            pub(super) fn of_definitions(kind: &str) -> Self {
                let known = [$(($id::KIND, Self::$kind)),*];
                known.into_iter().find(|known| known.0 == kind).map_or(Self::Name, |known| known.1)
            }
        }
    };
}

saved_by_name! {
    AttributeId => Attribute,
    EffectId => Effect,
    AbilityId => Ability,
    CooldownGroupId => CooldownGroup,
    TemplateId => Template,
    DamageKindId => DamageKind,
    CustomEventId => CustomEvent,
    HostActionId => HostAction,
    ClockId => Clock,
}

/// Misfits as they are found, counted by name.
#[derive(Debug, Default)]
pub(super) struct Misfits(BTreeMap<(MisfitKind, String, MisfitReason), u64>);

impl Misfits {
    pub(super) fn add(&mut self, kind: MisfitKind, name: &str, reason: MisfitReason, count: u64) {
        *self.0.entry((kind, name.to_owned(), reason)).or_default() += count;
    }

    /// Notes one, and gives nothing in its place.
    #[cold]
    pub(super) fn reject<T>(
        &mut self,
        kind: MisfitKind,
        name: &str,
        reason: MisfitReason,
    ) -> Option<T> {
        self.add(kind, name, reason, 1);
        None
    }

    pub(super) fn into_list(self) -> Vec<Misfit> {
        let misfit = |((kind, name, reason), count)| Misfit { kind, name, reason, count };
        self.0.into_iter().map(misfit).collect()
    }
}
