//! Follows includes, and merges the files into one tree.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::map::Entry;
use rustc_hash::FxHashSet;

use super::Document;
use super::file::File;
use super::origin::{MAX_FILE_BYTES, Origin};
use super::sheet_kind::SheetKind;
use super::syntax::{self, Flaw};
use super::tree::{Content, Node, Span, Table};
use crate::diagnostics::{Diagnostic, KeyPath, Report, RulesError};

const MAX_TOTAL_BYTES: usize = 32 << 20;
const MAX_FILES: usize = 4096;
const MAX_INCLUDE_DEPTH: usize = 32;

pub(super) fn load(main: &Path, origin: &mut dyn Origin) -> Result<Document, RulesError> {
    let mut loader = Loader {
        origin,
        files: Vec::new(),
        seen: FxHashSet::default(),
        open: Vec::new(),
        total_bytes: 0,
        root: Table::new(),
        sheets: Vec::new(),
        report: Report::default(),
        is_whole: true,
    };
    loader.rules_file(main, None);
    let sheet_curves = loader.merge_sheets();
    if !loader.is_whole {
        return loader.report.finish(None);
    }
    let root = Node::new(Content::Table(loader.root), Span::default());
    Ok(Document {
        files: loader.files,
        root,
        conflicts: loader.report.into_diagnostics(),
        sheet_curves,
    })
}

struct Loader<'a> {
    origin: &'a mut dyn Origin,
    files: Vec<Arc<File>>,
    seen: FxHashSet<PathBuf>,
    /// The chain of includes that is being followed.
    open: Vec<PathBuf>,
    total_bytes: usize,
    root: Table,
    /// Merged last, so that they can add to a template of any file.
    sheets: Vec<(SheetKind, Node)>,
    report: Report,
    /// False once a file is missing or unreadable. Checking the rest would then blame sound names.
    is_whole: bool,
}

impl Loader<'_> {
    fn complain(&mut self, span: Option<&Span>, message: String) {
        if !self.report.is_full() {
            let location = span.map(|span| self.files[span.file].location(&span.bytes));
            self.report.add(Diagnostic { location, ..Diagnostic::error(KeyPath::root(), message) });
        }
    }

    fn give_up<T>(&mut self, span: Option<&Span>, message: String) -> Option<T> {
        self.is_whole = false;
        self.complain(span, message);
        None
    }

    fn parsed<T>(&mut self, file: usize, result: Result<T, Vec<Flaw>>) -> Option<T> {
        let report = |flaws: Vec<Flaw>| {
            for (bytes, message) in flaws {
                self.give_up::<()>(Some(&Span { file, bytes }), message);
            }
        };
        result.map_err(report).ok()
    }

    /// Adds a file to the document, unless it is there already, and gives its number and identity.
    fn read(&mut self, path: &Path, named_at: Option<&Span>) -> Option<(usize, PathBuf)> {
        let name = path.display().to_string();
        let (identity, bytes) = match self.fetch(path) {
            Ok(fetched) => fetched?,
            Err(reason) => {
                return self.give_up(named_at, format!("cannot read `{name}`: {reason}"));
            }
        };
        let (file, is_whole) = File::decode(name, &bytes);
        let end = Span { file: self.files.len(), bytes: file.text.len()..file.text.len() };
        self.files.push(Arc::new(file));
        if !is_whole {
            return self
                .give_up(Some(&end), "the text here is not valid: save the file as UTF-8".into());
        }
        Some((end.file, identity))
    }

    fn fetch(&mut self, path: &Path) -> Result<Option<(PathBuf, Vec<u8>)>, String> {
        let identity = self.origin.identify(path).map_err(|error| error.to_string())?;
        if self.open.contains(&identity) {
            return Err("the includes form a cycle".into());
        } else if self.seen.contains(&identity) {
            return Ok(None);
        } else if self.open.len() > MAX_INCLUDE_DEPTH {
            return Err(format!("includes nest more than {MAX_INCLUDE_DEPTH} deep"));
        } else if self.seen.len() == MAX_FILES || self.total_bytes > MAX_TOTAL_BYTES {
            let most = MAX_TOTAL_BYTES >> 20;
            return Err(format!("the rules may span at most {MAX_FILES} files and {most} MiB"));
        }
        self.seen.insert(identity.clone());
        let bytes = self.origin.read(&identity).map_err(|error| error.to_string())?;
        self.total_bytes += bytes.len();
        if bytes.len() > MAX_FILE_BYTES {
            return Err(format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20));
        }
        Ok(Some((identity, bytes)))
    }

    fn rules_file(&mut self, path: &Path, named_at: Option<&Span>) -> Option<()> {
        let (file, identity) = self.read(path, named_at)?;
        let mut table = self.parsed(file, syntax::parse(&self.files[file], file))?;
        if named_at.is_some() {
            table.shift_remove("scenario");
        }
        let includes = self.named_files(&mut table, "include", path);
        for (key, kind) in
            [("curve_tables", SheetKind::Curves), ("template_tables", SheetKind::Templates)]
        {
            for (path, span) in self.named_files(&mut table, key, path) {
                self.sheet_file(&path, span, kind);
            }
        }
        self.merge_into_root(table, |key| if key == "host" { 2 } else { 1 });
        self.open.push(identity);
        for (path, span) in includes {
            self.rules_file(&path, Some(&span));
        }
        self.open.pop().map(drop)
    }

    fn sheet_file(&mut self, path: &Path, named_at: Span, kind: SheetKind) -> Option<()> {
        let (file, _) = self.read(path, Some(&named_at))?;
        #[cfg(feature = "csv")]
        let rows = super::sheet::parse(&self.files[file].text, file, kind);
        #[cfg(not(feature = "csv"))]
        let rows = Err(vec![(0..0, "reading CSV needs massforge's `csv` feature".to_owned())]);
        let rows = self.parsed(file, rows)?;
        self.sheets.push((kind, Node::new(Content::Table(rows), named_at)));
        Some(())
    }

    /// Gives the names of the curves.
    fn merge_sheets(&mut self) -> Vec<String> {
        let mut curves = Vec::new();
        for (kind, rows) in std::mem::take(&mut self.sheets) {
            if let (SheetKind::Curves, Content::Table(rows)) = (kind, &rows.content) {
                curves.extend(rows.keys().cloned());
            }
            let (key, levels) =
                if kind == SheetKind::Curves { ("curves", 1) } else { ("templates", 3) };
            self.merge_into_root([(key.to_owned(), rows)].into(), |_| levels);
        }
        curves
    }

    /// Takes a list of files out of the top-level table of the file at `from`.
    fn named_files(&mut self, table: &mut Table, key: &str, from: &Path) -> Vec<(PathBuf, Span)> {
        let Some(list) = table.shift_remove(key) else { return Vec::new() };
        let advice = || format!("`{key}` takes an array of file names, as in `{key} = [\"name\"]`");
        let Content::Array(names) = list.content else {
            return self.give_up(Some(&list.span), advice()).unwrap_or_default();
        };
        let folder = from.parent().unwrap_or(from);
        let files = names.into_iter().filter_map(|name| match name.content {
            Content::Text(relative) => Some((folder.join(relative), name.span)),
            _ => self.give_up(Some(&name.span), advice()),
        });
        files.collect()
    }

    fn merge_into_root(&mut self, table: Table, levels: impl Fn(&str) -> usize) {
        let mut root = std::mem::take(&mut self.root);
        self.merge(&mut root, table, &KeyPath::root(), levels);
        self.root = root;
    }

    /// `levels` says how far down the values of a key that both tables have are merged in turn.
    fn merge(
        &mut self,
        into: &mut Table,
        from: Table,
        path: &KeyPath,
        levels: impl Fn(&str) -> usize,
    ) {
        for (key, node) in from {
            match into.entry(key) {
                Entry::Vacant(entry) => _ = entry.insert(node),
                Entry::Occupied(mut entry) => {
                    let (path, levels) = (path.key(entry.key()), levels(entry.key()));
                    self.merge_values(entry.get_mut(), node, &path, levels);
                }
            }
        }
    }

    fn merge_values(&mut self, first: &mut Node, second: Node, path: &KeyPath, levels: usize) {
        match (&mut first.content, second.content) {
            (Content::Table(into), Content::Table(from)) if levels > 0 => {
                self.merge(into, from, path, move |_| levels - 1);
            }
            (Content::Array(into), Content::Array(from)) if levels > 0 => into.extend(from),
            // Every file may state the same `schema`.
            (Content::Integer(one), Content::Integer(other)) if levels > 0 && *one == other => {}
            _ if self.report.is_full() => {}
            _ => {
                let earlier = self.files[first.key.file].location(&first.key.bytes);
                self.complain(
                    Some(&second.key),
                    format!("`{path}` is defined twice: also at {earlier}"),
                );
            }
        }
    }
}
