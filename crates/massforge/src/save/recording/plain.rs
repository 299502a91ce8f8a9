//! The short way to record a use with no inputs and no place, which is nearly all that a fight calls.
//!
//! It writes the bytes that the general way would, with no record built.

use super::entry::Verdict;
use super::format::EntryRecord;
use crate::action::Use;
use crate::handles::Who;
use crate::ids::AbilityId;
use crate::save::codec::{Field, pack_uint};
use crate::save::command::{Command, CommandRecord};
use crate::state::UseRequest;
use crate::view::View;

/// The methods that use an ability now. The discriminant is the code of the command.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Using {
    UseAbility = 8,
    TryUse = 9,
}

impl Using {
    pub(crate) fn command(self, usage: Use) -> Command {
        match self {
            Self::UseAbility => Command::UseAbility(usage),
            Self::TryUse => Command::TryUse(usage),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct PlainUse {
    method: Using,
    ability: AbilityId,
    caster: Who,
    target: Who,
}

impl PlainUse {
    #[inline]
    pub(crate) fn of(method: Using, usage: &Use, view: View) -> Option<Self> {
        let UseRequest { ability, caster, target, place, inputs } = usage.request(view);
        let is_plain =
            inputs.is_empty() && place.is_none() && view.rules.abilities.contains(ability);
        is_plain.then_some(Self { method, ability, caster, target })
    }

    pub(super) fn record(self, view: View) -> CommandRecord {
        let world = view.state.world;
        let usage = self.caster.in_world(world).map(|caster| Use::new(self.ability, caster));
        let command = usage.map(|it| self.method.command(it.on(self.target.in_world(world))));
        command.map(|command| CommandRecord::recorded(&command, view)).unwrap_or_default()
    }

    /// Appends an entry that holds nothing but this call.
    #[inline]
    pub(super) fn pack_entry(self, verdict: &Verdict, view: View, out: &mut Vec<u8>) {
        let (start, name) = (out.len(), view.rules.abilities.name(self.ability));
        let has_target = !self.target.is_nobody();
        let call = 1 | u8::from(!verdict.handles.is_empty()) << 1 | u8::from(verdict.refused) << 2;
        // The masks of the entry and the call, the code, and the masks of the command and its argument.
        out.extend_from_slice(&[1, call, self.method as u8, 1, 3]);
        self.caster.pack(out);
        out.push(1 | u8::from(has_target) << 1);
        pack_uint(name.len() as u64, out);
        out.extend_from_slice(name.as_bytes());
        if has_target {
            self.target.pack(out);
        }
        if let [lifecycle] = verdict.handles[..] {
            out.push(1);
            lifecycle.pack(out);
        }
        debug_assert_eq!(out[start..], self.packed_the_general_way(verdict, view));
    }

    fn packed_the_general_way(self, verdict: &Verdict, view: View) -> Vec<u8> {
        let (mut entry, mut bytes) = (EntryRecord::default(), Vec::new());
        entry.call.command = self.record(view);
        entry.call.conclude(verdict);
        entry.pack(&mut bytes);
        bytes
    }
}
