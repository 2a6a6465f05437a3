//! Stores each origin's rate limit and cooldown, for all the processes that share them.

use std::io::{Read, Seek, Write};
use std::path::PathBuf;

use async_trait::async_trait;
use tap_base::Result;
use tap_library::store;

/// Computes a record's new text from its current text and the time in milliseconds since 1970. It may be called again
/// after a conflict.
pub type RateUpdate<'a> = &'a mut (dyn FnMut(&str, i64) -> String + Send);

#[async_trait]
pub trait RateStore: Send + Sync {
    /// Updates one record atomically, so that no other process's change is lost. A new record's text is empty.
    async fn change(&self, key: &str, update: RateUpdate<'_>) -> Result<()>;

    /// Returns false only if there is certainly no such record.
    fn may_hold(&self, _key: &str) -> bool {
        true
    }
}

/// A file for each origin, shared by the processes of one machine.
pub struct FileRateStore(pub PathBuf);

#[async_trait]
impl RateStore for FileRateStore {
    async fn change(&self, key: &str, update: RateUpdate<'_>) -> Result<()> {
        let (path, mut old) = (self.0.join(key), String::new());
        let mut file = store::lock(&path)?;
        _ = file.read_to_string(&mut old);
        let text = update(&old, jiff::Timestamp::now().as_millisecond());
        let written =
            file.rewind().and_then(|()| file.write_all(text.as_bytes())).and_then(|()| file.set_len(text.len() as u64));
        written.map_err(|error| store::failure("write", &path, &error))
    }

    fn may_hold(&self, key: &str) -> bool {
        self.0.join(key).exists()
    }
}
