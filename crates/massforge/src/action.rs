//! Actions and uses of abilities, as a host writes them.

use std::ops::Deref;

use crate::formula::{Formula, Role, Subject};
use crate::handles::{Entity, ItemKey, Point};
use crate::ids::{
    AbilityId, Area, AttributeId, ClockId, Cue, CustomEventId, DamageKindId, EffectId,
    HostActionId, Input, Label, Tag, TemplateId,
};
use crate::number::Number;
use crate::outcome::Refusal;
use crate::rules::{
    Arguments, Captured, Choice, Choose, Cooldowns, HitPart, Labels, Link, MAX_NESTING, Op,
    Recipient, Selection, Step, Write,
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

/// One entity's use of an ability, for [`World::use_ability`](crate::World::use_ability),
/// [`World::can_use`](crate::World::can_use) or [`World::queue_use`](crate::World::queue_use).
#[derive(Clone, Debug)]
#[must_use = "a use does nothing until a world is given it"]
pub struct Use {
    ability: AbilityId,
    caster: Entity,
    target: Option<Entity>,
    place: Option<Point>,
    inputs: Arguments,
}

impl Use {
    /// A use with no target and the default inputs.
    pub fn new(ability: AbilityId, caster: Entity) -> Self {
        Self { ability, caster, target: None, place: None, inputs: Arguments::new() }
    }

    /// The target.
    pub fn on(mut self, target: impl Into<Option<Entity>>) -> Self {
        self.target = target.into();
        self
    }

    /// The place that it is aimed at, which its cast and channel keep. See [`Action::at`].
    pub fn at(mut self, place: impl Into<Option<Point>>) -> Self {
        self.place = place.into();
        self
    }

    /// Passes a number.
    pub fn input(mut self, input: Input, value: impl Into<Formula>) -> Self {
        pass(&mut self.inputs, input, value.into());
        self
    }

    #[inline]
    pub(crate) fn request(&self, view: View) -> UseRequest {
        let (caster, target) = (view.who(Some(self.caster)), view.who(self.target));
        // Cloning even an empty list takes a loop and a call.
        let inputs = if self.inputs.is_empty() { Arguments::new() } else { self.inputs(view) };
        let ability = view.rules.abilities.follow(self.ability).unwrap_or(self.ability);
        UseRequest { ability, caster, target, place: self.place, inputs }
    }

    /// A formula that the rules cannot follow is left for the request's check to refuse.
    fn inputs(&self, view: View) -> Arguments {
        let follow = |value| view.follow_formula(value).unwrap_or_else(|_| Formula::clone(value));
        self.inputs.iter().map(|(input, value)| (*input, follow(value))).collect()
    }
}

#[cfg(all(test, feature = "toml"))]
mod tests {
    use super::*;
    use crate::formula::Scope;
    use crate::rules::{Rules, compile_host_step};
    use crate::symbols::NameError;

    const RULES: &str = r#"
        attributes.health.lethal = true
        clocks.turns.rate = 0
        damage = { fire = {}, cold = {} }
        cooldown_groups.global = 1
        effects.focus = { duration = 1, labels = ["magic"] }
        abilities = { nova.inputs.level = 1, beam.channel = 1 }
        templates.imp = {}
    "#;

    fn boss() -> Entity {
        Entity::from_bits(1 << 64 | 1 << 32 | 1).unwrap()
    }

    struct Boss;

    impl Scope for Boss {
        fn entity(&mut self, name: &str) -> Result<Option<Entity>, NameError> {
            if name == "boss" { Ok(Some(boss())) } else { ().entity(name) }
        }
    }

    #[test]
    fn a_builder_makes_what_the_rules_write() -> Result<(), NameError> {
        let rules = Rules::from_toml(RULES).unwrap();
        let (magic, focus) = (rules.label("magic")?, rules.effect("focus")?);
        let [fire, cold] = ["fire", "cold"].map(|name| rules.damage_kind(name).unwrap());
        let summon =
            Action::summon(rules.template("imp")?).attribute(rules.attribute("health")?, 5);
        for (action, text) in [
            (
                Action::hit([(fire, 1), (cold, 2)]).label(magic),
                "hit = [{ amount = 1, kind = 'fire' }, { amount = 2, kind = 'cold' }]; labels = ['magic']",
            ),
            (
                Action::heal(1).prevents_death().times(3),
                "heal = 1; prevents_death = true; times = 3",
            ),
            (Action::apply(focus).linked(focus), "apply = 'focus'; linked = 'focus'"),
            (
                Action::dispel(magic).choose(Choose::Random).stacks_each(2),
                "dispel = 'magic'; choose = 'random'; stacks = 2",
            ),
            (
                Action::transfer(magic, boss()).copy().count(1),
                "transfer = 'magic'; to = 'boss'; copy = true; count = 1",
            ),
            (
                Action::triggered_use(rules.ability("nova")?).input(rules.input("level")?, 2),
                "use = 'nova'; triggered = true; inputs.level = 2",
            ),
            (
                Action::start_cooldown(magic).lasting(4),
                "start_cooldown = 'label:magic'; amount = 4",
            ),
            (
                Action::reduce_cooldown(rules.cooldown_group("global")?, 1),
                "reduce_cooldown = 'group:global'; amount = 1",
            ),
            (Action::advance_clock(rules.clock("turns")?, 1), "advance_clock = 'turns'"),
            (summon.count(2), "summon = 'imp'; attributes.health = 5; count = 2"),
            (
                Action::dismiss().on_summons().take(1).shuffled(),
                "dismiss = true; on = 'summons'; take = 1; order = 'random'",
            ),
            (
                Action::all([Action::delay_cast(1), Action::finish_cast().on(boss())]),
                "do = [{ delay_cast = 1 }, { finish_cast = true, on = 'boss' }]",
            ),
            (
                Action::together([
                    Action::remove_item(ItemKey(1)),
                    Action::apply(focus).item(ItemKey(2)),
                ]),
                "do = [{ remove_item = 1 }, { apply = 'focus', item = 2 }]; together = true",
            ),
            (
                Action::launch(focus).count(2).flight(3).lifetime(4),
                "launch = 'focus'; stacks = 2; flight = 3; lifetime = 4",
            ),
            (
                Action::pick([(3, Action::interrupt())]).count(2),
                "pick = [{ weight = 3, actions = [{ interrupt = true }] }]; count = 2",
            ),
        ] {
            let spec = toml::from_str(&text.replace(';', "\n")).unwrap();
            let step = compile_host_step(&rules.0, &mut rules.0.symbols.clone(), &spec, &mut Boss);
            assert_eq!(format!("{:?}", action.step), format!("{:?}", step.unwrap()), "{text}");
            assert!(!action.misused && action.step.check(&rules.0, &rules.0.symbols).is_ok());
        }
        Ok(())
    }

    #[test]
    fn what_no_rule_could_say_is_a_bad_option() -> Result<(), NameError> {
        let rules = Rules::from_toml(RULES).unwrap();
        for action in [
            Action::damage(1).prevents_death(),
            Action::damage(1).take(1),
            Action::damage(1).shape(rules.input("level")?, 1),
            Action::damage(1).item(ItemKey(1)),
            Action::apply(rules.effect("focus")?).flight(1),
            Action::all([Action::heal(1).at(Point::default())]),
            Action::hit::<i32>([]),
            Action::triggered_use(rules.ability("beam")?),
            Action::all([Action::heal(1).copy()]),
            Action::all([Action::heal(1).by(boss())]),
            (0..100_000).fold(Action::heal(1), |inner, _| Action::all([inner])),
        ] {
            let verdict = action.step.check(&rules.0, &rules.0.symbols);
            assert!(action.misused || verdict == Err(Refusal::BadOption), "{action:?}");
        }
        Ok(())
    }
}
