//! How events reach the host: the buffer, the listener and observers.

use rustc_hash::FxHashMap;

use super::World;
use crate::events::{Drain, Event, EventKind, EventKinds};
use crate::gameplay::Hearing;
use crate::handles::{Lifecycle, LifecycleNumber};
use crate::ids::AttributeId;
use crate::outcome::Refusal;

type Callback = Box<dyn FnMut(&mut World, &Event) + Send + Sync>;
type Observer = Box<dyn FnMut(&Event) + Send + Sync>;

/// The events of a use after its activation, and the one that ends a use without one of its own.
const OBSERVED: [EventKind; 5] = [
    EventKind::Executed,
    EventKind::ChannelPulse,
    EventKind::Completed,
    EventKind::Cancelled,
    EventKind::Restored,
];

#[derive(Default)]
pub(super) struct Audience {
    /// What the listener asks for. Empty if there is none.
    kinds: EventKinds,
    /// Taken out while it runs.
    listener: Option<Callback>,
    observers: FxHashMap<LifecycleNumber, Vec<Observer>>,
}

impl World {
    /// Chooses the kinds of event that are buffered for [`drain_events`](Self::drain_events). At first none is.
    pub fn record_events(&mut self, kinds: impl Into<EventKinds>) {
        self.events.recorded = kinds.into();
    }

    /// The kinds of event that are buffered.
    pub fn recorded_events(&self) -> EventKinds {
        self.events.recorded
    }

    /// Raises [`EventKind::AttributeChanged`] only for these attributes, or with `None` for all, as at first.
    pub fn watch_attributes(&mut self, attributes: Option<&[AttributeId]>) {
        let follow = |&id| self.rules.0.attributes.follow(id).unwrap_or(id);
        self.events.watched = attributes.map(|ids| ids.iter().map(follow).collect());
    }

    /// Takes the buffered events, oldest first.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// world.record_events(EventKind::Damaged | EventKind::Died);
    /// world.perform(&Action::damage(130).on(orc).by(mage))?;
    /// let [hit, death] = &Vec::from_iter(world.drain_events())[..] else { panic!() };
    /// assert!(matches!(hit.detail(), Detail::Damaged { overkill, .. } if overkill.to_int() == 30));
    /// assert_eq!((death.entity(), death.other(), death.cause()), (Some(orc), Some(mage), Some(hit.id())));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn drain_events(&mut self) -> Drain<'_> {
        self.events.drain(self.state.world, self.state.entities.keys())
    }

    /// Takes the oldest buffered events, at most `limit` of them, and says how many. The rest stay.
    ///
    /// ```
    /// use massforge::{EventKind, Rules, World};
    ///
    /// let rules = Rules::from_toml("templates.orc = {}")?;
    /// let mut world = World::new(&rules, 0);
    /// world.record_events(EventKind::Spawned);
    /// world.spawn_batch(rules.template("orc")?, 5)?;
    /// assert_eq!(world.drain_first(3, |event| println!("{:?}", event.entity())), 3);
    /// assert_eq!(world.drain_events().len(), 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn drain_first(&mut self, limit: usize, visit: impl FnMut(&Event)) -> usize {
        self.events.take(limit, self.state.world, self.state.entities.keys(), visit)
    }

    /// The buffered events, oldest first, left where they are so that the world can be asked about each.
    #[inline]
    pub fn peek_events(&self) -> impl Iterator<Item = Event> {
        self.events.peek(self.state.world, self.state.entities.keys())
    }

    /// How many events wait to be drained.
    pub fn buffered_events(&self) -> usize {
        self.events.buffered()
    }

    /// How many events of a kind have been raised, recorded or not. A rollback does not lower it.
    pub fn event_count(&self, kind: EventKind) -> u64 {
        self.events.count(kind)
    }

    /// How many events have been lost to a buffer that was at `event_capacity`.
    pub fn dropped_events(&self) -> u64 {
        self.events.dropped()
    }

    /// Sets the one listener, which hears these kinds of event after each direct call, request,
    /// pulse, expiry or cast boundary.
    ///
    /// It sees complete state and may call back into the world. The events that it causes reach it
    /// after it returns, and time that it passes is banked for the next call.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// world.set_listener(EventKind::Died, |world, death| {
    ///     death.entity().into_iter().for_each(|corpse| _ = world.despawn(corpse));
    /// });
    /// world.perform(&Action::damage(100).on(orc))?;
    /// assert!(!world.exists(orc));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn set_listener(
        &mut self,
        kinds: impl Into<EventKinds>,
        listener: impl FnMut(&mut World, &Event) + Send + Sync + 'static,
    ) {
        self.audience.kinds = kinds.into();
        self.audience.listener = Some(Box::new(listener));
        self.update_heard();
    }

    /// Drops the listener.
    pub fn clear_listener(&mut self) {
        self.audience.kinds = EventKinds::NONE;
        self.audience.listener = None;
        self.update_heard();
    }

    /// Shows the remaining events of one cast or channel to a callback, and drops it after the last.
    ///
    /// # Errors
    /// [`Refusal::Stale`] if the use has ended, or is another world's.
    pub fn observe(
        &mut self,
        lifecycle: Lifecycle,
        observer: impl FnMut(&Event) + Send + Sync + 'static,
    ) -> Result<(), Refusal> {
        self.running(lifecycle).ok_or(Refusal::Stale)?;
        self.audience.observers.entry(lifecycle.number).or_default().push(Box::new(observer));
        self.update_heard();
        Ok(())
    }

    pub(super) fn update_heard(&mut self) {
        let observed = OBSERVED.into_iter().filter(|_| !self.audience.observers.is_empty());
        let hosts = self.audience.kinds | observed.collect::<EventKinds>();
        self.events.heard = hosts | self.understudy().map_or(EventKinds::NONE, |it| it.kinds);
    }

    /// Drops, without a call, the observers of the uses that `keep` rejects.
    pub(super) fn retain_observers(
        &mut self,
        keep: impl Fn(&crate::state::State, LifecycleNumber) -> bool,
    ) {
        self.audience.observers.retain(|&lifecycle, _| keep(&self.state, lifecycle));
        self.update_heard();
    }

    pub(super) fn tell_audience(&mut self) {
        let (mut restored, was_live) = (false, self.set_live(false));
        while let Some(unheard) = self.events.unheard.pop_front() {
            let place = if self.session.is_some() { self.note_place(&unheard) } else { None };
            let depth = unheard.depth;
            let event = self.events.to_event(unheard, self.state.world, self.state.entities.keys());
            self.scratch.hearing = Some(Hearing { event: event.id(), depth });
            restored |= event.kind() == EventKind::Restored;
            self.tell_observers(&event);
            if self.audience.kinds.contains(event.kind())
                && let Some(mut listener) = self.audience.listener.take()
            {
                listener(self, &event);
                // It may have replaced or cleared itself.
                if self.audience.kinds != EventKinds::NONE {
                    self.audience.listener.get_or_insert(listener);
                }
            }
            place.into_iter().for_each(|place| self.react(place));
        }
        self.scratch.hearing = None;
        self.set_live(was_live);
        if restored {
            self.drop_idle_observers();
        }
    }

    fn tell_observers(&mut self, event: &Event) {
        let Some(Lifecycle { number, .. }) = event.detail().lifecycle() else { return };
        let Some(observers) = self.audience.observers.get_mut(&number) else { return };
        observers.iter_mut().for_each(|observer| observer(event));
        if matches!(event.kind(), EventKind::Completed | EventKind::Cancelled) {
            self.audience.observers.remove(&number);
            self.update_heard();
        }
    }
}
