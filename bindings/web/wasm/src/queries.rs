//! What a world can be asked.

use js_sys::Array;
use massforge::Number;
use wasm_bindgen::prelude::*;

use crate::answers;
use crate::error::{Exception, Result};
use crate::host::rethrowing;
use crate::js::{self, JsEntities, JsEntity};
use crate::world::World;

#[wasm_bindgen]
impl World {
    /// Whether the handle is good, and not stale.
    pub fn exists(&self, entity: &JsEntity) -> Result<bool> {
        Ok(self.0.exists(js::entity(entity)?))
    }

    /// Whether the entity exists and has not died.
    #[wasm_bindgen(js_name = isAlive)]
    pub fn is_alive(&self, entity: &JsEntity) -> Result<bool> {
        Ok(self.0.is_alive(js::entity(entity)?))
    }

    /// An attribute's current value, or `undefined` for a stale handle.
    pub fn attribute(&self, entity: &JsEntity, attribute: &str) -> Result<Option<f64>> {
        let (entity, id) = (js::entity(entity)?, self.0.rules().attribute(attribute)?);
        rethrowing(|| self.0.attribute(entity, id).map(Number::to_f64))
    }

    /// The same for a crowd, with `NaN` for each stale handle.
    #[wasm_bindgen(js_name = attributeBatch)]
    pub fn attribute_batch(&self, entities: &JsEntities, attribute: &str) -> Result<Vec<f64>> {
        let (crowd, id) = (js::entities(entities)?, self.0.rules().attribute(attribute)?);
        let to_float = |value: Option<Number>| value.map_or(f64::NAN, Number::to_f64);
        rethrowing(|| self.0.attribute_batch(&crowd, id).map(to_float).collect())
    }

    /// How many stacks of an effect the entity has.
    pub fn stacks(&self, entity: &JsEntity, effect: &str) -> Result<u32> {
        Ok(self.0.stacks(js::entity(entity)?, self.0.rules().effect(effect)?))
    }

    /// Whether the entity has this tag, or a child of it.
    #[wasm_bindgen(js_name = hasTag)]
    pub fn has_tag(&self, entity: &JsEntity, tag: &str) -> Result<bool> {
        let entity = js::entity(entity)?;
        Ok(self.0.find_name(tag).is_some_and(|tag| self.0.has_tag(entity, tag)))
    }

    /// The wait for an ability.
    #[wasm_bindgen(unchecked_return_type = "t.Countdown")]
    pub fn cooldown(&self, entity: &JsEntity, ability: &str) -> Result<JsValue> {
        let (entity, id) = (js::entity(entity)?, self.0.rules().ability(ability)?);
        rethrowing(|| answers::countdown(self.0.cooldown(entity, id)))
    }

    /// Each granted ability as a button shows it, with all that keeps it from being used on `target`.
    #[wasm_bindgen(js_name = actionBar, unchecked_return_type = "t.AbilityStatus[]")]
    pub fn action_bar(&self, entity: &JsEntity, target: Option<JsEntity>) -> Result<Array> {
        let (entity, target) = (js::entity(entity)?, js::optional_entity(target)?);
        let describe = |status| answers::ability_status(&self.0, &status);
        rethrowing(|| self.0.action_bar(entity, target).map(describe).collect())
    }

    /// The entity's lasting effects, oldest first.
    #[wasm_bindgen(js_name = buffBar, unchecked_return_type = "t.Buff[]")]
    pub fn buff_bar(&self, entity: &JsEntity) -> Result<Array> {
        let buffs = self.0.buff_bar(js::entity(entity)?, None);
        Ok(buffs.map(|buff| answers::buff(&self.0, &buff)).collect())
    }

    /// A formula's value now, with `actor` as its owner and source. It changes nothing.
    pub fn evaluate(
        &mut self,
        formula: &str,
        actor: Option<JsEntity>,
        target: Option<JsEntity>,
    ) -> Result<f64> {
        let (actor, target) = (js::optional_entity(actor)?, js::optional_entity(target)?);
        let formula = self.0.compile_formula(formula, &mut ())?;
        Ok(rethrowing(|| self.0.evaluate(&formula, actor, target))??.to_f64())
    }

    /// Why an attribute has its value.
    #[wasm_bindgen(unchecked_return_type = "t.Explanation | undefined")]
    pub fn explain(&self, entity: &JsEntity, attribute: &str) -> Result<JsValue> {
        let (entity, id) = (js::entity(entity)?, self.0.rules().attribute(attribute)?);
        let explanation = rethrowing(|| self.0.explain(entity, id))?;
        Ok(explanation.map(|it| answers::explanation(&self.0, it)).transpose()?.into())
    }

    /// The entity's whole state by name: attributes, tags, effects, abilities, its cast and more.
    #[wasm_bindgen(unchecked_return_type = "Record<string, t.Json> | undefined")]
    pub fn inspect(&self, entity: &JsEntity) -> Result<JsValue> {
        let entity = js::entity(entity)?;
        rethrowing(|| self.0.inspect(entity).as_ref().map(answers::inspection).into())
    }

    /// A definition's `text`, with the numbers that it has for this owner.
    pub fn tooltip(
        &self,
        #[wasm_bindgen(
            unchecked_param_type = r#""attribute" | "effect" | "ability" | "template""#
        )]
        kind: &str,
        name: &str,
        owner: Option<JsEntity>,
    ) -> Result<Option<String>> {
        let (world, rules, owner) = (&self.0, self.0.rules(), js::optional_entity(owner)?);
        rethrowing(|| match kind {
            "attribute" => Ok(world.tooltip(rules.attribute(name)?, owner, None)),
            "effect" => Ok(world.tooltip(rules.effect(name)?, owner, None)),
            "ability" => Ok(world.tooltip(rules.ability(name)?, owner, None)),
            "template" => Ok(world.tooltip(rules.template(name)?, owner, None)),
            _ => Err(Exception::new(format_args!("no definition is of the kind `{kind}`"))),
        })?
    }
}
