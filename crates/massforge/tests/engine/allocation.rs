//! The promise: a steady frame and a HUD query allocate nothing, and a long game does not grow.

use std::collections::VecDeque;

use allocation_counter::measure;
use massforge::{Action, Entity, EventKind, HostKey, Spawn, Time, Use};

use crate::game::Game;

const RULES: &str = r#"
    attributes.speed = { default = 10, thresholds = [{ below = 9, tags = ["slow"] }] }
    attributes.mana = { min = 0, max = 50, thresholds = [{ above = 40, tags = ["full"] }] }
    cooldown_groups.global = "1s"
    effects.rot = { duration = "random(10, 30)", period = "7s", on_pulse = [{ damage = 4 }], stacking = { limit = 3, expiry = "each" } }
    effects.chill = { duration = "random(20, 60)", tags = ["state.cold"], modifiers = [{ attribute = "speed", percent = -30 }], on_expire = [{ apply = "chill" }] }
    effects.blessing = { duration = "1h" }
    effects.thorns = { duration = "infinite", triggers = [{ event = "damaged", when = "owner.health > 0", actions = [{ heal = 1 }, { cue = "spark", inputs = { size = "amount" } }] }] }
    abilities.bolt = { targeting = "other", cast = "500ms", groups = ["global"], cost.mana = 5, on_execute = [{ apply = "rot" }, { damage = 55 }] }
    templates.mage = { abilities = ["bolt"], effects = ["chill", "thorns", "blessing"], on_death = "despawn", regen = [{ attribute = "mana", per_second = 20 }] }
"#;

const TICKETS_A_TURN: u64 = 4;

/// Mages who spawn, fight, refresh their buffs and die without end.
struct Arena {
    game: Game,
    mages: VecDeque<Entity>,
    turns: u64,
}

impl Arena {
    fn new(size: usize) -> Self {
        let mut game = Game::new(RULES);
        game.record_events(EventKind::Damaged | EventKind::Cue);
        Self { mages: game.crowd("mage", size).into(), game, turns: 0 }
    }

    fn play(&mut self, turns: u64, frame: Time) {
        let game = &mut self.game;
        let (bolt, blessing) = (game.ability("bolt"), game.effect("blessing"));
        let template = game.rules().template("mage").unwrap();
        for turn in self.turns..self.turns + turns {
            let next = self.mages.pop_front().filter(|&mage| game.exists(mage));
            let mage = next
                .unwrap_or_else(|| game.spawn(Spawn::new(template).key(HostKey(turn))).unwrap());
            game.queue_use(&Use::new(bolt, mage).on(self.mages[turn as usize % 3])).unwrap();
            for _ in 0..TICKETS_A_TURN - 1 {
                game.queue(Action::refresh(blessing).on(mage)).unwrap();
            }
            self.mages.push_back(mage);
            game.advance(frame).unwrap();
            game.drain_events();
        }
        self.turns += turns;
    }
}

#[test]
fn a_day_of_spawning_death_refresh_and_tickets_keeps_memory_flat() {
    const TURNS: u64 = 86_400 / 3;
    let mut arena = Arena::new(4);
    let frame = Time::from_secs(3);
    // By then, as many tickets have finished as are ever remembered.
    let warming = measure(|| arena.play(TURNS * 2 / 3, frame));
    let steady = measure(|| arena.play(TURNS / 3, frame));
    assert_eq!(arena.game.time(), Time::from_secs(86_400));
    assert!(arena.game.event_count(EventKind::Despawned) > 1000);
    assert!(steady.bytes_current * 100 < warming.bytes_current, "{steady:?} after {warming:?}");
    assert!(steady.count_total < 10, "{steady:?}");
}

#[test]
fn hud_queries_allocate_nothing() {
    let mut arena = Arena::new(8);
    arena.play(100, Time::from_millis(100));
    let (game, mut seen) = (&arena.game, 0);
    let (bolt, mana) = (game.ability("bolt"), game.attr("mana"));
    let counts = measure(|| {
        for mage in game.entities() {
            seen += game.buff_bar(mage, None).count()
                + game.tags(mage).count()
                + game.action_bar(mage, None).count();
            let usable = game.can_use(&Use::new(bolt, mage).on(arena.mages[0]));
            let timers =
                (game.cooldown(mage, bolt), game.recharge(mage, bolt), game.ready_in(mage, bolt));
            std::hint::black_box((
                game.attribute(mage, mana),
                game.cast(mage),
                game.shield(mage),
                usable,
                timers,
            ))
            .0
            .unwrap();
        }
    });
    assert!(seen > 20);
    assert_eq!(counts.count_total, 0);
}
