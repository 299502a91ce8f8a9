//! A world, with names for IDs, seconds for times and `bigint`s for handles.

use std::collections::BTreeMap;

use js_sys::{Array, Function};
use massforge::{
    Action, EventKind, EventKinds, HostKey, Number, OnMisfit, Progress, Spawn, Time, Use, WorldSave,
};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::answers;
use crate::error::Result;
use crate::host::{self, rethrowing};
use crate::js::{
    self, JsAction, JsAim, JsEntities, JsEntity, JsInteger, JsLoadOptions, JsNumbers, JsPayload,
    JsSpawnOptions, JsTicket,
};
use crate::plain::object;
use crate::rules::Rules;

type Numbers = BTreeMap<String, Number>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SpawnOptions {
    attributes: Numbers,
    key: Option<HostKey>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct LoadOptions {
    drop_misfits: bool,
}

/// All the state of one game. The same rules, seed and calls give the same bits on every machine.
#[wasm_bindgen]
pub struct World(pub(crate) massforge::World);

/// A world's state in memory, to roll back to.
#[wasm_bindgen]
pub struct Checkpoint(massforge::Checkpoint);

/// Entities.
#[wasm_bindgen]
impl World {
    /// An empty world. The seed is 0 by default.
    #[wasm_bindgen(constructor)]
    pub fn new(rules: &Rules, seed: Option<JsInteger>) -> Result<Self> {
        let seed = seed.map_or(Ok(0), |seed| js::integer("the seed", &seed))?;
        Ok(Self(massforge::World::new(&rules.0, seed)))
    }

    /// Makes an entity from a template.
    #[wasm_bindgen(unchecked_return_type = "t.Entity")]
    pub fn spawn(&mut self, template: &str, options: Option<JsSpawnOptions>) -> Result<JsValue> {
        let spawn = self.spawning(template, options)?;
        Ok(js::of_entity(rethrowing(|| self.0.spawn(spawn))??))
    }

    /// Makes many alike.
    #[wasm_bindgen(js_name = spawnBatch, unchecked_return_type = "t.Entity[]")]
    pub fn spawn_batch(
        &mut self,
        template: &str,
        count: f64,
        options: Option<JsSpawnOptions>,
    ) -> Result<Array> {
        let count = usize::try_from(js::integer("the count", &count.into())?).unwrap_or(usize::MAX);
        let spawn = self.spawning(template, options)?;
        let crowd = rethrowing(|| self.0.spawn_batch(spawn, count))??;
        Ok(crowd.into_iter().map(js::of_entity).collect())
    }

    /// Removes an entity, with no death. Its handle is stale from then on.
    pub fn despawn(&mut self, entity: &JsEntity) -> Result<()> {
        let entity = js::entity(entity)?;
        Ok(rethrowing(|| self.0.despawn(entity))??)
    }

    /// Every entity, living or dead.
    #[wasm_bindgen(unchecked_return_type = "t.Entity[]")]
    pub fn entities(&self) -> Array {
        self.0.entities().map(js::of_entity).collect()
    }

    /// How many entities there are.
    #[wasm_bindgen(getter, js_name = entityCount)]
    pub fn entity_count(&self) -> usize {
        self.0.entity_count()
    }

    /// The entity that was spawned with this key.
    #[wasm_bindgen(js_name = entityWithKey, unchecked_return_type = "t.Entity | undefined")]
    pub fn entity_with_key(&self, key: &JsInteger) -> Result<JsValue> {
        Ok(self.0.entity_with_key(HostKey(js::integer("the key", key)?)).map(js::of_entity).into())
    }

    /// The key that an entity was spawned with.
    #[wasm_bindgen(js_name = keyOf)]
    pub fn key_of(&self, entity: &JsEntity) -> Result<Option<u64>> {
        Ok(self.0.key_of(js::entity(entity)?).map(|key| key.0))
    }
}

/// Actions and abilities.
#[wasm_bindgen]
impl World {
    /// Performs an action now. It is written as in the rules: `{ damage: 30, kind: "fire" }`.
    #[wasm_bindgen(unchecked_return_type = "t.Performed")]
    pub fn perform(
        &mut self,
        action: &JsAction,
        target: &JsAim,
        source: Option<JsEntity>,
    ) -> Result<JsValue> {
        let action = aimed(self.action(action, source)?, target)?;
        Ok(rethrowing(|| self.0.perform(&action))?
            .map_or_else(answers::refused, answers::performed))
    }

    /// Performs it on each of a crowd. Those that refuse it raise `refused` events.
    #[wasm_bindgen(js_name = performBatch)]
    pub fn perform_batch(
        &mut self,
        action: &JsAction,
        targets: &JsEntities,
        source: Option<JsEntity>,
    ) -> Result<()> {
        let (action, targets) = (self.action(action, source)?, js::entities(targets)?);
        Ok(rethrowing(|| self.0.perform_batch(&action, &targets))??)
    }

    /// Performs it in the next `advance`, `tick` or `flush`.
    #[wasm_bindgen(unchecked_return_type = "t.Ticket")]
    pub fn queue(
        &mut self,
        action: &JsAction,
        target: &JsAim,
        source: Option<JsEntity>,
    ) -> Result<u128> {
        let action = aimed(self.action(action, source)?, target)?;
        Ok(self.0.queue(action)?.to_bits())
    }

    /// Begins a use of an ability now.
    #[wasm_bindgen(js_name = useAbility, unchecked_return_type = "t.Used")]
    pub fn use_ability(
        &mut self,
        ability: &str,
        caster: &JsEntity,
        target: Option<JsAim>,
        inputs: Option<JsNumbers>,
    ) -> Result<JsValue> {
        let usage = self.usage(ability, caster, target, inputs)?;
        let begun = rethrowing(|| self.0.use_ability(&usage))?;
        Ok(begun.map_or_else(answers::refused, |it| object! { ok: true, lifecycle: it.to_bits() }))
    }

    /// Why that use would be refused, or `undefined` if it would not.
    #[wasm_bindgen(js_name = whyUnusable, unchecked_return_type = "t.Refusal | undefined")]
    pub fn why_unusable(
        &mut self,
        ability: &str,
        caster: &JsEntity,
        target: Option<JsAim>,
        inputs: Option<JsNumbers>,
    ) -> Result<JsValue> {
        let usage = self.usage(ability, caster, target, inputs)?;
        rethrowing(|| self.0.can_use(&usage).err().map(|refusal| refusal.name()).into())
    }

    /// Begins it in the next `advance`, `tick` or `flush`.
    #[wasm_bindgen(js_name = queueUse, unchecked_return_type = "t.Ticket")]
    pub fn queue_use(
        &mut self,
        ability: &str,
        caster: &JsEntity,
        target: Option<JsAim>,
        inputs: Option<JsNumbers>,
    ) -> Result<u128> {
        let usage = self.usage(ability, caster, target, inputs)?;
        Ok(self.0.queue_use(&usage)?.to_bits())
    }

    /// Where a queued request stands, or `undefined` once it is forgotten.
    #[wasm_bindgen(unchecked_return_type = "t.TicketStatus | undefined")]
    pub fn ticket(&self, ticket: &JsTicket) -> Result<JsValue> {
        Ok(self.0.ticket(js::ticket(ticket)?).map(answers::ticket_status).into())
    }

    /// Withdraws a request, or cancels the cast that it began.
    #[wasm_bindgen(js_name = cancelTicket)]
    pub fn cancel_ticket(&mut self, ticket: &JsTicket) -> Result<()> {
        let ticket = js::ticket(ticket)?;
        Ok(rethrowing(|| self.0.cancel_ticket(ticket))??)
    }
}

/// Projectiles.
#[wasm_bindgen]
impl World {
    /// A launched effect has hit. It may hit any number of times, until it is released.
    #[wasm_bindgen(unchecked_return_type = "t.Performed")]
    pub fn deliver(&mut self, payload: &JsPayload, target: Option<JsAim>) -> Result<JsValue> {
        let (payload, aim) = (js::payload(payload)?, js::aim(target.as_ref())?);
        let outcome = rethrowing(|| self.0.deliver(payload, aim.entity, aim.place))?;
        Ok(outcome.map_or_else(answers::refused, answers::performed))
    }

    /// Its projectile is gone.
    pub fn release(&mut self, payload: &JsPayload) -> Result<()> {
        let payload = js::payload(payload)?;
        Ok(rethrowing(|| self.0.release(payload))??)
    }

    /// While it is set, what is launched lands on its target by itself, after its `flight`.
    #[wasm_bindgen(getter, js_name = autoLanding)]
    pub fn auto_landing(&self) -> bool {
        self.0.auto_landing()
    }

    #[wasm_bindgen(setter, js_name = autoLanding)]
    pub fn set_auto_landing(&mut self, lands: bool) {
        self.0.set_auto_landing(lands);
    }
}

/// Time and events.
#[wasm_bindgen]
impl World {
    /// Passes so many seconds. The result does not depend on how time is sliced.
    #[wasm_bindgen(unchecked_return_type = "t.Passage")]
    pub fn advance(&mut self, seconds: f64) -> Result<JsValue> {
        let delta = Time::from_secs_f64(seconds)?;
        Ok(passage(rethrowing(|| self.0.advance(delta))??))
    }

    /// Passes them as one frame, in which all that is due happens at the end.
    #[wasm_bindgen(unchecked_return_type = "t.Passage")]
    pub fn tick(&mut self, seconds: f64) -> Result<JsValue> {
        let delta = Time::from_secs_f64(seconds)?;
        Ok(passage(rethrowing(|| self.0.tick(delta))??))
    }

    /// Runs the queues, with no time passing.
    pub fn flush(&mut self) -> Result<()> {
        rethrowing(|| self.0.flush())
    }

    /// The game time in seconds.
    #[wasm_bindgen(getter)]
    pub fn time(&self) -> f64 {
        self.0.time().as_secs_f64()
    }

    /// While it is set, no time passes and the queues wait.
    #[wasm_bindgen(getter)]
    pub fn paused(&self) -> bool {
        self.0.is_paused()
    }

    #[wasm_bindgen(setter)]
    pub fn set_paused(&mut self, paused: bool) {
        self.0.set_paused(paused);
    }

    /// The game seconds in each second that is passed.
    #[wasm_bindgen(getter)]
    pub fn dilation(&self) -> f64 {
        self.0.dilation().to_f64()
    }

    #[wasm_bindgen(setter)]
    pub fn set_dilation(&mut self, dilation: f64) -> Result<()> {
        Ok(self.0.set_dilation(Number::from_f64(dilation)?)?)
    }

    /// Keeps events of these types, and of no others, for `drainEvents`. At first none is kept.
    #[wasm_bindgen(js_name = recordEvents)]
    pub fn record_events(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "readonly t.EventType[]")] types: &JsValue,
    ) -> Result<()> {
        let names: Vec<String> = js::parse("the types of event", types)?;
        let kinds = names.iter().map(|name| Ok(name.parse::<EventKind>()?));
        self.0.record_events(kinds.collect::<Result<EventKinds>>()?);
        Ok(())
    }

    /// Takes the events that have been kept, oldest first.
    #[wasm_bindgen(js_name = drainEvents, unchecked_return_type = "t.WorldEvent[]")]
    pub fn drain_events(&mut self) -> Array {
        let all = self.0.peek_events().map(|event| answers::event(&self.0, &event)).collect();
        self.0.drain_events().for_each(drop);
        all
    }
}

/// Saves.
#[wasm_bindgen]
impl World {
    /// The hash of the whole state, as 16 hexadecimal digits.
    #[wasm_bindgen(js_name = stateHash)]
    pub fn state_hash(&self) -> String {
        format!("{:016x}", self.0.state_hash().value())
    }

    /// The whole world, in the format that every language and the program read.
    pub fn save(&self) -> Result<Vec<u8>> {
        Ok(rethrowing(|| self.0.save())??.to_bytes())
    }

    /// Becomes a saved world, and says what was dropped or clipped to fit the rules.
    /// Earlier handles are stale afterwards: find entities again by their keys.
    pub fn load(&mut self, save: &[u8], options: Option<JsLoadOptions>) -> Result<Vec<String>> {
        let (save, on_misfit) = (WorldSave::from_bytes(save)?, on_misfit(options)?);
        let loaded = rethrowing(|| self.0.load_in_place(&save, on_misfit))??;
        Ok(answers::misfits(loaded.dropped.iter().chain(&loaded.clipped)))
    }

    /// Goes on under other rules, and says what was dropped or clipped. Handles stay good.
    #[wasm_bindgen(js_name = reloadRules)]
    pub fn reload_rules(
        &mut self,
        rules: &Rules,
        options: Option<JsLoadOptions>,
    ) -> Result<Vec<String>> {
        let on_misfit = on_misfit(options)?;
        Ok(answers::misfits(&rethrowing(|| self.0.reload_rules(&rules.0, on_misfit))??))
    }

    /// Copies the state, much faster than `save` does.
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        Ok(Checkpoint(self.0.checkpoint()?))
    }

    /// Returns to a checkpoint of this world.
    pub fn rollback(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        Ok(self.0.rollback(&checkpoint.0)?)
    }
}

/// What only the game knows.
#[wasm_bindgen]
impl World {
    /// Answers who is in an `area:NAME` of the rules. The callback may not call this world.
    #[wasm_bindgen(js_name = setAreas)]
    pub fn set_areas(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "t.Areas")] members: Function,
    ) {
        self.0.set_areas(move |context, area, all| all.extend(host::area(&members, context, area)));
    }

    /// Supplies one of the rules' `host.functions`. It may not call this world.
    #[wasm_bindgen(js_name = defineFunction)]
    pub fn define_function(
        &mut self,
        name: &str,
        #[wasm_bindgen(unchecked_param_type = "t.HostFunction")] body: Function,
    ) -> Result<()> {
        Ok(self.0.define_function(name, move |context, all| host::function(&body, context, all))?)
    }

    /// Supplies one of the rules' `host.actions`. It may not call this world.
    #[wasm_bindgen(js_name = defineAction)]
    pub fn define_action(
        &mut self,
        name: &str,
        #[wasm_bindgen(unchecked_param_type = "t.HostAction")] body: Function,
    ) -> Result<()> {
        Ok(self.0.define_action(name, move |call| host::action(&body, call))?)
    }
}

impl World {
    fn spawning(&self, template: &str, options: Option<JsSpawnOptions>) -> Result<Spawn> {
        let SpawnOptions { attributes, key } = js::parse_or_default("the options", options)?;
        let mut spawn = Spawn::new(self.0.rules().template(template)?);
        for (name, base) in attributes {
            spawn = spawn.with(self.0.rules().attribute(&name)?, base);
        }
        Ok(key.into_iter().fold(spawn, Spawn::key))
    }

    fn action(&mut self, action: &JsAction, source: Option<JsEntity>) -> Result<Action> {
        let action = self.0.compile_action(&js::parse("the action", action)?, &mut ())?;
        Ok(action.by(js::optional_entity(source)?))
    }

    fn usage(
        &mut self,
        ability: &str,
        caster: &JsEntity,
        target: Option<JsAim>,
        inputs: Option<JsNumbers>,
    ) -> Result<Use> {
        let mut usage = Use::new(self.0.rules().ability(ability)?, js::entity(caster)?);
        for (name, value) in js::parse_or_default::<Numbers>("the inputs", inputs)? {
            usage = usage.input(self.0.intern(&name)?, value);
        }
        let aim = js::aim(target.as_ref())?;
        Ok(usage.on(aim.entity).at(aim.place))
    }
}

fn aimed(action: Action, target: &JsAim) -> Result<Action> {
    let aim = js::aim(Some(target))?;
    Ok(aim.entity.into_iter().fold(action.at(aim.place), Action::on))
}

fn on_misfit(options: Option<JsLoadOptions>) -> Result<OnMisfit> {
    let LoadOptions { drop_misfits } = js::parse_or_default("the options", options)?;
    Ok(if drop_misfits { OnMisfit::Drop } else { OnMisfit::Refuse })
}

fn passage(progress: Progress) -> JsValue {
    object! {
        elapsed: progress.elapsed.as_secs_f64(),
        banked: progress.banked.as_secs_f64(),
        outOfBudget: progress.out_of_budget,
    }
}
