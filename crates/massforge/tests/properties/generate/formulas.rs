//! Amounts, conditions and spans of time that suit the place where they stand.

use massforge::Number;

use super::attributes::{ATTRIBUTES, STEADY};
use super::{ABILITIES, Dice, LASTING, TAGS};
use crate::case::{Formula, Name, Operator, Query, Role, Variable};

/// What a formula may read.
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
}

impl Site {
    pub const HOST: Self = Self {
        roles: &[],
        variables: &[],
        attributes: ATTRIBUTES,
        tags: TAGS,
        queries: 12,
        standing: false,
        lasting: false,
        has_local: false,
    };
    pub const STANDING: Self = Self {
        roles: &[Role::Owner],
        attributes: STEADY,
        queries: 4,
        standing: true,
        ..Self::HOST
    };
    pub const THRESHOLD: Self = Self { roles: &[Role::Owner], ..Self::HOST };
    pub const PIPELINE: Self = Self { roles: &[Role::Source, Role::Target], ..Self::HOST };
    pub const INSTANT: Self = Self {
        roles: &[Role::Owner, Role::Source, Role::Target],
        variables: &[Variable::Input],
        ..Self::HOST
    };
    /// A duration or period reads nothing that the application itself is changing.
    pub const TIMING: Self = Self { attributes: STEADY, queries: 2, ..Self::INSTANT };
    pub const LASTING: Self =
        Self { variables: &[Variable::Input, Variable::Stacks], lasting: true, ..Self::INSTANT };
    pub const TRIGGER: Self = Self {
        roles: &[Role::Owner, Role::Source, Role::Other, Role::Other],
        variables: &[
            Variable::Stacks,
            Variable::Amount,
            Variable::Absorbed,
            Variable::Overkill,
            Variable::Overheal,
        ],
        ..Self::LASTING
    };
}

pub fn thousandths(count: i64) -> Number {
    Number::from_millionths(count * 1000)
}

impl Dice {
    fn query(&mut self, site: Site) -> Query {
        match self.rng.u32(..site.queries) {
            0 | 1 => Query::Tag(self.pick(site.tags)),
            2 => Query::Stacks(self.pick(LASTING)),
            3 => Query::Instances(self.pick(LASTING)),
            4 => Query::Base(self.pick(ATTRIBUTES)),
            5 => Query::Remaining(self.pick(LASTING)),
            6 => Query::Cooldown(self.pick(ABILITIES)),
            7 => Query::Charges(self.pick(ABILITIES)),
            8 => Query::Shield,
            9 => Query::Casting,
            10 => Query::Alive,
            _ => Query::Exists,
        }
    }

    /// Something read from the world, usually between 0 and 10.
    pub(super) fn reading(&mut self, site: Site) -> Formula {
        let role = self.pick(site.roles);
        match self.rng.u32(..if self.style.plain_pulses { 6 } else { 8 }) {
            0..3 if !site.variables.is_empty() => Formula::Variable(self.pick(site.variables)),
            3 if site.has_local => Formula::Variable(Variable::Local),
            4 if site.lasting && !site.standing => Formula::LiveSource("power"),
            5 if self.style.unpredictable && !site.standing => Formula::Chance,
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
        if site.roles.is_empty() || !self.with("formulas", 45) {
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
