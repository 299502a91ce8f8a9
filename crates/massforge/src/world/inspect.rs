//! An entity's whole state as data, for debuggers and tools.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{CastStatus, EffectStatus, World};
use crate::handles::{Entity, Point};
use crate::ids::AbilityId;
use crate::number::Number;
use crate::rules::AttributeGroup;
use crate::time::Time;

pub(super) type Provider =
    (String, Box<dyn Fn(&World, Entity) -> Option<Inspection> + Send + Sync>);

/// A tree of named values that serialises to any self-describing format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Inspection {
    /// No value.
    Nothing,
    /// Yes or no.
    Flag(bool),
    /// A number.
    Number(Number),
    /// A span of time.
    Time(Time),
    /// A name or other text.
    Text(String),
    /// Values in order.
    List(Vec<Inspection>),
    /// Values by name.
    Map(BTreeMap<String, Inspection>),
}

impl Inspection {
    /// A map of these fields.
    pub fn map<K: Into<String>>(fields: impl IntoIterator<Item = (K, Self)>) -> Self {
        Self::Map(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    /// A field of a map.
    pub fn get(&self, name: &str) -> Option<&Self> {
        if let Self::Map(fields) = self { fields.get(name) } else { None }
    }
}

macro_rules! conversions {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Inspection {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions!(bool => Flag, Number => Number, u32 => Number, i32 => Number, Time => Time, String => Text, &str => Text);

impl<T: Into<Self>> From<Option<T>> for Inspection {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Nothing, Into::into)
    }
}

impl From<Point> for Inspection {
    fn from(Point { x, y, z }: Point) -> Self {
        Self::List(vec![x.into(), y.into(), z.into()])
    }
}

fn text(value: Option<impl ToString>) -> Inspection {
    value.map(|value| value.to_string()).into()
}

impl World {
    /// Adds a section of the host's own to what [`inspect`](Self::inspect) gives, in place of any other
    /// of that name. The provider returns `None` for an entity that it knows nothing of.
    pub fn add_inspector(
        &mut self,
        section: &str,
        provider: impl Fn(&World, Entity) -> Option<Inspection> + Send + Sync + 'static,
    ) {
        self.providers.retain(|(other, _)| other != section);
        self.providers.push((section.to_owned(), Box::new(provider)));
    }

    /// The entity's whole state, by name, or `None` for a stale handle.
    ///
    /// The map has `entity`, `template`, `alive`, `key`, `source_id`, `attributes` (by group), `tags`,
    /// `effects`, `abilities`, `cooldown_groups`, `cast`, `regeneration`, `clocks` (their rates),
    /// `summoner` and `summons`. The providers' sections are under `host`.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// world.add_inspector("threat", |_world, entity| Some(entity.index().into()));
    /// let sheet = world.inspect(orc).unwrap();
    /// assert!(sheet.get("attributes").is_some() && serde_json::to_string(&sheet)?.contains("threat"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn inspect(&self, entity: Entity) -> Option<Inspection> {
        let (view, rules) = (self.view(), &self.rules.0);
        let row = view.row(entity)?;
        let groups = [
            ("vital", AttributeGroup::Vital),
            ("combat", AttributeGroup::Combat),
            ("support", AttributeGroup::Support),
        ];
        let attributes = groups.map(|(name, group)| {
            let members = rules.attributes.iter().filter(|(_, def)| def.group == group);
            let values = members.map(|(id, _)| {
                let values = view.values(row, id);
                (
                    rules.attributes.name(id),
                    Inspection::map([
                        ("base", values.base.into()),
                        ("current", values.current.into()),
                    ]),
                )
            });
            (name, Inspection::map(values))
        });
        let tags = self.tags(entity).map(|(tag, count)| (self.name(tag), count.into()));
        let used = |id| view.abilities(row).any(|state| state.ability == id);
        let abilities = rules.abilities.ids().filter(|&id| self.is_granted(entity, id) || used(id));
        let abilities =
            abilities.map(|id| (rules.abilities.name(id), self.inspect_ability(entity, id)));
        let cooldowns = view.groups(row);
        let cooldowns = cooldowns.map(|(id, cooldown)| {
            (rules.groups.name(id), cooldown.left_at(view.group_reading(row, id)).into())
        });
        let regeneration = view.flows(row).map(|(rule, flow)| {
            let fields = [("amount", flow.rate.into()), ("interval", rule.interval.into())];
            (rules.attributes.name(rule.attribute), Inspection::map(fields))
        });
        let clocks = rules
            .clocks
            .ids()
            .map(|id| (rules.clocks.name(id), self.clock_rate(entity, id).into()));
        let host = self
            .providers
            .iter()
            .filter_map(|(name, provider)| Some((name.as_str(), provider(self, entity)?)));
        Some(Inspection::map([
            ("entity", entity.to_string().into()),
            ("template", rules.templates.name(self.template(entity)?).into()),
            ("alive", self.is_alive(entity).into()),
            ("key", text(self.key_of(entity).map(|key| key.0))),
            ("source_id", text(self.source_id(entity).map(|id| id.to_bits()))),
            ("attributes", Inspection::map(attributes)),
            ("tags", Inspection::map(tags)),
            (
                "effects",
                Inspection::List(
                    self.effects(entity)
                        .map(|status| self.inspect_effect(entity, &status))
                        .collect(),
                ),
            ),
            ("abilities", Inspection::map(abilities)),
            ("cooldown_groups", Inspection::map(cooldowns)),
            ("cast", self.cast(entity).map(|cast| self.inspect_cast(&cast)).into()),
            ("regeneration", Inspection::map(regeneration)),
            ("clocks", Inspection::map(clocks)),
            ("summoner", text(self.summoner(entity))),
            ("summons", Inspection::List(self.summons(entity).map(|it| text(Some(it))).collect())),
            ("host", Inspection::map(host)),
        ]))
    }

    fn inspect_effect(&self, owner: Entity, status: &EffectStatus) -> Inspection {
        let vars = self.vars(owner, status.instance).map(|(name, value)| (name, value.into()));
        let inputs = self.inputs(owner, status.instance);
        let inputs = inputs.map(|(name, value)| (self.name(name), value.into()));
        Inspection::map([
            ("effect", self.rules.0.effects.name(status.effect).into()),
            ("stacks", status.stacks.into()),
            ("remaining", status.duration.map(|duration| duration.remaining).into()),
            ("next_pulse", status.next_pulse.into()),
            ("source", text(status.source)),
            ("source_id", text(status.source_id.map(|id| id.to_bits()))),
            ("shield", status.shield.into()),
            ("suspended", status.suspended.into()),
            ("item", text(status.item.map(|item| item.0))),
            ("place", status.place.into()),
            ("inputs", Inspection::map(inputs)),
            ("vars", Inspection::map(vars)),
            ("linked_to", text(status.parent.map(|(owner, _)| owner))),
        ])
    }

    fn inspect_ability(&self, entity: Entity, ability: AbilityId) -> Inspection {
        Inspection::map([
            ("granted", self.is_granted(entity, ability).into()),
            ("cooldown", self.cooldown(entity, ability).remaining.into()),
            ("charges", self.charges(entity, ability).into()),
            ("recharge", self.recharge(entity, ability).remaining.into()),
        ])
    }

    fn inspect_cast(&self, cast: &CastStatus) -> Inspection {
        Inspection::map([
            ("ability", self.rules.0.abilities.name(cast.ability).into()),
            ("target", text(cast.target)),
            ("place", cast.place.into()),
            ("channelling", (cast.phase == super::CastPhase::Channel).into()),
            ("remaining", cast.progress.remaining.into()),
            ("committed", cast.committed.into()),
            ("pulses_done", cast.pulses_done.into()),
        ])
    }
}
