//! One direction of a simulated network.

use massforge::Time;
use oorandom::Rand32;

/// How a network treats each packet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Weather {
    /// The milliseconds that it takes, at least and at most.
    pub(super) delay: [u32; 2],
    pub(super) percent_lost: u32,
    pub(super) percent_repeated: u32,
}

#[derive(Debug)]
pub(super) struct Channel<T> {
    weather: Weather,
    random: Rand32,
    /// Each with its time of arrival.
    under_way: Vec<(Time, T)>,
}

impl<T: Clone> Channel<T> {
    pub(super) fn new(weather: Weather, seed: u64) -> Self {
        Self { weather, random: Rand32::new(seed), under_way: Vec::new() }
    }

    pub(super) fn send(&mut self, now: Time, packet: T) {
        let Weather { delay: [least, most], percent_lost, percent_repeated } = self.weather;
        let copies = 1 + usize::from(self.random.rand_range(0..100) < percent_repeated);
        let is_lost = self.random.rand_range(0..100) < percent_lost;
        for packet in std::iter::repeat_n(packet, if is_lost { 0 } else { copies }) {
            let delay = Time::from_millis(self.random.rand_range(least..most + 1).into());
            self.under_way.push((now + delay, packet));
        }
        self.under_way.sort_by_key(|(arrival, _)| *arrival);
    }

    pub(super) fn receive(&mut self, now: Time) -> Option<T> {
        let has_arrived = self.under_way.first().is_some_and(|(arrival, _)| *arrival <= now);
        has_arrived.then(|| self.under_way.remove(0).1)
    }
}
