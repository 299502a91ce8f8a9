//! What the host answers for the world: areas, liveness, and functions and actions of its own.

use super::World;
use super::gate::Open;
use crate::gameplay::{ActionContext, Context};
use crate::handles::{Entity, HostKey};
use crate::ids::Area;
use crate::number::Number;
use crate::symbols::NameError;

pub(super) type Probe = Box<dyn FnMut(Entity, Option<HostKey>) -> bool + Send + Sync>;

impl World {
    /// Answers `on = "area:NAME"`. The callback pushes the area's members, in an order that must be
    /// the same on every machine for the world to be. Its context has the area's
    /// [shape](Context::shape) and [place](Context::place).
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// world.set_areas(move |_context, _area, members| members.extend([mage, orc]));
    /// let blast = world.parse_action("{ damage = 10, on = 'area:room' }")?;
    /// world.perform(&blast)?;
    /// assert_eq!([mage, orc].map(|it| world.attribute(it, health)), [Some(90.into()); 2]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn set_areas(
        &mut self,
        members: impl Fn(&Context<'_>, Area, &mut Vec<Entity>) + Send + Sync + 'static,
    ) {
        self.callbacks.areas = Some(Box::new(members));
    }

    /// Drops the area callback. Areas are then empty, and raise a warning.
    pub fn clear_areas(&mut self) {
        self.callbacks.areas = None;
    }

    /// Supplies a formula function that the rules declare under `[host]`. Queries call it too, so it
    /// must have no side effect.
    ///
    /// # Errors
    /// If the rules do not declare it.
    pub fn define_function(
        &mut self,
        name: &str,
        function: impl Fn(&Context<'_>, &[Number]) -> Number + Send + Sync + 'static,
    ) -> Result<(), NameError> {
        self.rules.0.host_functions.find(name)?;
        self.callbacks.functions.insert(name.into(), Box::new(function));
        Ok(())
    }

    /// Supplies an action that the rules declare under `[host]` and run with `call`.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// world.define_action("execute", move |call| {
    ///     let Some(victim) = call.context().target() else { return };
    ///     if call.context().world().attribute(victim, health) < Some(25.into()) {
    ///         _ = call.perform(&Action::set(health, 0).on(victim));
    ///     }
    /// })?;
    /// let finisher = world.parse_action("{ do = [{ damage = 80 }, { call = 'execute' }] }")?;
    /// world.perform(&finisher.on(orc))?;
    /// assert!(!world.is_alive(orc));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the rules do not declare it.
    pub fn define_action(
        &mut self,
        name: &str,
        action: impl Fn(&mut ActionContext<'_>) + Send + Sync + 'static,
    ) -> Result<(), NameError> {
        self.rules.0.host_actions.find(name)?;
        self.callbacks.actions.insert(name.into(), Box::new(action));
        Ok(())
    }

    /// For a host that destroys entities without telling the world. Each `advance`, `tick` or `flush`
    /// first asks whether the owner of each instance and cast still exists, and despawns those that do not.
    ///
    /// That costs a call for each instance, so a host that can call [`despawn`](Self::despawn) should.
    pub fn set_liveness_probe(
        &mut self,
        exists: impl FnMut(Entity, Option<HostKey>) -> bool + Send + Sync + 'static,
    ) {
        self.probe = Some(Box::new(exists));
    }

    /// Drops the liveness probe.
    pub fn clear_liveness_probe(&mut self) {
        self.probe = None;
    }
}

impl Open<'_> {
    /// Despawns the entities that the liveness probe finds gone.
    pub(super) fn sweep(&mut self) {
        let mut gone = Vec::new();
        if let Some(mut exists) = self.probe.take() {
            let (view, state) = (self.view(), &self.state);
            let owners = state.instances.iter().map(|(_, instance)| instance.owner);
            let owners = owners.chain(state.casts.iter().map(|(_, cast)| cast.caster));
            let missing = owners.filter(|&row| !exists(view.entity(row), state.entities.key(row)));
            gone.extend(missing.map(|row| view.entity(row)));
            self.probe = Some(exists);
            self.pass_state.tally.validity_checks = self.state.instances.len() as u64;
            gone.sort_unstable();
            // One with several instances is listed for each.
            gone.dedup();
        }
        for entity in self.callbacks.gone(self.view(), gone) {
            // The listener may have despawned it meanwhile.
            let _ = self.despawn(entity);
        }
    }
}
