//! What the rules let clients know and do.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::{Rules, Visibility};
use crate::ids::{AbilityId, AttributeId, EffectId, Place, Symbol, Tag};
use crate::symbols::Symbols;

#[derive(Debug, Default)]
pub(crate) struct Exposure {
    /// Most rules are never asked for it.
    pub(super) digest: OnceLock<u64>,
    /// Of all the visibilities.
    pub(crate) narrowest: Visibility,
    pub(super) attributes: Vec<Visibility>,
    pub(super) effects: Vec<Visibility>,
    /// Those under `[tags]`.
    pub(super) tags: FxHashMap<Symbol, Visibility>,
    /// For each tag of whose count some part may be secret, the circle that knows it whole.
    pub(super) counts: FxHashMap<Symbol, Visibility>,
    pub(super) open: FxHashSet<AbilityId>,
}

impl Exposure {
    #[inline]
    pub(crate) fn attribute(&self, attribute: AttributeId) -> Visibility {
        self.attributes[attribute.index()]
    }

    #[inline]
    pub(crate) fn effect(&self, effect: impl Into<Place<EffectId>>) -> Visibility {
        self.effects[effect.into().index()]
    }

    /// The narrowest that `[tags]` gives a tag or one of its parents. With none, each of its counts
    /// is as visible as what holds it.
    #[inline]
    pub(crate) fn declared(&self, symbols: &Symbols, tag: Tag) -> Option<Visibility> {
        let lineage = symbols.lineage(tag.0).take_while(|_| !self.tags.is_empty());
        lineage.filter_map(|name| self.tags.get(&name).copied()).max()
    }

    /// The widest circle that always knows a tag's whole count.
    pub(crate) fn count(&self, symbols: &Symbols, tag: Tag) -> Visibility {
        self.counts.get(&tag.0).copied().max(self.declared(symbols, tag)).unwrap_or_default()
    }
}

/// What clients may know and do. For an ID that these rules lack, it is nothing.
impl Rules {
    /// A hash of all that the rules say. It is the same on every machine, so peers can tell whether
    /// they have the same rules.
    pub fn digest(&self) -> u64 {
        let text = || serde_json::to_vec(&*self.0.spec).expect("a spec is plain data");
        *self.0.exposure.digest.get_or_init(|| xxh3_64(&text()))
    }

    /// Who is sent an attribute's values.
    pub fn attribute_visibility(&self, attribute: AttributeId) -> Visibility {
        let id = self.0.attributes.follow(attribute);
        id.map_or(Visibility::Server, |id| self.0.exposure.attribute(id))
    }

    /// Who is sent an effect's instances.
    pub fn effect_visibility(&self, effect: EffectId) -> Visibility {
        self.0.effects.follow(effect).map_or(Visibility::Server, |id| self.0.exposure.effect(id))
    }

    /// Who is always sent the whole count of a tag that the rules mention. Others may be sent a part.
    pub fn tag_visibility(&self, tag: Tag) -> Visibility {
        self.0.exposure.count(&self.0.symbols, tag)
    }

    /// Whether a client may ask to use or cancel an ability.
    pub fn is_open_to_clients(&self, ability: AbilityId) -> bool {
        self.0.abilities.follow(ability).is_some_and(|id| self.0.exposure.open.contains(&id))
    }
}
