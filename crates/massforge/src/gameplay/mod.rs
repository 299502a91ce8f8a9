//! What an action does.
//!
//! Work is done in causes: one direct call, request, pulse, expiry or cast boundary, with all its
//! consequences. Between causes the state is complete, and only then does the listener run.

mod abilities {
    pub(super) mod activation;
    pub(super) mod casts;
    pub(super) mod cooldowns;
    pub(super) mod permission;
}

mod combat {
    pub(super) mod death;
    pub(super) mod hits;
}

mod effects {
    pub(super) mod admission;
    pub(super) mod application;
    pub(super) mod links;
    pub(super) mod payloads;
    pub(super) mod pulses;
    pub(super) mod removal;
    pub(super) mod timing;
    pub(super) mod triggers;
}

mod entities {
    pub(super) mod clocks;
    pub(super) mod population;
    pub(super) mod settle;
    pub(super) mod together;
    pub(super) mod tuning;
    pub(super) mod writes;
}

mod execution {
    pub(super) mod aliases;
    pub(super) mod callbacks;
    pub(super) mod chain;
    pub(super) mod dispatch;
    pub(super) mod evaluator;
    pub(super) mod foresight;
    pub(super) mod frame;
    pub(super) mod host;
    pub(super) mod interpreter;
    pub(super) mod run;
    pub(super) mod transcript;
}

pub(crate) use effects::pulses::DueInstances;
pub(crate) use entities::population::Birth;
pub(crate) use entities::settle::Change;
pub(crate) use entities::tuning::Tuning;
pub(crate) use execution::aliases::{Aliases, HandleKind, NO_HANDLE};
pub(crate) use execution::evaluator::Evaluator;
pub(crate) use execution::frame::{Attribution, Bindings, Frame};
pub use execution::host::{Context, WorldView};
pub use execution::run::ActionContext;
pub(crate) use execution::run::{CATCH_UP, Callbacks, Hearing, Run, Scratch};
pub(crate) use execution::transcript::{Answer, Answers, Question, Script, Transcript};
