//! Blocking I/O on standard streams that another process has made non-blocking. The flag is shared with that process,
//! so it must not be cleared.

use std::io::{self, Read, Write};
use std::time::Duration;

const RETRY_DELAY: Duration = Duration::from_millis(1);

/// Wraps a stream, and retries on `WouldBlock`, so that it behaves as a blocking one.
pub struct Blocking<T>(pub T);

fn retry<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match operation() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => std::thread::sleep(RETRY_DELAY),
            result => return result,
        }
    }
}

impl<T: Read> Read for Blocking<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        retry(|| self.0.read(buffer))
    }
}

impl<T: Write> Write for Blocking<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        retry(|| self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        retry(|| self.0.flush())
    }
}
