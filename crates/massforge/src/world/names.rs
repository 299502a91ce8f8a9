//! Names, formulas and actions that the host makes while the game runs.

use std::sync::Arc;

use super::World;
use crate::action::Action;
use crate::diagnostics::RulesError;
use crate::formula::{Formula, Scope};
use crate::gameplay::Frame;
use crate::handles::Entity;
use crate::ids::Name;
use crate::number::Number;
use crate::outcome::Refusal;
use crate::rules;
use crate::spec::ActionSpec;
use crate::symbols::NameError;

impl World {
    /// The [`Tag`](crate::Tag), [`Label`](crate::Label), [`Cue`](crate::Cue), [`Input`](crate::Input)
    /// or [`Area`](crate::Area) with this name, whether or not the rules mention it.
    ///
    /// A new name is kept for as long as the world, so do not make one for each entity.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// let marked: Tag = world.intern("quest.marked")?;
    /// world.perform(&Action::add_tag(marked).on(orc))?;
    /// assert_eq!((world.tag_count(orc, marked), world.name(marked)), (1, "quest.marked"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the text cannot be a dotted name.
    pub fn intern<N: Name>(&mut self, name: &str) -> Result<N, NameError> {
        let symbols = self.state.symbols_mut();
        let symbol = symbols.find(name).map_or_else(|| Arc::make_mut(symbols).intern(name), Ok)?;
        Ok(N::from_bits(symbol.0))
    }

    /// The same, but only if the rules or the host have used the name already.
    pub fn find_name<N: Name>(&self, name: &str) -> Option<N> {
        self.state.symbols.find(name).map(|symbol| N::from_bits(symbol.0))
    }

    /// The text of a tag, label, cue, input or area. It is empty for one that the world does not know.
    pub fn name(&self, name: impl Name) -> &str {
        self.as_view().name(name)
    }

    /// Whether the host has used a name that the rules do not. If not, what was compiled for this
    /// world suits every world with the same rules.
    pub fn has_own_names(&self) -> bool {
        !Arc::ptr_eq(&self.state.symbols, &self.rules.0.symbols)
    }

    /// Compiles a formula of the host's own. `scope` answers the names that the rules do not; pass
    /// `&mut ()` if there are none.
    ///
    /// # Errors
    /// Every mistake in the text.
    pub fn compile_formula(
        &mut self,
        text: &str,
        scope: &mut dyn Scope,
    ) -> Result<Formula, RulesError> {
        rules::compile_host_formula(&self.rules.0, self.state.symbols_mut(), text, scope)
    }

    /// Compiles an action that is written as the rules write theirs.
    ///
    /// # Errors
    /// Every mistake in it.
    pub fn compile_action(
        &mut self,
        spec: &ActionSpec,
        scope: &mut dyn Scope,
    ) -> Result<Action, RulesError> {
        rules::compile_host_step(&self.rules.0, self.state.symbols_mut(), spec, scope)
            .map(Action::from_step)
    }

    /// The same from text: one inline table, such as `{ dispel = "curse", count = 2 }`.
    ///
    /// # Errors
    /// Every mistake in it.
    #[cfg(feature = "toml")]
    pub fn parse_action(&mut self, text: &str) -> Result<Action, RulesError> {
        let path = crate::diagnostics::KeyPath::root().key("action");
        let mut document = crate::document::Document::from_toml("")?;
        document.set_toml(&path, text.trim())?;
        self.compile_action(&document.get(&path)?, &mut ())
    }

    /// A formula's value now, with the roles as an ability has them: `actor` is the owner and the
    /// source, and the target too if none is given. It changes nothing, not even the generator.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// let is_weak = world.compile_formula("target.health < 2 * source.power", &mut ())?;
    /// world.perform(&Action::damage(85).on(orc))?;
    /// assert_eq!(world.evaluate(&is_weak, Some(mage), Some(orc))?, Number::ONE);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Refusal::UnknownId`] if it names something that the rules no longer have.
    pub fn evaluate(
        &self,
        formula: &Formula,
        actor: Option<Entity>,
        target: Option<Entity>,
    ) -> Result<Number, Refusal> {
        let view = self.view();
        if !formula.suits(view.rules) {
            return self.evaluate(&view.follow_formula(formula)?, actor, target);
        }
        let frame = Frame::acting(view.who(actor), view.who(target));
        Ok(self.evaluator().read(formula, &frame, &mut view.evaluation()))
    }
}
