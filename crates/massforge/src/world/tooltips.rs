//! Tooltips with today's numbers in them.

use super::World;
use crate::gameplay::{Bindings, Frame};
use crate::handles::Entity;
use crate::rules::{Presented, TextPiece};

impl World {
    /// A definition's `text`, if it has any, with each `{formula}` evaluated now. `owner` is the
    /// source too, and the target if none is given. It changes nothing, not even the generator.
    ///
    /// Inputs stand at their defaults. An effect's `stacks` are the target's, and at least 1.
    ///
    /// ```
    /// use massforge::{Rules, World};
    ///
    /// let rules = Rules::from_toml(r#"
    ///     attributes.might = { default = 1.5 }
    ///     abilities.whip.text = "Deals {10 * owner.might} damage."
    ///     templates.hero = {}
    /// "#)?;
    /// let mut world = World::new(&rules, 0);
    /// let hero = world.spawn(rules.template("hero")?)?;
    /// let tooltip = world.tooltip(rules.ability("whip")?, Some(hero), None);
    /// assert_eq!(tooltip.as_deref(), Some("Deals 15 damage."));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn tooltip(
        &self,
        id: impl Presented,
        owner: Option<Entity>,
        target: Option<Entity>,
    ) -> Option<String> {
        let (view, shown) = (self.view(), self.rules.presentation(id)?);
        let frame = Frame::acting(view.who(owner), view.who(target));
        let bindings = Bindings { labels: &shown.labels, chosen: frame.target(), ..Bindings::NONE };
        let frame = frame.with_bindings(&bindings);
        let pieces = shown.text.as_ref()?.iter().map(|piece| match piece {
            TextPiece::Literal(text) => text.clone(),
            TextPiece::Formula(formula) => {
                self.evaluator().read(formula, &frame, &mut view.evaluation()).to_string()
            }
        });
        Some(pieces.collect())
    }
}
