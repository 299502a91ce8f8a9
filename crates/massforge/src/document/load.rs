//! Follows includes, and merges the files and their sheets into one tree.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::map::Entry;
use rustc_hash::{FxHashMap, FxHashSet};

use super::file::File;
use super::inherit::EXTENDS;
use super::sheet::{self, Sheet, SheetKind, SheetSpec, Vocabulary};
use super::sources::{FileSystem, MAX_FILE_BYTES, Sources};
use super::syntax;
use super::tree::{Content, Flaw, Node, Span, Table};
use crate::diagnostics::{Diagnostic, DiagnosticCode, KeyPath, Report, RulesError, Severity};

const MAX_TOTAL_BYTES: usize = 32 << 20;
const MAX_FILES: usize = 4096;
const MAX_INCLUDE_DEPTH: usize = 32;

/// What reading the files gave, besides their tree.
#[derive(Debug, Default)]
pub(super) struct Files {
    /// The main file is the first.
    pub(super) list: Vec<File>,
    /// Those that leave the rest worth checking. They are reported along with the mistakes in the rules.
    pub(super) mistakes: Vec<Diagnostic>,
    pub(super) warnings: Vec<Diagnostic>,
    /// The numbers of the files that are sheets.
    pub(super) sheets: FxHashSet<usize>,
}

pub(super) fn load(main: &Path, system: &mut dyn FileSystem) -> Result<(Files, Node), RulesError> {
    let mut loader = Loader::new(system);
    let mut root = Node::new(Table::new(), Span::default());
    loader.rules_file(&mut root, main, None);
    if loader.is_whole {
        loader.merge_sheets(&mut root);
    }
    if !loader.is_whole {
        return loader.report.finish(None);
    }
    Ok((Files { mistakes: loader.report.into_diagnostics(), ..loader.files }, root))
}

impl Sources {
    /// The files that those present name, but that are not here yet.
    ///
    /// They may name others in turn, so insert them and ask again until there are none.
    pub fn missing(&self) -> Vec<String> {
        let mut supplied = self.file_system();
        let mut root = Node::new(Table::new(), Span::default());
        // Any other mistake is reported by the load that follows.
        Loader::new(&mut supplied).rules_file(&mut root, &self.main, None);
        supplied.missing.into_iter().collect()
    }
}

struct Loader<'a> {
    system: &'a mut dyn FileSystem,
    files: Files,
    included: FxHashSet<PathBuf>,
    /// The chain of includes that is being followed.
    open: Vec<PathBuf>,
    /// One file can serve as several sheets: with another tab, or other columns.
    seen_sheets: FxHashMap<PathBuf, Vec<(SheetKind, SheetSpec)>>,
    /// Merged last, since their headings are matched with the names in every file.
    sheets: Vec<Sheet>,
    reads: usize,
    total_bytes: usize,
    report: Report,
    /// False once a file is missing or unreadable. Checking the rest would then blame sound names.
    is_whole: bool,
}

impl<'a> Loader<'a> {
    fn new(system: &'a mut dyn FileSystem) -> Self {
        Self {
            system,
            files: Files::default(),
            included: FxHashSet::default(),
            open: Vec::new(),
            seen_sheets: FxHashMap::default(),
            sheets: Vec::new(),
            reads: 0,
            total_bytes: 0,
            report: Report::default(),
            is_whole: true,
        }
    }

    fn note(&mut self, flaw: Flaw) {
        if !self.report.is_full() {
            let location = Some(self.files.list[flaw.span.file].location(&flaw.span.bytes));
            let diagnostic = Diagnostic { location, ..flaw.diagnostic };
            match diagnostic.severity {
                Severity::Error => self.report.add(diagnostic),
                Severity::Warning => self.files.warnings.push(diagnostic),
            }
        }
    }

    fn or_give_up<T>(&mut self, result: Result<T, Vec<Flaw>>) -> Option<T> {
        self.is_whole &= result.is_ok();
        result.map_err(|flaws| flaws.into_iter().for_each(|flaw| self.note(flaw))).ok()
    }

    fn unreadable<T>(&mut self, path: &Path, named_at: Option<&Span>, reason: &str) -> Option<T> {
        let message = format!("cannot read `{}`: {reason}", path.display());
        let diagnostic =
            Diagnostic::error(KeyPath::root(), message).with_code(DiagnosticCode::Unreadable);
        self.is_whole = false;
        match named_at {
            Some(span) => self.note(Flaw { span: span.clone(), diagnostic }),
            None => self.report.add(diagnostic),
        }
        None
    }

    fn identify(&mut self, path: &Path, named_at: Option<&Span>) -> Option<PathBuf> {
        match self.system.identify(path) {
            Ok(identity) => Some(identity),
            Err(error) => self.unreadable(path, named_at, &error.to_string()),
        }
    }

    fn read(&mut self, path: &Path, identity: &Path, named_at: Option<&Span>) -> Option<Vec<u8>> {
        let reason = if self.reads == MAX_FILES || self.total_bytes > MAX_TOTAL_BYTES {
            format!(
                "the rules may span at most {MAX_FILES} files and {} MiB",
                MAX_TOTAL_BYTES >> 20
            )
        } else {
            self.reads += 1;
            match self.system.read(identity).inspect(|bytes| self.total_bytes += bytes.len()) {
                Ok(bytes) if bytes.len() <= MAX_FILE_BYTES => return Some(bytes),
                Ok(_) => format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20),
                Err(error) => error.to_string(),
            }
        };
        self.unreadable(path, named_at, &reason)
    }

    fn rules_file(&mut self, root: &mut Node, path: &Path, named_at: Option<&Span>) -> Option<()> {
        let identity = self.identify(path, named_at)?;
        if self.open.contains(&identity) {
            return self.unreadable(path, named_at, "the includes form a cycle");
        } else if !self.included.insert(identity.clone()) {
            return None;
        } else if self.open.len() > MAX_INCLUDE_DEPTH {
            let reason = format!("includes nest more than {MAX_INCLUDE_DEPTH} deep");
            return self.unreadable(path, named_at, &reason);
        }
        let bytes = self.read(path, &identity, named_at)?;
        let file = File::decode(path.display().to_string(), &bytes, encoding_rs::UTF_8);
        let parsed = syntax::parse(&file, self.files.list.len());
        self.files.list.push(file);
        let mut table = self.or_give_up(parsed)?;
        if named_at.is_some() {
            table.shift_remove("scenario");
        }
        let folder = path.parent().unwrap_or(path);
        let includes = self.take_files(&mut table, "include");
        for kind in SheetKind::ALL {
            for entry in self.take_files(&mut table, kind.key()) {
                self.sheet_file(folder, kind, entry);
            }
        }
        for (key, node) in table {
            let levels = if key == "host" { 2 } else { 1 };
            self.merge(root.table_mut()?, &KeyPath::root(), key, node, levels);
        }
        self.open.push(identity);
        for entry in includes {
            self.rules_file(root, &folder.join(entry.text()?), Some(&entry.span));
        }
        self.open.pop().map(drop)
    }

    /// Takes a list of files out of a top-level table. A sheet may be a table in place of a name.
    fn take_files(&mut self, table: &mut Table, key: &str) -> Vec<Node> {
        let Some(list) = table.shift_remove(key) else { return Vec::new() };
        let is_file =
            |entry: &Node| entry.text().is_some() || (key != "include" && entry.table().is_some());
        let entries = match &list.content {
            Content::Array(entries) => match entries.iter().find(|entry| !is_file(entry)) {
                None => Ok(entries.to_vec()),
                Some(wrong) => Err(wrong),
            },
            _ => Err(&list),
        };
        let advice = format!("`{key}` takes an array of file names, as in `{key} = [\"name\"]`");
        let flaw =
            |wrong: &Node| vec![Flaw::new(DiagnosticCode::Invalid, wrong.span.clone(), advice)];
        self.or_give_up(entries.map_err(flaw)).unwrap_or_default()
    }

    fn sheet_file(&mut self, folder: &Path, kind: SheetKind, entry: Node) -> Option<()> {
        let spec = self.or_give_up(SheetSpec::read(&entry, kind))?;
        let path = folder.join(&spec.file);
        let named_at = entry.get("file").unwrap_or(&entry).span.clone();
        let identity = self.identify(&path, Some(&named_at))?;
        let reading = (kind, spec.without_file());
        if self.seen_sheets.get(&identity).is_some_and(|seen| seen.contains(&reading)) {
            return None;
        }
        let bytes = self.read(&path, &identity, Some(&named_at))?;
        self.seen_sheets.entry(identity).or_default().push(reading);
        let mut sheet = Sheet { kind, spec, entry, file: self.files.list.len(), cells: Vec::new() };
        let file = self.or_give_up(sheet.open(path.display().to_string(), &bytes))?;
        // A workbook is compressed, so its bytes say little about its size.
        self.total_bytes += sheet.cells.iter().map(|cell| cell.bytes.len() + 1).sum::<usize>();
        self.files.list.push(file);
        self.files.sheets.insert(sheet.file);
        self.sheets.push(sheet);
        Some(())
    }

    fn merge_sheets(&mut self, root: &mut Node) -> Option<()> {
        let mut sheets = std::mem::take(&mut self.sheets);
        for kind in SheetKind::ALL {
            let mut vocabulary = None;
            // Given last, since a cell of any sheet overrides them.
            let mut parents = Table::new();
            for sheet in sheets.extract_if(.., |sheet| sheet.kind == kind) {
                let vocabulary = vocabulary.get_or_insert_with(|| Vocabulary::new(root, kind));
                let (entry, file) = (sheet.entry.clone(), &self.files.list[sheet.file]);
                let read = sheet::read(sheet, file, vocabulary);
                let Some(rows) = self.or_give_up(read) else { continue };
                rows.flaws.into_iter().for_each(|flaw| self.note(flaw));
                for name in rows.table.keys().filter(|name| !vocabulary.is_in_rules(name)) {
                    if let Some(parent) = entry.get(EXTENDS).filter(|it| it.text() != Some(name))
                        && let first = parents.entry(name.clone()).or_insert_with(|| parent.clone())
                        && first.text() != parent.text()
                    {
                        let path = KeyPath::root().key(kind.table()).key(name).key(EXTENDS);
                        self.defined_twice(&path, &first.key, &parent.key);
                    }
                }
                let levels = if kind == SheetKind::Curves { 1 } else { 3 };
                let rows = entry.with(rows.table);
                self.merge(root.table_mut()?, &KeyPath::root(), kind.table().into(), rows, levels);
            }
            for (name, parent) in parents {
                let definition =
                    root.table_mut()?.get_mut(kind.table())?.table_mut()?.get_mut(&name)?;
                definition.table_mut()?.entry(EXTENDS.into()).or_insert(parent);
            }
        }
        Some(())
    }

    /// Adds an entry to the table at `path`. `levels` says how far down it merges with one that is there.
    fn merge(
        &mut self,
        into: &mut Table,
        path: &KeyPath,
        key: String,
        second: Node,
        levels: usize,
    ) {
        let mut entry = match into.entry(key) {
            Entry::Vacant(entry) => {
                entry.insert(second);
                return;
            }
            Entry::Occupied(entry) => entry,
        };
        let path = path.key(entry.key());
        let first = entry.get_mut();
        match (&mut first.content, second.content) {
            (Content::Table(into), Content::Table(from)) if levels > 0 => {
                for (key, node) in Arc::unwrap_or_clone(from) {
                    self.merge(Arc::make_mut(into), &path, key, node, levels - 1);
                }
            }
            (Content::Array(into), Content::Array(from)) if levels > 0 => {
                Arc::make_mut(into).extend(Arc::unwrap_or_clone(from));
            }
            // Every file may state the same `schema`.
            (Content::Integer(one), Content::Integer(other)) if levels > 0 && *one == other => {}
            _ => self.defined_twice(&path, &first.key, &second.key),
        }
    }

    fn defined_twice(&mut self, path: &KeyPath, first: &Span, second: &Span) {
        if !self.report.is_full() {
            let earlier = self.files.list[first.file].location(&first.bytes);
            let message = format!("`{path}` is defined twice: also at {earlier}");
            self.note(Flaw::new(DiagnosticCode::Duplicate, second.clone(), message));
        }
    }
}
