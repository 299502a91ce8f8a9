//! A client's estimate of the server's clock.
//!
//! It runs at exactly the server's rate, and is corrected only when it leaves a wide band. To steer it
//! all the time would cost a cooldown of whole frames one frame more.

use massforge::{Number, Time};

use crate::wire::{Echo, Head};

/// How far behind its aim the clock may be, and how far ahead, in real time.
const SLACK: Time = Time::from_millis(25);
const BAND: Time = Time::from_millis(250);
/// From this far beyond the band it is set back, and not only stopped for a while.
const LOST: Time = Time::from_secs(1);

fn scaled(time: Time, rate: Number) -> Time {
    let flicks = i128::from(time.flicks()) * i128::from(rate.millionths())
        / i128::from(Number::ONE.millionths());
    Time::from_flicks(i64::try_from(flicks).unwrap_or(i64::MAX))
}

fn divided(time: Time, parts: i64) -> Time {
    Time::from_flicks(time.flicks() / parts)
}

#[derive(Debug, Default)]
pub(super) struct Clock {
    /// The real time that has passed.
    pub(super) real: Time,
    /// The game time that the replica shows.
    pub(super) shown: Time,
    /// The game time that is to pass before that moves on.
    pause: Time,
    /// That of the last packet, and the same run on since.
    last: Time,
    since_last: Time,
    rate: Number,
    /// How far `shown` should be ahead of a packet that arrives.
    aim: Time,
    pub(super) round_trip: Option<Time>,
    /// When each recent reply was sent, by its number.
    replies: Vec<Time>,
    last_echo: Option<u64>,
}

impl Clock {
    pub(super) fn advance(&mut self, elapsed: Time) {
        let passed = scaled(elapsed, self.rate);
        let paused = passed.min(self.pause);
        self.real += elapsed;
        self.since_last += passed;
        self.pause = self.pause - paused;
        self.shown += passed - paused;
    }

    pub(super) fn server_time(&self) -> Time {
        self.since_last + scaled(divided(self.round_trip.unwrap_or_default(), 2), self.rate)
    }

    pub(super) fn note_reply(&mut self, number: u64) {
        self.replies.resize(Echo::NUMBERS as usize, self.real);
        self.replies[(number % Echo::NUMBERS) as usize] = self.real;
    }

    /// A client that `acts` shows the time at which its requests would arrive, and any other the server's.
    pub(super) fn hear(&mut self, head: &Head, acts: bool) {
        if let Some(Echo { reply, held }) = head.echo.filter(|it| self.last_echo != Some(it.reply))
            && let Some(&sent) = self.replies.get(reply as usize)
        {
            let sample = (self.real - sent - held).max(Time::ZERO);
            let mean = self.round_trip.unwrap_or(sample);
            (self.round_trip, self.last_echo) =
                (Some(mean + divided(sample - mean, 8)), Some(reply));
        }
        let lead = divided(self.round_trip.unwrap_or_default(), if acts { 1 } else { 2 });
        let went_back = head.time < self.last;
        (self.last, self.since_last, self.rate) = (head.time, head.time, head.rate);
        self.aim = scaled(lead, self.rate);
        let error = self.shown - head.time - self.aim;
        let excess = error - scaled(BAND, self.rate);
        self.pause = excess.max(Time::ZERO);
        if went_back
            || self.shown < head.time
            || error + scaled(SLACK, self.rate) < Time::ZERO
            || excess > scaled(LOST, self.rate)
        {
            (self.shown, self.pause) = (head.time + self.aim, Time::ZERO);
        }
    }

    /// Moves ahead, as far as the band allows, because a request ran that much later than it was shown.
    /// Returns how far.
    pub(super) fn lead_by(&mut self, lateness: Time) -> Time {
        let room = self.last + self.aim + scaled(BAND, self.rate) - self.shown;
        let step = lateness.min(room).max(Time::ZERO);
        self.shown += step;
        step
    }
}
