//! A directory for one process's temporary files, which the next process clears if this one dies.

use std::fs::File;
use std::io::Result;
use std::path::Path;

use tempfile::TempDir;

pub struct Scratch {
    directory: TempDir,
    _in_use: File,
}

impl Scratch {
    pub fn new(root: &Path) -> Result<Self> {
        std::fs::create_dir_all(root)?;
        let one_at_a_time = File::create(root.join("lock"))?;
        one_at_a_time.lock()?;
        for entry in std::fs::read_dir(root)? {
            let path = entry?.path();
            if File::open(path.join("lock")).is_ok_and(|lock| lock.try_lock().is_ok()) {
                std::fs::remove_dir_all(path)?;
            }
        }
        let directory = TempDir::new_in(root)?;
        let in_use = File::create(directory.path().join("lock"))?;
        in_use.lock()?;
        Ok(Self { directory, _in_use: in_use })
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }
}
