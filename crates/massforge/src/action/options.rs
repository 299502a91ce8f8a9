//! What an action can be told besides its verb. One that does not suit the verb marks it as misused.

use super::{Action, pass};
use crate::formula::{Formula, Role};
use crate::handles::{Entity, ItemKey, Point};
use crate::ids::{Area, AttributeId, DamageKindId, EffectId, Input, Label};
use crate::number::Number;
use crate::rules::{Choose, Link, Op, Recipient};

/// Options.
impl Action {
    /// Whom it is done to.
    pub fn on(mut self, target: Entity) -> Self {
        self.target = Some(target);
        self
    }

    /// Does it to each member of an area instead. The entity given to [`on`](Self::on), if any, is
    /// what the host's [area callback](crate::World::set_areas) sees as the target.
    pub fn in_area(mut self, area: Area) -> Self {
        self.step.on = Recipient::Area(area);
        self
    }

    /// Passes a number to the area callback, such as a radius. It needs [`in_area`](Self::in_area).
    pub fn shape(mut self, name: Input, value: impl Into<Formula>) -> Self {
        self.step.shape.retain(|(other, _)| *other != name);
        self.step.shape.push((name, value.into()));
        self
    }

    /// Where it happens. The host's callbacks [see the place](crate::Context::place), also from
    /// within the effects, abilities and payloads that the action leads to.
    pub fn at(mut self, place: impl Into<Option<Point>>) -> Self {
        self.place = place.into();
        self
    }

    /// Does it to each living summon of the entity given to [`on`](Self::on) instead, oldest first.
    pub fn on_summons(mut self) -> Self {
        self.step.on = Recipient::Summons;
        self
    }

    /// Stops after this many members of the area, or summons, for which [`when`](Self::when) held.
    pub fn take(mut self, members: impl Into<Formula>) -> Self {
        self.step.take = Some(members.into());
        self
    }

    /// Takes the members of the area, or the summons, in a random order.
    pub fn shuffled(mut self) -> Self {
        self.step.shuffled = true;
        self
    }

    /// Does it this many times.
    pub fn times(mut self, turns: impl Into<Formula>) -> Self {
        self.step.times = Some(turns.into());
        self
    }

    /// Who is credited. The default is nobody.
    pub fn by(mut self, source: impl Into<Option<Entity>>) -> Self {
        self.source = source.into();
        self
    }

    /// Does it only if the formula is true when it runs.
    pub fn when(mut self, condition: Formula) -> Self {
        self.step.when = Some(condition);
        self
    }

    /// The kind of damage.
    pub fn kind(mut self, damage_kind: DamageKindId) -> Self {
        match &mut self.step.op {
            Op::Damage { kind, .. } => *kind = Some(damage_kind),
            _ => self.misused = true,
        }
        self
    }

    /// Adds a label for triggers and labelled modifiers to match.
    pub fn label(mut self, label: Label) -> Self {
        match &mut self.step.op {
            Op::Damage { labels, .. } | Op::Heal { labels, .. } => labels.push(label),
            Op::Hit { parts, .. } => parts.iter_mut().for_each(|part| part.labels.push(label)),
            _ => self.misused = true,
        }
        self
    }

    /// Passes a number.
    pub fn input(mut self, input: Input, value: impl Into<Formula>) -> Self {
        match &mut self.step.op {
            Op::Apply { inputs, .. }
            | Op::Launch { inputs, .. }
            | Op::Use { inputs, .. }
            | Op::Cue { inputs, .. }
            | Op::Call { inputs, .. } => {
                pass(inputs, input, value.into());
            }
            _ => self.misused = true,
        }
        self
    }

    /// How many stacks, instances, tag counts, summons or choices. Zero does nothing.
    pub fn count(mut self, how_many: u32) -> Self {
        let how_many = Number::from(how_many).into();
        match &mut self.step.op {
            Op::Apply { stacks: count, .. }
            | Op::Launch { stacks: count, .. }
            | Op::AddTag { count, .. }
            | Op::RemoveTag { count, .. }
            | Op::Summon { count, .. }
            | Op::Pick { count, .. } => *count = how_many,
            Op::Remove { stacks: count, .. }
            | Op::Dispel { count, .. }
            | Op::Transfer { count, .. } => *count = Some(how_many),
            _ => self.misused = true,
        }
        self
    }

    /// Touches only the instances that the entity given to [`by`](Self::by) applied.
    pub fn only_from_source(mut self) -> Self {
        match &mut self.step.op {
            Op::Remove { selection, .. }
            | Op::Refresh { selection }
            | Op::Extend { selection, .. } => {
                selection.from = Some(Role::Source);
            }
            _ => self.misused = true,
        }
        self
    }

    /// Lets a heal undo a killing blow.
    pub fn prevents_death(mut self) -> Self {
        match &mut self.step.op {
            Op::Heal { prevents_death, .. } => *prevents_death = true,
            _ => self.misused = true,
        }
        self
    }

    /// Ends the instance or summon with the newest instance of an effect on the entity given to
    /// [`by`](Self::by).
    pub fn linked(mut self, parent: EffectId) -> Self {
        match &mut self.step.op {
            Op::Apply { link, .. } | Op::Summon { link, .. } => *link = Some(Link::Newest(parent)),
            _ => self.misused = true,
        }
        self
    }

    /// Marks the instance as an item's. It stacks only with that item's instances, keeps the key
    /// through saves and snapshots, and goes with [`remove_item`](Self::remove_item).
    pub fn item(mut self, key: ItemKey) -> Self {
        match &mut self.step.op {
            Op::Apply { item, .. } => *item = Some(key),
            _ => self.misused = true,
        }
        self
    }

    /// How long the payload takes to land, where the world [lands it](crate::World::set_auto_landing).
    pub fn flight(mut self, seconds: impl Into<Formula>) -> Self {
        match &mut self.step.op {
            Op::Launch { flight, .. } => *flight = Some(seconds.into()),
            _ => self.misused = true,
        }
        self
    }

    /// How long the host can deliver the payload for. The default is 60 seconds.
    pub fn lifetime(mut self, seconds: impl Into<Formula>) -> Self {
        match &mut self.step.op {
            Op::Launch { lifetime, .. } => *lifetime = Some(seconds.into()),
            _ => self.misused = true,
        }
        self
    }

    /// Which instances a dispel or a transfer takes first. The default is the oldest.
    pub fn choose(mut self, which: Choose) -> Self {
        match &mut self.step.op {
            Op::Dispel { choose, .. } | Op::Transfer { choose, .. } => *choose = which,
            _ => self.misused = true,
        }
        self
    }

    /// How many stacks a dispel takes from each instance. The default is all.
    pub fn stacks_each(mut self, how_many: u32) -> Self {
        match &mut self.step.op {
            Op::Dispel { stacks, .. } => *stacks = Some(Number::from(how_many).into()),
            _ => self.misused = true,
        }
        self
    }

    /// Makes a transfer leave the originals where they are.
    pub fn copy(mut self) -> Self {
        match &mut self.step.op {
            Op::Transfer { copy, .. } => *copy = true,
            _ => self.misused = true,
        }
        self
    }

    /// How long the cooldown that is started lasts.
    pub fn lasting(mut self, seconds: impl Into<Formula>) -> Self {
        match &mut self.step.op {
            Op::StartCooldown { amount, .. } => *amount = Some(seconds.into()),
            _ => self.misused = true,
        }
        self
    }

    /// A base value for each summon.
    pub fn attribute(mut self, attribute: AttributeId, value: impl Into<Formula>) -> Self {
        match &mut self.step.op {
            Op::Summon { attributes, .. } => {
                attributes.retain(|(other, _)| *other != attribute);
                attributes.push((attribute, value.into()));
            }
            _ => self.misused = true,
        }
        self
    }
}
