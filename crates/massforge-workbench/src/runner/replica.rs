//! Replays a scenario with a replica behind a link, to verify replication or to measure it.

use std::ops::ControlFlow;

use massforge::Time;
use massforge_net::{MAX_INTEREST, ServerError};

use super::observer::{Comparison, Disturbance, Replay};
use super::state::Runner;
use crate::error::Error;
use crate::link::{Bandwidth, Link, Purpose};
use crate::scenario::Step;

impl Runner<'_> {
    pub(super) fn verify_replica(&mut self) -> Result<(), Error> {
        let (_, result) = self.replay_linked(Purpose::Verify)?;
        self.conclude(Replay { disturbance: Disturbance::Replica, result });
        Ok(())
    }

    /// Plays again for a replica that sees so many entities, and tells observers what it was sent.
    /// A replica that differs from the server has no figures, and fails the play.
    ///
    /// # Errors
    /// If that is more than a client can see, or the play stops.
    pub fn measure_bandwidth(&mut self, entities: usize) -> Result<Option<Bandwidth>, Error> {
        if entities > MAX_INTEREST {
            return Err(Error::new(ServerError::TooManyEntities));
        }
        let (bandwidth, result) = self.replay_linked(Purpose::Measure(entities))?;
        if let Comparison::Diverged(_) = result {
            self.conclude(Replay { disturbance: Disturbance::Replica, result });
            return Ok(None);
        }
        self.tell(|observer, scene| observer.measured(scene, &bandwidth));
        Ok(Some(bandwidth))
    }

    fn replay_linked(&self, purpose: Purpose) -> Result<(Bandwidth, Comparison), Error> {
        let mut runner = self.again(Vec::new());
        self.start.map(|start| runner.resume(start)).transpose()?;
        runner.link = Some(Box::new(Link::new(&runner.world, purpose, self.seed)));
        // The link cuts time otherwise. Under a budget that can stop a play, which is no fault of a replica's.
        let played = runner.play();
        if purpose != Purpose::Verify {
            played?;
        }
        let mut link = runner.link.take().expect("a play keeps its link");
        let bandwidth = link.finish(&mut runner.world);
        let located = link.failure.map(|it| Box::new(self.scenario.document.locate(it)));
        Ok((bandwidth, located.map_or(Comparison::Agreed, Comparison::Diverged)))
    }

    /// Gives the link, if there is one, its turn after a step or a frame.
    pub(super) fn replicate(&mut self, at: &Step, elapsed: Time) {
        if let Some(link) = &mut self.link {
            link.pass(&mut self.world, &at.path, elapsed);
        }
    }

    /// Spends a frame in as many calls as the link, if there is one, asks for.
    pub(super) fn between_packets(
        &mut self,
        at: &Step,
        frame: Time,
        mut spend: impl FnMut(&mut Self, Time) -> Result<ControlFlow<()>, Error>,
    ) -> Result<(), Error> {
        let mut spent = Time::ZERO;
        loop {
            let stride =
                self.link.as_ref().map_or(frame, |link| link.stride(spent)).min(frame - spent);
            let flow = spend(self, stride)?;
            self.replicate(at, stride);
            spent += stride;
            if spent == frame || flow.is_break() {
                return Ok(());
            }
        }
    }
}
