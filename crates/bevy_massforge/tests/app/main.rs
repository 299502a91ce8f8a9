//! The plugin in a real headless `App`.

mod areas;
#[cfg(feature = "asset")]
mod assets;
mod calls;
mod clock;
mod events;
mod game;
mod lifetimes;
mod mechanics;
mod mirrors;
mod saves;
