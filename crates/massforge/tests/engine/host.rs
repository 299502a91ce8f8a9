//! The promise: what the rules cannot say, the host can add.

use massforge::{Action, Detail, EventKind, Number, SourceId, Spawn, Warning};

use crate::game::{Game, Shared, time};

const RULES: &str = r#"
    host = { functions = { distance = 1 }, actions = ["shove"] }
    effects.snipe.on_apply = [{ damage = "distance(2)" }]
    effects.push.on_apply = [{ call = "shove", inputs = { force = "target.health / 10" } }]
    effects.nova.on_apply = [{ damage = "target.health / 2", on = "area:near" }]
"#;

#[test]
fn a_function_sees_the_roles_and_its_arguments() {
    let mut game = Game::new(RULES);
    let [near, _, _, far] = game.units();
    game.define_function("distance", |context, arguments| {
        Number::from(context.target().unwrap().index() - context.source().unwrap().index())
            * arguments[0]
    })
    .unwrap();
    game.act(Action::apply(game.effect("snipe")).on(far).by(near));
    assert_eq!(game.health(far), 94);
    let error = game.define_function("distanse", |_, _| Number::ZERO).unwrap_err();
    assert!(error.to_string().contains("did you mean `distance`"), "{error}");
}

#[test]
fn an_action_acts_within_the_chain_that_called_it() {
    let mut game = Game::new(RULES);
    let [unit] = game.units();
    let push = game.effect("push");
    game.define_action("shove", move |call| {
        let (target, force) = (call.context().target().unwrap(), call.inputs()[0].1);
        call.perform(&Action::damage(force).on(target)).unwrap();
        call.perform(&Action::apply(push).on(target)).unwrap();
    })
    .unwrap();
    game.apply("push", unit);
    assert_eq!(
        (game.event_count(EventKind::Damaged), game.event_count(EventKind::Warning)),
        (8, 1)
    );
    assert_eq!(game.health(unit), 43, "a tenth off, eight times");
}

#[test]
fn an_area_runs_in_the_hosts_order_with_each_member_as_target() {
    let mut game = Game::new(RULES);
    let [centre, one, gone, two] = game.units();
    game.despawn(gone).unwrap();
    game.set_areas(move |context, area, members| {
        assert_eq!((context.world().name(area), context.owner()), ("near", Some(centre)));
        members.extend([two, gone, one, two]);
    });
    game.record_events(EventKind::Damaged | EventKind::Refused);
    game.apply("nova", centre);
    assert_eq!(
        Vec::from_iter(game.drain_events().filter_map(|event| event.entity())),
        [two, gone, one, two]
    );
    assert_eq!([centre, one, two].map(|unit| game.health(unit)), [100, 50, 25]);
}

#[test]
fn what_the_host_has_not_supplied_raises_a_warning() {
    let mut game = Game::new(RULES);
    let [unit] = game.units();
    game.record_events(EventKind::Warning);
    for effect in ["snipe", "push", "nova"] {
        game.apply(effect, unit);
        let [event] = &game.events()[..] else { panic!("{effect}") };
        assert!(matches!(event.detail(), Detail::Warning { warning: Warning::HostMissing, .. }));
    }
    assert_eq!(game.health(unit), 100);
}

#[test]
fn the_probe_retires_a_vanished_caster() {
    let mut game = Game::new("abilities.ritual.cast = 1\ntemplates.mage.abilities = [\"ritual\"]");
    let mage = game.make("mage");
    game.begin("ritual", mage, None);
    game.set_liveness_probe(|_, _| false);
    game.wait("2s");
    assert_eq!((game.exists(mage), game.event_count(EventKind::Executed)), (false, 0));
}

#[test]
fn a_callback_sees_the_time_the_other_party_and_its_identity() {
    let mut game = Game::new(
        r#"host.actions = ["flinch"]
        effects.wary = { duration = 9, triggers = [{ event = "damaged", actions = [{ call = "flinch" }] }] }"#,
    );
    let ([victim], id, seen) = (game.units(), SourceId::named("bully"), Shared::default());
    let bully = Spawn::new(game.template(victim).unwrap()).source_id(id);
    let (bully, sink) = (game.spawn(bully).unwrap(), seen.clone());
    game.define_action("flinch", move |call| {
        let (world, other) = (call.context().world(), call.context().other().unwrap());
        sink.push((world.time(), other, world.source_id(other)));
    })
    .unwrap();
    game.apply("wary", victim);
    game.wait("2s");
    game.act(Action::damage(1).on(victim).by(bully));
    assert_eq!(seen.take(), [(time("2s"), bully, Some(id))]);
}

#[test]
fn an_area_callback_sees_the_whole_shape_and_a_summons_maker() {
    let mut game = Game::new(
        r#"effects.stink.on_apply = [{ damage = 1, on = "area:near", shape.radius = 2 }]
        templates.imp.effects = ["reek"]
        effects.reek = { duration = 1, on_expire = [{ apply = "stink" }] }"#,
    );
    let ([maker], seen) = (game.units(), Shared::default());
    let sink = seen.clone();
    game.set_areas(move |context, _, _| {
        sink.push((context.world().summoner(context.owner().unwrap()), context.shape().to_vec()));
    });
    let summon = game.parse("{ summon = 'imp' }").by(maker);
    game.act(summon);
    game.wait("1s");
    let radius = game.rules().input("radius").unwrap();
    assert_eq!(seen.take(), [(Some(maker), vec![(radius, Number::from(2))])]);
}
