//! A new entity, as a host describes it.

use smallvec::SmallVec;

use crate::handles::{HostKey, SourceId};
use crate::ids::{AttributeId, TemplateId};
use crate::number::Number;

/// A template, and what one new entity has differently. A [`TemplateId`] converts into it.
///
/// ```
#[doc = include_str!("example.txt")]
/// let wounded = world.spawn(Spawn::new(rules.template("orc")?).with(health, 35).key(HostKey(7)))?;
/// assert_eq!(world.entity_with_key(HostKey(7)), Some(wounded));
/// assert_eq!(world.attribute(wounded, health), Some(35.into()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is spawned until a world is given it"]
pub struct Spawn {
    pub(crate) template: TemplateId,
    pub(crate) attributes: SmallVec<[(AttributeId, Number); 4]>,
    pub(crate) source_id: Option<SourceId>,
    pub(crate) key: Option<HostKey>,
}

impl Spawn {
    /// The template as it is.
    pub fn new(template: TemplateId) -> Self {
        Self { template, attributes: SmallVec::new(), source_id: None, key: None }
    }

    /// Starts with this base value.
    pub fn with(mut self, attribute: AttributeId, base: impl Into<Number>) -> Self {
        self.attributes.push((attribute, base.into()));
        self
    }

    /// Gives it a stable identity, which the instances that it applies keep and save.
    pub fn source_id(mut self, id: SourceId) -> Self {
        self.source_id = Some(id);
        self
    }

    /// Gives it the host's key.
    pub fn key(mut self, key: HostKey) -> Self {
        self.key = Some(key);
        self
    }
}

impl From<TemplateId> for Spawn {
    fn from(template: TemplateId) -> Self {
        Self::new(template)
    }
}
