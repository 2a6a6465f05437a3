//! Records what a batch has done so far, so that the same command can resume it. The file is removed when the batch
//! ends.
//!
//! It is JSON Lines: a header, and then records, which are only ever appended. A job is identified by its digest and
//! not by its position, so the list may be edited before resuming. `docs/scale.md` gives the format.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tap_base::{Code, Error, Result};
use tap_library::store::{self, StoredFormat};
use tap_library::{Home, sha256};

use crate::perform::JobResult;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Header {
    /// The batch's ID, which names it at a broker.
    pub batch: String,
    pub started: String,
    /// The settings that affect results, by flag name. They must be the same when the batch is resumed.
    pub settings: Map<String, Value>,
}

impl StoredFormat for Header {
    const VERSION: u32 = 1;
}

impl Header {
    pub fn new(settings: Map<String, Value>) -> Self {
        Self { batch: uuid::Uuid::new_v4().simple().to_string(), started: format!("{:.0}", Timestamp::now()), settings }
    }
}

#[derive(Serialize, Deserialize)]
struct JournalRecord<T> {
    /// Identifies one attempt at one line. The digest in `job` is not enough, since two lines may be identical.
    ticket: u64,
    job: String,
    state: State<T>,
}

/// How far a job has got. `T` is its result, or the offset of that in the file.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State<T> {
    /// It was sent to a broker at this Unix time, in seconds.
    Sent(i64),
    /// It has begun to write.
    Begun,
    /// It failed and changed nothing, so it counts as never tried.
    Void,
    Done(T),
}

/// A position in the journal file, in bytes.
type Offset = u64;

pub struct Journal {
    pub header: Header,
    /// Whether an earlier command began this batch.
    pub is_resumed: bool,
    /// The header of the earlier batch that `--restart` discarded, if there was one.
    pub abandoned: Option<Header>,
    /// The ticket and state of each job of earlier commands that no line has matched yet, by digest.
    earlier: HashMap<String, VecDeque<(u64, State<Offset>)>>,
    next_ticket: u64,
    file: Option<Arc<JournalFile>>,
}

impl Journal {
    /// A journal without a file, for a batch that cannot be resumed.
    pub fn disabled(header: Header) -> Self {
        Self { header, is_resumed: false, abandoned: None, earlier: HashMap::new(), next_ticket: 1, file: None }
    }

    pub fn open(home: &Home, list: &Path, header: Header, restart: bool) -> Result<Self> {
        let name = &sha256(list.as_os_str().as_encoded_bytes())[..24];
        let file = JournalFile::open(home.root().join("batches").join(format!("{name}.jsonl")), list)?;
        let (mut journal, mut records) = (Self::disabled(header), BTreeMap::new());
        let old = file.read(|offset, JournalRecord { ticket, job, state }| {
            _ = records.insert(ticket, (job, state.with_offset(offset)))
        });
        match old {
            old if restart => journal.abandoned = old.ok().flatten(),
            Ok(Some(old)) if !records.is_empty() => {
                journal.header = check_same_settings(old, &journal.header, list)?;
                journal.is_resumed = true;
                journal.next_ticket += records.keys().next_back().expect("there are records");
                for (ticket, (job, state)) in
                    records.into_iter().filter(|(_, (_, state))| !matches!(state, State::Void))
                {
                    journal.earlier.entry(job).or_default().push_back((ticket, state));
                }
            }
            old => _ = old?,
        }
        if !journal.is_resumed {
            file.reset(&journal.header)?;
        }
        Ok(Self { file: Some(file.into()), ..journal })
    }

    /// Returns the entry for the next line, whose job has the digest `job`.
    pub fn entry(&mut self, job: String) -> JournalEntry {
        let earlier = self.earlier.get_mut(&job).and_then(VecDeque::pop_front);
        let ticket = earlier.map_or(self.next_ticket, |(ticket, _)| ticket);
        if earlier.is_none() {
            self.next_ticket += 1;
        }
        JournalEntry { ticket, job, earlier: earlier.map(|(_, state)| state), file: self.file.clone() }
    }

    pub fn is_persistent(&self) -> bool {
        self.file.is_some()
    }

    pub fn remove(self) -> Result<()> {
        let Some(file) = self.file else { return Ok(()) };
        // Empty it first: another process that already has it open, and locks it after us, must find nothing to resume.
        file.file
            .lock()
            .0
            .set_len(0)
            .and_then(|()| std::fs::remove_file(&file.path))
            .map_err(|error| file.failure(&error))
    }
}

impl State<IgnoredAny> {
    fn with_offset(self, offset: Offset) -> State<Offset> {
        match self {
            Self::Sent(time) => State::Sent(time),
            Self::Begun => State::Begun,
            Self::Void => State::Void,
            Self::Done(_) => State::Done(offset),
        }
    }
}

/// Returns the old header, or fails if the new one has different settings.
fn check_same_settings(old: Header, new: &Header, list: &Path) -> Result<Header> {
    let differs = |(flag, now): &(&String, &Value)| old.settings.get(*flag).unwrap_or(&Value::Null) != *now;
    let Some((flag, _)) = new.settings.iter().find(differs) else { return Ok(old) };
    let message = format!("a batch of {} was begun at {} with a different --{flag}", list.display(), old.started);
    Err(Error::new(Code::Usage, message)
        .hint("Give the flags that it had, or add --restart to run every job again, writes too."))
}

/// A handle for reading and recording one job's state.
#[derive(Clone)]
pub struct JournalEntry {
    pub ticket: u64,
    job: String,
    /// The state in which an earlier command left the job.
    pub earlier: Option<State<Offset>>,
    file: Option<Arc<JournalFile>>,
}

impl JournalEntry {
    fn append(&self, state: State<&JobResult>) -> Result<Offset> {
        self.file
            .as_ref()
            .map_or(Ok(0), |file| file.append(&JournalRecord { ticket: self.ticket, job: self.job.clone(), state }))
    }

    /// Appends a record, and returns once it would survive a power loss.
    pub async fn append_synced(&self, state: State<&JobResult>) -> Result<()> {
        let end = self.append(state)?;
        let Some(file) = &self.file else { return Ok(()) };
        file.sync(end).await
    }

    /// Records the job's result. A failure that wrote nothing is recorded as `Void`, so a resumed batch tries it again.
    pub fn record_result(&self, result: &JobResult) -> Result<()> {
        self.append(if result.error.is_none() || result.wrote { State::Done(result) } else { State::Void }).map(drop)
    }

    /// Whether an earlier command let the job begin a write, and got no result.
    pub fn had_begun(&self) -> bool {
        matches!(self.earlier, Some(State::Begun))
    }

    /// Returns the result from an earlier command, or `None` if the job has none yet.
    pub fn earlier_result(&self) -> Result<Option<JobResult>> {
        match (self.earlier, &self.file) {
            (Some(State::Done(offset)), Some(file)) => file.result_at(offset).map(Some),
            _ => Ok(None),
        }
    }
}

/// The journal's file, which stays locked until this is dropped.
struct JournalFile {
    path: PathBuf,
    /// The file, and the length of its complete lines.
    file: Mutex<(File, Offset)>,
    /// The length that is known to be on disk. One sync serves every task that is waiting.
    synced: tokio::sync::Mutex<Offset>,
}

impl JournalFile {
    fn open(path: PathBuf, list: &Path) -> Result<Self> {
        let file = store::lock_file(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Self { path, file: (file, 0).into(), synced: 0.into() }),
            Err(TryLockError::WouldBlock) => {
                Err(Error::new(Code::Usage, format!("another `tap batch` is running {}", list.display()))
                    .hint("Wait for it. To run the jobs twice, copy the file."))
            }
            Err(TryLockError::Error(error)) => Err(store::failure("lock", &path, &error)),
        }
    }

    fn failure(&self, error: &io::Error) -> Error {
        store::failure("use", &self.path, error)
    }

    /// Passes each record to `on_record`, and returns the header. An incomplete last line was never acted on, and is
    /// dropped. A line that a power loss corrupted cannot have been synced, and is skipped.
    fn read(&self, mut on_record: impl FnMut(Offset, JournalRecord<IgnoredAny>)) -> Result<Option<Header>> {
        let (file, length) = &mut *self.file.lock();
        let (mut lines, mut line, mut header) = (BufReader::new(&*file), vec![], None);
        while lines.read_until(b'\n', &mut line).map_err(|error| self.failure(&error))? > 0 && line.ends_with(b"\n") {
            match header {
                None => header = Some(store::parse(&String::from_utf8_lossy(&line), &self.path.display().to_string())?),
                Some(_) => {
                    if let Ok(record) = serde_json::from_slice(&line) {
                        on_record(*length, record);
                    }
                }
            }
            *length += line.len() as u64;
            line.clear();
        }
        file.set_len(*length).map(|()| header).map_err(|error| self.failure(&error))
    }

    /// Empties the file and writes the header.
    fn reset(&self, header: &Header) -> Result<()> {
        self.file.lock().0.set_len(0).map_err(|error| self.failure(&error))?;
        self.file.lock().1 = 0;
        self.append(&serde_json::from_str::<Value>(&store::render(header)).expect("it is JSON")).map(drop)
    }

    /// Appends a line, and returns the offset of its end. If a full disk leaves a partial line, the next one overwrites
    /// it.
    fn append(&self, record: &impl Serialize) -> Result<Offset> {
        let mut line = serde_json::to_vec(record).expect("a record is JSON");
        line.push(b'\n');
        let (file, length) = &mut *self.file.lock();
        file.seek(SeekFrom::Start(*length))
            .and_then(|_| file.write_all(&line))
            .map_err(|error| self.failure(&error))?;
        *length += line.len() as u64;
        Ok(*length)
    }

    async fn sync(&self, end: Offset) -> Result<()> {
        let mut synced = self.synced.lock().await;
        if *synced < end {
            let (file, length) = {
                let (file, length) = &*self.file.lock();
                (file.try_clone(), *length)
            };
            let done = tokio::task::spawn_blocking(|| file?.sync_data()).await.map_err(io::Error::other);
            done.flatten().map_err(|error| self.failure(&error))?;
            *synced = length;
        }
        Ok(())
    }

    fn result_at(&self, offset: Offset) -> Result<JobResult> {
        let read = || {
            let (file, mut line) = (&mut self.file.lock().0, vec![]);
            file.seek(SeekFrom::Start(offset))?;
            BufReader::new(file).read_until(b'\n', &mut line)?;
            match serde_json::from_slice::<JournalRecord<JobResult>>(&line)?.state {
                State::Done(result) => Ok(result),
                _ => Err(io::Error::other("it has changed")),
            }
        };
        read().map_err(|error| self.failure(&error))
    }
}
