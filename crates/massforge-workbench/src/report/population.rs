//! Who is on the timeline: a party for each name, and a lane for as many entities as fit.

use massforge::{Detail, Entity, Event, EventKind, World};
use rustc_hash::FxHashMap;

use super::context::{Charted, Context, MOST_ATTRIBUTES, Text, Texts};
use super::party::{Gauges, Party, Share};
use super::series::Moment;
use super::spans::Spans;
use crate::runner::{GroupId, Member, Scene};

const MOST_LANES: usize = 48;
/// Further names are counted together as one party.
pub const MOST_PARTIES: usize = 48;
/// Up to this many of one name each get a lane.
const SMALL_PARTY: usize = 10;
/// So many members of a larger crowd get one.
const EXAMPLES: usize = 2;

/// The part of a handle that a reload keeps.
type Slot = (u32, u32);

fn slot(entity: Entity) -> Slot {
    (entity.index(), entity.serial())
}

/// One entity, and after it has gone, the next of the same name.
#[derive(Debug)]
pub struct Lane {
    pub name: Text,
    pub template: Text,
    pub party: usize,
    pub gauges: Gauges,
    pub spans: Spans,
    member: Option<Member>,
    occupant: Option<Entity>,
    share: Share,
}

impl Lane {
    fn is_for(&self, party: usize, member: Option<Member>) -> bool {
        self.party == party && self.member == member
    }

    fn reread(&mut self, cx: &mut Context<'_>, world: &World, entity: Entity) {
        self.gauges.jump(cx.now, &mut self.share, &cx.charted.read(world, entity));
        self.occupant = world.exists(entity).then_some(entity);
    }
}

#[derive(Debug, Default)]
pub struct Population {
    pub parties: Vec<Party>,
    pub lanes: Vec<Lane>,
    party_of_group: FxHashMap<Option<GroupId>, usize>,
    /// A lane stays here after a despawn, so that what its effects go on doing has its name.
    lane_of_slot: FxHashMap<Slot, usize>,
    /// By entity index.
    alive: Vec<bool>,
}

impl Population {
    pub fn party(&mut self, scene: Scene<'_>, texts: &mut Texts, entity: Entity) -> usize {
        let group = scene.directory.member(entity).map(|member| member.group);
        *self.party_of_group.entry(group).or_insert_with(|| {
            let own = group.map(|group| scene.directory.group(group).name.as_str());
            let named = |name| self.parties.iter().position(|party| texts.get(party.name) == name);
            let has_room = self.parties.len() < MOST_PARTIES;
            let name = own.filter(|&name| has_room || named(name).is_some()).unwrap_or("(others)");
            let name = texts.intern(name);
            self.parties.iter().position(|party| party.name == name).unwrap_or_else(|| {
                let owner = group.and_then(|group| scene.directory.group(group).owner);
                let owner =
                    owner.map_or(name, |owner| texts.intern(&scene.directory.group(owner).name));
                self.parties.push(Party::new(name, owner));
                self.parties.len() - 1
            })
        })
    }

    pub fn lane(&self, entity: Entity) -> Option<&Lane> {
        self.lane_of_slot.get(&slot(entity)).map(|&index| &self.lanes[index])
    }

    /// Takes in an entity that was spawned, or that the run began with.
    pub fn admit(&mut self, cx: &mut Context<'_>, scene: Scene<'_>, entity: Entity) {
        let party = self.party(scene, cx.texts, entity);
        self.parties[party].spawned += 1;
        self.count_in(cx, scene.world, party, entity);
        self.lane_of_slot.remove(&slot(entity));
        let Some(index) = self.find_lane(cx.texts, scene, party, entity) else {
            self.parties[party].is_crowd = true;
            return;
        };
        self.lane_of_slot.retain(|_, lane| *lane != index);
        self.lane_of_slot.insert(slot(entity), index);
        self.lanes[index].reread(cx, scene.world, entity);
        self.lanes[index].spans.set_dead(cx, false);
    }

    fn count_in(&mut self, cx: &mut Context<'_>, world: &World, party: usize, entity: Entity) {
        self.parties[party].offer(cx, world, entity);
        self.recount(cx, world, party, entity);
    }

    fn recount(&mut self, cx: &Context<'_>, world: &World, party: usize, entity: Entity) {
        let index = entity.index() as usize;
        if index >= self.alive.len() {
            self.alive.resize(index + 1, false);
        }
        let was_alive = std::mem::replace(&mut self.alive[index], world.is_alive(entity));
        self.parties[party].add_living(cx.now, i64::from(self.alive[index]) - i64::from(was_alive));
    }

    /// The lane that the entity's namesake left, or a new one if it deserves one.
    fn find_lane(
        &mut self,
        texts: &mut Texts,
        scene: Scene<'_>,
        party: usize,
        entity: Entity,
    ) -> Option<usize> {
        let member = scene.directory.member(entity);
        let size = member.map_or(1, |member| scene.directory.group(member.group).size);
        let most = if size > SMALL_PARTY { EXAMPLES } else { SMALL_PARTY };
        if member.is_some_and(|member| member.number as usize > most) {
            return None;
        }
        let is_vacant = |lane: &Lane| lane.is_for(party, member) && lane.occupant.is_none();
        if let Some(vacant) = self.lanes.iter().position(is_vacant) {
            return Some(vacant);
        }
        let kin = self.lanes.iter().filter(|lane| lane.party == party);
        if self.lanes.len() >= MOST_LANES || kin.clone().count() >= most {
            return None;
        }
        let label = scene.directory.name(entity);
        let name = match kin.filter(|lane| member.is_some() && lane.member == member).count() {
            0 => label,
            namesakes => format!("{label} ({})", namesakes + 1),
        };
        let template = scene.world.template(entity).map_or("", |id| scene.world.rules().name(id));
        self.lanes.push(Lane {
            name: texts.intern(&name),
            template: texts.intern(template),
            party,
            gauges: Gauges::default(),
            spans: Spans::default(),
            member,
            occupant: None,
            share: Share::default(),
        });
        Some(self.lanes.len() - 1)
    }

    pub fn record(&mut self, cx: &mut Context<'_>, scene: Scene<'_>, event: &Event) {
        let Some(entity) = event.entity() else { return };
        self.record_in_party(cx, scene, entity, event);
        let Some(&index) = self.lane_of_slot.get(&slot(entity)) else { return };
        let lane = &mut self.lanes[index];
        match *event.detail() {
            Detail::AttributeChanged { attribute, before, after, .. } => {
                if let Some(slot) = cx.charted.slot(attribute) {
                    lane.gauges.change(cx.now, &mut lane.share, slot, [before, after]);
                }
            }
            Detail::Restored { .. } => {
                lane.reread(cx, scene.world, entity);
                lane.spans.reconcile(cx, scene.world, entity);
            }
            Detail::Despawned { .. } => lane.reread(cx, scene.world, entity),
            _ => lane.spans.record(cx, scene.world, event),
        }
    }

    fn record_in_party(
        &mut self,
        cx: &mut Context<'_>,
        scene: Scene<'_>,
        entity: Entity,
        event: &Event,
    ) {
        use EventKind::*;
        let party = self.party(scene, cx.texts, entity);
        if let Detail::AttributeChanged { attribute, before, after, .. } = *event.detail()
            && let Some(slot) = cx.charted.slot(attribute)
        {
            self.parties[party].change(cx.now, entity, slot, [before, after]);
        }
        match event.kind() {
            Applied | Reapplied | StacksDropped | Expired | Removed | Died | Revived => {
                self.parties[party].reread_effects(cx, scene.world, entity);
            }
            Restored | Despawned => self.parties[party].reread(cx, scene.world, entity),
            _ => {}
        }
        if matches!(event.kind(), Died | Revived | Restored | Despawned) {
            self.recount(cx, scene.world, party, entity);
        }
    }

    /// Reads the values that regeneration has moved, and brings every curve up to now.
    pub fn poll(&mut self, now: Moment, charted: &Charted, world: &World) {
        self.parties.iter_mut().for_each(|party| party.poll(now, charted, world));
        for lane in &mut self.lanes {
            let Some(entity) = lane.occupant else { continue };
            lane.gauges.drift(&mut lane.share, &charted.read(world, entity));
            lane.gauges.plot(now);
        }
    }

    /// Finds everybody again in a world that was replaced or rolled back.
    pub fn resettle(&mut self, cx: &mut Context<'_>, scene: Scene<'_>) {
        self.parties.iter_mut().for_each(|party| party.clear(cx));
        self.party_of_group.clear();
        self.alive.clear();
        let former = std::mem::take(&mut self.lane_of_slot);
        let mut occupants = vec![None; self.lanes.len()];
        for entity in scene.world.entities() {
            let (party, member) =
                (self.party(scene, cx.texts, entity), scene.directory.member(entity));
            self.count_in(cx, scene.world, party, entity);
            let own = former.get(&slot(entity)).copied().into_iter();
            let fits =
                |&lane: &usize| occupants[lane].is_none() && self.lanes[lane].is_for(party, member);
            if let Some(lane) = own.chain(0..self.lanes.len()).find(fits) {
                occupants[lane] = Some(entity);
                self.lane_of_slot.insert(slot(entity), lane);
            }
        }
        for (lane, occupant) in self.lanes.iter_mut().zip(occupants) {
            if let Some(entity) = occupant {
                lane.reread(cx, scene.world, entity);
                lane.spans.reconcile(cx, scene.world, entity);
            } else {
                lane.occupant = None;
                lane.gauges.jump(cx.now, &mut lane.share, &[None; MOST_ATTRIBUTES]);
                lane.spans.finish(cx.now);
            }
        }
    }

    /// Takes in the entities of a loaded world.
    pub fn begin(&mut self, cx: &mut Context<'_>, scene: Scene<'_>) {
        scene.world.entities().for_each(|entity| self.admit(cx, scene, entity));
        for lane in &mut self.lanes {
            if let Some(entity) = lane.occupant {
                lane.spans.reconcile(cx, scene.world, entity);
            }
        }
    }
}
