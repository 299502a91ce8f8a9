//! The C and C++ examples, which roll back and reload on the way, end where the same fight in Rust does.

use std::fmt::Write;
use std::path::Path;

use massforge::{Action, EventKind, HostKey, Rules, Spawn, Time, Use, World};

use crate::compiler::{Link, ROOT, compile, output, run};

pub fn fight_in_rust() -> String {
    let rules = Rules::load(Path::new(ROOT).join("examples/fight.toml")).unwrap();
    let mut world = World::new(&rules, 7);
    let [mage, orcs @ ..] = [(1, "mage"), (2, "orc"), (3, "orc"), (4, "orc")].map(|(key, name)| {
        world.spawn(Spawn::new(rules.template(name).unwrap()).key(HostKey(key))).unwrap()
    });
    world.set_areas(move |_, _, members| members.extend([orcs[0], orcs[2]]));
    world.record_events(EventKind::Died);
    let poison = Action::apply(rules.effect("poison").unwrap()).by(mage);
    world.perform_batch(&poison.input(rules.input("level").unwrap(), 2), &orcs).unwrap();

    let nova = Use::new(rules.ability("nova").unwrap(), mage);
    for _ in 0..600 {
        if world.can_use(&nova).is_ok() {
            world.use_ability(&nova).unwrap();
        }
        world.advance(Time::frame(60)).unwrap();
    }
    let deaths: Vec<_> = world.drain_events().collect();
    assert_eq!(deaths.len(), 2);
    let mut story = String::new();
    for death in deaths {
        let HostKey(key) = world.key_of(death.entity().unwrap()).unwrap();
        writeln!(story, "{key} died at {:.2} s", death.time().as_secs_f64()).unwrap();
    }
    story + &format!("hash {:016x}\n", world.state_hash().value())
}

#[test]
fn c_reaches_the_same_hash_through_the_static_library() {
    assert_eq!(run("examples/fight.c", Link::Static), fight_in_rust());
}

#[test]
fn cpp_reaches_the_same_hash_through_the_shared_library() {
    assert_eq!(run("examples/fight.cpp", Link::Shared), fight_in_rust());
}

#[test]
fn the_wrapper_needs_no_exceptions_and_no_rtti() {
    let flags = ["-fsyntax-only", "-fno-exceptions", "-fno-rtti", "-Wold-style-cast"];
    output(compile(&Path::new(ROOT).join("examples/fight.cpp")).args(flags));
}
