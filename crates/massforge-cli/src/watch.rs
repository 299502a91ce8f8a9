//! `--watch`: does a job again whenever one of its files is saved.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf, absolute};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use massforge::{Document, Sources};
use massforge_workbench::text::printable;
use massforge_workbench::{Error, Project};
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use crate::exit::{self, Verdict};
use crate::files;
use crate::terminal::complain;

/// One save is several changes, which are over once none has come for this long.
const QUIET: Duration = Duration::from_millis(100);
/// More than any file that loads.
const MOST_BYTES: u64 = 64 << 20;

/// Opens the rules file for a job. If `is_watching`, it does so after each save, until the program
/// is stopped.
pub fn with_project(
    file: &Path,
    is_watching: bool,
    job: impl Fn(Result<Project, Error>) -> Result<Verdict, Error>,
) -> Result<Verdict, Error> {
    if !is_watching {
        return job(files::project(file));
    }
    let (sender, changes) = channel();
    let watcher =
        notify::recommended_watcher(sender).map_err(|it| files::error("watch", file, it))?;
    let watch = Watch(Arc::new(Mutex::new(Watched { watcher, paths: HashSet::new() })));
    loop {
        watch.lock().paths.clear();
        watch.add_rules(file)?;
        let travels = watch.clone();
        let project = files::document(file).map(|document| {
            Project::new(document, move |path| {
                if let Err(error) = travels.add_rules(path) {
                    complain(format_args!("{error:#}"));
                }
                Document::load(path)
            })
        });
        exit::conclude(job(project));
        complain("\nWatching for changes. Ctrl-C stops.");
        let changed = watch.wait(&changes).map_err(|it| files::error("watch", file, it))?;
        let name = changed.file_name().unwrap_or_default().to_string_lossy();
        complain(format_args!("`{}` has changed.\n", printable(&name)));
    }
}

#[derive(Clone)]
struct Watch(Arc<Mutex<Watched>>);

struct Watched {
    watcher: RecommendedWatcher,
    /// As the watcher reports them.
    paths: HashSet<PathBuf>,
}

impl Watch {
    fn lock(&self) -> MutexGuard<'_, Watched> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Watches a rules file and all that it names, whether or not they load or exist. Each is
    /// watched before it is read, so that no save is missed.
    fn add_rules(&self, main: &Path) -> Result<(), Error> {
        let read = |path: &Path| self.add(path).map(|()| contents(path));
        let mut sources = Sources::new(&main.to_string_lossy(), read(main)?);
        loop {
            let missing = sources.missing();
            if missing.is_empty() {
                return Ok(());
            }
            for name in missing {
                sources.insert(&name, read(Path::new(&name))?);
            }
        }
    }

    /// Editors save by replacing a file, so it is the folder that is watched: that of the name, and
    /// that of the file which a link leads to. A missing folder is awaited in the one above it.
    fn add(&self, file: &Path) -> Result<(), Error> {
        let named = absolute(file).map_err(|error| files::error("watch", file, error))?;
        let mut watched = self.lock();
        for path in fs::canonicalize(file).into_iter().chain([named]) {
            let place = path.ancestors().find_map(|entry| {
                Some((fs::canonicalize(entry.parent()?).ok()?, entry.file_name()?))
            });
            let Some((folder, name)) = place else { continue };
            if watched.paths.insert(folder.join(name)) {
                let added = watched.watcher.watch(&folder, RecursiveMode::NonRecursive);
                added.map_err(|error| files::error("watch", file, error))?;
            }
        }
        Ok(())
    }

    /// Returns once a watched file has been saved.
    fn wait(&self, changes: &Receiver<notify::Result<Event>>) -> notify::Result<PathBuf> {
        let saved = loop {
            if let Some(path) = self.concern(changes.recv()??) {
                break path;
            }
        };
        let mut deadline = Instant::now() + QUIET;
        while let Ok(change) =
            changes.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            if self.concern(change?).is_some() {
                deadline = Instant::now() + QUIET;
            }
        }
        Ok(saved)
    }

    fn concern(&self, change: Event) -> Option<PathBuf> {
        let watched = self.lock();
        let is_write = !change.kind.is_access();
        change.paths.into_iter().find(|path| is_write && watched.paths.contains(path))
    }
}

/// What cannot be read is empty here. The job's own load says why.
fn contents(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Opening a pipe could wait for ever.
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes));
    }
    bytes
}
