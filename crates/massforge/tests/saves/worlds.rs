//! A loaded world goes on as if it had never stopped.

use massforge::{
    Action, Entity, EventKind, HostKey, Loaded, NameError, Number, OnMisfit, Rules, SaveError,
    SavedEntity, Scope, Tag, TicketStatus, Use, World, WorldSave,
};
use serde_json::json;

use crate::support::*;

#[test]
fn a_brawl_that_is_reloaded_every_turn_has_the_same_events_and_hashes() {
    let rules = rules();
    let (mut steady, mut reloaded) = (world(&rules), world(&rules));
    for turn in 0..600 {
        brawl_turn(&mut steady, turn);
        brawl_turn(&mut reloaded, turn);
        assert_eq!(reloaded.events(), steady.events(), "turn {turn}");
        match turn % 3 {
            0 => reloaded = reloaded.reopen(&rules, OnMisfit::Refuse).world,
            1 => assert_eq!(reloaded.reload_rules(&rules, OnMisfit::Refuse).unwrap(), []),
            _ => {
                let save =
                    WorldSave::from_bytes(reloaded.save().unwrap().to_json().unwrap().as_bytes())
                        .unwrap();
                reloaded.load_in_place(&save, OnMisfit::Refuse).unwrap();
            }
        }
        assert_eq!(reloaded.state_hash(), steady.state_hash(), "turn {turn}");
        assert!(
            reloaded.save().unwrap().to_bytes() == steady.save().unwrap().to_bytes(),
            "turn {turn}"
        );
    }
    for kind in [
        EventKind::Died,
        EventKind::Revived,
        EventKind::Restored,
        EventKind::ChannelPulse,
        EventKind::Crossed,
        EventKind::Cancelled,
    ] {
        assert!(steady.event_count(kind) > 5, "the brawl has too few of {kind}");
    }
}

#[test]
fn the_host_finds_its_entities_by_handle_by_saved_name_and_by_key() {
    let (mut old, mage, orc) = veteran(&rules());
    old.despawn(orc).unwrap();
    let mut save = old.save().unwrap();
    save.attach("hero", SavedEntity::from(mage).to_string());
    let later = old.add("orc");
    let save = WorldSave::from_bytes(&save.to_bytes()).unwrap();
    let Loaded { mut world, handles, .. } = World::load(&rules(), &save, OnMisfit::Refuse).unwrap();
    let hero: SavedEntity =
        str::from_utf8(save.attachment("hero").unwrap()).unwrap().parse().unwrap();
    assert!(world.exists(handles.entity(mage).unwrap()));
    assert_eq!(
        [handles.entity(hero), world.entity_with_key(HostKey(1))],
        [handles.entity(mage); 2]
    );
    assert_eq!(SavedEntity::from(world.add("orc")), later.into());
    assert!(!world.exists(handles.entity(orc).unwrap()));
    assert_eq!(handles.entity(later), None);
}

struct Boss(Entity);

impl Scope for Boss {
    fn entity(&mut self, name: &str) -> Result<Option<Entity>, NameError> {
        if name == "boss" { Ok(Some(self.0)) } else { ().entity(name) }
    }

    fn value(&mut self, name: &str, _: &[&str]) -> Option<Result<Number, NameError>> {
        (name == "living").then_some(Ok(3.into()))
    }
}

/// Queues one request of every kind.
pub fn queue_everything(world: &mut World, mage: Entity, orc: Entity) {
    let actions = json!([
        { "add": "scares", "amount": "boss.power + living(horde) + target.power", "when": "boss.health > 0" },
        { "set": "speed", "amount": 90, "on": "source" },
        { "scale": "power", "amount": 2 },
        { "damage": 3, "kind": "fire", "labels": ["a.b"], "as": "dealt", "by": "target" },
        { "heal": 3, "labels": ["c"], "on": "area:nova" },
        { "revive": 1 },
        { "apply": "poison", "inputs": { "level": "source.power" }, "stacks": 2 },
        { "remove": "poison", "stacks": 1, "from": "source" },
        { "refresh": "bleed" },
        { "extend": "ward", "amount": 1 },
        { "dispel": "debuff", "count": 2 },
        { "add_tag": "x", "count": 4 },
        { "remove_tag": "x" },
        { "grant": "dash" },
        { "revoke": "bolt" },
        { "reduce_cooldown": "beam", "amount": 1 },
        { "interrupt": true },
        { "let": "unused", "value": "random(0, 1)" },
        { "raise": "turn" },
        { "cue": "fx", "inputs": { "radius": 2 } },
        { "call": "push", "inputs": { "force": 2 } },
    ]);
    for spec in serde_json::from_value::<Vec<_>>(actions).unwrap() {
        let action = world.compile_action(&spec, &mut Boss(orc)).unwrap();
        world.queue(action.on(mage).by(orc)).unwrap();
    }
    let rules = world.rules().clone();
    world.queue(Action::apply(rules.effect("rage").unwrap()).count(0)).unwrap();
    world
        .queue_use(
            &Use::new(rules.ability("bolt").unwrap(), orc)
                .on(mage)
                .input(rules.input("rank").unwrap(), 2),
        )
        .unwrap();
    world.queue_restore(restore_of(&world.snap(mage), mage, orc)).unwrap();
    world
        .queue_restore(massforge::Restore::attributes(
            &world.snapshot_attributes(orc).unwrap(),
            orc,
        ))
        .unwrap();
}

#[test]
fn pending_requests_of_every_kind_run_as_they_would_have() {
    let (mut old, mage, orc) = veteran(&rules());
    queue_everything(&mut old, mage, orc);
    let mut new = old.reopen(&rules(), OnMisfit::Refuse).world;
    assert_eq!((new.state_hash(), new.statistics().pending_requests), (old.state_hash(), 25));
    old.wait("5s");
    new.wait("5s");
    assert_eq!((new.state_hash(), new.events()), (old.state_hash(), old.events()));
}

#[test]
fn banked_time_and_the_clocks_controls_are_kept() {
    let (mut old, ..) = veteran(&rules());
    old.set_dilation(Number::from_millionths(333_333)).unwrap();
    old.set_held(true);
    old.advance(massforge::Time::from_flicks(1_000_001)).unwrap();
    old.set_paused(true);
    let mut new = old.reopen(&rules(), OnMisfit::Refuse).world;
    assert!(new.is_held() && new.is_paused());
    let [old, new] = [&mut old, &mut new].map(|world| {
        world.set_held(false);
        world.set_paused(false);
        world.advance(massforge::Time::from_flicks(3)).unwrap()
    });
    assert_eq!((new, new.elapsed.flicks()), (old, 333_334));
}

#[test]
fn crossings_that_a_long_pass_left_waiting_still_run() {
    let rules = Rules::from_toml(
        r#"
        attributes.swings = {}
        attributes.tide.thresholds = [{ above = "if(tag(owner, high), 0, 1)", tags = ["high"], on_enter = [{ add = "swings", amount = 1 }] }]
        templates.sea.regen = [{ attribute = "tide", per_second = "if(tag(owner, high), -3, 7)" }]
        "#,
    )
    .unwrap();
    let mut old = world(&rules);
    let sea = old.add("sea");
    old.tick(time("1min")).unwrap();
    old.expect(sea, "owner.swings", 32.0);
    old.events();
    let mut new = old.reopen(&rules, OnMisfit::Refuse).world;
    assert_eq!(new.state_hash(), old.state_hash());
    old.wait("1s");
    new.wait("1s");
    assert_eq!((new.state_hash(), new.events()), (old.state_hash(), old.events()));
}

#[test]
fn loading_in_place_keeps_callbacks_and_names_but_no_handle() {
    let (mut world, mage, orc) = veteran(&rules());
    let unused: Tag = world.intern("never.added").unwrap();
    world
        .define_action("push", |call| {
            _ = call.perform(&Action::damage(7).on(call.context().target().unwrap()))
        })
        .unwrap();
    let handles = world.load_in_place(&world.save().unwrap(), OnMisfit::Refuse).unwrap().handles;
    assert!(!world.exists(mage));
    let orc = handles.entity(orc).unwrap();
    world.act(json!({ "call": "push" }), orc);
    world.expect(orc, "owner.health", 133.0);
    assert_eq!(world.name(unused), "never.added");
}

#[test]
fn names_interned_before_a_load_keep_their_meaning() {
    let mut saved = world(&rules());
    let orc = saved.add("orc");
    saved.act(json!({ "add_tag": "burning" }), orc);
    let mut world = world(&rules());
    let frozen: Tag = world.intern("frozen").unwrap();
    let loaded = world.load_in_place(&saved.save().unwrap(), OnMisfit::Refuse).unwrap();
    let (orc, burning) = (loaded.handles.entity(orc).unwrap(), world.intern("burning").unwrap());
    assert_eq!(world.name(frozen), "frozen");
    assert_eq!([frozen, burning].map(|tag| world.has_tag(orc, tag)), [false, true]);
    assert_eq!(world.state_hash(), saved.state_hash());
}

#[test]
fn a_running_ticket_finishes_in_the_new_world() {
    let mut old = world(&rules());
    let [mage, orc] = ["mage", "orc"].map(|name| old.add(name));
    let ticket =
        old.queue_use(&Use::new(old.rules().ability("beam").unwrap(), mage).on(orc)).unwrap();
    old.wait("2s");
    let Loaded { mut world, handles, .. } = old.reopen(&rules(), OnMisfit::Refuse);
    let ticket = handles.ticket(ticket.number()).unwrap();
    let lifecycle = world.cast(handles.entity(mage).unwrap()).unwrap().lifecycle;
    assert_eq!(world.ticket(ticket), Some(TicketStatus::Running(lifecycle)));
    world.wait("3s");
    assert!(matches!(world.ticket(ticket), Some(TicketStatus::Completed(_))));
}

#[test]
fn the_listener_cannot_save_or_replace_the_world() {
    let (mut world, ..) = veteran(&rules());
    let (save, mut checkpoint) = (world.save().unwrap(), world.checkpoint().unwrap());
    world.set_listener(EventKind::Spawned, move |world, _| {
        let rules = world.rules().clone();
        let errors = [
            world.save().err(),
            world.load_in_place(&save, OnMisfit::Drop).err(),
            world.reload_rules(&rules, OnMisfit::Drop).err(),
            world.checkpoint().err(),
            world.checkpoint_into(&mut checkpoint).err(),
            world.rollback(&checkpoint).err(),
        ];
        world.set_paused(errors.iter().all(|error| matches!(error, Some(SaveError::Listening))));
    });
    world.add("orc");
    assert!(world.is_paused());
}

#[test]
fn thresholds_that_were_left_unstable_load_as_they_stood() {
    // Being low raises the maximum, and with it the health, which is then not low.
    let rules = Rules::from_toml(
        r#"attributes.capacity.formula = "100 + tag(owner, 'low')"
           attributes.health = { default = 80, max = "capacity", on_max_change = "keep_ratio", thresholds = [{ below = 40, tags = ["low"] }] }
           templates.knight = {}"#,
    )
    .unwrap();
    let mut steady = world(&rules);
    let knight = steady.add("knight");
    let is_marked = |world: &World| world.save().unwrap().to_json().unwrap().contains("unstable");
    steady.act(json!({ "add": "health", "amount": -40.1 }), knight);
    assert!(is_marked(&steady));

    let save = steady.save().unwrap();
    for bytes in [save.to_bytes(), save.to_json().unwrap().into()] {
        let opened = WorldSave::from_bytes(&bytes).unwrap();
        let loaded = World::load(&rules, &opened, OnMisfit::Refuse).unwrap().world;
        assert_eq!(loaded.state_hash(), steady.state_hash());
        assert_eq!(loaded.save().unwrap(), save);
    }

    steady.reload_rules(&rules, OnMisfit::Refuse).unwrap();
    steady.act(json!({ "add": "health", "amount": -10 }), knight);
    steady.expect(knight, "tag(owner, 'low')", 1.0);
    assert!(!is_marked(&steady));
}
