//! The queues' turns in a pass.

use super::Stage;
use crate::gameplay::Run;
use crate::outcome::{Outcome, TicketStatus};
use crate::state::{Queue, Request, Work};

/// Runs, under the budget, the requests that were in the queue when its turn began.
pub(super) fn serve(stage: &mut impl Stage, queue: Queue) {
    let Run { rules, state, .. } = stage.run();
    let last = state.requests.last_ticket;
    for _ in 0..rules.limits.queue_budget {
        let Some(request) = stage.run().state.requests.pop(queue, last) else { break };
        stage.cause(|run| fulfil(run, &request));
    }
}

fn fulfil(run: &mut Run, Request { ticket, work }: &Request) {
    run.scratch.work += 1;
    let result = match work {
        Work::Action(step, call) => run.perform(step, *call),
        Work::Restore(request) => run.restore(request).map(|_| Outcome::default()),
        Work::Use(request) => match run.use_ability(request, Some(*ticket)) {
            // An accepted use finishes its own ticket, when it ends.
            Ok(_) => return,
            Err(reason) => Err(reason),
        },
    };
    run.finish_ticket(
        *ticket,
        work.subject(),
        result.map_or_else(TicketStatus::Refused, TicketStatus::Completed),
    );
}

pub(super) fn handle_deaths(stage: &mut impl Stage, budget: &mut u32) {
    let waiting = stage.run().state.requests.deaths.len().min(*budget as usize);
    *budget -= waiting as u32;
    for _ in 0..waiting {
        stage.cause(|run| {
            run.scratch.work += 1;
            if let Some(corpse) = run.state.requests.deaths.pop_front() {
                run.handle_death(corpse);
            }
        });
    }
}
