use massforge::{Action, Detail, Document, Entity, Event, EventKind, Rules, Spawn, Time, World};
use massforge_fight::{Fight, Rotations};

pub const BASE: &str = r#"
attributes.health = { default = 100, max = "max_health", lethal = true }
attributes.max_health = { default = 100 }
attributes.mana = {}
templates.dummy = {}
"#;

pub struct Arena {
    pub rules: Rules,
    pub rotations: Rotations,
    pub world: World,
    seed: u64,
}

/// One `activated` event.
#[derive(Clone, Debug, PartialEq)]
pub struct Used {
    pub millis: i64,
    pub ability: String,
    pub on: Option<Entity>,
}

impl Arena {
    pub fn new(text: &str) -> Self {
        let document = Document::from_toml(&format!("{BASE}{text}")).unwrap();
        let rules = document.rules().unwrap();
        let rotations = Rotations::from_document(&document, &rules).unwrap();
        Self { world: World::new(&rules, 0), rules, rotations, seed: 0 }
    }

    pub fn restart(&mut self, seed: u64) {
        (self.world, self.seed) = (World::new(&self.rules, seed), seed);
    }

    pub fn spawn(&mut self, template: &str, count: usize) -> Vec<Entity> {
        self.world.spawn_batch(self.rules.template(template).unwrap(), count).unwrap()
    }

    pub fn wounded(&mut self, template: &str, health: i32, max: i32) -> Entity {
        let spawn = Spawn::new(self.rules.template(template).unwrap())
            .with(self.rules.attribute("max_health").unwrap(), max)
            .with(self.rules.attribute("health").unwrap(), health);
        self.world.spawn(spawn).unwrap()
    }

    pub fn kill(&mut self, entity: Entity) {
        self.world.perform(&Action::damage(1_000_000).on(entity)).unwrap();
    }

    pub fn begin(&mut self, teams: &[Vec<Entity>]) -> Fight {
        let fight = Fight::new(&mut self.world, &self.rotations, teams, self.seed).unwrap();
        let sides = fight.sides().clone();
        self.world.set_areas(move |context, area, out| _ = sides.fill_area(context, area, out));
        fight
    }

    pub fn uses(&mut self, fight: &mut Fight, millis: i64) -> Vec<Used> {
        self.world.record_events(EventKind::Activated);
        let mut uses = Vec::new();
        let note = |event: Event| {
            let Detail::Activated { ability, .. } = *event.detail() else { panic!("{event:?}") };
            let millis = event.time().flicks() / Time::from_millis(1).flicks();
            uses.push(Used { millis, ability: self.rules.name(ability).into(), on: event.other() });
        };
        fight.advance(&mut self.world, Time::from_millis(millis), note).unwrap();
        uses
    }

    /// When a `hero` uses what on a `foe`, as `ability@milliseconds`.
    pub fn script(&mut self, foe: &str, millis: i64) -> String {
        let teams = [self.spawn("hero", 1), self.spawn(foe, 1)];
        let mut fight = self.begin(&teams);
        let uses = self.uses(&mut fight, millis);
        let uses: Vec<_> = uses.iter().map(|it| format!("{}@{}", it.ability, it.millis)).collect();
        uses.join(" ")
    }
}
