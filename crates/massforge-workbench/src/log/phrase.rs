//! Events in words.

use anstyle::{AnsiColor, Style};
use massforge::{Detail, Event, EventKind, Number, Origin, World};

use crate::runner::Scene;
use crate::text::grouped;

pub const QUIET: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

pub fn style(kind: EventKind) -> Style {
    match kind {
        EventKind::Damaged => BAD,
        EventKind::Died => BAD.bold(),
        EventKind::Healed | EventKind::Revived => GOOD,
        EventKind::Refused | EventKind::Cancelled | EventKind::Warning => {
            AnsiColor::Yellow.on_default()
        }
        EventKind::Activated | EventKind::Executed => AnsiColor::Cyan.on_default(),
        _ => Style::new(),
    }
}

pub fn origin(world: &World, origin: Option<Origin>) -> Option<&str> {
    match origin? {
        Origin::Effect(effect) => Some(world.rules().name(effect)),
        Origin::Ability(ability) => Some(world.rules().name(ability)),
        _ => None,
    }
}

/// ` from mira's fireball`, or as much of that as is known.
pub fn credit(preposition: &str, other: Option<&str>, origin: Option<&str>) -> String {
    match (other, origin) {
        (Some(other), Some(origin)) => format!(" {preposition} {other}'s {origin}"),
        (Some(one), None) | (None, Some(one)) => format!(" {preposition} {one}"),
        (None, None) => String::new(),
    }
}

/// `, 5 absorbed`, or nothing for none.
pub fn aside(amount: Number, what: &str) -> String {
    if amount == Number::ZERO { String::new() } else { format!(", {} {what}", grouped(amount)) }
}

/// ` (spell, critical)`, or nothing for none.
fn labels(world: &World, event: &Event) -> String {
    let names = Vec::from_iter(event.labels().iter().map(|&label| world.name(label)));
    if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) }
}

/// What the event's entity did or suffered.
pub fn sentence(scene: Scene<'_>, event: &Event) -> String {
    let other = event.other().filter(|&other| Some(other) != event.entity());
    let other = other.map(|other| scene.directory.name(other));
    let (world, other) = (scene.world, other.as_deref());
    let (rules, origin) = (world.rules(), origin(world, event.origin()));
    let (from, on) = (credit("from", other, origin), credit("on", other, None));
    let what = origin.unwrap_or("an action");
    let is_summon = || event.entity().is_some_and(|it| scene.directory.is_summon(it));
    let stacked = |stacks| if stacks == 1 { what.to_owned() } else { format!("{what} ×{stacks}") };
    match *event.detail() {
        Detail::Reapplied { stacks: 1, .. } => {
            format!("has {what} renewed{}", credit("by", other, None))
        }
        Detail::Applied { stacks, .. } | Detail::Reapplied { stacks, .. } => {
            format!("gains {}{}", stacked(stacks), credit("from", other, None))
        }
        Detail::StacksDropped { stacks, .. } => format!("is down to {what} ×{stacks}"),
        Detail::Pulse { number, .. } => format!("has pulse {number} of {what}"),
        Detail::Expired { effect, .. } => format!("loses {} (expired)", rules.name(effect)),
        Detail::Removed { effect, reason, .. } => {
            format!("loses {} ({reason})", rules.name(effect))
        }
        Detail::Refused { reason, .. } => format!("is refused {what} ({reason})"),
        Detail::Damaged { kind, amount, absorbed, overkill, .. } => {
            let kind = kind.map_or("damage", |kind| rules.name(kind));
            format!(
                "takes {} {kind}{}{from}{}{}",
                grouped(amount),
                labels(world, event),
                aside(absorbed, "absorbed"),
                aside(overkill, "overkill")
            )
        }
        Detail::Healed { amount, overheal, .. } => {
            format!(
                "heals {}{}{from}{}",
                grouped(amount),
                labels(world, event),
                aside(overheal, "overheal")
            )
        }
        Detail::Died { .. } => format!("dies{}", credit("to", other, origin)),
        Detail::Revived { .. } => format!("is revived{}", credit("by", other, origin)),
        Detail::Activated { .. } => format!("begins {what}{on}"),
        Detail::Executed { lifecycle, .. } if world.lifecycle(lifecycle).is_some() => {
            format!("channels {what}{on}")
        }
        Detail::Executed { .. } => format!("uses {what}{on}"),
        Detail::ChannelPulse { number, .. } => format!("channels pulse {number} of {what}{on}"),
        Detail::Completed { .. } => format!("completes {what}"),
        Detail::Cancelled { reason, .. } => format!("breaks off {what} ({reason})"),
        Detail::Spawned { .. } if is_summon() => {
            format!("is summoned{}", credit("by", other, origin))
        }
        Detail::Despawned { .. } if is_summon() => "leaves".to_owned(),
        Detail::Launched { effect, .. } => {
            format!("launches {}{}", rules.name(effect), credit("at", other, None))
        }
        Detail::Delivered { .. } if event.entity().is_none() => format!("{what} lands"),
        Detail::Delivered { .. } => format!("is reached{}", credit("by", other, origin)),
        Detail::Lapsed { .. } => format!("has {what} lapse"),
        Detail::Restored { .. } => "is restored".to_owned(),
        Detail::Cue { cue, .. } => format!("shows {}", world.name(cue)),
        Detail::Warning { warning, .. } => format!("warning: {}", warning.description()),
        Detail::Raised { event, .. } => format!("raises {}", rules.name(event)),
        Detail::Crossed { attribute, level, entered, .. } => {
            let way = if entered { "passes" } else { "comes back from" };
            format!("{} {way} the threshold at {}", rules.name(attribute), grouped(level))
        }
        Detail::AttributeChanged { attribute, before, after, .. } => {
            format!("{} {} → {}", rules.name(attribute), grouped(before), grouped(after))
        }
        Detail::TagChanged { tag, before, after, .. } => {
            format!("tag {} {before} → {after}", world.name(tag))
        }
        _ => event.kind().name().replace('_', " "),
    }
}
