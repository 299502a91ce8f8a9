//! What the host's callbacks are shown.

use std::fmt;

use super::frame::Frame;
use crate::formula::Role;
use crate::handles::{Entity, HostKey, Point, SourceId, Who};
use crate::ids::{AttributeId, Input, Name, Symbol, Tag, TemplateId};
use crate::number::Number;
use crate::rules::EntityFlags;
use crate::time::Time;
use crate::view::View;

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
        self.0.row(entity).is_some_and(|row| !self.0.has(row, EntityFlags::DEAD))
    }

    /// The template that the entity was spawned from.
    pub fn template(self, entity: Entity) -> Option<TemplateId> {
        self.0
            .row(entity)
            .map(|row| self.0.rules.templates.id(self.0.state.entities[row].template()))
    }

    /// The stable identity that the entity was spawned with, if any.
    pub fn source_id(self, entity: Entity) -> Option<SourceId> {
        self.0.state.entities.source_id(self.0.row(entity)?)
    }

    /// An attribute's current value, or `None` for a stale handle.
    #[inline(always)]
    pub fn attribute(self, entity: Entity, attribute: AttributeId) -> Option<Number> {
        let (row, attribute) = self.0.attribute_of(entity, attribute)?;
        Some(self.0.current(row, attribute))
    }

    /// The count of a tag and of all those under it.
    pub fn tag_count(self, entity: Entity, tag: Tag) -> u32 {
        self.0.row(entity).map_or(0, |row| self.0.tag_count(row, tag))
    }

    /// Who summoned the entity, for as long as both exist.
    pub fn summoner(self, entity: Entity) -> Option<Entity> {
        self.0.state.links.summoner(self.0.row(entity)?).map(|row| self.0.entity(row))
    }

    /// The entity's living summons, oldest first.
    pub fn summons(self, entity: Entity) -> impl Iterator<Item = Entity> {
        let summons = self.0.row(entity).into_iter().flat_map(move |row| self.0.summons(row));
        summons.map(move |row| self.0.entity(row))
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
///
/// ```
#[doc = include_str!("../../example.txt")]
/// let places = [0, 12];
/// world.define_function("distance", move |context, _arguments| {
///     let place = |entity: Option<Entity>| entity.map_or(0, |it| places[it.index() as usize]);
///     Number::from(place(context.target()) - place(context.source())).abs()
/// })?;
/// let formula = world.compile_formula("distance()", &mut ())?;
/// assert_eq!(world.evaluate(&formula, Some(mage), Some(orc))?, 12.into());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    world: WorldView<'a>,
    roles: [Who; 4],
    place: Option<Point>,
    shape: &'a [(Input, Number)],
}

impl<'a> Context<'a> {
    pub(crate) fn new(view: View<'a>, frame: &Frame) -> Self {
        let roles = [Role::Owner, Role::Source, Role::Target, Role::Other]
            .map(|role| view.role(frame, role));
        Self { world: WorldView(view), roles, place: view.place(frame), shape: &[] }
    }

    pub(crate) fn with_shape(self, shape: &'a [(Input, Number)]) -> Self {
        Self { shape, ..self }
    }

    pub(super) fn roles(&self) -> [Who; 4] {
        self.roles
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

    /// The place that the host gave to the action, use or delivery that has led here, if it gave one.
    pub fn place(&self) -> Option<Point> {
        self.place
    }

    /// In the area callback, the numbers that the rule gave as the area's `shape`.
    pub fn shape(&self) -> &'a [(Input, Number)] {
        self.shape
    }

    /// One number of the [`shape`](Self::shape), if the rule gave it.
    pub fn measure(&self, name: Input) -> Option<Number> {
        self.shape.iter().find(|(other, _)| *other == name).map(|&(_, value)| value)
    }
}
