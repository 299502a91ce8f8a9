//! What standing formulas read.

use indexmap::IndexSet;

use crate::diagnostics::KeyPath;
use crate::formula::{Expr, Query, Variable};
use crate::ids::AttributeId;

/// What a standing formula is to its attribute.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Bound,
    Base,
    Modifier,
    Level,
    Rate,
}

/// What one standing formula reads.
pub(super) struct Standing {
    pub(super) path: KeyPath,
    pub(super) attribute: AttributeId,
    pub(super) purpose: Purpose,
    pub(super) reads: IndexSet<AttributeId>,
    pub(super) reads_status: bool,
}

impl Standing {
    pub(super) fn new(
        path: KeyPath,
        attribute: AttributeId,
        purpose: Purpose,
        root: &Expr,
    ) -> Self {
        let (mut reads, mut reads_status) = (IndexSet::new(), false);
        root.walk(&mut |expr| match *expr {
            // A modifier never changes the base, so this is no cycle.
            Expr::Query(_, Query::Base(read))
                if read == attribute && purpose == Purpose::Modifier => {}
            Expr::Attribute(_, read) | Expr::Query(_, Query::Base(read)) => _ = reads.insert(read),
            Expr::Query(..) | Expr::Variable(Variable::Stacks) => reads_status = true,
            _ => {}
        });
        Self { path, attribute, purpose, reads, reads_status }
    }

    /// Whether it goes into its attribute's value.
    pub(super) fn shapes_value(&self) -> bool {
        matches!(self.purpose, Purpose::Bound | Purpose::Base | Purpose::Modifier)
    }
}
