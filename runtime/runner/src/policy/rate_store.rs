//! Where the pace of each origin is kept, for all who share it.

use std::io::{Read, Seek, Write};
use std::path::PathBuf;

use async_trait::async_trait;
use tap_base::Result;
use tap_library::store;

/// Gives a ledger's next text, from its present one and the time in milliseconds since 1970. It may be called again.
pub type Update<'a> = &'a mut (dyn FnMut(&str, i64) -> String + Send);

#[async_trait]
pub trait RateStore: Send + Sync {
    /// Changes one ledger, so that no one else's change is lost. A new one is empty.
    async fn change(&self, key: &str, update: Update<'_>) -> Result<()>;

    /// False only if there is surely no such ledger.
    fn may_hold(&self, _key: &str) -> bool {
        true
    }
}

/// A file for each origin, shared by the processes of one machine.
pub struct FileRateStore(pub PathBuf);

#[async_trait]
impl RateStore for FileRateStore {
    async fn change(&self, key: &str, update: Update<'_>) -> Result<()> {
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
