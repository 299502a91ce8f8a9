//! What the fuzz targets share. Input may be refused, but what is accepted must then run.

use std::sync::LazyLock;

use massforge::{
    Action, Document, EventKinds, KeyPath, OnMisfit, Restore, Rules, Save, Sources, Time, Use,
    World, WorldSave,
};

/// The rules of the frozen save fixtures, which seed the save targets.
pub static RULES: LazyLock<Rules> = LazyLock::new(|| {
    Rules::from_toml(include_str!("../../crates/massforge/tests/saves/fixtures/rules.toml"))
        .unwrap()
});

/// Low enough that rules which feed themselves end within the fuzzer's patience.
const CHAIN_ACTIONS: i32 = 50;

/// Loads rules, shows their mistakes and warnings, and plays them.
pub fn load_rules(sources: &Sources) {
    let loaded = Document::from_sources(sources).and_then(|mut document| {
        document.warnings()?;
        document.set(&KeyPath::root().key("limits").key("chain_actions"), CHAIN_ACTIONS)?;
        document.rules()
    });
    match loaded {
        Ok(rules) => play(&rules),
        Err(error) => assert!(!error.to_string().contains('\u{1b}')),
    }
}

/// Loads a file as a sheet of each kind, with each of these sets of keys.
pub fn load_sheet(file: &str, bytes: &[u8], key_sets: &[&str]) {
    const RULES: &str = "attributes = { health = {}, mana = {} }\nparams.health = 1";
    for list in ["curve_tables", "template_tables", "ability_tables"] {
        for keys in key_sets {
            let rules = format!("{list} = [{{ file = '{file}'{keys} }}]\n{RULES}");
            let mut sources = Sources::new("main.toml", rules);
            sources.insert(file, bytes);
            load_rules(&sources);
        }
    }
}

fn play(rules: &Rules) {
    let mut world = World::new(rules, 1);
    let crowd =
        Vec::from_iter(rules.templates().take(3).map(|template| world.spawn(template).unwrap()));
    let (Some(&first), Some(&last)) = (crowd.first(), crowd.last()) else { return };
    for effect in rules.effects().take(8) {
        let _ = world.perform_batch(&Action::apply(effect).by(last), &crowd);
    }
    for ability in rules.abilities().take(4) {
        let _ = world.perform(&Action::grant(ability).on(last));
        let _ = world.use_ability(&Use::new(ability, last).on(first));
        let _ = world.use_ability(&Use::new(ability, last));
    }
    carry_on(&mut world);
}

/// Runs a world on, and checks that it can still be saved and loaded whole.
fn carry_on(world: &mut World) {
    world.record_events(EventKinds::ALL);
    for entity in Vec::from_iter(world.entities().take(8)) {
        std::hint::black_box(world.inspect(entity));
    }
    for delta in [0, 700, 9000] {
        let _ = world.tick(Time::from_millis(delta));
    }
    let save = WorldSave::from_bytes(&world.save().unwrap().to_bytes()).unwrap();
    World::load(world.rules(), &save, OnMisfit::Refuse).unwrap();
}

/// Opens a save of any kind, and puts it to use.
pub fn open_save(bytes: &[u8]) {
    let Ok(save) = Save::from_bytes(bytes) else { return };
    let mut world = World::new(&RULES, 1);
    let crowd = Vec::from_iter(RULES.templates().map(|template| world.spawn(template).unwrap()));
    for &entity in &crowd {
        let restore = match &save {
            Save::Attributes(snapshot) => Restore::attributes(snapshot, entity),
            Save::Entity(snapshot) => {
                Restore::state(snapshot, entity).target(snapshot.target_reference(), crowd[0])
            }
            _ => break,
        };
        let _ = world.restore(&restore);
    }
    if let Save::World(save) = &save {
        let _ = save.to_json();
        let _ = world.load_in_place(save, OnMisfit::Drop);
    }
    carry_on(&mut world);
}
