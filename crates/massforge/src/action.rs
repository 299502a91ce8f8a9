//! Actions and uses of abilities, as a host writes them.

use crate::formula::{Formula, Role};
use crate::handles::Entity;
use crate::ids::{
    AbilityId, Area, AttributeId, Cue, CustomEventId, DamageKindId, EffectId, HostActionId, Input,
    Label, Tag,
};
use crate::number::Number;
use crate::outcome::Refusal;
use crate::rules::{
    Arguments, Captured, Choose, Cooldowns, Labels, Op, Recipient, Selection, Step, Write,
};
use crate::state::{Call, UseRequest};
use crate::view::View;

/// Something to do to an entity, now with [`World::perform`](crate::World::perform) or later with
/// [`World::queue`](crate::World::queue). It is the same vocabulary that the rules use.
///
/// Building one from numbers allocates nothing. An option that does not suit the action, such as a
/// `kind` on a heal, makes it refused with [`Refusal::BadOption`].
///
/// ```
/// use massforge::{Action, Number, Rules, World};
///
/// let rules = Rules::from_toml(r#"
///     attributes.health = { default = 100, lethal = true }
///     damage.fire = { formula = "amount * 2" }
///     templates.orc = {}
/// "#)?;
/// let mut world = World::new(&rules, 0);
/// let orc = world.spawn(rules.template("orc")?)?;
/// let hit = world.perform(&Action::damage(15).kind(rules.damage_kind("fire")?).on(orc))?;
/// assert_eq!(hit.amount, Number::from(30));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "an action does nothing until a world performs or queues it"]
pub struct Action {
    step: Step,
    target: Option<Entity>,
    source: Option<Entity>,
    misused: bool,
}

fn all_of(effect: EffectId) -> Selection {
    Selection { effect: Some(effect), from: None }
}

impl Action {
    pub(crate) fn from_step(step: Step) -> Self {
        Self { step, target: None, source: None, misused: false }
    }

    fn new(op: Op) -> Self {
        Self::from_step(Step::plain(op))
    }

    /// Adds to a base value.
    pub fn add(attribute: AttributeId, amount: impl Into<Formula>) -> Self {
        Self::new(Op::Write { how: Write::Add, attribute, amount: amount.into() })
    }

    /// Sets a base value.
    pub fn set(attribute: AttributeId, amount: impl Into<Formula>) -> Self {
        Self::new(Op::Write { how: Write::Set, attribute, amount: amount.into() })
    }

    /// Multiplies a base value.
    pub fn scale(attribute: AttributeId, amount: impl Into<Formula>) -> Self {
        Self::new(Op::Write { how: Write::Scale, attribute, amount: amount.into() })
    }

    /// Runs the damage pipeline. It takes [`kind`](Self::kind) and [`label`](Self::label).
    pub fn damage(amount: impl Into<Formula>) -> Self {
        Self::new(Op::Damage {
            amount: amount.into(),
            kind: None,
            labels: Labels::new(),
            store: None,
            captured: Captured::default(),
        })
    }

    /// Heals the first lethal attribute. It takes [`label`](Self::label).
    pub fn heal(amount: impl Into<Formula>) -> Self {
        Self::new(Op::Heal {
            amount: amount.into(),
            labels: Labels::new(),
            store: None,
            prevents_death: false,
            captured: Captured::default(),
        })
    }

    /// Brings a dead entity back with this much of the first lethal attribute.
    pub fn revive(amount: impl Into<Formula>) -> Self {
        Self::new(Op::Revive { amount: amount.into() })
    }

    /// Applies an effect. It takes [`input`](Self::input) and [`count`](Self::count), for the stacks.
    pub fn apply(effect: EffectId) -> Self {
        Self::new(Op::Apply {
            effect,
            inputs: Arguments::new(),
            stacks: 1.into(),
            required: false,
            link: None,
        })
    }

    /// Removes every instance of an effect, or with [`count`](Self::count) that many stacks from the
    /// oldest. It takes [`only_from_source`](Self::only_from_source).
    pub fn remove(effect: EffectId) -> Self {
        Self::new(Op::Remove { selection: all_of(effect), stacks: None })
    }

    /// Restarts every finite instance of an effect. It takes [`only_from_source`](Self::only_from_source).
    pub fn refresh(effect: EffectId) -> Self {
        Self::new(Op::Refresh { selection: all_of(effect) })
    }

    /// Lengthens every finite instance of an effect. It takes [`only_from_source`](Self::only_from_source).
    pub fn extend(effect: EffectId, seconds: impl Into<Formula>) -> Self {
        Self::new(Op::Extend { selection: all_of(effect), amount: seconds.into() })
    }

    /// Removes the instances with a label, or with [`count`](Self::count) that many from the oldest.
    pub fn dispel(label: Label) -> Self {
        Self::new(Op::Dispel {
            label,
            count: None,
            choose: Choose::Oldest,
            stacks: None,
            store: None,
        })
    }

    /// Adds one, or [`count`](Self::count), to a tag.
    pub fn add_tag(tag: Tag) -> Self {
        Self::new(Op::AddTag { tag, count: 1.into() })
    }

    /// Takes one, or [`count`](Self::count), from a tag, but nothing that an instance or threshold holds.
    pub fn remove_tag(tag: Tag) -> Self {
        Self::new(Op::RemoveTag { tag, count: 1.into() })
    }

    /// Grants an ability.
    pub fn grant(ability: AbilityId) -> Self {
        Self::new(Op::Grant { ability })
    }

    /// Revokes a grant. The ability's cooldown and charges run on.
    pub fn revoke(ability: AbilityId) -> Self {
        Self::new(Op::Revoke { ability })
    }

    /// Shortens an ability's cooldown and recharge.
    pub fn reduce_cooldown(ability: AbilityId, seconds: impl Into<Formula>) -> Self {
        Self::new(Op::ReduceCooldown {
            ability: Cooldowns::Ability(ability),
            amount: seconds.into(),
        })
    }

    /// Cancels the cast or channel, unless it is uninterruptible.
    pub fn interrupt() -> Self {
        Self::new(Op::Interrupt)
    }

    /// Fires the triggers for a custom event.
    pub fn raise(event: CustomEventId) -> Self {
        Self::new(Op::Raise { event })
    }

    /// Raises a `cue` event. It takes [`input`](Self::input).
    pub fn cue(cue: Cue) -> Self {
        Self::new(Op::Cue { cue, inputs: Arguments::new() })
    }

    /// Runs one of the host's own actions. It takes [`input`](Self::input).
    pub fn call(action: HostActionId) -> Self {
        Self::new(Op::Call { action, inputs: Arguments::new() })
    }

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

    /// Adds a label for triggers to match.
    pub fn label(mut self, label: Label) -> Self {
        match &mut self.step.op {
            Op::Damage { labels, .. } | Op::Heal { labels, .. } => labels.push(label),
            _ => self.misused = true,
        }
        self
    }

    /// Passes a number.
    pub fn input(mut self, input: Input, value: impl Into<Formula>) -> Self {
        match &mut self.step.op {
            Op::Apply { inputs, .. } | Op::Cue { inputs, .. } | Op::Call { inputs, .. } => {
                pass(inputs, input, value.into());
            }
            _ => self.misused = true,
        }
        self
    }

    /// How many stacks, instances or tag counts. Zero does nothing.
    pub fn count(mut self, how_many: u32) -> Self {
        let how_many = Number::from(how_many).into();
        match &mut self.step.op {
            Op::Apply { stacks: count, .. }
            | Op::AddTag { count, .. }
            | Op::RemoveTag { count, .. } => *count = how_many,
            Op::Remove { stacks: count, .. } | Op::Dispel { count, .. } => *count = Some(how_many),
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

    pub(crate) fn step(&self) -> &Step {
        &self.step
    }

    pub(crate) fn into_step(self) -> Step {
        self.step
    }

    pub(crate) fn parties(&self, view: View) -> Call {
        Call { target: view.who(self.target), source: view.who(self.source) }
    }

    /// Whether it suits a world's rules.
    pub(crate) fn check(&self, view: View) -> Result<(), Refusal> {
        if self.misused {
            Err(Refusal::BadOption)
        } else {
            self.step.check(view.rules, &view.state.symbols)
        }
    }
}

fn pass(inputs: &mut Arguments, input: Input, value: Formula) {
    inputs.retain(|(other, _)| *other != input);
    inputs.push((input, value));
}

/// One entity's use of an ability, for [`World::use_ability`](crate::World::use_ability),
/// [`World::can_use`](crate::World::can_use) or [`World::queue_use`](crate::World::queue_use).
#[derive(Clone, Debug)]
#[must_use = "a use does nothing until a world is given it"]
pub struct Use {
    ability: AbilityId,
    caster: Entity,
    target: Option<Entity>,
    inputs: Arguments,
}

impl Use {
    /// A use with no target and the default inputs.
    pub fn new(ability: AbilityId, caster: Entity) -> Self {
        Self { ability, caster, target: None, inputs: Arguments::new() }
    }

    /// The target.
    pub fn on(mut self, target: impl Into<Option<Entity>>) -> Self {
        self.target = target.into();
        self
    }

    /// Passes a number.
    pub fn input(mut self, input: Input, value: impl Into<Formula>) -> Self {
        pass(&mut self.inputs, input, value.into());
        self
    }

    pub(crate) fn request(&self, view: View) -> UseRequest {
        let (caster, target) = (view.who(Some(self.caster)), view.who(self.target));
        UseRequest { ability: self.ability, caster, target, inputs: self.inputs.clone() }
    }
}
