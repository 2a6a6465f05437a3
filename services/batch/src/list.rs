//! A list of jobs, read as it is needed.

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
    /// Where it is a file, which can be read again.
    pub path: Option<PathBuf>,
    /// The jobs of that file, once they have been counted.
    pub total: Arc<OnceLock<u64>>,
}

impl List {
    /// `-` is standard input.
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
        if let Some(again) = path.as_ref().and_then(|path| File::open(path).ok()) {
            let total = total.clone();
            std::thread::spawn(move || total.set(texts(again).map_while(Result::ok).count() as u64));
        }
        std::thread::spawn(move || {
            texts(source).try_for_each(|read| sender.blocking_send(read.map(line_of).map_err(&unreadable)).ok())
        });
        Ok(Self { lines, path, total })
    }
}

/// Each line that is not blank, with its number. Of one that is too long, only enough is kept to show that.
fn texts(source: impl Read) -> impl Iterator<Item = io::Result<(u64, Vec<u8>)>> {
    let mut source = BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source));
    let longest = Limits::current().job_line;
    let mut next = move || {
        let mut text = vec![];
        source.by_ref().take(longest as u64 + 2).read_until(b'\n', &mut text)?;
        if text.len() > longest && !text.ends_with(b"\n") {
            source.skip_until(b'\n')?;
        }
        Ok(Some(text).filter(|text| !text.is_empty()))
    };
    let numbered =
        std::iter::from_fn(move || next().transpose()).zip(1..).map(|(text, number)| text.map(|text| (number, text)));
    numbered
        .filter(move |read| !read.as_ref().is_ok_and(|(_, text)| text.len() <= longest && text.trim_ascii().is_empty()))
}

fn line_of((number, bytes): (u64, Vec<u8>)) -> Line {
    let line = bytes.strip_suffix(b"\n").map_or(&bytes[..], |line| line.strip_suffix(b"\r").unwrap_or(line));
    let longest = Limits::current().job_line;
    if line.len() > longest {
        let error = Error::new(Code::Limit, format!("the line is longer than {longest} bytes"));
        return Line::bad(
            number,
            error.hint("Write one job a line, and split large arguments among several.").bound("job-line"),
        );
    }
    match tap_base::text::decode(line, "the line") {
        Ok(text) => Line::parse(number, &text),
        Err(error) => Line::bad(number, error),
    }
}
