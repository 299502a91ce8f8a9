//! How a rules file names a sheet, and says how to read it.

use std::path::Path;

use encoding_rs::Encoding;
use serde::Deserialize;

use super::numeral::Mark;
use crate::diagnostics::{Diagnostic, KeyPath};
use crate::document::decode::{Decoded, decode};
use crate::document::tree::{Flaw, Node};
use crate::spec::Map;

/// What a sheet's names stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::document) enum SheetKind {
    Curves,
    Templates,
    Abilities,
    Effects,
}

impl SheetKind {
    pub(in crate::document) const ALL: [Self; 4] =
        [Self::Curves, Self::Templates, Self::Abilities, Self::Effects];

    /// The top-level key that lists such sheets.
    pub(in crate::document) fn key(self) -> &'static str {
        match self {
            Self::Curves => "curve_tables",
            Self::Templates => "template_tables",
            Self::Abilities => "ability_tables",
            Self::Effects => "effect_tables",
        }
    }

    /// The top-level table that they add to.
    pub(in crate::document) fn table(self) -> &'static str {
        match self {
            Self::Curves => "curves",
            Self::Templates => "templates",
            Self::Abilities => "abilities",
            Self::Effects => "effects",
        }
    }

    /// What a heading names.
    pub(super) fn heading(self) -> &'static str {
        match self {
            Self::Curves => "level",
            Self::Templates => "attribute",
            Self::Abilities | Self::Effects => "param",
        }
    }
}

/// A sheet, and how to read it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(in crate::document) struct SheetSpec {
    /// A CSV, JSON, `.xlsx` or `.ods` file, relative to this one.
    pub(in crate::document) file: String,
    /// The tab of a workbook that has several.
    pub(super) sheet: Option<String>,
    /// The encoding of a text file with no byte order mark, such as `windows-1252`. The default is UTF-8.
    encoding: Option<String>,
    /// The decimal mark, where numbers such as `1.250` leave it in doubt.
    pub(super) decimal: Option<Mark>,
    /// Which way the names of the definitions or curves run. The default is `down`.
    pub(super) names: Option<Direction>,
    /// The heading of the names. The default is the first column.
    pub(super) id: Option<String>,
    /// New names for headings and side names.
    #[serde(default)]
    pub(super) columns: Map<String>,
    /// Headings and side names to skip, after `columns`. `*` is each that names no attribute or param.
    #[serde(default)]
    pub(super) ignore: Vec<String>,
    /// The parent of each definition that the sheet makes. A column headed `extends` overrides it.
    pub(super) extends: Option<String>,
    /// What a curve does between its levels. The default is `linear`.
    pub(super) interpolation: Option<Interpolation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(super) enum Direction {
    /// Each row is a definition or a curve.
    Down,
    /// Each column is, with the attributes, params or levels down the side.
    Across,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(super) enum Interpolation {
    /// A straight line joins the keys.
    Linear,
    /// Each value holds until the next level.
    Step,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Csv,
    Json,
    Workbook,
}

impl SheetSpec {
    /// Reads an entry of a list of sheets: a file's name, or a table.
    pub(in crate::document) fn read(entry: &Node, kind: SheetKind) -> Result<Self, Vec<Flaw>> {
        if let Some(file) = entry.text() {
            return Ok(Self { file: file.into(), ..Self::default() });
        }
        let Decoded::<Self> { value, report, .. } = decode(entry, &[]);
        let mistakes = match report.finish(value) {
            Ok(spec) => match spec.misplaced_key(entry, kind) {
                None => return Ok(spec),
                Some(mistake) => vec![mistake],
            },
            Err(error) => error.into_diagnostics(),
        };
        let flaws = mistakes.into_iter().map(|found| Flaw {
            span: entry.span_of(&found.path, &found.part).clone(),
            diagnostic: Diagnostic { path: KeyPath::root(), ..found },
        });
        Err(flaws.collect())
    }

    fn misplaced_key(&self, entry: &Node, kind: SheetKind) -> Option<Diagnostic> {
        let (format, root) = (self.format(), KeyPath::root());
        if let Some(label) = self.encoding.as_ref().filter(|_| self.encoding().is_none()) {
            let unknown = Diagnostic::unknown(root.key("encoding"), "encoding", label);
            return Some(
                unknown.with_help("use a name such as `windows-1252`, `shift_jis` or `utf-16le`"),
            );
        }
        let homes = [
            ("sheet", format == Format::Workbook, "`.xlsx` and `.ods` files"),
            ("encoding", format != Format::Workbook, "text files"),
            ("names", format != Format::Json || !self.is_across(), "sheets with rows and columns"),
            ("extends", kind != SheetKind::Curves, "sheets of definitions"),
            ("interpolation", kind == SheetKind::Curves, "`curve_tables`"),
        ];
        let (key, _, home) =
            homes.into_iter().find(|&(key, fits, _)| !fits && entry.get(key).is_some())?;
        let message = format!("`{key}` is only for {home}");
        Some(Diagnostic::error(root.key(key), message).at_key())
    }

    /// All that it says about reading a file, whichever path led there.
    pub(in crate::document) fn without_file(&self) -> Self {
        Self { file: String::new(), ..self.clone() }
    }

    pub(super) fn has_extension(&self, wanted: &str) -> bool {
        Path::new(&self.file).extension().is_some_and(|it| it.eq_ignore_ascii_case(wanted))
    }

    pub(super) fn format(&self) -> Format {
        if ["xlsx", "xlsm", "ods"].into_iter().any(|it| self.has_extension(it)) {
            Format::Workbook
        } else if self.has_extension("json") {
            Format::Json
        } else {
            Format::Csv
        }
    }

    pub(super) fn encoding(&self) -> Option<&'static Encoding> {
        Encoding::for_label_no_replacement(self.encoding.as_deref().unwrap_or("utf-8").as_bytes())
    }

    pub(super) fn is_across(&self) -> bool {
        self.names == Some(Direction::Across)
    }

    pub(super) fn ignores_the_rest(&self) -> bool {
        self.ignore.iter().any(|name| name == "*")
    }
}
