//! The built-in functions of formulas.

#[derive(Clone, Copy)]
pub(super) enum Function {
    Compute(Arithmetic),
    Chance,
    Curve,
    Live,
    Ask(Question),
}

/// A function of plain values.
#[derive(Clone, Copy)]
pub(super) enum Arithmetic {
    Min,
    Max,
    Clamp,
    Abs,
    Floor,
    Ceil,
    Round,
    If,
    Random,
}

/// A function of an entity.
#[derive(Clone, Copy)]
pub(super) enum Question {
    Base,
    Tag,
    Stacks,
    Instances,
    Remaining,
    Shield,
    Cooldown,
    GroupCooldown,
    Charges,
    Casting,
    Alive,
    Exists,
}

/// Each function with its parameters. `...` stands for any number more.
pub(super) const FUNCTIONS: [(&str, Function, &[&str]); 24] = [
    ("min", Function::Compute(Arithmetic::Min), &["a", "b", "..."]),
    ("max", Function::Compute(Arithmetic::Max), &["a", "b", "..."]),
    ("clamp", Function::Compute(Arithmetic::Clamp), &["x", "low", "high"]),
    ("abs", Function::Compute(Arithmetic::Abs), &["x"]),
    ("floor", Function::Compute(Arithmetic::Floor), &["x"]),
    ("ceil", Function::Compute(Arithmetic::Ceil), &["x"]),
    ("round", Function::Compute(Arithmetic::Round), &["x"]),
    ("if", Function::Compute(Arithmetic::If), &["condition", "then", "otherwise"]),
    ("chance", Function::Chance, &["probability"]),
    ("random", Function::Compute(Arithmetic::Random), &["low", "high"]),
    ("curve", Function::Curve, &["name", "x"]),
    ("live", Function::Live, &["source.attribute"]),
    ("base", Function::Ask(Question::Base), &["entity", "attribute"]),
    ("tag", Function::Ask(Question::Tag), &["entity", "tag"]),
    ("stacks", Function::Ask(Question::Stacks), &["entity", "effect"]),
    ("instances", Function::Ask(Question::Instances), &["entity", "effect"]),
    ("remaining", Function::Ask(Question::Remaining), &["entity", "effect"]),
    ("shield", Function::Ask(Question::Shield), &["entity"]),
    ("cooldown", Function::Ask(Question::Cooldown), &["entity", "ability"]),
    ("group_cooldown", Function::Ask(Question::GroupCooldown), &["entity", "group"]),
    ("charges", Function::Ask(Question::Charges), &["entity", "ability"]),
    ("casting", Function::Ask(Question::Casting), &["entity"]),
    ("alive", Function::Ask(Question::Alive), &["entity"]),
    ("exists", Function::Ask(Question::Exists), &["entity"]),
];

pub(super) fn built_in(name: &str) -> Option<(Function, &'static [&'static str])> {
    FUNCTIONS.iter().find(|known| known.0 == name).map(|known| (known.1, known.2))
}

impl Function {
    pub(super) fn draws(self) -> bool {
        matches!(self, Self::Chance | Self::Compute(Arithmetic::Random))
    }

    /// Whether a standing formula may call it.
    pub(super) fn is_steady(self) -> bool {
        use Question::{Base, Instances, Stacks, Tag};
        match self {
            Self::Chance | Self::Compute(Arithmetic::Random) => false,
            Self::Compute(_) | Self::Curve | Self::Live => true,
            Self::Ask(question) => matches!(question, Base | Tag | Stacks | Instances),
        }
    }
}
