//! Actions and uses of abilities, as a host writes them.

mod options;
#[cfg(all(test, feature = "toml"))]
mod tests;
mod usage;

use std::ops::Deref;

pub use self::usage::Use;
use crate::formula::{Formula, Subject};
use crate::handles::{Entity, ItemKey, Point};
use crate::ids::{
    AbilityId, AttributeId, ClockId, Cue, CustomEventId, DamageKindId, EffectId, HostActionId,
    Input, Label, Tag, TemplateId,
};
use crate::outcome::Refusal;
use crate::rules::{
    Arguments, Captured, Choice, Choose, Cooldowns, HitPart, Labels, MAX_NESTING, Op, Recipient,
    Selection, Step, Write,
};
use crate::state::Call;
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
    place: Option<Point>,
    misused: bool,
}

fn all_of(effect: EffectId) -> Selection {
    Selection { effect: Some(effect), from: None }
}

impl Action {
    pub(crate) fn from_step(step: Step) -> Self {
        Self { step, target: None, source: None, place: None, misused: false }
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

    /// One blow of several kinds of damage, at least one. It takes [`label`](Self::label), for every part.
    pub fn hit<F: Into<Formula>>(parts: impl IntoIterator<Item = (DamageKindId, F)>) -> Self {
        let parts = parts.into_iter().map(|(kind, amount)| HitPart {
            amount: amount.into(),
            kind: Some(kind),
            labels: Labels::new(),
            captured: Captured::default(),
        });
        Self::new(Op::Hit { parts: parts.collect(), store: None })
    }

    /// Heals the first lethal attribute. It takes [`label`](Self::label) and
    /// [`prevents_death`](Self::prevents_death).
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

    /// Applies an effect. It takes [`input`](Self::input), [`linked`](Self::linked),
    /// [`item`](Self::item) and [`count`](Self::count), for the stacks.
    pub fn apply(effect: EffectId) -> Self {
        Self::new(Op::Apply {
            effect,
            inputs: Arguments::new(),
            stacks: 1.into(),
            required: false,
            link: None,
            item: None,
        })
    }

    /// Captures the entity given to [`by`](Self::by) in a payload, which applies the effect when it
    /// is [delivered](crate::World::deliver). It takes [`input`](Self::input), [`count`](Self::count),
    /// [`flight`](Self::flight) and [`lifetime`](Self::lifetime).
    pub fn launch(effect: EffectId) -> Self {
        let (inputs, stacks) = (Arguments::new(), 1.into());
        Self::new(Op::Launch { effect, inputs, stacks, flight: None, lifetime: None })
    }

    /// Removes every instance that carries an [item](Self::item)'s key, oldest first.
    pub fn remove_item(item: ItemKey) -> Self {
        Self::new(Op::RemoveItem { item })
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

    /// Removes the instances with a label, or with [`count`](Self::count) that many. It takes
    /// [`choose`](Self::choose) and [`stacks_each`](Self::stacks_each).
    pub fn dispel(label: Label) -> Self {
        Self::new(Op::Dispel {
            label,
            count: None,
            choose: Choose::Oldest,
            stacks: None,
            store: None,
        })
    }

    /// Moves the instances with a label to another entity. It takes [`count`](Self::count),
    /// [`choose`](Self::choose) and [`copy`](Self::copy).
    pub fn transfer(label: Label, to: Entity) -> Self {
        let (to, choose) = (Subject::Named(Some(to)), Choose::Oldest);
        Self::new(Op::Transfer { label, count: None, choose, to, copy: false, store: None })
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

    /// Makes the entity given to [`by`](Self::by) use an ability at once, granted or not, with no cast
    /// time and outside its cooldown groups. It takes [`input`](Self::input). For an ordinary use, see [`Use`].
    pub fn triggered_use(ability: AbilityId) -> Self {
        Self::new(Op::Use { ability, inputs: Arguments::new(), triggered: true })
    }

    /// Starts a cooldown, for its own length or for [`lasting`](Self::lasting). It never shortens one.
    pub fn start_cooldown(of: impl Into<Cooldowns>) -> Self {
        Self::new(Op::StartCooldown { ability: of.into(), amount: None })
    }

    /// Shortens a cooldown, and an ability's recharge.
    pub fn reduce_cooldown(of: impl Into<Cooldowns>, seconds: impl Into<Formula>) -> Self {
        Self::new(Op::ReduceCooldown { ability: of.into(), amount: seconds.into() })
    }

    /// Cancels the cast or channel, unless it is uninterruptible.
    pub fn interrupt() -> Self {
        Self::new(Op::Interrupt)
    }

    /// Makes a cast end later, by at most the time that it has run, or a channel end sooner.
    pub fn delay_cast(seconds: impl Into<Formula>) -> Self {
        Self::new(Op::DelayCast { amount: seconds.into() })
    }

    /// Ends the present cast or channel now. It executes or completes in the next pass.
    pub fn finish_cast() -> Self {
        Self::new(Op::FinishCast)
    }

    /// Moves an entity's reading of a clock on. What that makes due runs in the next pass.
    pub fn advance_clock(clock: ClockId, amount: impl Into<Formula>) -> Self {
        Self::new(Op::AdvanceClock { clock, amount: amount.into() })
    }

    /// Spawns a summon of the entity given to [`by`](Self::by). It takes [`count`](Self::count),
    /// [`attribute`](Self::attribute) and [`linked`](Self::linked).
    pub fn summon(template: TemplateId) -> Self {
        Self::new(Op::Summon { template, count: 1.into(), attributes: Vec::new(), link: None })
    }

    /// Despawns an entity in the next death handling, with no death.
    pub fn dismiss() -> Self {
        Self::new(Op::Dismiss)
    }

    /// Runs several actions as one, like the rules' `do`. Each is done to this action's recipient,
    /// unless it has an [`on`](Self::on) of its own, and is credited to this action's
    /// [`by`](Self::by). It cannot have a `by` or an [`at`](Self::at) of its own.
    pub fn all(actions: impl IntoIterator<Item = Self>) -> Self {
        Self::group(actions, false)
    }

    /// Runs several actions as [`all`](Self::all) does, but as one operation: until the last is done,
    /// no bound or stack limit narrows, no threshold is crossed and nobody dies.
    ///
    /// ```
    /// use massforge::{Action, ItemKey, Number, Rules, World};
    ///
    /// let rules = Rules::from_toml(r#"
    ///     attributes.max_health.default = 100
    ///     attributes.health = { max = "max_health", start_full = true, lethal = true }
    ///     templates.hero = {}
    ///     [effects.ring]
    ///     duration = "infinite"
    ///     inputs.life = 0
    ///     modifiers = [{ attribute = "max_health", add = "input.life" }]
    /// "#)?;
    /// let (ring, life) = (rules.effect("ring")?, rules.input("life")?);
    /// let wear = |key, amount: i32| Action::apply(ring).input(life, amount).item(ItemKey(key));
    /// let mut world = World::new(&rules, 0);
    /// let hero = world.spawn(rules.template("hero")?)?;
    /// world.perform(&Action::all([wear(1, 100), Action::heal(100)]).on(hero))?;
    ///
    /// world.perform(&Action::together([Action::remove_item(ItemKey(1)), wear(2, 120)]).on(hero))?;
    /// assert_eq!(world.attribute(hero, rules.attribute("health")?), Some(Number::from(200)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn together(actions: impl IntoIterator<Item = Self>) -> Self {
        Self::group(actions, true)
    }

    fn group(actions: impl IntoIterator<Item = Self>, together: bool) -> Self {
        let mut misused = false;
        let steps = actions.into_iter().filter_map(|action| action.into_inner(&mut misused));
        let op = Op::Do { steps: steps.collect(), together };
        Self { misused, ..Self::new(op) }
    }

    /// Runs one action, or [`count`](Self::count) different ones, drawn by their weights. They are as
    /// in [`all`](Self::all).
    pub fn pick<F: Into<Formula>>(choices: impl IntoIterator<Item = (F, Self)>) -> Self {
        let mut misused = false;
        let choices = choices.into_iter().map(|(weight, action)| Choice {
            weight: weight.into(),
            steps: action.into_inner(&mut misused).into_iter().collect(),
        });
        let op = Op::Pick { choices: choices.collect(), count: 1.into() };
        Self { misused, ..Self::new(op) }
    }

    /// The step as it stands inside another, unless it cannot.
    fn into_inner(self, any_misused: &mut bool) -> Option<Step> {
        let Self { mut step, target, source, place, misused } = self;
        let has_two_recipients = target.is_some() && step.on.is_many();
        let stands_alone = source.is_some() || place.is_some();
        if misused || stands_alone || has_two_recipients || step.nesting() >= MAX_NESTING {
            *any_misused = true;
            return None;
        }
        if target.is_some() {
            step.on = Recipient::Named(target);
        }
        Some(step)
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

    pub(crate) fn parties(&self, view: View) -> Call {
        Call { target: view.who(self.target), source: view.who(self.source), place: self.place }
    }

    /// Its step, if it suits a world's rules.
    #[inline]
    pub(crate) fn check(&self, view: View) -> Result<CheckedStep<'_>, Refusal> {
        let (rules, symbols) = (view.rules, &view.state.symbols);
        match self.step.check(rules, symbols) {
            _ if self.misused => Err(Refusal::BadOption),
            Ok(()) => Ok(CheckedStep::Own(&self.step)),
            Err(Refusal::UnknownId) => self.follow(view),
            Err(reason) => Err(reason),
        }
    }

    #[cold]
    fn follow(&self, view: View) -> Result<CheckedStep<'_>, Refusal> {
        let step = Box::new(self.step.followed(view.rules, &view.state.symbols));
        step.check(view.rules, &view.state.symbols)?;
        Ok(CheckedStep::Followed(step))
    }

    pub(crate) fn step(&self) -> &Step {
        &self.step
    }

    pub(crate) fn into_step(self) -> Step {
        self.step
    }
}

/// A host's step that gameplay may run.
pub(crate) enum CheckedStep<'a> {
    Own(&'a Step),
    /// The action was made under earlier rules.
    Followed(Box<Step>),
}

impl Deref for CheckedStep<'_> {
    type Target = Step;

    #[inline]
    fn deref(&self) -> &Step {
        match self {
            Self::Own(step) => step,
            Self::Followed(step) => step,
        }
    }
}

fn pass(inputs: &mut Arguments, input: Input, value: Formula) {
    inputs.retain(|(other, _)| *other != input);
    inputs.push((input, value));
}
