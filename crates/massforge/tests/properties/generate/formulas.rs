//! Amounts, conditions and spans of time that suit the place where they stand.

use massforge::Number;

use super::attributes::{ATTRIBUTES, STEADY};
use super::{ABILITIES, Dice, GROUP, LABELS, LASTING, SUMMONED, TAGS};
use crate::case::{Formula, Function, Group, Name, Operator, Query, Role, Variable};

/// What a list may do to the event that it runs for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    After,
    Before,
    BeforeAmount,
}

/// What a formula may read, and what an action may do.
#[derive(Clone, Copy)]
pub struct Site {
    pub roles: &'static [Role],
    pub variables: &'static [Variable],
    pub attributes: &'static [Name],
    pub tags: &'static [Name],
    /// How many of the forms in [`Dice::query`].
    pub queries: u32,
    pub standing: bool,
    /// There is a running instance.
    pub lasting: bool,
    pub has_local: bool,
    pub has_var: bool,
    pub has_index: bool,
    /// There is a hit, heal, effect or ability at hand.
    pub has_subject: bool,
    pub has_chosen: bool,
    pub draws: bool,
    pub stage: Stage,
    /// How many more levels of `do` and `pick` there may be.
    pub nesting: u32,
}

impl Site {
    pub const HOST: Self = Self {
        roles: &[],
        variables: &[],
        attributes: ATTRIBUTES,
        tags: TAGS,
        queries: 13,
        standing: false,
        lasting: false,
        has_local: false,
        has_var: false,
        has_index: false,
        has_subject: false,
        has_chosen: false,
        draws: true,
        stage: Stage::After,
        nesting: 2,
    };
    pub const STANDING: Self = Self {
        roles: &[Role::Owner],
        attributes: STEADY,
        queries: 4,
        standing: true,
        draws: false,
        ..Self::HOST
    };
    pub const THRESHOLD: Self = Self { roles: &[Role::Owner], ..Self::HOST };
    pub const PIPELINE: Self =
        Self { roles: &[Role::Source, Role::Target], has_subject: true, ..Self::HOST };
    pub const INSTANT: Self = Self {
        roles: &[Role::Owner, Role::Source, Role::Target],
        variables: &[Variable::Input],
        ..Self::HOST
    };
    pub const ABILITY: Self = Self { has_chosen: true, ..Self::INSTANT };
    /// A duration or period reads nothing that the application itself is changing.
    pub const TIMING: Self = Self { attributes: STEADY, queries: 2, ..Self::INSTANT };
    pub const LASTING: Self = Self {
        variables: &[Variable::Input, Variable::Stacks],
        lasting: true,
        has_var: true,
        ..Self::INSTANT
    };
    pub const DISPEL: Self = Self { roles: Self::TRIGGER.roles, ..Self::LASTING };
    pub const ABSORB: Self = Self { variables: &[Variable::Amount], ..Self::DISPEL };
    pub const TRIGGER: Self = Self {
        roles: &[Role::Owner, Role::Source, Role::Other, Role::Other],
        variables: &[
            Variable::Stacks,
            Variable::Amount,
            Variable::Absorbed,
            Variable::Overkill,
            Variable::Overheal,
        ],
        has_subject: true,
        ..Self::LASTING
    };

    /// Whether it is in a call of the host's, and not in the rules.
    pub fn is_hosts(self) -> bool {
        self.roles.is_empty()
    }
}

pub fn thousandths(count: i64) -> Number {
    Number::from_millionths(count * 1000)
}

impl Dice {
    pub(super) fn role(&mut self, site: Site) -> Role {
        if site.has_chosen && self.of(Group::Casts, 20) {
            Role::Chosen
        } else if site.lasting && self.of(Group::Summons, 15) {
            Role::Summoner
        } else {
            self.pick(site.roles)
        }
    }

    fn query(&mut self, site: Site) -> Query {
        let asks_freely = site.queries == Site::HOST.queries;
        if asks_freely && self.of(Group::Casts, 40) {
            let casting = Query::Casting(Some(self.pick(LABELS)));
            return self.pick(&[Query::CastElapsed, Query::Channelling, casting]);
        }
        if asks_freely && self.of(Group::Summons, 20) {
            return Query::Summons(SUMMONED);
        }
        if asks_freely && self.of(Group::Vars, 15) {
            return Query::Same(self.role(site));
        }
        let from = (asks_freely && self.of(Group::Vars, 60)).then(|| self.role(site));
        match self.rng.u32(..site.queries) {
            0 | 1 => Query::Tag(self.pick(site.tags)),
            2 => Query::Stacks(self.pick(LASTING), from),
            3 => Query::Instances(self.pick(LASTING), from),
            4 => Query::Base(self.pick(ATTRIBUTES)),
            5 => Query::Remaining(self.pick(LASTING), from),
            6 => Query::Cooldown(self.pick(ABILITIES)),
            7 => Query::Charges(self.pick(ABILITIES)),
            8 => Query::Shield,
            9 => Query::Casting(None),
            10 => Query::Alive,
            11 => Query::GroupCooldown(GROUP),
            _ => Query::Exists,
        }
    }

    fn draw(&mut self) -> Formula {
        match self.rng.u32(..4) {
            0 => Formula::Call(Function::Random, vec![0.into(), 5.into()]),
            1 => Formula::Call(Function::Roll, vec![self.pick(&[0, 1, 2]).into(), 3.into()]),
            _ => Formula::Call(Function::Chance, vec![thousandths(500).into()]),
        }
    }

    /// A small function of a reading, which may warn.
    fn calculation(&mut self, reading: Formula) -> Formula {
        use Operator::{Add, Divide, Multiply, Subtract};
        let floor = |it| Formula::Call(Function::Floor, vec![it]);
        let huge = Number::from_int(4_000_000_000_000);
        match self.rng.u32(..7) {
            0 => Formula::Call(Function::Mod, vec![reading, self.pick(&[-3, 2]).into()]),
            1 => Formula::Call(Function::Mod, vec![7.into(), reading]),
            2 => {
                let base = Formula::Call(Function::Mod, vec![floor(reading), (-3).into()]);
                Formula::Call(Function::Pow, vec![base, self.pick(&[-1, 0, 2, 3]).into()])
            }
            3 | 4 => {
                let function = self.pick(&[Function::Sqrt, Function::Ln]);
                floor(Formula::Call(function, vec![floor(reading.then(Subtract, 1))]))
            }
            5 => reading.then(Multiply, huge).then(Divide, huge),
            _ => reading.then(Multiply, huge).then(Add, huge).then(Divide, huge),
        }
    }

    /// Something read from the world, usually between 0 and 10.
    pub(super) fn reading(&mut self, site: Site) -> Formula {
        use Variable::{Elapsed, Index, OwnShield, PulsesLeft, Raw, Remaining, Var};
        let is_trigger = site.has_subject && site.lasting;
        if site.draws && self.of(Group::Dice, 30) {
            self.draw()
        } else if site.has_index && self.percent(40) {
            Formula::Variable(Index)
        } else if site.has_subject && self.of(Group::Labels, 25) {
            Formula::HasLabel(self.pick(LABELS))
        } else if is_trigger && self.of(Group::Hooks, 15) {
            Formula::Variable(Raw)
        } else if site.has_var && self.of(Group::Vars, 25) {
            Formula::Variable(Var)
        } else if site.lasting && self.of(Group::Vars, 40) {
            Formula::Variable(self.pick(&[Elapsed, Remaining, PulsesLeft, OwnShield]))
        } else if !site.standing && self.of(Group::Maths, 50) {
            let reading = self.plain_reading(site);
            self.calculation(reading)
        } else {
            self.plain_reading(site)
        }
    }

    fn plain_reading(&mut self, site: Site) -> Formula {
        let role = self.role(site);
        match self.rng.u32(..if self.style.crowded { 6 } else { 8 }) {
            0..3 if !site.variables.is_empty() => Formula::Variable(self.pick(site.variables)),
            3 if site.has_local => Formula::Variable(Variable::Local),
            4 if site.lasting && !site.standing => Formula::LiveSource("power"),
            0..6 if !site.attributes.is_empty() => {
                let attribute = Formula::Attribute(role, self.pick(site.attributes));
                attribute.then(Operator::Divide, self.pick(&[7, 10]))
            }
            _ => Formula::Query(role, self.query(site)),
        }
    }

    /// The constant, or something near it that depends on the world.
    pub(super) fn around(&mut self, constant: impl Into<Formula>, site: Site) -> Formula {
        let constant = constant.into();
        let varies = self.with("formulas", 45) || self.of(Group::Labels, 30);
        if site.roles.is_empty() || !varies {
            return constant;
        }
        use Operator::{Add, Divide, Multiply, Subtract};
        let operator = match self.pick(&[Add, Add, Subtract, Multiply, Multiply, Divide]) {
            Divide if site.standing => Add,
            operator => operator,
        };
        constant.then(operator, self.reading(site))
    }

    pub(super) fn amount(&mut self, choices: &[i32], site: Site) -> Formula {
        let constant = self.pick(choices);
        self.around(constant, site)
    }

    pub(super) fn condition(&mut self, site: Site) -> Formula {
        let test = self.reading(site).then(Operator::Less, self.pick(&[1, 2, 5]));
        if self.percent(20) { test.then(Operator::And, self.reading(site)) } else { test }
    }

    /// Seconds, from a list of milliseconds. What the world adds to them is rarely negative.
    pub(super) fn seconds(&mut self, choices: &[i64], site: Site) -> Formula {
        let constant = Formula::Number(thousandths(self.pick(choices)));
        if site.roles.is_empty() || !self.with("varying times", 25) {
            return constant;
        }
        constant.then(Operator::Add, self.reading(site).then(Operator::Divide, 4))
    }

    pub(super) fn span(&mut self, site: Site) -> Formula {
        self.seconds(&[500, 1000, 1000, 2000, 2500, 3000, 4000], site)
    }
}
