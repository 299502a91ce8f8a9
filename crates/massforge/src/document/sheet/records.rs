//! Turns a table's records into curves or definitions, in the shape that they would have in TOML.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use toml_writer::{ToTomlKey, ToTomlValue};

use super::grid::Cell;
use super::layout::{Label, Layout, Record, Sheet};
use super::names::Vocabulary;
use super::numeral::{Mark, Marks};
use super::spec::{Format, Interpolation, SheetKind};
use crate::diagnostics::{Diagnostic, DiagnosticCode, KeyPath, Part, Report, alternatives};
use crate::document::inherit::EXTENDS;
use crate::document::tree::{Content, Flaw, Node, Table};
use crate::number::Number;
use crate::symbols::MAX_NAME_LENGTH;

const REMARK_HEADINGS: [&str; 5] = ["Note", "Notes", "Comment", "Comments", "Description"];
const TOTAL_NAMES: [&str; 4] = ["total", "totals", "grand total", "sum"];

/// More than a load reports.
const MAX_FLAWS: usize = 1001;

/// What a sheet adds to the rules.
pub(in crate::document) struct Additions {
    pub(in crate::document) table: Table,
    /// Those that leave the rest of the sheet usable.
    pub(in crate::document) flaws: Vec<Flaw>,
}

/// What the cells under a heading are.
enum Meaning {
    Level,
    /// The values of this attribute or param.
    Value(String),
    Parent,
    Skipped,
    Unknown,
}

struct Field<'a> {
    heading: Label<'a>,
    meaning: Meaning,
}

pub(super) fn convert(
    sheet: &Sheet,
    is_damaged: bool,
    vocabulary: &mut Vocabulary,
) -> Result<Additions, Vec<Flaw>> {
    let mut layout = sheet.layout()?;
    if sheet.spec.is_across() {
        let is_remark = |name: Label| {
            is_one_of(name.name, &REMARK_HEADINGS) && !vocabulary.is_in_rules(name.name)
        };
        layout.records.retain(|record| !record.name.is_some_and(is_remark));
    }
    let mut converter = Converter {
        sheet,
        is_damaged,
        vocabulary,
        fields: Vec::new(),
        marks: Marks::default(),
        flaws: Vec::new(),
        is_usable: true,
    };
    let table = converter.table(layout).filter(|_| converter.is_usable);
    match table {
        Some(table) => Ok(Additions { table, flaws: converter.flaws }),
        None => Err(converter.flaws),
    }
}

fn is_one_of(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| name.eq_ignore_ascii_case(word))
}

fn is_mostly_prose(cells: &[&Cell]) -> bool {
    cells.iter().filter(|cell| cell.is_prose()).count() * 2 > cells.len()
}

/// `None` from a method means that it has noted a flaw.
struct Converter<'a> {
    sheet: &'a Sheet,
    is_damaged: bool,
    vocabulary: &'a mut Vocabulary,
    /// In the order of their numbers.
    fields: Vec<Field<'a>>,
    marks: Marks,
    flaws: Vec<Flaw>,
    is_usable: bool,
}

impl<'a> Converter<'a> {
    fn note(&mut self, flaw: Flaw) {
        if self.flaws.len() < MAX_FLAWS {
            self.flaws.push(flaw);
        }
    }

    fn refuse<T>(&mut self, flaw: Flaw) -> Option<T> {
        self.is_usable = false;
        self.note(flaw);
        None
    }

    fn refuse_cell<T>(&mut self, cell: &Cell, reason: impl std::fmt::Display) -> Option<T> {
        self.refuse(self.sheet.flaw(cell, reason))
    }

    fn is_curves(&self) -> bool {
        self.sheet.kind == SheetKind::Curves
    }

    fn field_of(&self, cell: &Cell) -> Option<usize> {
        let number = self.sheet.field(cell);
        self.fields.binary_search_by_key(&number, |field| self.sheet.field(field.heading.cell)).ok()
    }

    fn table(&mut self, mut layout: Layout<'a>) -> Option<Table> {
        let written: FxHashSet<_> = layout.headings.iter().map(|heading| heading.name).collect();
        let fields = layout
            .headings
            .iter()
            .map(|&heading| Field { heading, meaning: self.meaning(heading, &written) });
        self.fields = fields.collect();
        self.check_direction(&layout)?;
        self.check_fields(&layout)?;
        for record in &mut layout.records {
            record.values.retain(|cell| match self.field_of(cell) {
                Some(field) => {
                    !matches!(self.fields[field].meaning, Meaning::Skipped | Meaning::Unknown)
                }
                None => !self.sheet.spec.ignores_the_rest(),
            });
        }
        self.check_records(&layout)?;
        self.find_marks(&layout);
        let levels = self.levels()?;

        let mut table = Table::new();
        // In a table of curves, a name alone is a heading or a footnote.
        let is_curves = self.is_curves();
        for record in layout.records.iter().filter(|it| !it.values.is_empty() || !is_curves) {
            let Some(label) = record.name else {
                if let Some(first) = record.values.first() {
                    self.refuse_nameless(first, layout.id_field);
                }
                continue;
            };
            let Some(name) = self.name(label, record) else { continue };
            let content = if is_curves {
                self.curve(label, record, &levels)
            } else {
                self.definition(label, record)
            };
            if table.insert(name, Node::new(content, self.sheet.span(label.cell))).is_some() {
                let word = self.sheet.record_word();
                self.refuse_cell::<()>(
                    label.cell,
                    format!("an earlier {word} has the same name, but for case or spacing at most"),
                );
            }
        }
        if table.is_empty() && self.is_usable {
            return self.refuse_cell(
                layout.start,
                "this was taken for the header, and there is nothing below it",
            );
        }
        Some(table)
    }

    fn meaning(&self, heading: Label, written: &FxHashSet<&str>) -> Meaning {
        let (name, known) = (heading.name, &self.vocabulary.headings);
        let is_level = if heading.is_renamed {
            name.parse::<Number>().is_ok()
        } else {
            heading.cell.is_number()
        };
        match known.find(name) {
            _ if self.is_curves() && is_level => Meaning::Level,
            Some(known) if known == name => Meaning::Value(known.into()),
            _ if is_one_of(name, &REMARK_HEADINGS) => Meaning::Skipped,
            _ if !self.is_curves() && name.eq_ignore_ascii_case(EXTENDS) => Meaning::Parent,
            Some(known) if !written.contains(known) => Meaning::Value(known.into()),
            _ => Meaning::Unknown,
        }
    }

    /// Refuses a sheet that is the other way round, or that has no names.
    fn check_direction(&mut self, layout: &Layout) -> Option<()> {
        let (sheet, known) = (self.sheet, &self.vocabulary.headings);
        let names = || layout.records.iter().filter_map(|record| record.name);
        let are_numbers =
            names().next().is_some() && names().all(|it| !it.is_renamed && it.cell.is_number());
        let has_values = self
            .fields
            .iter()
            .any(|field| matches!(field.meaning, Meaning::Level | Meaning::Value(_)));
        let names_fit = if self.is_curves() {
            are_numbers
        } else {
            names().any(|it| known.find(it.name).is_some())
        };
        let what = sheet.kind.heading();
        if !has_values && names_fit && sheet.spec.format() != Format::Json {
            let (way, keys) = match sheet.spec.is_across() {
                true => ("across the top", "names = \"down\""),
                false => ("down the side", "names = \"across\""),
            };
            let reason =
                format!("this sheet seems to have its {what}s {way}, so it needs `{keys}`");
            return self.refuse(sheet.flaw(layout.start, reason).with_help(sheet.advice(keys)));
        }
        if let Some(heading) = layout.id_heading.filter(|_| are_numbers && sheet.spec.id.is_none())
            && let name = sheet.spec.columns.get(&heading.text).unwrap_or(&heading.text)
            && known.find(name).is_some()
        {
            let word = sheet.field_word();
            let reason =
                format!("the first {word} must hold names, but this one holds the {what} `{name}`");
            let help = match self.fields.iter().find(|it| matches!(it.meaning, Meaning::Unknown)) {
                Some(other) => {
                    sheet.advice(format_args!("id = {}", other.heading.name.to_toml_value()))
                }
                None => format!("add a {word} of names before it"),
            };
            return self.refuse(sheet.flaw(heading, reason).with_help(help));
        }
        Some(())
    }

    /// Reports what is wrong with a whole field once, at its heading.
    fn check_fields(&mut self, layout: &Layout) -> Option<()> {
        let sheet = self.sheet;
        let mut cells = vec![Vec::new(); self.fields.len()];
        for &cell in layout.records.iter().flat_map(|record| &record.values) {
            if let Some(field) = self.field_of(cell) {
                cells[field].push(cell);
            }
        }
        let garbled = self.garbled_names();
        let (mut seen, mut of_text, mut unknown) = (FxHashSet::default(), Vec::new(), Vec::new());
        let fields = std::mem::take(&mut self.fields);
        for (Field { heading, meaning }, cells) in fields.iter().zip(&cells) {
            let key = match meaning {
                Meaning::Value(key) => Some(key.as_str()),
                Meaning::Parent => Some(EXTENDS),
                _ => None,
            };
            if key.is_some_and(|key| !seen.insert(key)) {
                let reason = format!("an earlier {} has the same heading", sheet.field_word());
                self.refuse_cell::<()>(heading.cell, reason);
            }
            let is_garbled = self.is_garbled(heading.name);
            match meaning {
                // Where names run across, text more likely fills a record than a field.
                Meaning::Value(_) if !sheet.spec.is_across() && is_mostly_prose(cells) => {
                    of_text.push(*heading)
                }
                Meaning::Unknown if cells.is_empty() => {}
                Meaning::Unknown if is_garbled && garbled.contains(&ascii_part(heading.name)) => {
                    self.refuse_garbled::<()>(heading.cell);
                }
                Meaning::Unknown if sheet.spec.ignores_the_rest() => self.warn_if_renamed(*heading),
                Meaning::Unknown if self.is_curves() || is_mostly_prose(cells) => {
                    of_text.push(*heading)
                }
                Meaning::Unknown if is_garbled => _ = self.refuse_garbled::<()>(heading.cell),
                Meaning::Unknown => unknown.push(*heading),
                _ => {}
            }
        }
        self.fields = fields;
        if !of_text.is_empty() {
            return self.refuse_text(layout, &of_text, &unknown);
        }
        let mut budget = Report::default();
        for heading in unknown.into_iter().take(MAX_FLAWS) {
            let near = budget.suggest_near(heading.name, self.vocabulary.headings.iter());
            let skip = format!("to skip it, {}", sheet.advice_to_ignore("", &[heading.name]));
            let diagnostic =
                Diagnostic::unknown(KeyPath::root(), sheet.kind.heading(), heading.name);
            self.note(
                Flaw { span: sheet.span(heading.cell), diagnostic }.with_help(near.unwrap_or(skip)),
            );
        }
        self.is_usable.then_some(())
    }

    /// One error for all the fields of text, with the keys that make the sheet load.
    fn refuse_text<T>(
        &mut self,
        layout: &Layout,
        of_text: &[Label],
        unknown: &[Label],
    ) -> Option<T> {
        let (sheet, first) = (self.sheet, of_text[0]);
        let mut skipped: Vec<_> =
            of_text.iter().chain(unknown).map(|heading| heading.name).collect();
        let is_numbered =
            layout.records.iter().all(|it| it.name.is_none_or(|name| name.cell.is_number()));
        let mut keys = String::new();
        let is_remarks = layout.id_heading.is_some_and(|it| is_one_of(&it.text, &REMARK_HEADINGS));
        if (is_numbered || is_remarks) && sheet.spec.id.is_none() {
            keys = format!("id = {}, ", skipped.remove(0).to_toml_value());
            skipped.splice(0..0, layout.id_heading.map(|cell| cell.text.as_str()));
        }
        let problem = match self.is_curves() {
            true => "this heading is not a level".into(),
            false => format!("this {} holds text, not numbers", sheet.field_word()),
        };
        let flaw = sheet.flaw(first.cell, format!("{problem}; `ignore` can skip it"));
        let rest = format!("`\"*\"` skips all that name no {}", sheet.kind.heading());
        self.refuse(flaw.with_help(format!("{}; {rest}", sheet.advice_to_ignore(&keys, &skipped))))
    }

    /// Where names run across, a column of text is a record.
    fn check_records(&mut self, layout: &Layout) -> Option<()> {
        let of_text = layout.records.iter().filter(|record| {
            let numbers = record.values.iter().copied().filter(|cell| !self.is_parent(cell));
            self.sheet.spec.is_across() && is_mostly_prose(&Vec::from_iter(numbers))
        });
        let labels: Vec<_> = of_text.filter_map(|record| record.name).collect();
        let Some(first) = labels.first() else { return Some(()) };
        let names = Vec::from_iter(labels.iter().map(|it| it.name));
        let flaw = self
            .sheet
            .flaw(first.cell, "this column holds text, not numbers; `ignore` can skip it");
        self.refuse(flaw.with_help(self.sheet.advice_to_ignore("", &names)))
    }

    fn is_parent(&self, cell: &Cell) -> bool {
        self.field_of(cell)
            .is_some_and(|field| matches!(self.fields[field].meaning, Meaning::Parent))
    }

    /// `*` would hide a typo in the new name.
    fn warn_if_renamed(&mut self, heading: Label) {
        if heading.is_renamed {
            let (sheet, path) =
                (self.sheet, KeyPath::root().key("columns").key(&heading.cell.text));
            let message =
                format!("there is no {} `{}`, so `*` skips it", sheet.kind.heading(), heading.name);
            let diagnostic = Diagnostic::warning(KeyPath::root(), message);
            self.note(Flaw { span: sheet.span_of_key(&path, &Part::Value), diagnostic });
        }
    }

    fn is_garbled(&self, text: &str) -> bool {
        self.is_damaged && text.contains(char::REPLACEMENT_CHARACTER)
    }

    /// What the wrong encoding would leave of the known headings, so that `*` does not skip one.
    fn garbled_names(&self) -> FxHashSet<String> {
        let names = self.vocabulary.headings.iter().take_while(|_| self.is_damaged);
        names.filter(|name| !name.is_ascii()).map(ascii_part).collect()
    }

    fn refuse_garbled<T>(&mut self, cell: &Cell) -> Option<T> {
        let mut flaw = self
            .sheet
            .flaw(cell, "this text is not in the file's `encoding`, which is UTF-8 by default");
        flaw.diagnostic.code = DiagnosticCode::Unreadable;
        // One such cell says it all.
        if self.flaws.iter().any(|earlier| earlier.diagnostic.code == DiagnosticCode::Unreadable) {
            return None;
        }
        self.refuse(flaw.with_help(self.sheet.encoding_advice()))
    }

    fn refuse_nameless(&mut self, near: &Cell, id_field: usize) {
        let sheet = self.sheet;
        let message = match sheet.spec.format() {
            Format::Json => "this object needs a name".into(),
            _ => format!(
                "{} is empty, but the {} needs a name",
                sheet.name_of(near, id_field),
                sheet.record_word()
            ),
        };
        self.refuse::<()>(Flaw::new(DiagnosticCode::Invalid, sheet.span(near), message));
    }

    /// The name of the curve or definition that a record is for.
    fn name(&mut self, label: Label, record: &Record) -> Option<String> {
        let Label { cell, name, is_renamed } = label;
        let Vocabulary { definitions, parents, abstract_ones, .. } = &*self.vocabulary;
        if self.is_garbled(name) {
            return self.refuse_garbled(cell);
        } else if name.contains(char::is_control) {
            return self.refuse_cell(
                cell,
                "a name cannot hold a line break or other control character; is a quote unclosed?",
            );
        } else if name.len() > MAX_NAME_LENGTH {
            return self.refuse_cell(cell, "this is too long for a name");
        }
        let is_meant = is_renamed || definitions.contains(name) || parents.contains(name);
        if !is_meant && is_one_of(name, &TOTAL_NAMES) {
            let reason = format!("this looks like a {} of totals", self.sheet.record_word());
            let help = format!("to skip it, {}", self.sheet.advice_to_ignore("", &[name]));
            return self.refuse(self.sheet.flaw(cell, reason).with_help(help));
        } else if self.is_curves() {
            return Some(name.into());
        }
        // A record `Wolf` that extends `wolf` is not `wolf`.
        let parent = record.values.iter().find(|cell| self.is_parent(cell)).map(|cell| &cell.text);
        let parent = parent.or(self.sheet.spec.extends.as_ref()).map(String::as_str);
        let alike = definitions
            .alike(name)
            .take_while(|_| !is_meant)
            .filter(|&other| Some(other) != parent);
        let name = match Vec::from_iter(alike.take(2))[..] {
            [] => name.to_owned(),
            [only] if !abstract_ones.contains(only) => only.to_owned(),
            ref others => {
                let reason =
                    format!("this may be meant for {}", alternatives(others.iter().copied()));
                let keys = format!(
                    "columns = {{ {} = {} }}",
                    name.to_toml_key(),
                    others[0].to_toml_value()
                );
                let help = format!("to say which name it has, {}", self.sheet.advice(keys));
                return self.refuse(self.sheet.flaw(cell, reason).with_help(help));
            }
        };
        self.vocabulary.definitions.insert(&name);
        Some(name)
    }

    fn find_marks(&mut self, layout: &Layout) {
        let levels = self.fields.iter().filter(|field| matches!(field.meaning, Meaning::Level));
        let values = layout.records.iter().flat_map(|record| record.values.iter().copied());
        let mut marks = Marks::new(self.sheet.spec.decimal);
        for cell in levels.map(|field| field.heading.cell).chain(values) {
            if let Some(numeral) = cell.numeral() {
                marks.learn(&numeral, self.sheet.field(cell), self.curve_of(cell));
            }
        }
        self.marks = marks;
    }

    fn curve_of(&self, cell: &Cell) -> Option<usize> {
        self.is_curves().then(|| self.sheet.record(cell))
    }

    fn number(&mut self, cell: &Cell) -> Option<Number> {
        let sheet = self.sheet;
        let Some(numeral) = cell.numeral() else {
            return match self.is_garbled(&cell.text) {
                true => self.refuse_garbled(cell),
                false => self.refuse_cell(cell, "this is not a plain number"),
            };
        };
        let mark = self.marks.for_number(&numeral, sheet.field(cell), self.curve_of(cell));
        if let (None, Some([point, comma])) = (mark, numeral.both_values()) {
            let reason =
                format!("it could mean {point} (`decimal = \".\"`) or {comma} (`decimal = \",\"`)");
            let help = format!("{}, or with a comma", sheet.advice("decimal = \".\""));
            // The one key settles every such cell.
            self.marks = Marks::new(Some(Mark::Point));
            return self.refuse(sheet.flaw(cell, reason).with_help(help));
        }
        match numeral.value(mark, sheet.spec.decimal.is_some()) {
            Some(Ok(number)) => Some(number),
            Some(Err(error)) => self.refuse_cell(cell, error),
            None => self.refuse_cell(cell, "this is not a number with the sheet's `decimal` mark"),
        }
    }

    /// The field of a value.
    fn heading(&mut self, cell: &Cell) -> Option<usize> {
        let word = self.sheet.field_word();
        self.field_of(cell).or_else(|| self.refuse_cell(cell, format!("its {word} has no heading")))
    }

    /// The level of each field that is one.
    fn levels(&mut self) -> Option<Vec<(usize, Number)>> {
        let mut levels: Vec<(usize, Number)> = Vec::new();
        for field in 0..self.fields.len() {
            let Field { heading, meaning: Meaning::Level } = self.fields[field] else { continue };
            let level = if heading.is_renamed {
                heading.name.parse().ok()
            } else {
                self.number(heading.cell)
            };
            let Some(level) = level else { continue };
            if self.sheet.spec.format() != Format::Json
                && levels.last().is_some_and(|last| last.1 >= level)
            {
                self.refuse_cell::<()>(heading.cell, "the levels must rise");
            }
            levels.push((field, level));
        }
        self.is_usable.then_some(levels)
    }

    fn curve(&mut self, name: Label, record: &Record, levels: &[(usize, Number)]) -> Content {
        let sheet = self.sheet;
        let (mut keys, mut filled) = (Vec::new(), FxHashSet::default());
        for &cell in &record.values {
            let Some(field) = self.heading(cell) else { continue };
            filled.insert(field);
            if let Ok(place) = levels.binary_search_by_key(&field, |level| level.0) {
                keys.extend(self.number(cell).map(|value| (levels[place].1, value, cell)));
            }
        }
        // The objects of a JSON file need not have the same keys, nor have them in order.
        if sheet.spec.format() == Format::Json {
            keys.sort_by_key(|key| key.0);
        } else if let Some(&(field, _)) = levels.iter().find(|level| !filled.contains(&level.0)) {
            let empty = sheet.name_of(name.cell, sheet.field(self.fields[field].heading.cell));
            let message = format!("{empty} is empty, which could mean 0 or no key; fill it in");
            self.refuse::<()>(Flaw::new(DiagnosticCode::Invalid, sheet.span(name.cell), message));
        }
        let mut nodes = Vec::new();
        for (index, &(level, value, cell)) in keys.iter().enumerate() {
            let node = |number: Number| Node::new(number, sheet.span(cell));
            nodes.push(Node::new(vec![node(level), node(value)], sheet.span(cell)));
            // No number lies between a level and the millionth before it, so this makes an exact step.
            if sheet.spec.interpolation == Some(Interpolation::Step)
                && let Some(next) = keys.get(index + 1)
                && let end = Number::from_millionths(next.0.millionths().saturating_sub(1))
                && end > level
            {
                nodes.push(Node::new(vec![node(end), node(value)], sheet.span(cell)));
            }
        }
        nodes.into()
    }

    fn definition(&mut self, name: Label, record: &Record) -> Content {
        let sheet = self.sheet;
        let (mut definition, mut tables) = (Table::new(), BTreeMap::<_, Table>::new());
        for &cell in &record.values {
            let Some(field) = self.heading(cell) else { continue };
            if let Meaning::Value(key) = &self.fields[field].meaning {
                let key = key.clone();
                let Some(number) = self.number(cell) else { continue };
                let node = Node::new(number, sheet.span(cell));
                let node = Node { key: sheet.span(self.fields[field].heading.cell), ..node };
                tables.entry(self.vocabulary.table_for(&key)).or_default().insert(key, node);
            } else if self.is_garbled(&cell.text) {
                self.refuse_garbled::<()>(cell);
            } else {
                definition.insert(
                    EXTENDS.into(),
                    Node::new(Content::Text(cell.text.clone()), sheet.span(cell)),
                );
            }
        }
        for (key, table) in tables {
            definition.insert(key.into(), Node::new(table, sheet.span(name.cell)));
        }
        definition.into()
    }
}

fn ascii_part(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}
