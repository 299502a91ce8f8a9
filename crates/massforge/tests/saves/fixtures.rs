//! Saves that were once written open for ever. Never regenerate a fixture: add one for a new format.

use std::path::PathBuf;

use massforge::{
    AttributeSnapshot, EntitySnapshot, HostKey, Loaded, OnMisfit, Restore, Rules, Save,
    SnapshotFormat, World, WorldSave,
};

use crate::mechanics;
use crate::snapshots::check_veteran;
use crate::support::*;
use crate::worlds::queue_everything;

/// One of each kind and format, as they are written today.
pub fn samples() -> Vec<(String, Save)> {
    let (mut world, mage, orc) = veteran(&rules());
    let mut samples =
        vec![("attributes-1".to_owned(), world.snapshot_attributes(mage).unwrap().into())];
    samples.extend(FORMATS.map(|format| {
        (format!("entity-{format}"), world.snapshot_as(mage, format).unwrap().into())
    }));
    let [gone, corpse] = ["orc"; 2].map(|name| world.add(name));
    world.despawn(gone).unwrap();
    world.act(serde_json::json!({ "damage": 999 }), corpse);
    queue_everything(&mut world, mage, orc);
    let mut save = world.save().unwrap();
    save.attach("level", "crypt");
    save.attach("raw", [0, 255]);
    samples.push(("world-2".to_owned(), save.into()));
    samples
}

fn both_encodings(name: &str) -> [PathBuf; 2] {
    ["mfs", "json"].map(|end| {
        format!("{}/tests/saves/fixtures/{name}.{end}", env!("CARGO_MANIFEST_DIR")).into()
    })
}

#[test]
fn every_format_that_is_written_has_fixtures_that_agree() {
    for (name, sample) in samples().into_iter().chain(mechanics::samples()) {
        let [binary, json] = both_encodings(&name).map(|path| Save::read(path).unwrap());
        assert_eq!(
            (binary.kind(), binary.format(), binary.schema()),
            (sample.kind(), sample.format(), sample.schema())
        );
        assert_eq!(binary.to_json().unwrap(), json.to_json().unwrap(), "{name}");
    }
}

#[test]
fn snapshots_of_the_formats_that_go_by_position_are_written_as_they_were() {
    for (name, sample) in &samples()[..5] {
        let [binary, _] = both_encodings(name);
        assert!(sample.to_bytes() == std::fs::read(binary).unwrap(), "{name}");
    }
}

#[test]
fn the_first_formats_open_inside_a_games_own_encoding() {
    let files = ["attributes-1", "entity-4", "world-1"].map(|name| both_encodings(name)[0].clone());
    let expected = files.clone().map(|path| Save::read(path).unwrap());
    for bytes in [
        &include_bytes!("fixtures/embedded-1-by-key.msgpack")[..],
        include_bytes!("fixtures/embedded-1-by-position.msgpack"),
    ] {
        assert_eq!(rmp_serde::from_slice::<Vec<Save>>(bytes).unwrap(), expected);
    }
    // In Postcard they were what their frames hold.
    for (path, expected) in files.iter().zip(expected) {
        let frame = std::fs::read(path).unwrap();
        let (save, rest) = postcard::take_from_bytes::<Save>(&frame[20..]).unwrap();
        assert_eq!((save, rest.len()), (expected, 8));
    }
}

#[test]
fn attribute_snapshots_open() {
    for path in both_encodings("attributes-1") {
        let mut world = world(&rules());
        let orc = world.add("orc");
        world.restore(&Restore::attributes(&AttributeSnapshot::read(path).unwrap(), orc)).unwrap();
        world.expect(orc, "owner.health", 75.357142);
        world.expect(orc, "owner.mana + owner.stamina + owner.scares", 91.0);
    }
}

#[test]
fn entity_snapshots_open() {
    for format in FORMATS {
        for path in both_encodings(&format!("entity-{format}")) {
            let snapshot = EntitySnapshot::read(path).unwrap();
            assert_eq!(snapshot.format(), format);
            let mut world = world(&rules());
            let (heir, target) = (world.add("mage"), world.add("orc"));
            world.restore(&restore_of(&snapshot, heir, target)).unwrap();
            check_veteran(&mut world, heir, format);
        }
    }
}

#[test]
fn world_saves_open() {
    for path in ["world-1", "world-2"].into_iter().flat_map(both_encodings) {
        let save = WorldSave::read(path).unwrap();
        assert_eq!((save.time(), save.entity_count()), (time("2.5s"), 3));
        assert_eq!(
            [save.attachment("level"), save.attachment("raw")],
            [Some(&b"crypt"[..]), Some(&[0, 255])]
        );
        let Loaded { mut world, handles, .. } =
            World::load(&rules(), &save, OnMisfit::Refuse).unwrap();
        let (mage, checkpoint) =
            (world.entity_with_key(HostKey(1)).unwrap(), world.checkpoint().unwrap());
        assert_eq!(world.statistics().pending_requests, 26);
        world.flush();
        assert_eq!(world.entity_count(), 2);
        world.expect(mage, "owner.scares + tag(owner, x) / 10", 14.3);
        world.expect(mage, "owner.power + cooldown(owner, beam) + casting(owner)", 17.5);

        world.rollback(&checkpoint).unwrap();
        (1..=25).for_each(|number| world.cancel_ticket(handles.ticket(number).unwrap()).unwrap());
        check_veteran(&mut world, mage, SnapshotFormat::V4);
    }
}

#[test]
fn entity_snapshots_with_clocks_links_and_vars_open() {
    for path in both_encodings("entity-5-mechanics") {
        let snapshot = EntitySnapshot::read(path).unwrap();
        assert_eq!(snapshot.format(), SnapshotFormat::V5);
        let mut world = mechanics::arena(&mechanics::rules());
        world.wait("1h");
        let [heir, target] = ["mage"; 2].map(|name| world.add(name));
        world.restore(&restore_of(&snapshot, heir, target)).unwrap();
        assert_eq!(world.snapshot(heir).unwrap(), snapshot);
        mechanics::check_adept(&mut world, heir);
    }
}

#[test]
fn world_saves_with_clocks_links_and_summons_open() {
    for path in both_encodings("world-2-mechanics") {
        let (save, mut world) =
            (WorldSave::read(path).unwrap(), mechanics::arena(&mechanics::rules()));
        world.load_in_place(&save, OnMisfit::Refuse).unwrap();
        assert!(world.save().unwrap() == save);
        let [mage, ally] = [0, 1].map(|key| world.entity_with_key(HostKey(key)).unwrap());
        world.expect(mage, "summons(owner, imp)", 2.0);
        world.expect(
            ally,
            "owner.max_health + instances(owner, held) + instances(owner, inspired)",
            263.0,
        );
        mechanics::check_adept(&mut world, mage);
        world.expect(mage, "summons(owner, imp)", 0.0);
        world.expect(ally, "instances(owner, held) + instances(owner, inspired)", 0.0);
    }
}

#[test]
fn world_saves_with_unstable_thresholds_open() {
    let rules = Rules::from_toml(
        r#"attributes.health = { default = 1, lethal = true }
           attributes.mood = { formula = "10 * tag(owner, 'sad')", thresholds = [{ below = 5, tags = ["sad"] }] }
           templates.poet = {}"#,
    )
    .unwrap();
    let mut expected = world(&rules);
    let [_, corpse] = ["poet"; 2].map(|name| expected.add(name));
    expected.act(serde_json::json!({ "damage": 1 }), corpse);
    for path in both_encodings("world-1-unstable") {
        let loaded = World::load(&rules, &WorldSave::read(path).unwrap(), OnMisfit::Refuse);
        assert_eq!(
            loaded.unwrap().world.save().unwrap().to_json().unwrap(),
            expected.save().unwrap().to_json().unwrap()
        );
    }
}
