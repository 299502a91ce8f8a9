//! The first pass: every name gets its ID, so that definitions can refer to each other in any order.

use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::Xxh3;

use super::action::MAX_VALUES;
use super::call::is_reserved_function;
use crate::diagnostics::{At, Diagnostic, Report};
use crate::formula::{Curve, Formula};
use crate::ids::{DefinitionId, Input, Label, Symbol};
use crate::number::Number;
use crate::rules::derived::Derived;
use crate::rules::{
    AbilityDef, AttributeDef, Catalog, ClockDef, DamageKindDef, Definitions, EffectDef,
    ExplicitLimits, GroupDef, HostFunctionDef, Lifetime, Limits, TemplateDef, TriggerEvent, VarDef,
};
use crate::spec::{LimitsSpec, Map, RulesSpec};
use crate::symbols::{MAX_NAME_LENGTH, Symbols};

const MAX_ATTRIBUTES: usize = 4096;
/// Every entity may need a reading of each.
const MAX_CLOCKS: usize = 255;
const MAX_DEFINITIONS: usize = u16::MAX as usize;
const ANY_COUNT: RangeInclusive<u32> = 1..=u32::MAX;

/// Whether there are few enough definitions of each kind for their IDs.
pub(super) fn fits(spec: &RulesSpec, report: &mut Report) -> bool {
    let (root, host) = (At::Root, At::Root.key("host"));
    let counts = [
        (root.key("attributes"), spec.attributes.len(), MAX_ATTRIBUTES),
        (root.key("effects"), spec.effects.len(), MAX_DEFINITIONS),
        (root.key("abilities"), spec.abilities.len(), MAX_DEFINITIONS),
        (root.key("cooldown_groups"), spec.cooldown_groups.len(), MAX_DEFINITIONS),
        (root.key("templates"), spec.templates.len(), MAX_DEFINITIONS),
        (root.key("clocks"), spec.clocks.len(), MAX_CLOCKS),
        (root.key("damage"), spec.damage.len(), MAX_DEFINITIONS),
        (root.key("events"), spec.events.len(), MAX_DEFINITIONS),
        (host.key("functions"), spec.host.functions.len(), MAX_DEFINITIONS),
        (host.key("actions"), spec.host.actions.len(), MAX_DEFINITIONS),
    ];
    let excess = counts.into_iter().filter(|&(_, count, most)| count > most);
    let reported = excess.inspect(|&(at, count, most)| {
        report
            .key_error(at, format!("`{}` has {count} entries, and the limit is {most}", at.path()));
    });
    reported.count() == 0
}

/// Definitions that hold only what other definitions need to know of them: names, inputs, vars, and
/// whether an attribute is derived, an effect lasts or an ability channels.
pub(super) fn declare(spec: &RulesSpec, symbols: &mut Symbols, report: &mut Report) -> Definitions {
    let mut declarer = Declarer { symbols, report };
    let (root, host) = (At::Root, At::Root.key("host"));
    declarer.refuse_files(spec);
    declarer.refuse_reserved(spec);
    let mut rules = Definitions {
        spec: Arc::default(),
        schema: spec.schema.unwrap_or(1),
        limits: limits(&spec.limits, declarer.report),
        fingerprint: 0,
        symbols: Arc::default(),
        exposure: Default::default(),
        attributes: declarer.table(root.key("attributes"), &spec.attributes, |_, _, _, spec| {
            let derived = spec.formula.as_ref().map(|_| Formula::from(0));
            (AttributeDef { derived, ..AttributeDef::default() }, &spec.renamed_from)
        }),
        effects: declarer.table(root.key("effects"), &spec.effects, |this, at, _, spec| {
            let lifetime =
                if spec.duration.is_some() { Lifetime::Infinite } else { Lifetime::Instant };
            let inputs = this.inputs(at, &spec.inputs);
            let vars = this.vars(at, &spec.vars);
            (EffectDef { lifetime, inputs, vars, ..EffectDef::default() }, &spec.renamed_from)
        }),
        abilities: declarer.table(root.key("abilities"), &spec.abilities, |this, at, _, spec| {
            let inputs = this.inputs(at, &spec.inputs);
            let channel = spec.channel.as_ref().map(|_| Formula::from(0));
            (AbilityDef { inputs, channel, ..AbilityDef::default() }, &spec.renamed_from)
        }),
        groups: declarer.table(
            root.key("cooldown_groups"),
            &spec.cooldown_groups,
            |_, _, _, spec| (GroupDef { cooldown: 0.into(), clock: None }, &spec.renamed_from),
        ),
        templates: declarer.table(root.key("templates"), &spec.templates, |_, _, _, spec| {
            (TemplateDef::default(), &spec.renamed_from)
        }),
        clocks: declarer.table(root.key("clocks"), &spec.clocks, |_, _, _, spec| {
            (ClockDef { rate: 1.into() }, &spec.renamed_from)
        }),
        damage_kinds: declarer.table(root.key("damage"), &spec.damage, |this, at, name, _| {
            let label = Label(if is_id(name) { this.intern(at, name) } else { Symbol(0) });
            (DamageKindDef { formula: None, attribute: None, label }, &[])
        }),
        events: declarer.list(root.key("events"), &spec.events),
        host_functions: declarer.table(
            host.key("functions"),
            &spec.host.functions,
            |_, _, _, count| (HostFunctionDef { arguments: *count }, &[]),
        ),
        host_actions: declarer.list(host.key("actions"), &spec.host.actions),
        curves: spec
            .curves
            .iter()
            .map(|(name, keys)| (name.clone(), declarer.curve(name, keys)))
            .collect(),
        thresholds: Vec::new(),
        heal: None,
        default_damage: None,
        default_clock: None,
        needs_format_5: false,
        lethal: Vec::new(),
        attribute_order: Vec::new(),
        status_readers: Vec::new(),
        read_of_sources: Vec::new(),
        added_labels: Vec::new(),
        derived: Derived::default(),
    };
    let attributes = rules.attributes.ids().zip(spec.attributes.values());
    rules.lethal = attributes.filter_map(|(id, spec)| spec.lethal.then_some(id)).collect();
    rules.default_damage = rules.damage_kinds.lookup("default");
    rules.default_clock = rules.clocks.lookup("default");
    rules.fingerprint = fingerprint(&rules);
    rules
}

fn limits(spec: &LimitsSpec, report: &mut Report) -> Limits {
    let at = At::Root.key("limits");
    let mut limit = |key, value: Option<u32>, default, range| {
        report.within(at.key(key), value.unwrap_or(default), range)
    };
    Limits {
        effect_slots: limit("effect_slots", spec.effect_slots, 64, 1..=65_535),
        queue_capacity: limit("queue_capacity", spec.queue_capacity, 65_536, ANY_COUNT),
        queue_budget: limit("queue_budget", spec.queue_budget, 8192, ANY_COUNT),
        chain_depth: limit("chain_depth", spec.chain_depth, 16, 1..=256),
        chain_actions: limit("chain_actions", spec.chain_actions, 1_000_000, ANY_COUNT),
        event_capacity: limit("event_capacity", spec.event_capacity, 1 << 20, ANY_COUNT),
        advance_budget: {
            let budget = spec.advance_budget.unwrap_or(10_000_000);
            report.within(at.key("advance_budget"), budget, 1..=u64::MAX)
        },
        explicit: ExplicitLimits {
            chain_actions: spec.chain_actions.is_some(),
            event_capacity: spec.event_capacity.is_some(),
        },
    }
}

fn fingerprint(rules: &Definitions) -> u64 {
    let mut hash = Xxh3::new();
    let mut add = |names: &mut dyn Iterator<Item = &str>| {
        // A name holds no control character, so these separators are unambiguous.
        names.for_each(|name| [name, "\0"].iter().for_each(|text| hash.update(text.as_bytes())));
        hash.update(b"\n");
    };
    add(&mut rules.attributes.names());
    add(&mut rules.effects.names());
    add(&mut rules.abilities.names());
    add(&mut rules.groups.names());
    add(&mut rules.templates.names());
    add(&mut rules.damage_kinds.names());
    add(&mut rules.events.names());
    add(&mut rules.host_functions.names());
    add(&mut rules.host_actions.names());
    add(&mut rules.clocks.names());
    add(&mut rules.curves.keys().map(String::as_str));
    for curve in rules.curves.values().flatten() {
        let numbers = curve.keys().iter().flat_map(|&(x, y)| [x, y]);
        numbers.for_each(|number| hash.update(&number.millionths().to_le_bytes()));
        hash.update(&curve.keys().len().to_le_bytes());
    }
    rules.host_functions.iter().for_each(|(_, def)| hash.update(&def.arguments.to_le_bytes()));
    // A formula holds IDs, which `renamed_from` can change while the names stay.
    rules.keys().for_each(|key| hash.update(&key.0.get().to_le_bytes()));
    hash.digest()
}

fn is_id(name: &str) -> bool {
    (1..=MAX_NAME_LENGTH).contains(&name.len()) && !name.chars().any(char::is_control)
}

struct Declarer<'a> {
    symbols: &'a mut Symbols,
    report: &'a mut Report,
}

impl Declarer<'_> {
    fn refuse_files(&mut self, spec: &RulesSpec) {
        let lists = [
            ("include", &spec.include),
            ("curve_tables", &spec.curve_tables),
            ("template_tables", &spec.template_tables),
        ];
        for (key, _) in lists.into_iter().filter(|(_, files)| !files.is_empty()) {
            let message = format!("`{key}` names files, which only the TOML loaders can read");
            self.report.key_error(At::Root.key(key), message);
        }
    }

    fn refuse_reserved(&mut self, spec: &RulesSpec) {
        for (index, name) in spec.events.iter().enumerate() {
            if TriggerEvent::BUILT_IN[..TriggerEvent::RESERVED].iter().any(|event| event.0 == name)
            {
                let message = format!("`{name}` is a built-in event, which needs no declaration");
                self.report.error(At::Root.key("events").index(index), message);
            }
        }
        for name in spec.host.functions.keys().filter(|name| is_reserved_function(name)) {
            let message = format!("`{name}` is a built-in function");
            self.report.key_error(At::Root.key("host").key("functions").key(name), message);
        }
        if spec.clocks.contains_key("world") {
            let message = "the clock `world` is built in and always has rate 1";
            let error = Diagnostic::error(At::Root.key("clocks").key("world").path(), message);
            let help = "to set the rate of all that names no clock, declare `clocks.default`";
            self.report.add(error.at_key().with_help(help));
        }
        if spec.effects.contains_key("self") {
            let message =
                "an effect cannot be called `self`, which stands for the running instance";
            self.report.key_error(At::Root.key("effects").key("self"), message);
        }
    }

    fn check_id(&mut self, at: At, name: &str) {
        if !is_id(name) {
            let message =
                format!("an ID needs 1 to {MAX_NAME_LENGTH} bytes and no control character");
            self.report.key_error(at, message);
        }
    }

    /// `outline` gives a definition's stand-in and its former names.
    fn table<'s, I: DefinitionId, S, T>(
        &mut self,
        at: At,
        specs: &'s Map<S>,
        outline: impl Fn(&mut Self, At, &str, &'s S) -> (T, &'s [String]),
    ) -> Catalog<I, T> {
        let mut catalog = Catalog::default();
        let mut taken: FxHashSet<&str> = specs.keys().map(String::as_str).collect();
        for (name, spec) in specs {
            let at = at.key(name);
            self.check_id(at, name);
            let (definition, former_names) = outline(self, at, name, spec);
            let list = at.key("renamed_from");
            for (index, former) in former_names.iter().enumerate() {
                self.check_id(list.index(index), former);
                if !taken.insert(former) {
                    let message =
                        format!("`{former}` is already a current or former {} ID", I::KIND);
                    self.report.error(list.index(index), message);
                }
            }
            // A name that is too long has been refused. Cut, it keeps later messages about it cheap.
            let kept = &name[..name.floor_char_boundary(2 * MAX_NAME_LENGTH)];
            catalog.push(kept, former_names, definition);
        }
        catalog
    }

    fn list<I: DefinitionId>(&mut self, at: At, names: &[String]) -> Catalog<I, ()> {
        let mut catalog = Catalog::default();
        for (index, name) in names.iter().enumerate() {
            self.check_id(at.index(index), name);
            if catalog.lookup(name).is_some() {
                self.report
                    .error(at.index(index), format!("the {} `{name}` is declared twice", I::KIND));
            } else {
                catalog.push(name, &[], ());
            }
        }
        catalog
    }

    /// After a mistake the symbol is a stand-in, which the failed load never uses.
    fn intern(&mut self, at: At, name: &str) -> Symbol {
        self.symbols.intern(name).unwrap_or_else(|error| {
            self.report.add(Diagnostic::from_name_error(at.path(), &error).at_key());
            Symbol(0)
        })
    }

    /// The names and numbers of the table at `key`.
    fn numbers(&mut self, at: At, key: &str, numbers: &Map<Number>) -> Vec<(Symbol, Number)> {
        let at = at.key(key);
        if numbers.len() > MAX_VALUES {
            self.report.key_error(at, format!("there can be at most {MAX_VALUES} {key}"));
        }
        let numbers = numbers.iter().take(MAX_VALUES);
        numbers.map(|(name, &number)| (self.intern(at.key(name), name), number)).collect()
    }

    fn inputs(&mut self, at: At, inputs: &Map<Number>) -> Vec<(Input, Number)> {
        let inputs = self.numbers(at, "inputs", inputs).into_iter();
        inputs.map(|(name, default)| (Input(name), default)).collect()
    }

    fn vars(&mut self, at: At, vars: &Map<Number>) -> Vec<VarDef> {
        let vars = self.numbers(at, "vars", vars).into_iter();
        vars.map(|(name, initial)| VarDef { name, initial, followed: false }).collect()
    }

    fn curve(&mut self, name: &str, keys: &[(Number, Number)]) -> Option<Arc<Curve>> {
        let curves = At::Root.key("curves");
        let at = curves.key(name);
        self.check_id(at, name);
        if keys.is_empty() {
            self.report.error(at, format!("the curve `{name}` needs at least one `[x, y]` key"));
        }
        for (before, pair) in keys.windows(2).enumerate().filter(|(_, pair)| pair[0].0 >= pair[1].0)
        {
            let (last, next) = (pair[0].0, pair[1].0);
            let message = format!("a curve's keys must rise, but {next} follows {last}");
            self.report.error(at.index(before + 1), message);
        }
        Curve::new(keys.to_vec()).map(Arc::new)
    }
}
