//! A server that is also a player, and two clients, over bevy_replicon's test link.

use std::time::Duration;

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_massforge::prelude::*;
use bevy_massforge::replicon::*;
use bevy_replicon::prelude::*;
use bevy_replicon::test_app::{ServerTestAppExt, TestClientEntity};
use serde::{Deserialize, Serialize};

const FPS: u32 = 40;

const RULES: &str = r#"
    attributes.health = { default = 100, lethal = true }
    attributes.mana = { default = 50, min = 0, visibility = "owner" }
    attributes.plan = { visibility = "team" }
    templates.mage = { attributes = { plan = 9 }, abilities = ["bolt", "ward", "ritual", "cheat"] }
    templates.imp = { on_death = "despawn" }
    effects.burning = { duration = "2s", period = "1s", on_pulse = [{ damage = 5 }], meta.icon = "flame" }
    effects.warded = { duration = "1s", meta.icon = "shield" }
    abilities.cheat.on_execute = [{ heal = 100 }]
    abilities.ritual = { open_to_clients = true, cast = "1s", on_execute = [{ summon = "imp" }] }
    abilities.ward = { open_to_clients = true, cost = { mana = 5 }, on_execute = [{ apply = "warded" }, { cue = "hum" }] }

    [abilities.bolt]
    open_to_clients = true
    targeting = "other"
    inputs = { power = 20 }
    cost = { mana = 10 }
    cooldown = "4s"
    on_execute = [{ damage = "input.power" }, { apply = "burning" }, { cue = "zap" }]
"#;

/// Tells which entity is which in every app.
#[derive(Component, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Who {
    Host,
    Ann,
    Bob,
    Imp,
}

#[derive(Component, Default, PartialEq)]
struct Health(i64);

impl From<Number> for Health {
    fn from(value: Number) -> Self {
        Self(value.to_int())
    }
}

#[derive(Resource, Default)]
struct Seen {
    cues: Vec<String>,
    deaths: Vec<[Who; 2]>,
    answers: Vec<Result<(), Rejection>>,
}

/// It looks the parties up, so it fails if one is unmapped, or gone before its last events.
fn watch(
    mut cues: MessageReader<GameplayCue>,
    mut deaths: MessageReader<Died>,
    mut answers: MessageReader<Answered>,
    names: Query<&Who>,
    mut seen: ResMut<Seen>,
) -> Result {
    for cue in cues.read() {
        let kind = format!("{:?}", cue.kind);
        let (kind, who) = (kind.split('(').next().unwrap(), names.get(cue.entity)?);
        seen.cues.push(format!("{who:?} {} {kind}", cue.name));
    }
    for died in deaths.read() {
        seen.deaths.push([*names.get(died.entity)?, *names.get(died.killer.unwrap())?]);
    }
    seen.answers.extend(answers.read().map(|answer| answer.result));
    Ok(())
}

struct Peer(App);

impl Peer {
    fn new(spare_entities: usize) -> Self {
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), TimePlugin, StatesPlugin))
            .add_plugins(RepliconPlugins.set(ServerPlugin::new(PostUpdate)))
            .add_plugins(MassforgePlugin::new(Rules::from_toml(RULES).unwrap()))
            .add_plugins(MassforgeRepliconPlugin::default())
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / FPS))
            .replicate::<Who>()
            .mirror_attribute::<Health>("health")
            .register_required_components::<Combatant, Health>()
            .init_resource::<Seen>()
            .add_systems(Update, watch.in_set(GameplaySystems::Read))
            .finish();
        // So that no two apps agree on an `Entity` by chance.
        app.world_mut().spawn_batch(vec![(); spare_entities]);
        Self(app)
    }

    fn find(&self, who: Who) -> Option<Entity> {
        let mut all = self.0.world().try_query::<(Entity, &Who)>()?;
        all.iter(self.0.world()).find(|&(_, &it)| it == who).map(|(entity, _)| entity)
    }

    fn entity(&mut self, who: Who) -> EntityWorldMut<'_> {
        let entity = self.find(who).unwrap();
        self.0.world_mut().entity_mut(entity)
    }

    fn order(&mut self, who: Who, give: impl FnOnce(&mut EntityCommands)) {
        let entity = self.find(who).unwrap();
        give(&mut self.0.world_mut().commands().entity(entity));
        self.0.world_mut().flush();
    }

    fn cast(&mut self, who: Who, ability: &'static str, target: Option<Who>) {
        let target = target.map(|target| self.find(target).unwrap());
        let usage = target.into_iter().fold(Usage::new(ability), Usage::on);
        self.order(who, |caster| _ = caster.use_ability(usage));
    }

    fn gameplay(&self) -> &Gameplay {
        self.0.world().resource()
    }

    fn read(&self, who: Who, attribute: &str) -> Option<i64> {
        Some(self.gameplay().attribute(self.find(who)?, attribute).ok()?.to_int())
    }

    fn mirrored_health(&self, who: Who) -> i64 {
        self.0.world().get::<Health>(self.find(who).unwrap()).unwrap().0
    }

    fn seen(&self) -> &Seen {
        self.0.world().resource()
    }

    /// Its entity on the server.
    fn link(&self) -> Entity {
        **self.0.world().resource::<TestClientEntity>()
    }
}

struct Match {
    host: Peer,
    ann: Peer,
    bob: Peer,
}

impl Match {
    fn new() -> Self {
        let mut game = Self { host: Peer::new(0), ann: Peer::new(10), bob: Peer::new(20) };
        game.host.0.connect_client(&mut game.ann.0);
        game.host.0.connect_client(&mut game.bob.0);
        let world = game.host.0.world_mut();
        world.spawn((Who::Host, Combatant::new("mage"), Replicated));
        world.spawn((Who::Ann, Combatant::new("mage").with("mana", 40), OwnedBy(game.ann.link())));
        world.spawn((Who::Bob, Combatant::new("mage"), OwnedBy(game.bob.link())));
        world.spawn((Who::Imp, Combatant::new("imp").with("health", 25), Replicated));
        game.play(0.5);
        game
    }

    fn play(&mut self, seconds: f32) {
        for _ in 0..(seconds * FPS as f32) as u32 {
            self.host.0.update();
            for client in [&mut self.ann, &mut self.bob] {
                if client.0.world().contains_resource::<TestClientEntity>() {
                    self.host.0.exchange_with_client(&mut client.0);
                }
                client.0.update();
            }
        }
    }

    fn each<T>(&self, read: impl Fn(&Peer) -> T) -> [T; 3] {
        [&self.host, &self.ann, &self.bob].map(read)
    }

    #[track_caller]
    fn assert_everyone_saw(&self, cues: &[&str]) {
        for mut seen in self.each(|peer| peer.seen().cues.clone()) {
            seen.sort();
            assert_eq!(seen, cues);
        }
    }
}

#[test]
fn a_clients_use_is_predicted_and_reaches_everyone_with_each_cue_once() {
    let mut game = Match::new();
    game.ann.cast(Who::Ann, "bolt", Some(Who::Bob));
    game.ann.cast(Who::Ann, "ward", None);
    assert_eq!([&game.ann, &game.host].map(|it| it.read(Who::Ann, "mana")), [Some(25), Some(40)]);
    game.play(3.0);
    assert_eq!(game.each(|peer| peer.mirrored_health(Who::Bob)), [70; 3]);
    assert_eq!(game.each(|peer| peer.read(Who::Ann, "mana")), [Some(25), Some(25), Some(50)]);
    assert_eq!(game.ann.seen().answers, [Ok(()); 2]);
    game.assert_everyone_saw(&[
        "Ann hum Action",
        "Ann warded Began",
        "Ann warded Ended",
        "Bob burning Began",
        "Bob burning Ended",
        "Bob burning Pulsed",
        "Bob burning Pulsed",
        "Bob zap Action",
    ]);
}

#[test]
fn the_hosts_own_kill_is_seen_once_by_all_while_the_victim_is_still_there() {
    let mut game = Match::new();
    game.host.cast(Who::Host, "bolt", Some(Who::Imp));
    game.play(2.0);
    assert_eq!(game.each(|peer| peer.seen().deaths.clone()), [[[Who::Imp, Who::Host]]; 3]);
    assert_eq!(game.each(|peer| peer.find(Who::Imp)), [None; 3]);
    let cues = ["Imp burning Began", "Imp burning Ended", "Imp burning Pulsed", "Imp zap Action"];
    game.assert_everyone_saw(&cues);
}

#[test]
fn a_client_can_do_nothing_but_ask_for_its_own_open_abilities() {
    let mut game = Match::new();
    let healths =
        |game: &Match| game.each(|peer| [Who::Ann, Who::Bob].map(|it| peer.read(it, "health")));
    let (before, bob) = (healths(&game), game.ann.find(Who::Bob).unwrap());
    game.ann.cast(Who::Bob, "bolt", Some(Who::Ann));
    game.ann.cast(Who::Ann, "cheat", None);
    game.ann
        .order(Who::Ann, |ann| _ = ann.use_ability(Usage::new("bolt").on(bob).input("power", 99)));
    game.ann.order(Who::Bob, |bob| _ = bob.act("{ damage = 50 }").apply_effect("burning"));
    assert!(
        game.ann.0.world_mut().resource_mut::<Gameplay>().queue_effect(bob, "burning").is_err()
    );
    game.play(2.0);
    assert_eq!(healths(&game), before);
    assert_eq!(game.ann.seen().answers, [Err(Rejection::NotOwned), Err(Rejection::NotOpen)]);
    assert_eq!(game.each(|peer| peer.gameplay().is_authority()), [true, false, false]);
}

#[test]
fn the_server_supplies_inputs_and_a_denial_rolls_the_prediction_back() {
    let mut game = Match::new();
    game.host.0.vet_requests(
        |In((request, usage)): In<(UseRequest, Usage)>, names: Query<&Who>| {
            (names.get(request.target?) == Ok(&Who::Host)).then(|| usage.input("power", 33))
        },
    );
    game.ann.cast(Who::Ann, "ward", None);
    game.bob.cast(Who::Bob, "bolt", Some(Who::Host));
    game.play(0.5);
    assert_eq!(game.each(|peer| peer.mirrored_health(Who::Host)), [67; 3]);
    assert_eq!(game.ann.seen().answers, [Err(Rejection::Denied)]);
    assert_eq!(game.ann.read(Who::Ann, "mana"), Some(40));
    let wards = game.ann.seen().cues.iter().filter(|cue| cue.contains("warded"));
    assert!(
        wards.count() % 2 == 0
            && game.ann.gameplay().stacks(game.ann.find(Who::Ann).unwrap(), "warded") == Ok(0)
    );
}

#[test]
fn a_summon_is_replicated_and_a_cancelled_cast_makes_none() {
    let mut game = Match::new();
    game.ann.cast(Who::Ann, "ritual", None);
    game.bob.cast(Who::Bob, "ritual", None);
    game.play(0.25);
    game.bob.order(Who::Bob, |bob| _ = bob.cancel_ability());
    game.play(2.0);
    let count = |peer: &Peer| {
        peer.0.world().try_query::<&Combatant>().unwrap().iter(peer.0.world()).count()
    };
    assert_eq!(game.each(count), [5; 3]);
}

#[test]
fn interest_teams_and_owners_can_change() {
    let mut game = Match::new();
    let (ann, bob) = (game.ann.link(), game.bob.link());
    game.host.order(Who::Imp, |imp| _ = imp.apply_effect("burning"));
    game.play(0.25);
    game.host.0.world_mut().entity_mut(bob).insert((Interest::default(), Team(1)));
    game.host.0.world_mut().entity_mut(ann).insert(Team(1));
    game.host.entity(Who::Host).insert(OwnedBy(ann));
    game.host.entity(Who::Ann).remove::<OwnedBy>();
    game.play(0.25);
    assert_eq!(game.each(|peer| peer.read(Who::Imp, "health")), [Some(25), Some(25), None]);
    assert!(!game.bob.entity(Who::Imp).contains::<Combatant>());
    assert_eq!([Who::Ann, Who::Bob].map(|it| game.ann.read(it, "plan")), [Some(0), Some(9)]);
    game.ann.cast(Who::Host, "ward", None);
    game.ann.cast(Who::Ann, "ward", None);

    game.host.0.world_mut().entity_mut(bob).remove::<Interest>();
    game.play(0.25);
    assert_eq!(game.ann.seen().answers, [Err(Rejection::NotOwned), Ok(())]);
    let burning = game.bob.seen().cues.iter().filter(|cue| cue.contains("burning"));
    assert_eq!(
        Vec::from_iter(burning),
        ["Imp burning Began", "Imp burning Ended", "Imp burning Began"]
    );
}

#[test]
fn what_replicon_hides_is_not_sent() {
    #[derive(Component)]
    #[component(immutable)]
    struct Fog;

    impl VisibilityFilter for Fog {
        type ClientComponent = Self;
        type Scope = Entity;

        fn is_visible(&self, _: Entity, client: Option<&Self>) -> bool {
            client.is_some()
        }
    }

    let mut game = Match::new();
    game.host.0.add_visibility_filter::<Fog>();
    game.host.0.world_mut().entity_mut(game.ann.link()).insert(Fog);
    game.host.entity(Who::Imp).insert(Fog);
    game.play(0.5);
    assert_eq!(game.each(|peer| peer.gameplay().engine().entity_count()), [4, 4, 3]);
    assert_eq!(game.bob.find(Who::Imp), None);
}

#[test]
fn a_match_goes_on_through_new_rules_a_load_and_a_reconnection() {
    let mut game = Match::new();
    let save = game.host.gameplay().engine().save().unwrap();
    let stronger = Rules::from_toml(&RULES.replace("power = 20", "power = 30")).unwrap();
    for peer in [&mut game.host, &mut game.ann, &mut game.bob] {
        peer.0.world_mut().retune(&stronger, OnMisfit::Refuse).unwrap();
    }
    game.play(0.5);
    game.ann.cast(Who::Ann, "bolt", Some(Who::Host));
    game.play(0.5);
    assert_eq!(game.each(|peer| peer.mirrored_health(Who::Host)), [70; 3]);

    game.host.0.world_mut().load_gameplay(&save, OnMisfit::Refuse, Some).unwrap();
    game.play(0.5);
    assert_eq!(game.each(|peer| peer.mirrored_health(Who::Host)), [100; 3]);

    game.host.0.disconnect_client(&mut game.bob.0);
    game.ann.cast(Who::Ann, "bolt", Some(Who::Bob));
    game.play(0.25);
    assert!(game.bob.gameplay().is_authority() && game.bob.read(Who::Bob, "health").is_none());
    game.bob = Peer::new(30);
    game.host.0.connect_client(&mut game.bob.0);
    game.bob.0.world_mut().retune(&stronger, OnMisfit::Refuse).unwrap();
    game.play(0.5);
    assert_eq!(game.each(|peer| peer.mirrored_health(Who::Bob)), [70; 3]);
    assert_eq!(game.bob.seen().cues, ["Bob burning Began"]);
}
