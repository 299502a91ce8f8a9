//! Loading rules and resolving their names.

use std::ffi::c_char;

use massforge::{
    AbilityId, AttributeGroup, AttributeId, EffectId, Meta, Rules, Sources, Targeting,
};

use crate::ids::{self, Identified, MfId, MfKind};
use crate::pointers::{
    Count, InArray, Out, OutArray, OutObject, OutSized, Owned, Ref, Text, growing,
};
use crate::status::{Error, MfStatus, Result, guard};
use crate::values::{MfBool, MfNumber};

/// Compiled rules. They never change, so any number of worlds and threads can share them.
pub struct MfRules(pub(crate) Rules);

/// One rules file in memory, or one attachment of a save. It will never grow.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MfSource {
    /// Its path, with `/`. An include is relative to the file that names it.
    name: Text,
    /// Its contents, which need no NUL.
    bytes: InArray<u8>,
    length: Count,
}

impl MfSource {
    pub(crate) fn read(&self) -> Result<(&str, Vec<u8>)> {
        Ok((self.name.read("name")?, self.bytes.to_vec(self.length, "bytes")?))
    }
}

impl InArray<MfSource> {
    pub(crate) fn gather(self, count: Count) -> Result<Sources> {
        let mut files = self.read(count, "sources")?;
        let main = files.next().ok_or_else(|| Error::argument("`sources` has no main file"))?;
        let mut sources = main.read().map(|(name, bytes)| Sources::new(name, bytes))?;
        files.try_for_each(|file| file.read().map(|(name, bytes)| sources.insert(name, bytes)))?;
        Ok(sources)
    }
}

/// Loads a rules file and those that it includes.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_load(path: Text, rules: OutObject<MfRules>) -> MfStatus {
    guard(|| rules.give("rules", || Ok(MfRules(Rules::load(path.read("path")?)?))))
}

/// Compiles rules from TOML text that includes no other file.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_parse(toml: Text, rules: OutObject<MfRules>) -> MfStatus {
    guard(|| rules.give("rules", || Ok(MfRules(Rules::from_toml(toml.read("toml")?)?))))
}

/// Compiles rules from files that the host has read itself. The first is the main one.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_from_sources(
    sources: InArray<MfSource>,
    count: Count,
    rules: OutObject<MfRules>,
) -> MfStatus {
    guard(|| rules.give("rules", || Ok(MfRules(Rules::from_sources(&sources.gather(count)?)?))))
}

/// Frees the rules. Worlds keep what they need of them. Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_destroy(rules: Owned<MfRules>) -> MfStatus {
    guard(|| rules.destroy(|_| Ok(())))
}

/// The ID of a definition, or of a name that the rules mention. A failure suggests a similar name.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_find(
    rules: Ref<MfRules>,
    kind: MfKind,
    name: Text,
    id: Out<MfId>,
) -> MfStatus {
    guard(|| id.answer("id", ids::find(&rules.get("rules")?.0, kind, name.read("name")?)?))
}

/// Every definition of a kind.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_list(
    rules: Ref<MfRules>,
    kind: MfKind,
    ids: OutArray<MfId>,
    capacity: Count,
    count: Out<usize>,
) -> MfStatus {
    guard(|| ids.buffer(capacity, "ids")?.fill(ids::list(&rules.get("rules")?.0, kind)?, count))
}

/// The name of a definition. The length counts its NUL.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_name(
    rules: Ref<MfRules>,
    id: MfId,
    text: OutArray<c_char>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    guard(|| text.text(ids::definition_name(&rules.get("rules")?.0, id)?, capacity, length))
}

/// One key of the `meta` of an attribute, effect, ability or template; or with a null `key`, all of it.
///
/// A string comes as it is, and any other value as JSON. What is not there is empty. The length counts the NUL.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_meta(
    rules: Ref<MfRules>,
    id: MfId,
    key: Text,
    text: OutArray<c_char>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    guard(|| {
        let (meta, key) = (ids::meta(&rules.get("rules")?.0, id)?, key.optional("key")?);
        let written = match key.map_or(meta, |key| meta?.get(key)) {
            None => String::new(),
            Some(Meta::Text(text)) => text.clone(),
            Some(value) => serde_json::to_string(value).map_err(Error::argument)?,
        };
        text.text(&written, capacity, length)
    })
}

/// The rules' own `schema`, and their `limits`.
#[derive(Default)]
#[repr(C)]
pub struct MfRulesInfo {
    size: u32,
    /// The project's own version of its rules, which saves store.
    schema: u32,
    /// Lasting instances on one entity.
    effect_slots: u32,
    /// Pending requests in one queue.
    queue_capacity: u32,
    /// Requests run from one queue in one pass.
    queue_budget: u32,
    /// Action lists nested under one cause.
    chain_depth: u32,
    /// Actions under one cause. Unless the rules set it, a large area adds to it.
    chain_actions: u32,
    /// Undrained events, past which later ones are dropped. It holds only if the rules set it.
    event_capacity: u32,
    /// Pulses, expiries, crossings and requests in one advance.
    advance_budget: u64,
}

growing!(MfRulesInfo);

/// The schema and the limits.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_info(rules: Ref<MfRules>, info: OutSized<MfRulesInfo>) -> MfStatus {
    guard(|| {
        let rules = &rules.get("rules")?.0;
        let limits = rules.limits();
        let facts = MfRulesInfo {
            size: 0,
            schema: rules.schema(),
            effect_slots: limits.effect_slots,
            queue_capacity: limits.queue_capacity,
            queue_budget: limits.queue_budget,
            chain_depth: limits.chain_depth,
            chain_actions: limits.chain_actions,
            event_capacity: limits.event_capacity,
            advance_budget: limits.advance_budget,
        };
        info.answer("info", facts)
    })
}

/// How snapshots and inspection arrange an attribute: an `MF_GROUP_*`.
pub type MfAttributeGroup = u32;

/// Pools such as health and mana.
pub const MF_GROUP_VITAL: MfAttributeGroup = 1;
/// Values that fights read, such as power and armour.
pub const MF_GROUP_COMBAT: MfAttributeGroup = 2;
/// Everything else.
pub const MF_GROUP_SUPPORT: MfAttributeGroup = 3;

/// Whom an ability can be used on: an `MF_TARGETING_*`.
pub type MfTargeting = u32;

/// Nobody.
pub const MF_TARGETING_NONE: MfTargeting = 0;
/// The caster.
pub const MF_TARGETING_SELF: MfTargeting = 1;
/// A living entity other than the caster.
pub const MF_TARGETING_OTHER: MfTargeting = 2;
/// Any living entity, and the caster if none is given.
pub const MF_TARGETING_ANY: MfTargeting = 3;
/// A corpse.
pub const MF_TARGETING_DEAD: MfTargeting = 4;

/// What the rules say of an attribute, an effect or an ability. The fields of the other two are zero.
#[derive(Default)]
#[repr(C)]
pub struct MfDefinition {
    size: u32,
    /// An attribute's group.
    group: MfAttributeGroup,
    /// An attribute's base value where a template gives none.
    default_value: MfNumber,
    /// Whether an entity dies when the attribute is at its lower bound.
    lethal: MfBool,
    /// Whether a formula gives the attribute's base, which then cannot be written.
    derived: MfBool,
    /// Whether an effect has no duration, and so leaves no instance.
    instant: MfBool,
    /// The most stacks that an effect can have, whatever its formula gives.
    stack_limit: u32,
    /// Whom an ability can be used on.
    targeting: MfTargeting,
    /// The most charges that an ability can have, whatever its formula gives.
    max_charges: u32,
}

growing!(MfDefinition);

impl MfDefinition {
    fn of_attribute(rules: &Rules, attribute: AttributeId) -> Self {
        Self {
            group: match rules.attribute_group(attribute) {
                AttributeGroup::Vital => MF_GROUP_VITAL,
                AttributeGroup::Combat => MF_GROUP_COMBAT,
                _ => MF_GROUP_SUPPORT,
            },
            default_value: rules.attribute_default(attribute).millionths(),
            lethal: rules.is_lethal(attribute).into(),
            derived: rules.is_derived(attribute).into(),
            ..Self::default()
        }
    }

    fn of_effect(rules: &Rules, effect: EffectId) -> Self {
        let instant = rules.is_instant(effect).into();
        Self { instant, stack_limit: rules.stack_limit(effect), ..Self::default() }
    }

    fn of_ability(rules: &Rules, ability: AbilityId) -> Self {
        let targeting = match rules.targeting(ability) {
            Targeting::Caster => MF_TARGETING_SELF,
            Targeting::Other => MF_TARGETING_OTHER,
            Targeting::Any => MF_TARGETING_ANY,
            Targeting::Dead => MF_TARGETING_DEAD,
            _ => MF_TARGETING_NONE,
        };
        Self { targeting, max_charges: rules.max_charges(ability), ..Self::default() }
    }
}

/// What the rules say of an attribute, an effect or an ability.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_definition(
    rules: Ref<MfRules>,
    id: MfId,
    definition: OutSized<MfDefinition>,
) -> MfStatus {
    guard(|| {
        let rules = &rules.get("rules")?.0;
        let facts = match id >> ids::MF_KIND_SHIFT {
            ids::MF_KIND_ATTRIBUTE => {
                MfDefinition::of_attribute(rules, Identified::resolve(id, rules)?)
            }
            ids::MF_KIND_EFFECT => MfDefinition::of_effect(rules, Identified::resolve(id, rules)?),
            ids::MF_KIND_ABILITY => {
                MfDefinition::of_ability(rules, Identified::resolve(id, rules)?)
            }
            kind => return Err(ids::wrong_kind(kind, "an attribute, effect or ability")),
        };
        definition.answer("definition", facts)
    })
}
