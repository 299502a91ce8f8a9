//! The runtime, through its public API. What a scenario can check is among the program's cases.

mod abilities;
mod allocation;
mod bars;
mod bounds;
mod calls;
mod clock;
mod equipment;
mod events;
mod game;
mod gate;
mod holdings;
mod host;
mod inspection;
mod labels;
mod listener;
mod payloads;
mod places;
mod regeneration;
mod scheduler;
mod stacking;
mod tickets;
