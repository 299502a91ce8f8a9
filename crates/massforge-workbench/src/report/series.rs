//! Values over time, in bounded memory.

use massforge::Time;
use serde::{Serialize, Serializer};

use crate::text::rounded;

/// The points that a curve holds before it is thinned.
const MOST_POINTS: usize = 4000;
/// The bars of the overview before they are merged in pairs.
const MOST_BARS: usize = 240;

/// A time in the report. Unlike a world's clock, it never goes back. It is written as seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(pub Time);

impl Moment {
    fn since(self, earlier: Self) -> f64 {
        self.0.flicks().saturating_sub(earlier.0.flicks()) as f64
    }
}

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0.as_secs_number().to_f64())
    }
}

/// Points joined by straight lines. Two at one moment make a jump, and `None` makes a gap.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Curve {
    points: Vec<(Moment, Option<f64>)>,
    #[serde(skip)]
    pub thinned: bool,
}

impl Curve {
    pub fn push(&mut self, now: Moment, value: Option<f64>) {
        let point = (now, value.map(rounded));
        if let [.., older, last] = self.points[..]
            && (older.0 == now || older.1 == last.1 && last.1 == point.1)
        {
            self.points.pop();
        }
        if self.points.last() != Some(&point) {
            self.points.push(point);
        }
        if self.points.len() > MOST_POINTS {
            self.thin(MOST_POINTS / 2);
        }
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    pub fn varies(&self) -> bool {
        let mut values = self.points.iter().filter_map(|point| point.1);
        values.next().is_some_and(|first| values.any(|value| value != first))
    }

    /// Keeps at most `most` points: the first, lowest, highest and last of equal stretches of time.
    pub fn thin(&mut self, most: usize) {
        let [(start, _), .., (end, _)] = self.points[..] else { return };
        if self.points.len() <= most {
            return;
        }
        let stretches = (most / 4).max(1) as f64;
        let stretch =
            |at: Moment| (at.since(start) * stretches / (end.since(start) * 1.001)) as u64;
        let kept = self.points.chunk_by(|a, b| stretch(a.0) == stretch(b.0)).flat_map(|points| {
            let value = |index: &usize| points[*index].1.unwrap_or(f64::NEG_INFINITY);
            let order = |a: &usize, b: &usize| value(a).total_cmp(&value(b));
            let all = 0..points.len();
            let picks = [Some(0), all.clone().min_by(order), all.clone().max_by(order)];
            all.filter(move |&index| picks.contains(&Some(index)) || index + 1 == points.len())
                .map(|index| points[index])
        });
        self.points = kept.collect();
        self.thinned = true;
    }
}

/// The two ways that the report counts time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    Play,
    /// It runs only in fights.
    Fights,
}

/// What each [`Clock`] shows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clocks {
    pub play: Moment,
    pub fights: Moment,
}

/// A count, summed over the time that it held, by each clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct Integral {
    level: i64,
    since: Clocks,
    in_play: f64,
    in_fights: f64,
}

impl Integral {
    pub fn add(&mut self, now: Clocks, change: i64) {
        *self = Self {
            level: self.level + change,
            since: now,
            in_play: self.until(now, Clock::Play),
            in_fights: self.until(now, Clock::Fights),
        };
    }

    pub fn until(&self, now: Clocks, clock: Clock) -> f64 {
        let (area, elapsed) = match clock {
            Clock::Play => (self.in_play, now.play.since(self.since.play)),
            Clock::Fights => (self.in_fights, now.fights.since(self.since.fights)),
        };
        area + self.level as f64 * elapsed
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Bar {
    pub damage: f64,
    pub healing: f64,
}

/// Damage and healing in each of equal steps of time.
#[derive(Debug, Serialize)]
pub struct Activity {
    step: Moment,
    bars: Vec<Bar>,
}

impl Default for Activity {
    fn default() -> Self {
        Self { step: Moment(Time::from_millis(25)), bars: Vec::new() }
    }
}

impl Activity {
    /// The damage and the healing of the step that holds `now`. A step includes its end.
    pub fn at(&mut self, now: Moment) -> &mut Bar {
        let index = loop {
            let index = (now.0.flicks() - 1).max(0) / self.step.0.flicks();
            if index < MOST_BARS as i64 {
                break index as usize;
            }
            let sum = |pair: &[Bar]| Bar {
                damage: pair.iter().map(|bar| bar.damage).sum(),
                healing: pair.iter().map(|bar| bar.healing).sum(),
            };
            self.bars = self.bars.chunks(2).map(sum).collect();
            self.step = Moment(Time::from_flicks(self.step.0.flicks() * 2));
        };
        if index >= self.bars.len() {
            self.bars.resize(index + 1, Bar::default());
        }
        &mut self.bars[index]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn second(second: i64) -> Moment {
        Moment(Time::from_secs(second))
    }

    #[test]
    fn a_long_curve_stays_small_and_keeps_its_extremes_and_ends() {
        let mut curve = Curve::default();
        for at in 0..100_000 {
            let value = if at == 777 { -50 } else { at % 7 };
            curve.push(second(at), Some(value as f64));
        }
        curve.thin(100);
        assert!(curve.len() <= 100 && curve.thinned);
        for point in [(0, 0.0), (777, -50.0), (99_999, 4.0)] {
            assert!(curve.points.contains(&(second(point.0), Some(point.1))), "{point:?}");
        }
    }

    #[test]
    fn merging_bars_loses_nothing() {
        let mut activity = Activity::default();
        (0..10_000).for_each(|at| activity.at(second(at * at)).damage += 1.0);
        assert!(activity.bars.len() <= MOST_BARS);
        assert_eq!(activity.bars.iter().map(|bar| bar.damage).sum::<f64>(), 10_000.0);
    }
}
