//! Standard input and output, as the MCP library needs them.

use std::io::{self, BufRead, BufReader, Read, Write};

use tap_base::json::without_lone_surrogates;
use tap_platform::Blocking;
use tokio::io::{DuplexStream, duplex};
use tokio::task::JoinHandle;
use tokio_util::io::SyncIoBridge;

const BUFFER: usize = 64 << 10;

/// The library drops a line that it cannot parse, and its sender would wait for good. So half an emoji, which a host
/// leaves when it cuts a text short, becomes U+FFFD on the way in.
pub fn input() -> DuplexStream {
    let (ours, theirs) = duplex(BUFFER);
    let mut ours = SyncIoBridge::new(ours);
    std::thread::spawn(move || {
        for line in BufReader::new(Blocking(io::stdin())).split(b'\n') {
            writeln!(ours, "{}", without_lone_surrogates(&String::from_utf8_lossy(&line?)))?;
        }
        io::Result::Ok(())
    });
    theirs
}

/// The task ends once the stream has been dropped, and all that it took has been written.
pub fn output() -> (DuplexStream, JoinHandle<io::Result<()>>) {
    let (ours, theirs) = duplex(BUFFER);
    let (mut ours, mut buffer) = (SyncIoBridge::new(ours), vec![0; BUFFER]);
    let copy = move || {
        while let length @ 1.. = ours.read(&mut buffer)? {
            Blocking(io::stdout()).write_all(&buffer[..length])?;
        }
        Ok(())
    };
    (theirs, tokio::task::spawn_blocking(copy))
}
