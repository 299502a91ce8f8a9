//! The short texts that a command line or a game passes in, and earlier findings.
#![no_main]

use massforge::{Number, Sources, Time, World};
use massforge_fuzz::RULES;
use massforge_workbench::Project;
use massforge_workbench::sim::{EarlierResult, Focus, NamedFormula, Nudge, Span, Sweep};

const STARTER: &str = include_str!("../../crates/massforge-cli/src/commands/starter/rules.toml");

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = (text.parse::<Focus>(), text.parse::<NamedFormula>(), text.parse::<Nudge>());
    _ = (text.parse::<Span>(), text.parse::<Sweep>());
    _ = EarlierResult::from_json("before.json", text.as_bytes());
    if let Ok(number) = text.parse::<Number>() {
        assert_eq!(number.to_string().parse(), Ok(number));
    }
    if let Ok(time) = text.parse::<Time>() {
        assert_eq!(time.to_string().parse(), Ok(time));
    }
    if let Ok(setting) = text.parse() {
        let mut project = Project::from_sources(Sources::new("rules.toml", STARTER)).unwrap();
        _ = project.set(&setting).and_then(|_| project.check());
    }
    _ = World::new(&RULES, 1).parse_action(text);
});
