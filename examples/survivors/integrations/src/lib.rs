//! Tests of bevy_massforge with the crates that games use beside it.

#[cfg(test)]
mod ggrs;
#[cfg(test)]
mod inspector;
#[cfg(test)]
mod replicon;
#[cfg(test)]
mod scenes;

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/bevy-multiplayer.md")]
struct Guide;
