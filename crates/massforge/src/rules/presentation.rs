//! What a host shows of a definition: its tooltip and its notes.

use super::{Id, Rules};
use crate::formula::Formula;
use crate::ids::{AbilityId, AttributeId, EffectId, TemplateId};
use crate::spec::Meta;

#[derive(Debug, Default)]
pub struct Presentation {
    pub(crate) text: Option<Vec<TextPiece>>,
    pub(crate) meta: Option<Meta>,
}

#[derive(Debug)]
pub(crate) enum TextPiece {
    Literal(String),
    /// It reads only entities: inputs and the like stand at their defaults.
    Formula(Formula),
}

/// The ID of a definition that can have `text` and `meta`: an attribute, effect, ability or template.
///
/// This trait is sealed.
pub trait Presented: Id + sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        fn presentation(self, rules: &crate::rules::Rules) -> Option<&super::Presentation>;

        fn labels(self, rules: &crate::rules::Rules) -> &[crate::ids::Label];
    }
}

macro_rules! presented {
    ($($id:ident in $catalog:ident $(with $labels:ident)?),*) => {$(
        impl Presented for $id {}

        impl sealed::Sealed for $id {
            fn presentation(self, rules: &Rules) -> Option<&Presentation> {
                rules.0.$catalog.get(self)?.presentation.as_deref()
            }

            fn labels(self, _rules: &Rules) -> &[crate::ids::Label] {
                None$(.or(_rules.0.$catalog.get(self).map(|def| &def.$labels[..])))?.unwrap_or(&[])
            }
        }
    )*};
}

presented!(
    AttributeId in attributes, EffectId in effects with labels, AbilityId in abilities with labels, TemplateId in templates
);

impl Rules {
    /// What the formulas of a definition's `text` read attributes for.
    pub(crate) fn labels_of(&self, id: impl Presented) -> &[crate::ids::Label] {
        id.labels(self)
    }

    /// A definition's `meta`, if it has any.
    pub fn meta(&self, id: impl Presented) -> Option<&Meta> {
        id.presentation(self)?.meta.as_ref()
    }

    pub(crate) fn text(&self, id: impl Presented) -> Option<&[TextPiece]> {
        id.presentation(self)?.text.as_deref()
    }
}
