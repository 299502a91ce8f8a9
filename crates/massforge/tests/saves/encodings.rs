//! A save comes back exactly from a game's own types, in any serde format, and from any JSON tool.

use std::fmt::Debug;

use massforge::{
    AttributeSnapshot, EntitySnapshot, HostKey, Number, Restore, Save, SaveError, SavedEntity,
    WorldSave,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::fixtures::samples;
use crate::support::*;

/// The samples, and those that are hardest on a format: huge and tiny numbers, and nothing in place of a name.
fn awkward_samples() -> Vec<Save> {
    let mut world = world(&rules());
    let [mage, orc] = ["mage", "orc"].map(|name| world.add(name));
    world.set_key(orc, HostKey(u64::MAX)).unwrap();
    for (attribute, millionths) in
        [("scares", i64::MAX), ("speed", 999_999_999_999_999), ("power", 1)]
    {
        world.act(json!({ "set": attribute, "amount": Number::from_millionths(millionths) }), orc);
    }
    world.begin("beam", mage, Some(orc));
    let unreferenced = world.snapshot(mage).unwrap();
    assert!(unreferenced.needs_target() && unreferenced.target_reference().is_none());
    world.queue_restore(Restore::state(&unreferenced, orc)).unwrap();
    let own =
        [unreferenced.into(), world.snapshot(orc).unwrap().into(), world.save().unwrap().into()];
    samples()
        .into_iter()
        .chain(crate::mechanics::samples())
        .map(|sample| sample.1)
        .chain(own)
        .collect()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Game {
    before: u8,
    saves: Vec<Save>,
    hero: EntitySnapshot,
    leader: SavedEntity,
    after: String,
}

fn game() -> Game {
    let saves = awkward_samples();
    Game {
        before: 1,
        hero: saves[4].clone().try_into().unwrap(),
        leader: SavedEntity::new(3, 1),
        saves,
        after: "end".into(),
    }
}

fn check_self_describing_formats<T: Debug + PartialEq + Serialize + DeserializeOwned>(value: &T) {
    assert_eq!(&serde_json::from_str::<T>(&serde_json::to_string(value).unwrap()).unwrap(), value);
    assert_eq!(&serde_json::from_value::<T>(serde_json::to_value(value).unwrap()).unwrap(), value);
    assert_eq!(&toml::from_str::<T>(&toml::to_string(value).unwrap()).unwrap(), value);
    for bytes in [rmp_serde::to_vec(value), rmp_serde::to_vec_named(value)] {
        assert_eq!(&rmp_serde::from_slice::<T>(&bytes.unwrap()).unwrap(), value);
    }
}

#[test]
fn a_save_can_sit_in_a_games_own_whatever_its_format() {
    let game = game();
    check_self_describing_formats(&game);
    assert_eq!(postcard::from_bytes::<Game>(&postcard::to_allocvec(&game).unwrap()).unwrap(), game);
    assert_eq!(ron::from_str::<Game>(&ron::to_string(&game).unwrap()).unwrap(), game);
}

/// Serde reads these through a buffer, which claims to be a readable format whatever filled it.
#[test]
fn a_tagged_untagged_or_flattened_type_keeps_every_number() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "version")]
    enum Tagged {
        Second { game: Game },
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Empty { slot: String },
        Full(Game),
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Flattened {
        slot: u8,
        #[serde(flatten)]
        game: Game,
    }
    check_self_describing_formats(&Tagged::Second { game: game() });
    check_self_describing_formats(&Untagged::Full(game()));
    check_self_describing_formats(&Flattened { slot: 3, game: game() });
}

/// Writes JSON again on one line, with its keys reversed and each number as `print` shows its float.
fn reprinted(value: &Value, print: fn(f64) -> String) -> String {
    let join = |parts: Vec<String>| parts.join(",");
    match value {
        Value::Number(number) => print(number.as_f64().unwrap()),
        Value::Array(items) => {
            format!("[{}]", join(items.iter().map(|item| reprinted(item, print)).collect()))
        }
        Value::Object(fields) => {
            let field = |(key, value)| format!("{}:{}", json!(key), reprinted(value, print));
            format!("{{{}}}", join(fields.iter().rev().map(field).collect()))
        }
        _ => value.to_string(),
    }
}

#[test]
fn json_and_its_checksum_survive_a_tool_that_reorders_keys_and_holds_numbers_as_floats() {
    let styles: [fn(f64) -> String; 3] =
        [|float| format!("{float}"), |float| format!("{float:?}"), |float| format!("{float:.16e}")];
    for save in awkward_samples() {
        let json: Value = serde_json::from_str(&save.to_json().unwrap()).unwrap();
        for print in styles {
            let text = reprinted(&json, print);
            assert!(text.contains("\"checksum\""));
            assert_eq!(Save::from_bytes(text.as_bytes()).unwrap(), save);
        }
    }
}

/// This is how numbers arrive once any crate has turned on `serde_json/arbitrary_precision`.
#[test]
fn json_opens_when_its_numbers_come_as_digits() {
    for save in awkward_samples() {
        let json: Value = serde_json::from_str(&save.to_json().unwrap()).unwrap();
        let text =
            reprinted(&json, |float| format!(r#"{{"$serde_json::private::Number":"{float}"}}"#));
        assert_eq!(Save::from_bytes(text.as_bytes()).unwrap(), save);
    }
}

#[test]
fn an_edited_json_save_opens_once_its_checksum_line_is_deleted() {
    let json = samples()[0].1.to_json().unwrap().replace("\"mana\": 80", "\"mana\": 70");
    let error = Save::from_bytes(json.as_bytes()).unwrap_err();
    assert!(matches!(error, SaveError::Checksum));
    assert!(error.to_string().contains("delete its \"checksum\" line"));
    let edited = String::from_iter(json.lines().filter(|line| !line.contains("checksum")));
    let snapshot = AttributeSnapshot::from_bytes(edited.as_bytes()).unwrap();
    assert!(snapshot.attributes().any(|pair| pair == ("mana", 70.into())));
}

#[test]
fn what_to_json_writes_is_also_a_serde_form() {
    for save in awkward_samples() {
        assert_eq!(serde_json::from_str::<Save>(&save.to_json().unwrap()).unwrap(), save);
    }
}

#[test]
fn another_kind_and_other_files_are_refused_by_name() {
    let bytes = samples()[1].1.to_bytes();
    let error = AttributeSnapshot::from_bytes(&bytes).unwrap_err();
    assert_eq!(
        error.to_string(),
        "wrong kind of save: expected `attribute snapshot` but found `entity snapshot`"
    );
    assert!(matches!(WorldSave::from_bytes(b"[attributes.health]"), Err(SaveError::NotASave)));
}

#[test]
fn a_byte_order_mark_is_skipped() {
    let save = samples().remove(0).1;
    assert_eq!(
        Save::from_bytes(format!("\u{feff} {}", save.to_json().unwrap()).as_bytes()).unwrap(),
        save
    );
}
