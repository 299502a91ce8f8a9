//! A client's side of replication: a world that shows what it is told, and runs no gameplay.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::World;
use crate::events::{Attached, Detail, Event, EventId, EventRecord};
use crate::gameplay::Context;
use crate::handles::{Entity, HostKey, Row, Who};
use crate::ids::{AttributeId, Tag};
use crate::image::{self, Alias, BadImage, Shown, Word};
use crate::number::Number;
use crate::rules::{Rules, Visibility};
use crate::state::State;
use crate::symbols::NameError;
use crate::time::Time;

/// A world whose entities are as their latest images say. Its timers and regeneration run with its
/// clock, but nothing in it pulses, expires or dies until an image says so.
///
/// ```
#[doc = include_str!("../example.txt")]
/// use massforge::replication::{Alias, Mirror, Sight};
///
/// let (mut mirror, mut image) = (Mirror::new(&rules), Vec::new());
/// let see = |entity| Some(Sight { alias: Alias::of(entity), audience: Visibility::Everyone });
/// world.perform(&Action::damage(30).on(orc))?;
/// world.image(orc, see, &mut image);
/// mirror.show(Alias::of(orc), &image)?;
/// assert_eq!(mirror.world().attribute(mirror.entity(Alias::of(orc)), health), Some(70.into()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Mirror {
    pub(super) world: World,
    /// Where predictions are played.
    pub(super) rehearsal: World,
    /// By row.
    pub(super) entries: Vec<Entry>,
    /// The summons whose summoners have yet to come.
    orphans: Vec<Who>,
    events: Vec<Event>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Entry {
    pub(super) image: Vec<Word>,
    shown: Shown,
    /// The last entity with a key that left the row, whose events may be late.
    departed: Option<(Who, HostKey)>,
}

/// What a game shows of an entity in bars and icons.
struct Readings {
    values: Vec<(AttributeId, Number)>,
    tags: BTreeMap<Tag, u32>,
}

impl Mirror {
    /// An empty one, at time zero.
    pub fn new(rules: &Rules) -> Self {
        let [mut world, rehearsal] = [(); 2].map(|()| World::new(rules, 0));
        world.unrecorded().state_mut().is_mirror = true;
        Self { world, rehearsal, entries: Vec::new(), orphans: Vec::new(), events: Vec::new() }
    }

    /// The world, for queries.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Drops every entity and takes up these rules. The time and the functions stay.
    pub fn restart(&mut self, rules: &Rules) {
        let State { world, clock, last_event, .. } = *self.world.state;
        // A mirror cannot refuse its server's rules, and a server refuses those whose IDs clash.
        _ = rules.0.succeed(&self.world.rules.0);
        let symbols = rules.0.symbols.with_those_of(&self.world.state.symbols);
        let symbols = symbols.unwrap_or_else(|_| Arc::clone(&rules.0.symbols));
        self.world.change_rules(rules);
        self.rehearsal.change_rules(rules);
        let empty = State::new(&rules.0, 0);
        *self.world.unrecorded().state_mut() =
            State { world, clock, last_event, symbols, is_mirror: true, ..empty };
        self.entries.clear();
        self.orphans.clear();
    }

    /// As [`World::define_function`], for queries and predictions.
    ///
    /// # Errors
    /// If the rules do not declare it.
    pub fn define_function(
        &mut self,
        name: &str,
        function: impl Fn(&Context<'_>, &[Number]) -> Number + Send + Sync + 'static,
    ) -> Result<(), NameError> {
        let function = Arc::new(function);
        [&mut self.world, &mut self.rehearsal].into_iter().try_for_each(|world| {
            let function = Arc::clone(&function);
            world.define_function(name, move |context, arguments| function(context, arguments))
        })
    }

    /// Moves the clock, either way.
    pub fn set_time(&mut self, time: Time) {
        self.world.unrecorded().state_mut().clock.now = time.clamp(Time::ZERO, Time::LAST);
    }

    /// The handle that an alias has or had here.
    pub fn entity(&self, alias: Alias) -> Entity {
        Entity { who: alias.who(), world: self.world.state.world }
    }

    /// The circle that an entity's image was made for, or `None` for a stale handle.
    pub fn audience(&self, entity: Entity) -> Option<Visibility> {
        self.world.view().row(entity).map(|row| self.entries[row.index()].shown.audience)
    }

    /// Whether a mirror with these rules would [show](Self::show) an image.
    ///
    /// # Errors
    /// If it is not an entity's image under those rules.
    pub fn check(rules: &Rules, image: &[Word]) -> Result<(), BadImage> {
        image::check(&rules.0, image)
    }

    /// Whether a mirror with these rules would [raise](Self::raise) the event of an image.
    ///
    /// # Errors
    /// If it is not an event's image under those rules.
    pub fn check_event(rules: &Rules, image: &[Word]) -> Result<(), BadImage> {
        let (mut symbols, world) = (Arc::clone(&rules.0.symbols), crate::handles::WorldId::NONE);
        image::read_event(&rules.0, &mut symbols, world, image).map(drop)
    }

    /// Makes an entity as its image says, in place of any other with its index. If it was there already,
    /// each value and tag that this changes raises an event.
    ///
    /// # Errors
    /// If the alias is out of range, or the image fails its [check](Self::check). Nothing has changed then.
    pub fn show(&mut self, alias: Alias, image: &[Word]) -> Result<Entity, BadImage> {
        Alias::from_bits(alias.to_bits()).ok_or(BadImage("an alias is out of range"))?;
        Self::check(&self.world.rules, image)?;
        self.show_checked(alias.who(), image);
        Ok(self.entity(alias))
    }

    pub(super) fn show_checked(&mut self, who: Who, image: &[Word]) {
        let (row, is_new) = (who.row, self.world.state.entities.find(who).is_none());
        self.entries.resize_with(self.entries.len().max(row.index() + 1), Entry::default);
        if is_new {
            self.vacate(row);
        }
        let before = (!is_new).then(|| self.read(row, image));
        let mut world = self.world.unrecorded();
        let (rules, state) = world.rules_and_state();
        let (shown, entry) =
            (image::install(rules, state, who, image), &mut self.entries[row.index()]);
        image.clone_into(&mut entry.image);
        if std::mem::replace(&mut entry.shown, shown).summoner != shown.summoner {
            state.links.leave_summoner(row);
            self.orphans.push(who);
        }
        if is_new || self.orphans.last() == Some(&who) {
            self.link_summons();
        }
        before.into_iter().for_each(|before| self.report(who, &before));
    }

    fn link_summons(&mut self) {
        let mut world = self.world.unrecorded();
        let (state, entries) = (world.state_mut(), &self.entries);
        self.orphans.retain(|&summon| {
            let summoner = entries[summon.row.index()].shown.summoner;
            let rows = state.entities.find(summon).map(|row| (row, state.entities.find(summoner)));
            if let Some((summon, Some(summoner))) = rows {
                state.links.set_summoner(summon, summoner);
            }
            matches!(rows, Some((_, None))) && !summoner.is_nobody()
        });
    }

    /// Takes an entity away, if it is here. Its handle is stale from now on.
    pub fn hide(&mut self, alias: Alias) {
        self.world.state.entities.find(alias.who()).into_iter().for_each(|row| self.vacate(row));
    }

    fn vacate(&mut self, row: Row) {
        let mut world = self.world.unrecorded();
        let (rules, state) = world.rules_and_state();
        let entry = &mut self.entries[row.index()];
        let departed = state.entities.key(row).map(|key| (state.entities.who(row), key));
        *entry = Entry { departed: departed.or(entry.departed), ..Entry::default() };
        image::clear(rules, state, row);
        state.links.forget(row);
    }

    /// All that the next image may change.
    fn read(&self, row: Row, next: &[Word]) -> Readings {
        let (view, last) = (self.world.view(), &self.entries[row.index()].image);
        let regenerating = view.regeneration(row).iter().map(|rule| rule.attribute);
        let stored = image::values_in(view.rules, last).chain(image::values_in(view.rules, next));
        let mut attributes = Vec::from_iter(stored.chain(regenerating));
        attributes.sort_unstable_by_key(|id| id.index());
        attributes.dedup();
        let values = attributes.into_iter().map(|id| (id, view.current(row, id))).collect();
        Readings { values, tags: self.tags(row) }
    }

    fn tags(&self, row: Row) -> BTreeMap<Tag, u32> {
        let State { tags, symbols, .. } = &*self.world.state;
        let all = tags.of(row).flat_map(|count| symbols.lineage(count.tag.0)).map(Tag);
        all.map(|tag| (tag, tags.count(row, tag, symbols))).collect()
    }

    fn report(&mut self, who: Who, earlier: &Readings) {
        for &(attribute, before) in &earlier.values {
            let after = self.world.view().current(who.row, attribute);
            if after != before {
                self.announce(who, Detail::AttributeChanged { attribute, before, after });
            }
        }
        let present = self.tags(who.row);
        let lost = earlier.tags.keys().filter(|tag| !present.contains_key(tag));
        for &tag in lost.chain(present.keys()) {
            let [before, after] =
                [&earlier.tags, &present].map(|it| it.get(&tag).copied().unwrap_or(0));
            if after != before {
                self.announce(who, Detail::TagChanged { tag, before, after });
            }
        }
    }

    fn announce(&mut self, entity: Who, detail: Detail) {
        let (time, id, other) = (self.world.time(), EventId::default(), Who::NOBODY);
        let record =
            EventRecord { time, id, cause_distance: None, origin: None, entity, other, detail };
        self.push(Event::bare(record, Attached::NONE, self.world.state.world));
    }

    fn push(&mut self, mut event: Event) {
        let keys = [event.record.entity, event.record.other].map(|who| {
            let departed = self.entries.get(who.row.index()).and_then(|entry| entry.departed);
            let departed = departed.filter(|&(former, _)| former == who).map(|(_, key)| key);
            self.world.state.entities.key_of(who).or(departed)
        });
        event.keys = keys.into();
        event.record.id = EventId(self.world.state.last_event.0 + 1);
        self.world.unrecorded().state_mut().last_event = event.record.id;
        self.events.push(event);
    }

    /// Raises the event of an image. It gets this world's next ID, and has no cause.
    ///
    /// # Errors
    /// If the image fails its [check](Self::check_event), or the server has used over 65,536 names
    /// that the rules do not mention.
    pub fn raise(&mut self, image: &[Word]) -> Result<(), BadImage> {
        let mut world = self.world.unrecorded();
        let (rules, state) = world.rules_and_state();
        let event = image::read_event(rules, &mut state.symbols, state.world, image)?;
        self.push(event);
        Ok(())
    }

    /// Takes the events so far, oldest first.
    pub fn drain_events(&mut self) -> impl Iterator<Item = Event> {
        self.events.drain(..)
    }
}
