//! What only a few events have. It is kept behind a pointer, since a frame may copy a million events.

use std::collections::VecDeque;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::handles::Point;
use crate::ids::{Input, Label};
use crate::number::Number;
use crate::rules::Labels;

pub(crate) type CueInputs = SmallVec<[(Input, Number); 4]>;

/// The inputs and place of a cue, a launch or a delivery, or the labels of a hit or a heal.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Attachment {
    pub(crate) inputs: CueInputs,
    pub(crate) place: Option<Point>,
    pub(crate) labels: Labels,
}

/// `None` in place of an empty one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Attached(Option<Arc<Attachment>>);

impl Attached {
    pub(crate) const NONE: Self = Self(None);

    #[inline(always)]
    pub(super) fn get(&self) -> Option<&Attachment> {
        self.0.as_deref()
    }
}

/// An `Arc`'s own drop takes its address, which would keep each event that is read out of registers.
impl Drop for Attached {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn release(_: Arc<Attachment>) {}

        if let Some(attachment) = self.0.take() {
            release(attachment);
        }
    }
}

impl Attachment {
    fn is_empty(&self) -> bool {
        self.inputs.is_empty() && self.place.is_none() && self.labels.is_empty()
    }

    pub(crate) fn attached(self) -> Attached {
        Attached((!self.is_empty()).then(|| Arc::new(self)))
    }
}

/// The attachments that have been given out, oldest first. Each is used again once its events are
/// gone, so that a steady frame allocates nothing.
#[derive(Debug, Default)]
pub(crate) struct Attachments(VecDeque<Arc<Attachment>>);

impl Attachments {
    /// Beyond so many, one that the host holds on to is left to it.
    const MOST: usize = 1 << 17;

    #[inline(always)]
    pub(crate) fn of_labels(&mut self, labels: &[Label]) -> Attached {
        if labels.is_empty() { Attached::NONE } else { self.share_labels(labels) }
    }

    #[inline(never)]
    fn share_labels(&mut self, labels: &[Label]) -> Attached {
        self.share(Attachment { labels: Labels::from_slice(labels), ..Attachment::default() })
    }

    /// Equal attachments in a row get one pointer.
    pub(crate) fn share(&mut self, attachment: Attachment) -> Attached {
        if attachment.is_empty() {
            return Attached::NONE;
        }
        if self.0.back().is_none_or(|latest| **latest != attachment) {
            let is_full = self.0.len() >= Self::MOST;
            let spare = self.0.pop_front_if(|oldest| is_full || Arc::strong_count(oldest) == 1);
            let mut fresh = spare.unwrap_or_default();
            *Arc::make_mut(&mut fresh) = attachment;
            self.0.push_back(fresh);
        }
        Attached(self.0.back().cloned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(x: i32) -> Attachment {
        Attachment { place: Some(Point::new(x, 0, 0)), ..Attachment::default() }
    }

    #[test]
    fn one_is_reused_only_once_its_events_are_gone() {
        let mut pool = Attachments::default();
        let kept = pool.share(at(1));
        (2..6).for_each(|x| _ = pool.share(at(x)));
        assert_eq!(kept, at(1).attached());
        drop(kept);
        (6..60).for_each(|x| assert_eq!(pool.share(at(x)), at(x).attached()));
        assert_eq!(pool.0.len(), 5);
    }
}
