//! What the host supplies to gameplay, and what its callbacks are shown.

use std::fmt;

use rustc_hash::FxHashMap;

use super::{Frame, Run};
use crate::action::Action;
use crate::formula::Role;
use crate::handles::{Entity, HostKey, SourceId, Who};
use crate::ids::{Area, AttributeId, HostActionId, Input, Name, Symbol, Tag, TemplateId};
use crate::number::Number;
use crate::outcome::{Outcome, Refusal, Warning};
use crate::state::Traits;
use crate::time::Time;
use crate::view::View;

type AreaHook = Box<dyn Fn(&Context<'_>, Area, &mut Vec<Entity>) + Send + Sync>;
type FunctionHook = Box<dyn Fn(&Context<'_>, &[Number]) -> Number + Send + Sync>;
type ActionHook = Box<dyn Fn(&mut ActionContext<'_>) + Send + Sync>;

/// Functions and actions go by name, so that they outlive a change of rules.
#[derive(Default)]
pub(crate) struct Hooks {
    pub(crate) areas: Option<AreaHook>,
    pub(crate) functions: FxHashMap<Box<str>, FunctionHook>,
    pub(crate) actions: FxHashMap<Box<str>, ActionHook>,
}

/// A world as a callback may read it in the middle of an action.
#[derive(Clone, Copy)]
pub struct WorldView<'a>(pub(crate) View<'a>);

impl<'a> WorldView<'a> {
    /// The game time.
    pub fn time(self) -> Time {
        self.0.now()
    }

    /// Whether the entity is in this world, alive or dead.
    pub fn exists(self, entity: Entity) -> bool {
        self.0.row(entity).is_some()
    }

    /// Whether the entity exists and is not dead.
    pub fn is_alive(self, entity: Entity) -> bool {
        self.0.row(entity).is_some_and(|row| !self.0.has(row, Traits::DEAD))
    }

    /// The template that the entity was spawned from.
    pub fn template(self, entity: Entity) -> Option<TemplateId> {
        self.0.row(entity).map(|row| self.0.state.entities[row].template)
    }

    /// The stable identity that the entity was spawned with, if any.
    pub fn source_id(self, entity: Entity) -> Option<SourceId> {
        self.0.state.entities.source_id(self.0.row(entity)?)
    }

    /// An attribute's current value, or `None` for a stale handle.
    #[inline]
    pub fn attribute(self, entity: Entity, attribute: AttributeId) -> Option<Number> {
        let row = self.0.row(entity).filter(|_| self.0.rules.attributes.contains(attribute))?;
        Some(self.0.current(row, attribute))
    }

    /// The count of a tag and of all those under it.
    pub fn tag_count(self, entity: Entity, tag: Tag) -> u32 {
        self.0.row(entity).map_or(0, |row| self.0.tag_count(row, tag))
    }

    /// The host's key for the entity, if it has one.
    #[inline]
    pub fn key_of(self, entity: Entity) -> Option<HostKey> {
        self.0.state.entities.key_of(self.0.who(Some(entity)))
    }

    /// The entity that has the host's key.
    #[inline]
    pub fn entity_with_key(self, key: HostKey) -> Option<Entity> {
        self.0.state.entities.with_key(key).map(|row| self.0.entity(row))
    }

    /// The text of a tag, label, cue, input or area. It is empty for one that the world does not know.
    pub fn name(self, name: impl Name) -> &'a str {
        self.0.state.symbols.name(Symbol(name.to_bits()))
    }
}

impl fmt::Debug for WorldView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WorldView").field("time", &self.time()).finish_non_exhaustive()
    }
}

/// The world and the roles, as the formula or action that called the host has them.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    world: WorldView<'a>,
    roles: [Who; 4],
}

impl<'a> Context<'a> {
    pub(super) fn new(view: View<'a>, frame: &Frame) -> Self {
        let roles =
            [Role::Owner, Role::Source, Role::Target, Role::Other].map(|role| frame.role(role));
        Self { world: WorldView(view), roles }
    }

    fn role(&self, role: Role) -> Option<Entity> {
        self.roles[role as usize].in_world(self.world.0.state.world)
    }

    /// The world.
    pub fn world(&self) -> WorldView<'a> {
        self.world
    }

    /// The entity that has the effect, or the caster.
    pub fn owner(&self) -> Option<Entity> {
        self.role(Role::Owner)
    }

    /// Whoever applied the effect, or the caster.
    pub fn source(&self) -> Option<Entity> {
        self.role(Role::Source)
    }

    /// The effect's owner, or the ability's target.
    pub fn target(&self) -> Option<Entity> {
        self.role(Role::Target)
    }

    /// In a trigger, the second party to its event.
    pub fn other(&self) -> Option<Entity> {
        self.role(Role::Other)
    }
}

/// One call of an action that the host supplies.
pub struct ActionContext<'a> {
    run: Run<'a>,
    frame: Frame<'a>,
    inputs: &'a [(Input, Number)],
}

impl ActionContext<'_> {
    /// The world and the roles. The target is the action's `on`, and the source its `by`.
    pub fn context(&self) -> Context<'_> {
        Context::new(self.run.view(), &self.frame)
    }

    /// The numbers that the action passed.
    pub fn inputs(&self) -> &[(Input, Number)] {
        self.inputs
    }

    /// Performs an action at once, as part of the same chain of consequences.
    ///
    /// # Errors
    /// The action's refusal, or [`Refusal::ChainCut`] past `chain_actions`.
    pub fn perform(&mut self, action: &Action) -> Result<Outcome, Refusal> {
        if !self.run.spend_action(self.frame.owner) {
            return Err(Refusal::ChainCut);
        }
        let call = self.run.admit_action(action)?;
        let frame = Frame { origin: self.frame.origin, ..Frame::between(call.source, call.target) };
        self.run.perform_in(action.step(), &frame)
    }
}

impl fmt::Debug for ActionContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ActionContext").field("inputs", &self.inputs).finish_non_exhaustive()
    }
}

impl Run<'_> {
    /// Calls `visit` for the members of an area, in the host's order, until it returns false.
    pub(super) fn for_members(
        &mut self,
        area: Area,
        frame: &Frame,
        mut visit: impl FnMut(&mut Self, Who) -> bool,
    ) {
        let Some(answer) = &self.hooks.areas else {
            return self.warn(Warning::HostMissing, frame.owner, frame.blame(Role::Source));
        };
        let mut members = self.scratch.spare_members.pop().unwrap_or_default();
        answer(&Context::new(self.view(), frame), area, &mut members);
        for member in members.drain(..) {
            if !visit(self, self.view().who(Some(member))) {
                break;
            }
        }
        self.scratch.spare_members.push(members);
    }

    pub(super) fn call_host(
        &mut self,
        action: HostActionId,
        frame: Frame,
        inputs: &[(Input, Number)],
    ) {
        match self.hooks.actions.get(self.rules.host_actions.name(action)) {
            Some(hook) => self.nested(frame.owner, |run| {
                hook(&mut ActionContext { run: run.reborrow(), frame, inputs });
            }),
            None => self.warn(Warning::HostMissing, frame.owner, frame.blame(Role::Source)),
        }
    }
}
