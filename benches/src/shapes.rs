//! The dense workload under real rules. Each shape adds one thing to `rules.toml`, and `all` is the
//! project's example of an ordinary enemy.

use anyhow::{Result, ensure};
use massforge::{Action, Document, KeyPath, Rules, World};

use crate::engine::{self, Crowd};
use crate::jobs::POISON_WARM_UP;
use crate::workload::{FPS, Load, Sample, Workload, check, time_batches, time_frames};

/// Rules in which each `unit` takes one pulse a second from a `witch`.
pub struct Shape {
    file: &'static str,
    /// Keys of the file, and the TOML to put there.
    settings: &'static [(&'static str, &'static str)],
    /// The mean change in a unit's health for each pulse.
    per_pulse: f64,
    /// What it regenerates.
    per_second: f64,
}

const PULSE: &str = "effects.poison.on_pulse";
const PASSIVES: &str = "templates.unit.effects";
/// It leaves room to heal.
const WOUNDED: (&str, &str) = ("templates.unit.attributes", "{ health = 900000 }");

const fn dense_with(settings: &'static [(&'static str, &'static str)]) -> Shape {
    Shape { file: engine::RULES, settings, per_pulse: -3.0, per_second: 0.0 }
}

pub const ORDINARY_ENEMY: Shape = Shape {
    file: include_str!("../../examples/crowd.toml"),
    settings: &[],
    per_pulse: -2.4,
    per_second: 1.0,
};

/// Each unit is hasted by one of a tenth as many auras, and has a hook that softens every hit.
const UNDER_AURAS: Shape =
    Shape { file: include_str!("../auras.toml"), per_pulse: -2.0, ..dense_with(&[]) };
const PARTY: usize = 10;

macro_rules! workloads {
    ($($constant:ident $name:literal = $shape:expr;)*) => {$(
        pub const $constant: Workload = Workload { name: $name, run: |load| run(&$shape, load) };
    )*};
}

workloads! {
    ALL "all" = ORDINARY_ENEMY;
    CRIT "crit" = Shape {
        per_pulse: -3.6,
        ..dense_with(&[(
            PULSE,
            r#"[{ damage = "source.power * if(chance(0.2), 0.8, 0.4)", kind = "nature" }]"#,
        )])
    };
    HEAL "heal" = Shape { per_pulse: 4.0, ..dense_with(&[WOUNDED, (PULSE, "[{ heal = 4 }]")]) };
    PASSIVE "passive" = dense_with(&[
        ("effects.passive", r#"{ duration = "infinite", triggers = [{ event = "died", actions = [{ cue = "fx" }] }] }"#),
        (PASSIVES, r#"["passive"]"#),
    ]);
    TWO_ACTIONS "two-actions" =
        dense_with(&[(PULSE, r#"[{ damage = 4, kind = "nature" }, { add = "mana", amount = 1 }]"#)]);
    THRESHOLD "threshold" = dense_with(&[(
        "attributes.health.thresholds",
        r#"[{ below = "max_health * 0.2", tags = ["state.wounded"] }]"#,
    )]);
    REGEN "regen" = Shape {
        per_second: 1.0,
        ..dense_with(&[WOUNDED, ("templates.unit.regen", r#"[{ attribute = "health", per_second = 1 }]"#)])
    };
    CONDITION "condition" = dense_with(&[(
        PULSE,
        r#"[{ damage = 4, kind = "nature", when = "target.health > 100 and not tag(target, 'state.chilled')" }]"#,
    )]);
    SHIELD "shield" = Shape {
        per_pulse: 0.0,
        ..dense_with(&[
            ("effects.passive", r#"{ duration = "infinite", shield = { amount = 1000000 } }"#),
            (PASSIVES, r#"["passive"]"#),
        ])
    };
    LIFESTEAL "lifesteal" = dense_with(&[(
        PULSE,
        r#"[{ damage = 4, kind = "nature", as = "dealt" }, { heal = "local.dealt * 0.1", on = "source" }]"#,
    )]);
}

/// The dense workload in a game with 100 attributes, of which its units use eight.
pub const WIDE: Workload = Workload { name: "wide", run: wide };
pub const AURAS: Workload =
    Workload { name: "auras", run: |load| time(&UNDER_AURAS, under_auras(load)?, load) };
/// The same crowd with nothing due, in which a hundred units change their haste each frame.
pub const RATE_CHANGES: Workload = Workload { name: "rate-changes", run: rate_changes };

impl Shape {
    fn document(&self) -> Result<Document> {
        let mut document = Document::from_toml(self.file)?;
        for (key, value) in self.settings {
            let path = key.split('.').fold(KeyPath::root(), |path, key| path.key(key));
            document.set_toml(&path, value)?;
        }
        Ok(document)
    }

    pub fn rules(&self) -> Result<Rules> {
        Ok(self.document()?.rules()?)
    }

    /// Checks a run's pulses, and the crowd's change in health to within the noise of its dice.
    pub fn check(&self, load: Load, pulses: usize, change: f64) -> Result<()> {
        let seconds = (POISON_WARM_UP + load.frames()) / FPS;
        check("the count of pulses", pulses, load.entities * seconds)?;
        // Regeneration also runs through the second of incubation.
        let regenerated = self.per_second * (load.entities * (seconds + 1)) as f64;
        let expected = self.per_pulse * pulses as f64 + regenerated;
        ensure!(
            (change - expected).abs() <= 6.0 * (pulses as f64).sqrt(),
            "the total health moved by {change}, but should have by about {expected}"
        );
        Ok(())
    }
}

fn run(shape: &Shape, load: Load) -> Result<Sample> {
    time(shape, Crowd::under(shape.rules()?, "unit", load)?, load)
}

fn wide(load: Load) -> Result<Sample> {
    let shape = dense_with(&[]);
    let mut document = shape.document()?;
    for unused in 0..92 {
        document
            .set_toml(&KeyPath::root().key("attributes").key(&format!("stat{unused}")), "{}")?;
    }
    time(&shape, Crowd::under(document.rules()?, "unit", load)?, load)
}

fn time(shape: &Shape, mut crowd: Crowd, load: Load) -> Result<Sample> {
    let start = crowd.total("health")?;
    let witch = crowd.world.spawn(crowd.rules.template("witch")?)?;
    let incubate = Action::apply(crowd.rules.effect("incubating")?).by(witch);
    crowd.world.perform_batch(&incubate, &crowd.members)?;
    (0..FPS).try_for_each(|_| crowd.frame(World::tick))?;
    let sample = time_frames(POISON_WARM_UP, load.frames(), || crowd.frame(World::advance))?;
    shape.check(load, crowd.hits, crowd.total("health")? - start)?;
    Ok(sample)
}

fn under_auras(load: Load) -> Result<Crowd> {
    let mut crowd = Crowd::under(UNDER_AURAS.rules()?, "unit", load)?;
    let members = crowd.members.clone();
    let bearers =
        crowd.world.spawn_batch(crowd.rules.template("bearer")?, members.len() / PARTY)?;
    let first = members.len();
    crowd.world.set_areas(move |context, _, party| {
        let place = context.owner().map(|bearer| (bearer.index() as usize - first) * PARTY);
        party.extend(place.iter().flat_map(|&place| &members[place..][..PARTY]));
    });
    crowd.world.perform_batch(&Action::apply(crowd.rules.effect("banner")?), &bearers)?;
    check("the total haste", crowd.total("haste")?, load.entities as f64 / 4.0)?;
    Ok(crowd)
}

fn rate_changes(load: Load) -> Result<Sample> {
    let mut crowd = under_auras(load)?;
    crowd.apply_to_all("curse")?;
    let (haste, changing) = (crowd.rules.attribute("haste")?, crowd.members[..100].to_vec());
    let mut frames = 0;
    let sample = time_batches(FPS, load.frames(), 2, || {
        frames += 1;
        crowd.world.perform_batch(&Action::set(haste, frames % 2), &changing)?;
        crowd.frame(World::advance)
    })?;
    let left = |place: usize| {
        let mut effects = crowd.world.effects(crowd.members[place]);
        effects.find_map(|effect| Some(effect.duration?.remaining))
    };
    ensure!(left(0) < left(100), "haste did not shorten the curse");
    Ok(sample)
}
