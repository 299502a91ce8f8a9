//! A use of an ability, as a host writes it.

use super::pass;
use crate::formula::Formula;
use crate::handles::{Entity, Point};
use crate::ids::{AbilityId, Input};
use crate::rules::Arguments;
use crate::state::UseRequest;
use crate::view::View;

/// One entity's use of an ability, for [`World::use_ability`](crate::World::use_ability),
/// [`World::can_use`](crate::World::can_use) or [`World::queue_use`](crate::World::queue_use).
///
/// ```
#[doc = include_str!("../example.txt")]
/// world.use_ability(&Use::new(bolt, mage).on(orc).input(rules.input("rank")?, 2))?;
/// world.advance(Time::from_secs(1))?;
/// assert_eq!(world.attribute(orc, health), Some(40.into()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a use does nothing until a world is given it"]
pub struct Use {
    ability: AbilityId,
    caster: Entity,
    target: Option<Entity>,
    place: Option<Point>,
    inputs: Arguments,
}

impl Use {
    /// A use with no target and the default inputs.
    pub fn new(ability: AbilityId, caster: Entity) -> Self {
        Self { ability, caster, target: None, place: None, inputs: Arguments::new() }
    }

    /// The target.
    pub fn on(mut self, target: impl Into<Option<Entity>>) -> Self {
        self.target = target.into();
        self
    }

    /// The place that it is aimed at, which its cast and channel keep. See [`Action::at`](super::Action::at).
    pub fn at(mut self, place: impl Into<Option<Point>>) -> Self {
        self.place = place.into();
        self
    }

    /// Passes a number.
    pub fn input(mut self, input: Input, value: impl Into<Formula>) -> Self {
        pass(&mut self.inputs, input, value.into());
        self
    }

    #[inline]
    pub(crate) fn request(&self, view: View) -> UseRequest {
        let (caster, target) = (view.who(Some(self.caster)), view.who(self.target));
        // Cloning even an empty list takes a loop and a call.
        let inputs = if self.inputs.is_empty() { Arguments::new() } else { self.inputs(view) };
        let ability = view.rules.abilities.follow(self.ability).unwrap_or(self.ability);
        UseRequest { ability, caster, target, place: self.place, inputs }
    }

    /// A formula that the rules cannot follow is left for the request's check to refuse.
    fn inputs(&self, view: View) -> Arguments {
        let follow = |value| view.follow_formula(value).unwrap_or_else(|_| Formula::clone(value));
        self.inputs.iter().map(|(input, value)| (*input, follow(value))).collect()
    }
}
