//! The kinds of CSV file, which rules can name even in a build that cannot read them.

/// What the rows of a CSV file are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SheetKind {
    Curves,
    Templates,
}
