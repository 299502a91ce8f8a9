//! The C ABI of massforge. Its interface is `include/massforge.h`, which is generated from this
//! source; Rust programs use the `massforge` crate instead.
//!
//! Every pointer arrives as one of the types in `pointers`, which only a foreign caller can make and
//! which carry that caller's promises. All the `unsafe` code is there, and where `callbacks`
//! calls out.

#![allow(unsafe_code)]
#![deny(clippy::undocumented_unsafe_blocks)]

mod actions;
mod callbacks;
mod clock;
mod entities;
mod events;
mod hud;
mod ids;
mod pointers;
mod requests;
mod rules;
mod saves;
mod status;
mod values;
mod world;
