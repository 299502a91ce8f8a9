//! Actions, performed at once.

use massforge::{
    AbilityId, Action, Area, Command, DamageKindId, ItemKey, Label, Number, Outcome, Refusal, Rules,
};

use crate::ids::{Identified, MfId, MfValue};
use crate::pointers::{
    Count, In, InArray, InEach, Mut, OutObject, OutSized, Owned, Ref, Text, growing,
};
use crate::status::{Error, MfStatus, Result, guard};
use crate::values::{MfBool, MfEntity, MfInstance, MfItemKey, MfNumber, MfPayload, MfPoint};
use crate::world::MfWorld;

/// What an action does: an `MF_DO_*`.
pub type MfVerb = u32;

/// Adds `amount` to the base of the attribute `subject`.
pub const MF_DO_ADD: MfVerb = 1;
/// Sets the base of the attribute `subject` to `amount`.
pub const MF_DO_SET: MfVerb = 2;
/// Multiplies the base of the attribute `subject` by `amount`.
pub const MF_DO_SCALE: MfVerb = 3;
/// Deals `amount` of damage, of the kind `subject` if there is one. It takes `labels`.
pub const MF_DO_DAMAGE: MfVerb = 4;
/// Heals by `amount`. It takes `labels`.
pub const MF_DO_HEAL: MfVerb = 5;
/// Brings a dead entity back with `amount` of the first lethal attribute.
pub const MF_DO_REVIVE: MfVerb = 6;
/// Applies one stack, or `count`, of the effect `subject`. It takes `inputs` and `item`.
pub const MF_DO_APPLY: MfVerb = 7;
/// Removes the effect `subject`, or `count` stacks of it. It takes `only_from_source`.
pub const MF_DO_REMOVE: MfVerb = 8;
/// Restarts the effect `subject`. It takes `only_from_source`.
pub const MF_DO_REFRESH: MfVerb = 9;
/// Lengthens the effect `subject` by `amount`, a number of seconds. It takes `only_from_source`.
pub const MF_DO_EXTEND: MfVerb = 10;
/// Removes all the instances, or the `count` oldest, with the label `subject`.
pub const MF_DO_DISPEL: MfVerb = 11;
/// Adds one, or `count`, to the tag `subject`.
pub const MF_DO_ADD_TAG: MfVerb = 12;
/// Takes one, or `count`, from the tag `subject`.
pub const MF_DO_REMOVE_TAG: MfVerb = 13;
/// Grants the ability `subject`.
pub const MF_DO_GRANT: MfVerb = 14;
/// Revokes the ability `subject`.
pub const MF_DO_REVOKE: MfVerb = 15;
/// Shortens the cooldown and recharge of the ability `subject` by `amount`, a number of seconds.
pub const MF_DO_REDUCE_COOLDOWN: MfVerb = 16;
/// Cancels the cast or channel, unless it is uninterruptible.
pub const MF_DO_INTERRUPT: MfVerb = 17;
/// Fires the triggers for the custom event `subject`.
pub const MF_DO_RAISE: MfVerb = 18;
/// Raises an event for the cue `subject`. It takes `inputs`.
pub const MF_DO_CUE: MfVerb = 19;
/// Runs the host action `subject`. It takes `inputs`.
pub const MF_DO_CALL: MfVerb = 20;
/// Does `compiled`, which can be any action that the rules can write.
pub const MF_DO_COMPILED: MfVerb = 21;
/// Captures `source` in a payload of the effect `subject`. It takes `count`, `inputs`, `flight` and `lifetime`.
pub const MF_DO_LAUNCH: MfVerb = 22;
/// Removes every instance that carries the key `item`.
pub const MF_DO_REMOVE_ITEM: MfVerb = 23;
/// Does `parts` as one operation: until the last is done, no bound narrows, no threshold is crossed and
/// nobody dies. A part has no `source`, `place` or `parts` of its own.
pub const MF_DO_TOGETHER: MfVerb = 24;

/// An action that was compiled from text. It never changes, so threads can share it.
pub struct MfCompiledAction(Action);

/// Something to do to an entity. A field that the verb does not take must be zero, or the action
/// gets `MF_REFUSED_BAD_OPTION`.
#[derive(Default)]
#[repr(C)]
pub struct MfAction {
    size: u32,
    verb: MfVerb,
    subject: MfId,
    /// If set, the action is done to each member of this area, and `target` is only shown to the callback.
    area: MfId,
    target: MfEntity,
    /// Who is credited, if anybody.
    source: MfEntity,
    amount: MfNumber,
    /// Zero is the verb's default, which for a removal or a dispel is all.
    count: u32,
    /// Touches only the instances that `source` applied.
    only_from_source: MfBool,
    labels: InArray<MfId>,
    label_count: Count,
    inputs: InArray<MfValue>,
    input_count: Count,
    /// For `MF_DO_COMPILED`. A queued action keeps a copy.
    compiled: Ref<MfCompiledAction>,
    /// Marks an application as an item's, so that it stacks only with that item's instances.
    item: MfItemKey,
    /// The seconds until a payload lands, in a world with `mf_world_set_auto_landing`.
    flight: MfNumber,
    /// The seconds for which a payload can be delivered. Zero is 60.
    lifetime: MfNumber,
    /// Where it happens, if `has_place` is set. Callbacks see it, also from the effects that it leads to.
    place: MfPoint,
    has_place: MfBool,
    reserved: u32,
    /// Numbers for the area callback, such as a radius, by the IDs of inputs. It needs `area`.
    shape: InArray<MfValue>,
    shape_count: Count,
    parts: InEach<MfAction>,
    part_count: Count,
}

growing!(MfAction);

impl MfAction {
    /// The action with none of its options. What the verb uses is taken, so the rest was misplaced.
    fn plain(&self, rules: &Rules) -> Result<Action> {
        let (mut subject, mut amount) = (self.subject, self.amount);
        let mut id = || std::mem::take(&mut subject);
        let mut number = || Number::from_millionths(std::mem::take(&mut amount));
        let action = match self.verb {
            MF_DO_ADD => Action::add(Identified::resolve(id(), rules)?, number()),
            MF_DO_SET => Action::set(Identified::resolve(id(), rules)?, number()),
            MF_DO_SCALE => Action::scale(Identified::resolve(id(), rules)?, number()),
            MF_DO_DAMAGE => {
                with(Action::damage(number()), DamageKindId::optional(id(), rules)?, Action::kind)
            }
            MF_DO_HEAL => Action::heal(number()),
            MF_DO_REVIVE => Action::revive(number()),
            MF_DO_APPLY => Action::apply(Identified::resolve(id(), rules)?),
            MF_DO_REMOVE => Action::remove(Identified::resolve(id(), rules)?),
            MF_DO_REFRESH => Action::refresh(Identified::resolve(id(), rules)?),
            MF_DO_EXTEND => Action::extend(Identified::resolve(id(), rules)?, number()),
            MF_DO_DISPEL => Action::dispel(Identified::resolve(id(), rules)?),
            MF_DO_ADD_TAG => Action::add_tag(Identified::resolve(id(), rules)?),
            MF_DO_REMOVE_TAG => Action::remove_tag(Identified::resolve(id(), rules)?),
            MF_DO_GRANT => Action::grant(Identified::resolve(id(), rules)?),
            MF_DO_REVOKE => Action::revoke(Identified::resolve(id(), rules)?),
            MF_DO_REDUCE_COOLDOWN => {
                Action::reduce_cooldown(AbilityId::resolve(id(), rules)?, number())
            }
            MF_DO_INTERRUPT => Action::interrupt(),
            MF_DO_RAISE => Action::raise(Identified::resolve(id(), rules)?),
            MF_DO_CUE => Action::cue(Identified::resolve(id(), rules)?),
            MF_DO_CALL => Action::call(Identified::resolve(id(), rules)?),
            MF_DO_COMPILED => self.compiled.get("compiled")?.0.clone(),
            MF_DO_LAUNCH => Action::launch(Identified::resolve(id(), rules)?),
            MF_DO_REMOVE_ITEM if self.item == 0 => return Err(Error::argument("`item` is zero")),
            MF_DO_REMOVE_ITEM => Action::remove_item(ItemKey(self.item)),
            MF_DO_TOGETHER => Action::together(self.build_parts(rules)?),
            verb => return Err(Error::argument(format_args!("{verb} is not an MF_DO verb"))),
        };
        let is_compiled_used = self.verb == MF_DO_COMPILED || self.compiled.is_null();
        let are_parts_used = self.verb == MF_DO_TOGETHER || self.part_count.get() == 0;
        if subject == 0 && amount == 0 && is_compiled_used && are_parts_used {
            Ok(action)
        } else {
            Err(Refusal::BadOption.into())
        }
    }

    fn build_parts(&self, rules: &Rules) -> Result<Vec<Action>> {
        // A part with parts could lead back to its whole.
        let build = |part: &Self| match part.part_count.get() {
            0 => part.build(rules),
            _ => Err(Refusal::BadOption.into()),
        };
        self.parts.read(self.part_count, "parts")?.iter().map(build).collect()
    }

    fn build(&self, rules: &Rules) -> Result<Action> {
        let seconds = |number| (number != 0).then(|| Number::from_millionths(number));
        let item = (self.item != 0 && self.verb != MF_DO_REMOVE_ITEM).then_some(ItemKey(self.item));
        let mut action = self.plain(rules)?.by(self.source.optional()?);
        action = action.at(self.place.get_if(self.has_place));
        action = with(action, self.target.optional()?, Action::on);
        action = with(action, Area::optional(self.area, rules)?, Action::in_area);
        action = with(action, (self.count != 0).then_some(self.count), Action::count);
        action = with(action, item, Action::item);
        action = with(action, seconds(self.flight), Action::flight);
        action = with(action, seconds(self.lifetime), Action::lifetime);
        if self.only_from_source != 0 {
            action = action.only_from_source();
        }
        for label in self.labels.read(self.label_count, "labels")? {
            action = action.label(Label::resolve(label, rules)?);
        }
        for measure in self.shape.resolve(self.shape_count, "shape", rules)? {
            let (name, value) = measure?;
            action = action.shape(name, value);
        }
        let mut inputs = self.inputs.resolve(self.input_count, "inputs", rules)?;
        inputs.try_fold(action, |action, input| input.map(|(id, value)| action.input(id, value)))
    }
}

fn with<T>(action: Action, option: Option<T>, set: impl FnOnce(Action, T) -> Action) -> Action {
    match option {
        Some(value) => set(action, value),
        None => action,
    }
}

impl In<MfAction> {
    pub(crate) fn build(&self, rules: &Rules) -> Result<Action> {
        self.read("action")?.build(rules)
    }
}

/// What an accepted action did.
#[derive(Default)]
#[repr(C)]
pub struct MfOutcome {
    pub(crate) size: u32,
    pub(crate) reserved: u32,
    /// What the attribute lost to damage or gained by healing, or the change that a write made.
    pub(crate) amount: MfNumber,
    /// The lasting instance that an application made or reapplied.
    pub(crate) instance: MfInstance,
    /// The payload that a launch made.
    pub(crate) payload: MfPayload,
}

growing!(MfOutcome);

impl From<Outcome> for MfOutcome {
    fn from(outcome: Outcome) -> Self {
        let (amount, instance) = (outcome.amount.millionths(), outcome.instance.into());
        Self { amount, instance, payload: outcome.payload.into(), ..Self::default() }
    }
}

/// Compiles one action as the rules write theirs, such as `{ advance_clock = "turns" }`, for use in
/// this world with `MF_DO_COMPILED`. This is the way to the verbs and options that `MfAction` lacks.
#[unsafe(no_mangle)]
pub extern "C" fn mf_action_compile(
    world: Mut<MfWorld>,
    text: Text,
    action: OutObject<MfCompiledAction>,
) -> MfStatus {
    guard(|| {
        action.give("action", || {
            let mut hosted = world.get("world")?.hosted_mut()?;
            Ok(MfCompiledAction(hosted.world.get_mut()?.parse_action(text.read("text")?)?))
        })
    })
}

/// Frees a compiled action. Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn mf_action_destroy(action: Owned<MfCompiledAction>) -> MfStatus {
    guard(|| action.destroy(|_| Ok(())))
}

/// Performs an action now, with all its consequences. A refusal changes nothing. `outcome` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_perform(
    world: Mut<MfWorld>,
    action: In<MfAction>,
    outcome: OutSized<MfOutcome>,
) -> MfStatus {
    world.request(|| outcome.takes_reply(), |rules| Ok(Command::Perform(action.build(rules)?)))
}

/// Performs an action on each target in turn, in place of its own. The status is the first refusal;
/// the other targets have still had their turns.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_perform_batch(
    world: Mut<MfWorld>,
    action: In<MfAction>,
    targets: InArray<MfEntity>,
    count: Count,
) -> MfStatus {
    world.write_hosted(|hosted| {
        let action = action.build(hosted.world.rules())?;
        // A callback may change the host's array, so it is copied before any can run.
        let targets = targets.read(count, "targets")?.map(|target| target.get().ok());
        let targets: Vec<_> = targets.collect();
        let mut first = Ok(());
        // The engine lets a batch in as a whole, and only a null handle has to part one.
        for run in targets.split_inclusive(Option::is_none) {
            let batch: Vec<_> = run.iter().flatten().copied().collect();
            let null = if batch.len() < run.len() { Err(Refusal::Stale.into()) } else { Ok(()) };
            first =
                first.and(hosted.submit(Command::PerformBatch(action.clone(), batch))).and(null);
        }
        first
    })
}

/// Removes one of an entity's instances, and runs its `on_remove`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_remove_instance(
    world: Mut<MfWorld>,
    owner: MfEntity,
    instance: MfInstance,
) -> MfStatus {
    world.command(|_| Ok(Command::RemoveInstance(owner.get()?, instance.get()?)))
}

/// Asks now for the members of each of an entity's auras, as their next pulses would.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_refresh_auras(world: Mut<MfWorld>, owner: MfEntity) -> MfStatus {
    world.command(|_| Ok(Command::RefreshAuras(owner.get()?)))
}
