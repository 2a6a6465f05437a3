//! Reads a command's input from a file or from standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tap_base::{Code, Error, Limits, Result};
use tap_platform::Blocking;

/// Reads a file as text, up to the `input` limit. With no path, or `-`, it reads standard input.
pub fn text(path: Option<&Path>) -> Result<String> {
    let path = path.filter(|path| path.as_os_str() != "-");
    let name = path.map_or("standard input".into(), |path| path.display().to_string());
    let (limit, mut bytes) = (Limits::current().input, vec![]);
    let mut read = |source: &mut dyn Read| source.take(limit.bytes() as u64 + 1).read_to_end(&mut bytes);
    match path {
        Some(path) => File::open(path).and_then(|mut file| read(&mut file)),
        None => read(&mut Blocking(io::stdin().lock())),
    }
    .map_err(|error| Error::unreadable(&name, error))?;
    if bytes.len() > limit.bytes() {
        return Err(Error::new(Code::Limit, format!("{name} holds more than {limit}")).bound("input"));
    }
    tap_base::text::decode(&bytes, &name)
}
