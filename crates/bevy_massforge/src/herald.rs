//! Telling the game of one event, in each of the ways that it has asked for.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use massforge::{EventKind, EventKinds, Rules};

use crate::cues::{Cues, GameplayCue};
use crate::events::{Damaged, Died, GameplayEvent, Healed, Shown, Trigger, trigger_if_observed};
use crate::gameplay::Gameplay;
use crate::labels::KnownLabels;
use crate::observed;
use crate::projectiles::Launched;
use crate::replays::Replays;

#[derive(SystemParam)]
pub(crate) struct Writers<'w> {
    all: MessageWriter<'w, GameplayEvent>,
    damaged: MessageWriter<'w, Damaged>,
    healed: MessageWriter<'w, Healed>,
    died: MessageWriter<'w, Died>,
    cues: MessageWriter<'w, GameplayCue>,
    pub(crate) launched: MessageWriter<'w, Launched>,
}

impl Writers<'_> {
    #[inline(always)]
    pub(crate) fn write_typed(&mut self, told: &GameplayEvent) {
        write(&mut self.damaged, told);
        write(&mut self.healed, told);
        write(&mut self.died, told);
    }
}

/// Something for observers, kept until the world is free for them.
pub(crate) enum Notice {
    Event(GameplayEvent, [Option<Trigger>; 2]),
    Cue(GameplayCue),
    Launched(Launched),
}

impl Notice {
    pub(crate) fn trigger(self, world: &mut World) {
        match self {
            Self::Event(told, triggers) => {
                triggers.into_iter().flatten().for_each(|trigger| trigger(world, &told));
            }
            Self::Cue(cue) => world.trigger(cue),
            Self::Launched(launched) => world.trigger(launched),
        }
    }
}

/// What the game has ever observed.
#[derive(Default)]
pub(crate) struct Audience {
    /// Bevy counts the key of an event among its components, so a first observer raises their number.
    components: usize,
    /// The kinds that reach some observer.
    kinds: EventKinds,
    /// By the code of a kind: for `GameplayEvent`, and for the kind's own event.
    triggers: Vec<[Option<Trigger>; 2]>,
    has_cues: bool,
}

/// The latest events of the inspected entity, oldest first.
#[cfg(feature = "inspector")]
#[derive(Default)]
pub(crate) struct History {
    pub(crate) of: Option<Entity>,
    pub(crate) events: std::collections::VecDeque<GameplayEvent>,
}

#[cfg(feature = "inspector")]
impl History {
    const LENGTH: usize = 40;

    fn note(&mut self, told: &GameplayEvent) {
        if self.of == Some(told.entity)
            && !told.replayed
            && usual_kinds().contains(told.event.kind())
        {
            if self.events.len() == Self::LENGTH {
                self.events.pop_front();
            }
            self.events.push_back(told.clone());
        }
    }
}

/// All but the most frequent.
pub(crate) fn usual_kinds() -> EventKinds {
    use EventKind::{AttributeChanged, Pulse, Spawned, TagChanged};
    EventKinds::ALL.without(Pulse | Spawned | AttributeChanged | TagChanged)
}

#[derive(Resource)]
pub(crate) struct Herald {
    published: EventKinds,
    /// The kinds that are published under their own type alone.
    typed: EventKinds,
    pub(crate) audience: Audience,
    cues: Cues,
    /// The kinds that give cues; none unless those are published.
    cued: EventKinds,
    pub(crate) labels: KnownLabels,
    pub(crate) replays: Replays,
    #[cfg(feature = "inspector")]
    pub(crate) history: History,
}

impl Herald {
    pub(crate) fn new(published: EventKinds, typed: EventKinds, rules: &Rules) -> Self {
        Self {
            published,
            typed,
            audience: Audience::default(),
            cues: Cues::new(rules),
            cued: EventKinds::NONE,
            labels: KnownLabels::default(),
            replays: Replays::default(),
            #[cfg(feature = "inspector")]
            history: History::default(),
        }
    }

    pub(crate) fn follow_rules(&mut self, rules: &Rules) {
        self.cues = Cues::new(rules);
        self.cued = self.cues().map_or(EventKinds::NONE, Cues::kinds);
    }

    pub(crate) fn cues(&self) -> Option<&Cues> {
        self.published.contains(EventKind::Cue).then_some(&self.cues)
    }

    pub(crate) fn wanted(&self) -> EventKinds {
        let wanted = self.published | self.typed | self.audience.kinds | self.cued;
        #[cfg(feature = "inspector")]
        if self.history.of.is_some() {
            return wanted | usual_kinds();
        }
        wanted
    }

    /// `None` if it cannot have changed.
    pub(crate) fn new_audience(&self, world: &World) -> Option<Audience> {
        let components = world.components().len();
        if components == self.audience.components {
            return None;
        }
        let any = trigger_if_observed::<GameplayEvent>(world);
        let triggers = |kind| {
            [any.filter(|_| self.published.contains(kind)), observed::trigger_for(kind, world)]
        };

        let is_observed = |&kind: &EventKind| triggers(kind).iter().any(Option::is_some);
        Some(Audience {
            components,
            kinds: EventKinds::ALL.iter().filter(is_observed).collect(),
            triggers: EventKinds::ALL.iter().map(triggers).collect(),
            has_cues: world.event_key::<GameplayCue>().is_some(),
        })
    }

    /// The kinds whose events need nothing but [`Writers::write_typed`].
    pub(crate) fn only_typed(&self) -> EventKinds {
        #[cfg(feature = "inspector")]
        if self.history.of.is_some() {
            return EventKinds::NONE;
        }
        let others = self.published | self.audience.kinds | self.cued;
        if self.replays.is_needed() { EventKinds::NONE } else { self.typed.without(others) }
    }

    #[inline]
    pub(crate) fn tell(
        &mut self,
        mut told: GameplayEvent,
        gameplay: &Gameplay,
        writers: &mut Writers,
        notices: &mut Vec<Notice>,
    ) {
        let kind = told.event.kind();
        told.replayed = self.replays.is_needed() && self.replays.note(&told.event);
        #[cfg(feature = "inspector")]
        self.history.note(&told);
        if self.audience.kinds.contains(kind) {
            notices.push(Notice::Event(told.clone(), self.audience.triggers[kind.code() as usize]));
        }
        if self.cued.contains(kind)
            && !told.replayed
            && let Some(cue) = self.cues.of_event(&told, gameplay)
        {
            notices.extend(self.audience.has_cues.then(|| Notice::Cue(cue.clone())));
            writers.cues.write(cue);
        }
        if (self.published | self.typed).contains(kind) {
            writers.write_typed(&told);
        }
        if self.published.contains(kind) {
            writers.all.write(told);
        }
    }
}

#[inline(always)]
fn write<E: Shown + Message>(writer: &mut MessageWriter<E>, told: &GameplayEvent) {
    if let Some(message) = E::from_event(told) {
        writer.write(message);
    }
}
