//! The names that a host adds to a formula of its own.

use crate::handles::Entity;
use crate::number::Number;
use crate::symbols::NameError;

/// Answers the names in a formula or action that a host writes at run time.
///
/// It is asked once, when the text is compiled. `()` knows no names.
pub trait Scope {
    /// The entity behind a name that stands where a role could, such as `boss` in `boss.health`.
    ///
    /// `None` is a known name with no entity behind it. A known name wins over a role.
    ///
    /// # Errors
    /// If the name is unknown. The roles then keep their meaning.
    fn entity(&mut self, name: &str) -> Result<Option<Entity>, NameError> {
        Err(NameError::unknown("entity", name, ["owner", "source", "target", "other"]))
    }

    /// The value of a bare name such as `time`, or of a function that the rules do not know, such as
    /// `living(horde)`. The arguments are names, as written but without quotes.
    ///
    /// `None` means that the name is unknown, and an error that one of the arguments is.
    fn value(&mut self, name: &str, arguments: &[&str]) -> Option<Result<Number, NameError>> {
        let _ = (name, arguments);
        None
    }
}

impl Scope for () {}
