//! A compiled formula.

use std::sync::{Arc, Mutex};

use super::code::Code;
use super::expr::Expr;
use crate::handles::Entity;
use crate::number::Number;
use crate::symbols::NameError;
use crate::time::Time;

/// A number, or a compiled formula that gives one.
///
/// Numbers and times convert into it with no allocation.
#[derive(Clone, Debug)]
pub struct Formula(pub(crate) Body);

#[derive(Clone, Debug)]
pub(crate) enum Body {
    Constant(Number),
    Program(Arc<Program>),
}

#[derive(Debug)]
pub(crate) struct Program {
    /// For analysis. What runs is `code`.
    pub(crate) root: Expr,
    pub(crate) code: Code,
    /// What it was compiled from. With `bindings`, it lets a save compile a pending request again.
    pub(crate) text: Box<str>,
    pub(crate) bindings: Vec<Binding>,
    /// The fingerprint of the rules whose IDs it holds.
    pub(crate) fingerprint: u64,
    /// What it became under the last other rules that it was given to.
    pub(crate) latest: Mutex<Option<Formula>>,
}

/// One answer that the host gave about a name in its own formula.
#[derive(Clone, Debug)]
pub(crate) enum Binding {
    Entity { name: Box<str>, entity: Option<Entity> },
    Value { name: Box<str>, arguments: Vec<Box<str>>, value: Number },
}

impl Formula {
    /// The value, if it never varies.
    pub fn as_constant(&self) -> Option<Number> {
        match self.0 {
            Body::Constant(value) => Some(value),
            Body::Program(_) => None,
        }
    }

    /// A formula of a tree that has no text of its own.
    pub(crate) fn of(root: Expr, fingerprint: u64) -> Self {
        let (code, (text, bindings, latest)) = (Code::of(&root), Default::default());
        Self(Body::Program(Arc::new(Program { root, code, text, bindings, fingerprint, latest })))
    }

    /// The operands of the outermost `and`s.
    pub(crate) fn conjuncts(&self) -> Vec<Self> {
        match self.program() {
            Some(Program { root: Expr::And(pair), fingerprint, .. }) => {
                let (mut rest, mut parts) = (vec![&pair[1], &pair[0]], Vec::new());
                while let Some(expr) = rest.pop() {
                    match expr {
                        Expr::And(pair) => rest.extend(pair.iter().rev()),
                        _ => parts.push(Self::of(expr.clone(), *fingerprint)),
                    }
                }
                parts
            }
            _ => vec![self.clone()],
        }
    }

    /// Calls `visit` on every node, unless it is a constant.
    pub(crate) fn walk(&self, visit: &mut impl FnMut(&Expr)) {
        self.program().inspect(|program| program.root.walk(visit));
    }

    /// Whether any node is such.
    pub(crate) fn contains(&self, mut is_such: impl FnMut(&Expr) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |expr| found = found || is_such(expr));
        found
    }

    pub(crate) fn program(&self) -> Option<&Program> {
        match &self.0 {
            Body::Constant(_) => None,
            Body::Program(program) => Some(program),
        }
    }
}

impl From<Number> for Formula {
    fn from(value: Number) -> Self {
        Self(Body::Constant(value))
    }
}

impl From<i32> for Formula {
    fn from(whole: i32) -> Self {
        Number::from(whole).into()
    }
}

impl From<Time> for Formula {
    fn from(time: Time) -> Self {
        time.as_secs_number().into()
    }
}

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
