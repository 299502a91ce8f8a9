//! An action bar and a buff bar, each in one query that changes nothing and draws nothing.

use smallvec::SmallVec;

use super::{Countdown, EffectStatus, World};
use crate::action::Use;
use crate::formula::{Expr, Formula, Query, Role, Subject};
use crate::handles::{Entity, Row, Who};
use crate::ids::{AbilityId, AttributeId, CooldownGroupId, Label, Tag};
use crate::number::Number;
use crate::outcome::Refusal;
use crate::rules::{EntityFlags, Targeting};
use crate::state::{Cooldown, UseRequest};
use crate::time::Time;

/// One thing that keeps an ability from being used now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Blocker {
    /// The caster is dead.
    Dead,
    /// The caster does not have the ability.
    NotGranted,
    /// The caster is casting or channelling this ability.
    Busy(AbilityId),
    /// The target does not suit the ability's `targeting`.
    BadTarget,
    /// The caster lacks this tag of `requires`.
    Requires(Tag),
    /// The caster has this tag of `blocked_by`.
    BlockedBy(Tag),
    /// This ability's `usable_when` is false.
    UsableWhen(AbilityId),
    /// The ability's own cooldown is running.
    Cooldown,
    /// This group's cooldown is running.
    GroupCooldown(CooldownGroupId),
    /// No charge is left.
    NoCharges,
    /// The caster has too little of this attribute.
    Cost(AttributeId),
}

impl Blocker {
    /// Every word that [`kind`](Self::kind) gives.
    pub const KINDS: &[&str] = &[
        "dead",
        "not_granted",
        "busy",
        "bad_target",
        "requires",
        "blocked_by",
        "usable_when",
        "cooldown",
        "group_cooldown",
        "no_charges",
        "cost",
    ];

    /// What a use is refused as, if this is its first blocker.
    pub fn refusal(self) -> Refusal {
        match self {
            Self::Dead => Refusal::Dead,
            Self::NotGranted => Refusal::NotGranted,
            Self::Busy(_) => Refusal::Busy,
            Self::BadTarget => Refusal::BadTarget,
            Self::Requires(_) | Self::BlockedBy(_) | Self::UsableWhen(_) => Refusal::Blocked,
            Self::Cooldown => Refusal::Cooldown,
            Self::GroupCooldown(_) => Refusal::GroupCooldown,
            Self::NoCharges => Refusal::NoCharges,
            Self::Cost(_) => Refusal::Cost,
        }
    }

    /// The variant in snake case, as in `blocked_by`.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Requires(_) => "requires",
            Self::BlockedBy(_) => "blocked_by",
            Self::UsableWhen(_) => "usable_when",
            _ => self.refusal().name(),
        }
    }

    /// The name of its ability, tag, group or attribute, or the text of its condition.
    pub fn name(self, world: &World) -> Option<&str> {
        let rules = world.rules();
        match self {
            Self::Dead | Self::NotGranted | Self::BadTarget | Self::Cooldown | Self::NoCharges => {
                None
            }
            Self::Busy(ability) => Some(rules.name(ability)),
            Self::Requires(tag) | Self::BlockedBy(tag) => Some(world.name(tag)),
            Self::UsableWhen(ability) => {
                Some(&rules.0.abilities.followed(ability)?.usable_when.as_ref()?.program()?.text)
            }
            Self::GroupCooldown(group) => Some(rules.name(group)),
            Self::Cost(attribute) => Some(rules.name(attribute)),
        }
    }
}

/// One part of an ability's price, as a use would pay it now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// What it is paid in.
    pub attribute: AttributeId,
    /// How much it takes.
    pub amount: Number,
    /// How much the caster can pay: its base above its minimum.
    pub available: Number,
}

/// All that a button shows of an ability. See [`World::action_bar`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AbilityStatus {
    /// The ability.
    pub ability: AbilityId,
    /// Its own cooldown, a group's, or with no charge left the next one: whichever ends last.
    pub wait: Countdown,
    /// The same in game time, as [`World::ready_in`] gives it.
    pub ready_in: Time,
    /// The charges that are ready.
    pub charges: u32,
    /// The charges when none is spent, or 0 if it does not use them.
    pub max_charges: u32,
    /// The return of the next charge, which runs while others are left too.
    pub recharge: Countdown,
    /// It cannot be used without a target, and was given none. What depends on one was not asked.
    pub needs_target: bool,
    costs: SmallVec<[Cost; 4]>,
    blockers: SmallVec<[Blocker; 12]>,
}

impl AbilityStatus {
    /// Its price. With no target, a formula reads the caster in the target's place.
    pub fn costs(&self) -> &[Cost] {
        &self.costs
    }

    /// Everything that blocks it, in the order in which a use is refused.
    pub fn blockers(&self) -> &[Blocker] {
        &self.blockers
    }

    /// Whether nothing blocks it.
    pub fn is_ready(&self) -> bool {
        self.blockers.is_empty()
    }
}

/// All that an icon shows of a lasting instance. See [`World::buff_bar`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Buff<'a> {
    /// Its stacks, timers and source.
    pub status: EffectStatus,
    /// Its effect's labels.
    pub labels: &'a [Label],
}

/// The host's functions are given the target too.
fn reads_target(expr: &Expr) -> bool {
    let is_target = |subject| matches!(subject, Subject::Role(Role::Target | Role::Chosen));
    match *expr {
        Expr::Query(
            subject,
            Query::Same(other)
            | Query::StacksFrom(_, other)
            | Query::InstancesFrom(_, other)
            | Query::RemainingFrom(_, other),
        ) => is_target(subject) || is_target(other),
        Expr::Attribute(subject, _) | Expr::Query(subject, _) => is_target(subject),
        Expr::Host(..) => true,
        _ => false,
    }
}

impl World {
    /// The status of each ability that the entity has, in ID order. `target` is the one that the
    /// player has selected, which an ability that takes none ignores.
    ///
    /// Between the outermost `and`s of a `usable_when`, a part that throws dice never blocks, nor
    /// does one that reads a target which is missing or unfit. Like [`can_use`](Self::can_use), it
    /// does not foresee what the use itself meets: a hook, or a required application's refusal.
    ///
    /// ```
    /// use massforge::{Action, Rules, Time, Use, World};
    ///
    /// let rules = Rules::from_toml(r#"
    ///     attributes.mana.default = 50
    ///     abilities.nova = { cost.mana = 30, cooldown = "8s", blocked_by = ["silenced"] }
    ///     templates.mage.abilities = ["nova"]
    /// "#)?;
    /// let mut world = World::new(&rules, 0);
    /// let mage = world.spawn(rules.template("mage")?)?;
    /// world.use_ability(&Use::new(rules.ability("nova")?, mage))?;
    /// world.perform(&Action::add_tag(rules.tag("silenced")?).on(mage))?;
    /// world.advance(Time::from_secs(2))?;
    ///
    /// for button in world.action_bar(mage, None) {
    ///     assert_eq!(button.wait.fraction_left().to_string(), "0.75");
    ///     let why = button.blockers().iter().map(|it| it.name(&world).unwrap_or(it.kind()));
    ///     assert_eq!(why.collect::<Vec<_>>(), ["silenced", "cooldown", "mana"]);
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn action_bar(
        &self,
        entity: Entity,
        target: Option<Entity>,
    ) -> impl Iterator<Item = AbilityStatus> {
        self.abilities(entity).filter_map(move |ability| {
            let aims =
                !matches!(self.rules.targeting(ability), Targeting::None | Targeting::Caster);
            self.ability_status(&Use::new(ability, entity).on(target.filter(|_| aims))).ok()
        })
    }

    /// One button of the [`action_bar`](Self::action_bar), for any ability and with any inputs.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// world.perform(&Action::set(rules.attribute("mana")?, 5).on(mage))?;
    /// let button = world.ability_status(&Use::new(bolt, mage).on(orc))?;
    /// assert!(!button.is_ready() && button.costs()[0].amount == 20.into());
    /// assert_eq!(button.blockers()[0].name(&world), Some("mana"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Refusal::Stale`] if the caster is gone, or the reason why the use does not suit the rules.
    pub fn ability_status(&self, usage: &Use) -> Result<AbilityStatus, Refusal> {
        let (view, request) = (self.view(), usage.request(self.view()));
        view.check_use(&request)?;
        let (row, ability) = (view.existing(request.caster)?, request.ability);
        let def = &view.rules.abilities[ability];
        let aimed = view.aim(def.targeting, request.caster, request.target);
        let needs_target = aimed.is_err() && request.target.is_nobody();
        let request = &UseRequest { target: aimed.unwrap_or(Who::NOBODY), ..request };
        let read = |formula: &Formula| self.evaluator().read_for_use(formula, request);

        let (ready_in, wait) = self.longest_wait(row, ability);
        let state = view.ability(row, ability);
        let (charges, max_charges) = (view.charges(row, ability), view.max_charges(row, ability));
        let costs: SmallVec<[Cost; 4]> = (def.cost.iter())
            .map(|&(attribute, ref amount)| Cost {
                attribute,
                amount: read(amount),
                available: view.spendable(row, attribute),
            })
            .collect();

        let is_open = |expr: &Expr| expr.draws() || aimed.is_err() && reads_target(expr);
        let fails = |part: &Formula| !part.contains(is_open) && !read(part).is_true();
        let has = |&&tag: &&Tag| view.tag_count(row, tag) > 0;
        let busy = view.cast_of(row).filter(|_| !def.while_busy);
        let groups = def.groups.iter().filter(|&&group| view.group(row, group).is_running());
        let short = costs.iter().filter(|cost| cost.amount > cost.available);
        let mut blockers = SmallVec::new();
        blockers.extend(view.has(row, EntityFlags::DEAD).then_some(Blocker::Dead));
        blockers.extend((!view.is_granted(row, ability)).then_some(Blocker::NotGranted));
        blockers.extend(busy.map(|cast| Blocker::Busy(cast.ability)));
        blockers.extend((aimed.is_err() && !needs_target).then_some(Blocker::BadTarget));
        blockers
            .extend(def.requires.iter().filter(|tag| !has(tag)).copied().map(Blocker::Requires));
        blockers.extend(def.blocked_by.iter().filter(has).copied().map(Blocker::BlockedBy));
        blockers.extend(def.conditions.iter().any(fails).then_some(Blocker::UsableWhen(ability)));
        blockers.extend(state.cooldown.is_running().then_some(Blocker::Cooldown));
        blockers.extend(groups.copied().map(Blocker::GroupCooldown));
        blockers.extend((max_charges > 0 && charges == 0).then_some(Blocker::NoCharges));
        blockers.extend(short.map(|cost| Blocker::Cost(cost.attribute)));

        Ok(AbilityStatus {
            ability,
            wait,
            ready_in,
            charges,
            max_charges,
            recharge: Countdown::of(state.recharge, view.cooldown_reading(row, ability)),
            needs_target,
            costs,
            blockers,
        })
    }

    /// The game time until the ability's cooldown, groups and charges all allow a use, at its clocks'
    /// present rates, so that an AI can sleep until then. It is centuries if one of them stands still.
    pub fn ready_in(&self, entity: Entity, ability: AbilityId) -> Time {
        self.ability_of(entity, ability)
            .map_or(Time::ZERO, |(row, ability)| self.longest_wait(row, ability).0)
    }

    /// Of an ability's timers, the one that ends last, and the game time until it does.
    #[inline]
    fn longest_wait(&self, row: Row, ability: AbilityId) -> (Time, Countdown) {
        let (view, def) = (self.view(), &self.rules.0.abilities[ability]);
        let mut longest = (Time::ZERO, Countdown::default());
        let mut consider = |clock, timer: Cooldown| {
            if timer.is_running() {
                let countdown = Countdown::of(timer, view.reading(row, clock));
                let wait = view.wait_for(row, clock, timer.ends);
                // Clocks that stand still all wait for ever, so their own readings decide.
                if (wait, countdown.remaining) > (longest.0, longest.1.remaining) {
                    longest = (wait, countdown);
                }
            }
        };
        consider(def.cooldown_clock, view.own_wait(row, ability));
        for &group in &def.groups {
            consider(view.rules.groups[group].clock, view.group(row, group));
        }
        longest
    }

    /// The entity's lasting instances with their labels, oldest first. With a `label`, only those
    /// that have it or one under it.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// world.perform(&Action::all([Action::apply(poison), Action::apply(rules.effect("might")?)]).on(orc))?;
    /// let buffs = world.buff_bar(orc, Some(rules.label("buff")?));
    /// assert_eq!(Vec::from_iter(buffs.map(|buff| rules.name(buff.status.effect))), ["might"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn buff_bar(&self, entity: Entity, label: Option<Label>) -> impl Iterator<Item = Buff<'_>> {
        self.effects(entity)
            .map(|status| Buff { status, labels: &self.rules.0.effects[status.effect].labels })
            .filter(move |buff| label.is_none_or(|it| self.view().any_label(buff.labels, &[it])))
    }
}
