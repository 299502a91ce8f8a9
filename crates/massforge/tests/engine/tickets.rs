//! The promise: every request can be followed to its end, and finished ones do not pile up.

use massforge::{Action, CancelReason, EventKind, Refusal, TicketStatus, Use};

use crate::game::{Game, Shared};

const BEAM: &str = r#"
    abilities.beam = { targeting = "other", cast = "1s", channel = "2s", pulses = 2, uninterruptible = true }
    templates.mage.abilities = ["beam"]
"#;

#[test]
fn a_request_reports_what_the_direct_call_would() {
    let mut game = Game::new("");
    let [unit] = game.units();
    game.record_events(EventKind::RequestDone);
    let tickets = [150, 1].map(|amount| game.queue(Action::damage(amount).on(unit)).unwrap());
    assert_eq!(game.ticket(tickets[0]), Some(TicketStatus::Pending));
    game.flush();
    let Some(TicketStatus::Completed(outcome)) = game.ticket(tickets[0]) else { panic!() };
    assert_eq!(outcome.amount.to_int(), 100);
    assert_eq!(game.ticket(tickets[1]), Some(TicketStatus::Refused(Refusal::Dead)));
    assert_eq!(game.kinds().len(), 2);
}

#[test]
fn a_use_runs_until_its_channel_ends() {
    let mut game = Game::new(BEAM);
    let (mage, [foe]) = (game.make("mage"), game.units());
    let usage = Use::new(game.ability("beam"), mage).on(foe);
    let [first, second] = [(); 2].map(|()| game.queue_use(&usage).unwrap());
    game.wait("2s");
    let Some(TicketStatus::Running(lifecycle)) = game.ticket(first) else { panic!() };
    assert_eq!(game.lifecycle(lifecycle), game.cast(mage));
    assert_eq!(game.ticket(second), Some(TicketStatus::Refused(Refusal::Busy)));
    game.wait("1s");
    assert!(matches!(game.ticket(first), Some(TicketStatus::Completed(_))));
    assert_eq!((game.lifecycle(lifecycle), game.cancel_ticket(first)), (None, Err(Refusal::Stale)));
}

#[test]
fn a_cancelled_ticket_says_why() {
    type Ending = fn(&mut Game, massforge::Ticket, [massforge::Entity; 2]);
    let endings: [(Ending, CancelReason); 5] = [
        (|game, ticket, _| game.cancel_ticket(ticket).unwrap(), CancelReason::Withdrawn),
        (|game, _, [mage, _]| _ = game.act(Action::damage(100).on(mage)), CancelReason::CasterDied),
        (|game, _, [_, foe]| _ = game.act(Action::damage(100).on(foe)), CancelReason::TargetDied),
        (|game, _, [mage, _]| game.despawn(mage).unwrap(), CancelReason::CasterDespawned),
        (|game, _, [_, foe]| game.despawn(foe).unwrap(), CancelReason::TargetDespawned),
    ];
    for (end, reason) in endings {
        let mut game = Game::new(BEAM);
        let (mage, [foe]) = (game.make("mage"), game.units());
        let usage = Use::new(game.ability("beam"), mage).on(foe);
        let ticket = game.queue_use(&usage).unwrap();
        game.flush();
        end(&mut game, ticket, [mage, foe]);
        game.wait("5s");
        assert_eq!(game.ticket(ticket), Some(TicketStatus::Cancelled(reason)));
        assert_eq!(game.event_count(EventKind::Executed), 0);
    }
}

#[test]
fn a_withdrawn_request_never_runs_and_frees_its_place() {
    let mut game = Game::new("limits.queue_capacity = 2");
    let [unit] = game.units();
    let [first, _] = [1, 2].map(|amount| game.queue(Action::damage(amount).on(unit)).unwrap());
    assert_eq!(game.queue(Action::damage(4).on(unit)), Err(Refusal::QueueFull));
    game.cancel_ticket(first).unwrap();
    game.queue(Action::damage(8).on(unit)).unwrap();
    game.flush();
    assert_eq!(game.health(unit), 90);
    assert_eq!(game.ticket(first), Some(TicketStatus::Cancelled(CancelReason::Withdrawn)));
}

#[test]
fn only_the_latest_finished_tickets_are_kept() {
    let mut game = Game::new("");
    let [unit] = game.units();
    let mut tickets = Vec::new();
    for _ in 0..=65_536 {
        tickets.push(game.queue(Action::heal(0).on(unit)).unwrap());
        game.flush();
    }
    assert!(game.ticket(tickets[0]).is_none() && game.ticket(tickets[1]).is_some());
}

#[test]
fn an_observer_sees_its_own_use_and_is_dropped_with_it() {
    let mut game = Game::new(BEAM);
    let (mages, [foe]) = (game.crowd("mage", 2), game.units());
    let lifecycle = game.begin("beam", mages[0], foe);
    game.begin("beam", mages[1], foe);
    let seen = Shared::default();
    let sink = seen.clone();
    game.observe(lifecycle, move |event| sink.push(event.kind())).unwrap();
    game.wait("9s");
    use EventKind::{ChannelPulse, Completed, Executed};
    assert_eq!(seen.take(), [Executed, ChannelPulse, ChannelPulse, Completed]);
    assert!(seen.is_released());
    assert_eq!(game.observe(lifecycle, |_| {}), Err(Refusal::Stale));
}
