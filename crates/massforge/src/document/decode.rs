//! Deserialises any type from a tree, and goes on past mistakes so as to find them all.
//!
//! Serde stops at the first error. So the value that caused it is marked, and the whole is read
//! again with a stand-in for that value, or without it if the stand-in is refused too. An unknown
//! key is read as the key that it resembles, so that one typo does not make other things look wrong.

use serde::de::DeserializeOwned;

use super::findings::{Doubts, Findings};
use super::reader::Reader;
use super::tree::Node;
use crate::diagnostics::{At, Report};

/// How many values all the readings together may visit before the search is given up.
const VISIT_BUDGET: usize = 5_000_000;

pub(super) struct Decoded<T> {
    /// With stand-ins for its mistakes, if it could be read at all.
    pub(super) value: Option<T>,
    /// With paths that start at the node.
    pub(super) report: Report,
    pub(super) doubts: Doubts,
}

/// Reads a node as if it did not have the keys in `except`.
pub(super) fn decode<T: DeserializeOwned>(node: &Node, except: &[&str]) -> Decoded<T> {
    let findings = Findings::default();
    let value = loop {
        let reader = Reader { node, at: At::Root, except, findings: &findings };
        match reader.read(std::marker::PhantomData::<T>) {
            Ok(value) => break Some(value),
            Err(_) if findings.repair(node).is_some() || findings.is_full() => break None,
            Err(_) if findings.visits() > VISIT_BUDGET => {
                findings.give_up();
                break None;
            }
            Err(_) => {}
        }
    };
    let (report, doubts) = findings.finish();
    Decoded { value, report, doubts }
}
