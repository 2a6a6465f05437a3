//! Reads a PDF's text. The parser runs in a process of its own, since a hostile file can take any time, memory or stack.

use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{self, Stdio};
use std::time::Duration;

use pdf_extract::{Document, PlainTextOutput, decode_text_string, output_doc_page};
use serde::{Deserialize, Serialize};
use tap_base::text::{count, one_line};
use tap_base::{Code, Error, Limits, Result};
use tap_markdown::Converted;
use tap_net::display_url;
use tokio::io::AsyncWriteExt;
use url::Url;

/// The only argument of the process that parses.
pub const WORKER_ARGUMENT: &str = "--parse-pdf";
pub const MIME_TYPE: &str = "application/pdf";
const WATCH_INTERVAL: Duration = Duration::from_millis(5);
const OUT_OF_MEMORY: i32 = 3;
const MAX_PAGES_NAMED: usize = 12;

#[derive(Serialize, Deserialize)]
enum Parsed {
    Locked,
    /// A page is `None` if the parser failed on it.
    Text {
        title: String,
        pages: Vec<Option<String>>,
    },
}

/// The whole life of the process that parses: it reads the limits as a line of JSON and then the file, and prints `Parsed`.
pub fn work() -> io::Result<()> {
    let (mut line, mut bytes) = (String::new(), vec![]);
    io::stdin().read_line(&mut line)?;
    let Limits { heap, pdf, .. } = serde_json::from_str(&line)?;
    std::thread::spawn(move || {
        // The time is watched here too, in case the parent has been killed.
        let began = std::time::Instant::now();
        while memory_stats::memory_stats().is_none_or(|used| used.physical_mem <= heap.bytes())
            && began.elapsed() < 2 * pdf
        {
            std::thread::sleep(WATCH_INTERVAL);
        }
        process::exit(OUT_OF_MEMORY);
    });
    io::stdin().read_to_end(&mut bytes)?;
    let parsed = parse(&bytes).ok_or(io::ErrorKind::InvalidData)?;
    io::stdout().write_all(&serde_json::to_vec(&parsed)?)
}

fn parse(bytes: &[u8]) -> Option<Parsed> {
    // Loading opens a file whose password is empty, which only restricts printing or copying.
    let document = Document::load_mem(bytes).ok()?;
    if document.is_encrypted() {
        return Some(Parsed::Locked);
    }
    let text_of = |number| {
        let mut text = String::new();
        let read =
            catch_unwind(AssertUnwindSafe(|| output_doc_page(&document, &mut PlainTextOutput::new(&mut text), number)));
        read.ok()?.ok().map(|()| text)
    };
    let info = document.trailer.get_deref(b"Info", &document).and_then(|info| info.as_dict());
    let title = info.and_then(|info| decode_text_string(info.get_deref(b"Title", &document)?)).unwrap_or_default();
    let pages: Vec<_> = document.get_pages().into_keys().map(text_of).collect();
    (!pages.is_empty()).then(|| Parsed::Text { title: one_line(&title), pages })
}

async fn run_worker(bytes: &[u8], limits: &Limits) -> io::Result<process::Output> {
    let mut command = tokio::process::Command::new(std::env::current_exe()?);
    command.arg(WORKER_ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    let mut child = command.spawn()?;
    let input = [&serde_json::to_vec(limits)?, b"\n".as_slice(), bytes].concat();
    // If the process ends before it has read everything, its status says why.
    _ = child.stdin.take().expect("it is piped").write_all(&input).await;
    child.wait_with_output().await
}

/// The text of each page as Markdown, under a heading with its number.
pub(crate) async fn convert(bytes: &[u8], url: &Url) -> Result<Converted> {
    let (limits, name) = (Limits::current(), display_url(url));
    let unsupported = |why: &str, hint: &str| Error::new(Code::Unsupported, format!("{name} {why}")).hint(hint);
    let output = tokio::time::timeout(limits.pdf, run_worker(bytes, &limits))
        .await
        .map_err(|_| {
            Error::new(Code::Limit, format!("{name} took more than {} s to read", limits.pdf.as_secs_f64()))
                .bound("pdf")
        })?
        .map_err(|error| Error::new(Code::Config, format!("cannot start the reader of PDFs: {error}")))?;
    if output.status.code() == Some(OUT_OF_MEMORY) {
        return Err(Error::new(Code::Limit, format!("{name} needs more than {} to read", limits.heap)).bound("heap"));
    }
    let (title, pages) = match serde_json::from_slice(&output.stdout) {
        Ok(Parsed::Text { title, pages }) => (title, pages),
        Ok(Parsed::Locked) => {
            return Err(unsupported(
                "is a PDF that is locked with a password",
                "Save a copy without it, as `qpdf --decrypt` does, and read that.",
            ));
        }
        Err(_) => return Err(unsupported("is a damaged PDF", "Download it again, or save a copy from a PDF viewer.")),
    };
    let numbers = |is_wanted: fn(&Option<String>) -> bool| {
        (1..)
            .zip(&pages)
            .filter(|(_, page)| is_wanted(page))
            .map(|(number, _): (usize, _)| number.to_string())
            .collect::<Vec<_>>()
    };
    let failed = numbers(Option::is_none);
    let blank = numbers(|page| page.as_ref().is_some_and(|text| !text.contains(char::is_alphanumeric)));
    if failed.len() + blank.len() == pages.len() {
        return Err(if failed.is_empty() {
            unsupported(
                "is a PDF with no text, as a scan is",
                "Recognise its text first, with a program such as OCRmyPDF.",
            )
        } else {
            unsupported("is a PDF whose fonts cannot be read", "Convert it with `pdftotext`, and read that file.")
        });
    }
    let warning = |(numbers, what): (Vec<String>, &str)| {
        let named = numbers[..numbers.len().min(MAX_PAGES_NAMED)].join(", ");
        (!numbers.is_empty()).then(|| format!("{} {what}: {named}", count(numbers.len(), "page")))
    };
    let mut converted = tap_markdown::convert_pages(&title, pages.into_iter().map(Option::unwrap_or_default))?;
    converted.warnings = [(failed, "could not be read"), (blank, "had no text, as a scan has none")]
        .into_iter()
        .filter_map(warning)
        .collect();
    Ok(converted)
}
