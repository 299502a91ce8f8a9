//! The bars of one entity's lane: its casts, its effects and the times that it lay dead.

use massforge::{Detail, Entity, Event, InstanceHandle, Lifecycle, World};
use serde::Serialize;

use super::context::{Context, Entry, Text};
use super::series::Moment;

/// What the lanes may hold between them. A bar costs `BAR`, and a pulse or a change of stacks 1.
pub const BUDGET: u32 = 70_000;
const BAR: u32 = 8;
pub const MOST_DEATHS: usize = 50;
const UNFINISHED: &str = "unfinished";

#[derive(Clone, Debug, Serialize)]
pub struct Span {
    name: Text,
    start: Moment,
    end: Moment,
    /// The source of an effect, the target of a cast, or the killer.
    other: Option<Text>,
    event: Option<Entry>,
    stacks: Vec<(Moment, u32)>,
    pulses: Vec<Moment>,
    /// Why it ended, unless it ran its course.
    ending: Option<&'static str>,
}

impl Span {
    fn new(cx: &mut Context<'_>, name: &str) -> Self {
        let (name, start, end) = (cx.texts.intern(name), cx.now, cx.now);
        let (other, event, ending) = (cx.other, cx.entry, Some(UNFINISHED));
        Self { name, start, end, other, event, ending, stacks: Vec::new(), pulses: Vec::new() }
    }

    fn set_stacks(&mut self, now: Moment, stacks: u32) {
        self.stacks.pop_if(|last| last.0 == now);
        if self.stacks.last().is_none_or(|last| last.1 != stacks) {
            self.stacks.push((now, stacks));
        }
    }
}

/// Spans of one kind, and the handle of each that has not ended.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent, bound = "")]
struct Track<Handle> {
    spans: Vec<Span>,
    #[serde(skip)]
    open: Vec<(Handle, usize)>,
}

impl<Handle> Default for Track<Handle> {
    fn default() -> Self {
        Self { spans: Vec::new(), open: Vec::new() }
    }
}

impl<Handle: Copy + PartialEq> Track<Handle> {
    fn begin(&mut self, cx: &mut Context<'_>, handle: Handle, name: &str) {
        if self.get(handle).is_none() {
            *cx.spent += BAR;
            self.open.push((handle, self.spans.len()));
            self.spans.push(Span::new(cx, name));
        }
    }

    fn get(&mut self, handle: Handle) -> Option<&mut Span> {
        let &(_, index) = self.open.iter().find(|open| open.0 == handle)?;
        self.spans.get_mut(index)
    }

    fn amend(&mut self, cx: &mut Context<'_>, handle: Handle, change: impl FnOnce(&mut Span)) {
        if let Some(span) = self.get(handle) {
            *cx.spent += 1;
            change(span);
        }
    }

    fn end(&mut self, now: Moment, handle: Handle, ending: Option<&'static str>) {
        if let Some(span) = self.get(handle) {
            (span.end, span.ending) = (now, ending);
        }
        self.open.retain(|open| open.0 != handle);
    }

    fn break_off(&mut self, now: Moment) {
        self.open.drain(..).for_each(|(_, index)| self.spans[index].end = now);
    }

    /// Makes the open spans those that are `running`. Handles may have changed, so names match them.
    fn reconcile<'a>(
        &mut self,
        cx: &mut Context<'_>,
        running: impl IntoIterator<Item = (Handle, &'a str)>,
    ) {
        let mut former = self.open.clone();
        self.break_off(cx.now);
        for (handle, name) in running {
            let text = cx.texts.intern(name);
            match former.iter().position(|&(_, index)| self.spans[index].name == text) {
                Some(found) => self.open.push((handle, former.remove(found).1)),
                None => self.begin(cx, handle, name),
            }
        }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Spans {
    casts: Track<Lifecycle>,
    effects: Track<InstanceHandle>,
    deaths: Track<()>,
    #[serde(skip)]
    pub lost_deaths: bool,
}

impl Spans {
    pub fn record(&mut self, cx: &mut Context<'_>, world: &World, event: &Event) {
        let (now, rules) = (cx.now, world.rules());
        match *event.detail() {
            Detail::Died { .. } => self.set_dead(cx, true),
            Detail::Revived { .. } => self.set_dead(cx, false),
            _ if *cx.spent >= BUDGET => {}
            Detail::Applied { effect, instance, stacks, .. } => {
                self.effects.begin(cx, instance, rules.name(effect));
                self.effects.amend(cx, instance, |span| span.set_stacks(now, stacks));
            }
            Detail::Reapplied { instance, stacks, .. }
            | Detail::StacksDropped { instance, stacks, .. } => {
                self.effects.amend(cx, instance, |span| span.set_stacks(now, stacks));
            }
            Detail::Pulse { instance, .. } => {
                self.effects.amend(cx, instance, |span| span.pulses.push(now));
            }
            Detail::Expired { instance, .. } => self.effects.end(now, instance, None),
            Detail::Removed { instance, reason, .. } => {
                self.effects.end(now, instance, Some(reason.name()));
            }
            Detail::Activated { ability, lifecycle, .. } => {
                self.casts.begin(cx, lifecycle, rules.name(ability));
            }
            Detail::ChannelPulse { lifecycle, .. } => {
                self.casts.amend(cx, lifecycle, |span| span.pulses.push(now));
            }
            Detail::Completed { lifecycle, .. } => self.casts.end(now, lifecycle, None),
            Detail::Cancelled { lifecycle, reason, .. } => {
                self.casts.end(now, lifecycle, Some(reason.name()));
            }
            _ => {}
        }
    }

    /// Catches up with an entity that changed with no events, as in a restore or a rollback.
    pub fn reconcile(&mut self, cx: &mut Context<'_>, world: &World, entity: Entity) {
        self.set_dead(cx, world.exists(entity) && !world.is_alive(entity));
        if *cx.spent >= BUDGET {
            return;
        }
        let (now, rules) = (cx.now, world.rules());
        self.casts
            .reconcile(cx, world.cast(entity).map(|it| (it.lifecycle, rules.name(it.ability))));
        self.effects
            .reconcile(cx, world.effects(entity).map(|it| (it.instance, rules.name(it.effect))));
        for status in world.effects(entity) {
            self.effects.amend(cx, status.instance, |span| span.set_stacks(now, status.stacks));
        }
    }

    pub fn set_dead(&mut self, cx: &mut Context<'_>, dead: bool) {
        if !dead {
            self.deaths.end(cx.now, (), None);
        } else if self.deaths.spans.len() < MOST_DEATHS {
            self.deaths.begin(cx, (), "dead");
        } else {
            self.lost_deaths |= self.deaths.open.is_empty();
        }
    }

    /// Ends the casts and effects that are running.
    pub fn break_off(&mut self, now: Moment) {
        self.casts.break_off(now);
        self.effects.break_off(now);
    }

    pub fn finish(&mut self, now: Moment) {
        self.break_off(now);
        self.deaths.break_off(now);
    }
}
