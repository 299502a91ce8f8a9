//! The runtime, through its public API. What a scenario can check is among the program's cases.

mod abilities;
mod allocation;
mod bars;
mod bounds;
mod calls;
mod clock;
mod events;
mod game;
mod gate;
mod holdings;
mod host;
mod inspection;
mod listener;
mod regeneration;
mod scheduler;
mod stacking;
mod tickets;
