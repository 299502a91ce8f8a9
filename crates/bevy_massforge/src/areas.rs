//! Answering the engine's areas with the game's own systems.
//!
//! The engine asks in the middle of an action, through a callback that cannot borrow. So for the
//! length of each call the Bevy world changes places with an empty one that the callback owns.

use std::collections::HashMap;
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy_ecs::prelude::*;
use massforge::{Area, Context, Point};

use crate::calls::{Measures, Name, coordinates, entity_for, key_for};
use crate::gameplay::{Gameplay, empty_engine};

/// The parties to the action or aura that asks for an area.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AreaRequest {
    /// The entity that has the effect, or the caster.
    pub owner: Option<Entity>,
    /// Whoever applied the effect, or the caster.
    pub source: Option<Entity>,
    /// The effect's owner, or the ability's target.
    pub target: Option<Entity>,
    /// In a trigger, the second party to its event.
    pub other: Option<Entity>,
    /// The owner's summoner. A summon has no entity, so is no `owner`, until the step or command
    /// that made it is over: until then this tells where it is.
    pub summoner: Option<Entity>,
    place: Option<Point>,
    shape: Measures,
}

impl AreaRequest {
    /// Where the use, application or delivery behind it happens, if the game said, as a `Vec3` say.
    pub fn place<V: From<[f32; 3]>>(&self) -> Option<V> {
        self.place.map(coordinates)
    }

    /// One of the numbers of the rule's `shape`, such as a radius.
    pub fn measure(&self, name: &str) -> Option<f32> {
        self.shape.get(name).map(|number| number.to_f64() as f32)
    }
}

type AreaSystem = Box<dyn ReadOnlySystem<In = In<AreaRequest>, Out = Vec<Entity>>>;

/// What the engine's callback works with.
#[derive(Default)]
struct Desk {
    world: World,
    /// Whether `world` is the game's. It is not during a load, whose keys are not yet entities.
    lent: bool,
    /// `None` for an area that the game has been told it lacks.
    systems: HashMap<Name, Option<AreaSystem>>,
}

impl Desk {
    fn exchange(&mut self, world: &mut World) {
        mem::swap(world, &mut self.world);
        self.lent = !self.lent;
    }

    fn members(&mut self, area: &str, request: AreaRequest) -> Vec<Entity> {
        match self.systems.get_mut(area) {
            _ if !self.lent => Vec::new(),
            Some(Some(system)) => {
                system.run_readonly(request, &self.world).unwrap_or_else(|error| {
                    log::error!("area `{area}` is empty, because its system did not run: {error}");
                    Vec::new()
                })
            }
            Some(None) => Vec::new(),
            None => {
                log::error!("area `{area}` is empty, because no `add_area` answers it");
                self.systems.insert(area.to_owned().into(), None);
                Vec::new()
            }
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct SharedDesk(Arc<Mutex<Desk>>);

impl SharedDesk {
    fn lock(&self) -> MutexGuard<'_, Desk> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reads the game's world in the middle of a call on the engine.
    #[cfg(feature = "replicon")]
    pub(crate) fn read<T>(&self, read: impl FnOnce(&World) -> T) -> T {
        read(&self.lock().world)
    }

    fn answer(&self, context: &Context, area: Area, members: &mut Vec<massforge::Entity>) {
        let engine = context.world();
        let entity = |role: Option<_>| engine.key_of(role?).and_then(entity_for);
        let request = AreaRequest {
            owner: entity(context.owner()),
            source: entity(context.source()),
            target: entity(context.target()),
            other: entity(context.other()),
            summoner: entity(context.owner().and_then(|owner| engine.summoner(owner))),
            place: context.place(),
            shape: Measures::new(context.shape(), |input| engine.name(input)),
        };
        let found = self.lock().members(engine.name(area), request);
        members.extend(found.into_iter().filter_map(|one| engine.entity_with_key(key_for(one))));
    }
}

/// Present once the game has added an area.
#[derive(Resource)]
struct Areas {
    desk: SharedDesk,
    /// Takes the engine's place in [`Gameplay`] while the world is lent.
    stand_in: Option<Box<massforge::World>>,
}

/// Readies a system to run in the middle of calls on the engine.
pub(crate) fn admit(
    world: &mut World,
    system: &mut (impl System + ?Sized),
    name: &str,
) -> SharedDesk {
    let gameplay = world.register_component::<Gameplay>();
    assert!(
        !system.initialize(world).combined_access().has_read(gameplay),
        "{name} reads `Gameplay`, which is in the middle of an action when it runs; test \
         attributes and tags in the rules instead"
    );
    let fresh = || Areas { desk: SharedDesk::default(), stand_in: None };
    world.get_resource_or_insert_with(fresh).desk.clone()
}

pub(crate) fn add(world: &mut World, area: Name, mut system: AreaSystem) {
    let desk = admit(world, &mut *system, &format!("the system of area `{area}`"));
    desk.lock().systems.insert(area, Some(system));
    let engine = &mut world.resource_mut::<Gameplay>().engine;
    engine.set_areas(move |context, area, members| desk.answer(context, area, members));
}

/// The engine out of its resource, and the Bevy world on the desk. Even a panic puts both back.
struct Loan<'a> {
    world: &'a mut World,
    desk: SharedDesk,
    engine: Option<Box<massforge::World>>,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.desk.lock().exchange(self.world);
        let home = &mut self.world.resource_mut::<Gameplay>().engine;
        let stand_in = self.engine.take().map(|engine| mem::replace(home, engine));
        self.world.resource_mut::<Areas>().stand_in = stand_in;
    }
}

/// Makes a call on the engine during which its areas can be answered.
pub(crate) fn answering<T>(world: &mut World, call: impl FnOnce(&mut massforge::World) -> T) -> T {
    let Some(mut areas) = world.get_resource_mut::<Areas>() else {
        return call(&mut world.resource_mut::<Gameplay>().engine);
    };
    let desk = areas.desk.clone();
    let stand_in = areas.stand_in.take().unwrap_or_else(|| empty_engine(0));
    let engine = mem::replace(&mut world.resource_mut::<Gameplay>().engine, stand_in);
    desk.lock().exchange(world);
    let mut loan = Loan { world, desk, engine: None };
    call(loan.engine.insert(engine))
}
