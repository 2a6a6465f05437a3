//! Reads a list of jobs incrementally, on a thread of its own.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use encoding_rs_io::DecodeReaderBytesBuilder;
use tap_base::{Code, Error, Limits, Result};
use tokio::sync::mpsc;

use crate::job::Line;

pub struct List {
    pub lines: mpsc::Receiver<Result<Line>>,
    /// The canonical path if the list is a regular file, which can be read again. `None` for a pipe or standard input.
    pub path: Option<PathBuf>,
    /// The number of jobs in that file, set once another thread has counted them.
    pub total: Arc<OnceLock<u64>>,
}

impl List {
    /// Opens a file, or standard input for `-`.
    pub fn open(given: &Path) -> Result<Self> {
        let name = given.display().to_string();
        let unreadable = move |error: io::Error| Error::unreadable(&name, error);
        let is_stdin = given.as_os_str() == "-";
        let source: Box<dyn Read + Send> = if is_stdin {
            Box::new(tap_platform::Blocking(io::stdin()))
        } else {
            Box::new(File::open(given).map_err(&unreadable)?)
        };
        let path = given.canonicalize().ok().filter(|path| !is_stdin && path.is_file());
        let (total, (sender, lines)) = (Arc::<OnceLock<u64>>::default(), mpsc::channel(16));
        if let Some(reopened) = path.as_ref().and_then(|path| File::open(path).ok()) {
            let total = total.clone();
            std::thread::spawn(move || total.set(raw_lines(reopened).map_while(Result::ok).count() as u64));
        }
        std::thread::spawn(move || {
            raw_lines(source).try_for_each(|read| sender.blocking_send(read.map(parse_line).map_err(&unreadable)).ok())
        });
        Ok(Self { lines, path, total })
    }
}

/// Yields each line that is not blank, with its number. A line over the limit is truncated, but stays over the limit.
fn raw_lines(source: impl Read) -> impl Iterator<Item = io::Result<(u64, Vec<u8>)>> {
    let mut source = BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source));
    let max_length = Limits::current().job_line;
    let mut next = move || {
        let mut text = vec![];
        source.by_ref().take(max_length as u64 + 2).read_until(b'\n', &mut text)?;
        if text.len() > max_length && !text.ends_with(b"\n") {
            source.skip_until(b'\n')?;
        }
        Ok(Some(text).filter(|text| !text.is_empty()))
    };
    let numbered =
        std::iter::from_fn(move || next().transpose()).zip(1..).map(|(text, number)| text.map(|text| (number, text)));
    numbered.filter(move |read| {
        !read.as_ref().is_ok_and(|(_, text)| text.len() <= max_length && text.trim_ascii().is_empty())
    })
}

fn parse_line((number, bytes): (u64, Vec<u8>)) -> Line {
    let line = bytes.strip_suffix(b"\n").map_or(&bytes[..], |line| line.strip_suffix(b"\r").unwrap_or(line));
    let max_length = Limits::current().job_line;
    if line.len() > max_length {
        let error = Error::new(Code::Limit, format!("the line is longer than {max_length} bytes"));
        return Line::invalid(
            number,
            error.hint("Write one job a line, and split large arguments among several.").bound("job-line"),
        );
    }
    match tap_base::text::decode(line, "the line") {
        Ok(text) => Line::parse(number, &text),
        Err(error) => Line::invalid(number, error),
    }
}
