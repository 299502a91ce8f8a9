//! A span of time, and the calls that it is cut into.

use massforge::Time;

/// Which of the world's two calls moves time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    Tick,
    Advance,
}

#[derive(Debug)]
pub struct TimeStep {
    pub pace: Pace,
    pub span: Time,
    /// The longest delta of one call, which is above zero.
    pub frame: Option<Time>,
    pub times: u32,
}

impl TimeStep {
    /// Even a span of no time is one call.
    pub(super) fn frames_in_span(&self) -> u64 {
        let flicks = |time: Time| time.flicks().unsigned_abs();
        self.frame.map_or(1, |frame| flicks(self.span).div_ceil(flicks(frame)).max(1))
    }

    /// The delta of each call.
    pub fn deltas(&self) -> impl Iterator<Item = Time> {
        let frame = self.frame.unwrap_or(self.span);
        (0..self.times).flat_map(move |_| {
            (0..self.frames_in_span()).scan(self.span, move |left, _| {
                let delta = frame.min(*left);
                *left = *left - delta;
                Some(delta)
            })
        })
    }
}
