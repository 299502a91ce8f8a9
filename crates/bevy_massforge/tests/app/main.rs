//! The plugin in a real headless `App`.

mod areas;
#[cfg(feature = "asset")]
mod assets;
mod calls;
mod clock;
mod cues;
mod equipment;
mod events;
mod game;
mod lifetimes;
mod mechanics;
mod mirrors;
mod projectiles;
mod recordings;
mod rollback;
mod saves;
