//! A file is either whole or as it was.

use massforge::{Save, SaveError, write_atomically};

use crate::fixtures::samples;

#[test]
fn a_file_is_replaced_whole_and_leaves_nothing_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let (path, witness) = (folder.path().join("game.json"), folder.path().join("witness"));
    write_atomically(&path, b"old").unwrap();
    // A second name for the old file shows that it is never written to.
    std::fs::hard_link(&path, &witness).unwrap();
    let save = samples().remove(4).1;
    save.write(&path).unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), save.to_json().unwrap());
    assert_eq!(std::fs::read(&witness).unwrap(), b"old");
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn a_failure_names_the_file_and_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (missing, locked) = (folder.path().join("no/such.mfs"), folder.path().join("locked.mfs"));
    write_atomically(&locked, b"old").unwrap();
    let mut permissions = locked.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(&locked, permissions).unwrap();
    for path in [&*missing, &locked, folder.path()] {
        let error = write_atomically(path, b"new").unwrap_err().to_string();
        assert!(error.starts_with(&format!("cannot write {}: ", path.display())), "{error}");
    }
    assert_eq!(std::fs::read(&locked).unwrap(), b"old");
    assert!(matches!(Save::read(missing), Err(SaveError::Read { .. })));
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    write_atomically(&file, b"old").unwrap();
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    write_atomically(&link, b"new").unwrap();
    assert_eq!(std::fs::read(&file).unwrap(), b"new");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_save_removes_what_interrupted_ones_left_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let [abandoned, running, own] =
        [".save-a1B2c3.massforge-partial", ".save-d4E5f6.massforge-partial", ".save-backup"]
            .map(|name| folder.path().join(name));
    [&abandoned, &running, &own].iter().for_each(|path| std::fs::write(path, b"half").unwrap());
    let writer = std::fs::File::open(&running).unwrap();
    writer.lock().unwrap();
    write_atomically(folder.path().join("game.mfs"), b"new").unwrap();
    assert_eq!([abandoned, running, own].map(|path| path.exists()), [false, true, true]);
}

#[test]
fn saves_into_one_folder_do_not_disturb_each_other() {
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let path = folder.path().join(format!("{}.mfs", writer % 2));
            scope.spawn(move || (0..25).for_each(|_| write_atomically(&path, b"whole").unwrap()));
        }
    });
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 2);
}
