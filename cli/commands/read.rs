//! `tap read` and `tap crawl`.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::RangedU64ValueParser;
use serde_json::{Value, json};
use tap_base::text::count;
use tap_base::{Code, Error, Result};
use tap_net::{display_url, parse_url, parse_user_url, proxy_url};
use tap_reader::{ConvertOptions, CrawlResult, OutputDir, Reader, Scope, Site, read_file};
use tap_runner::{Report, Runner, RuntimeName};
use url::Url;

use crate::flags::SharedFlags;
use crate::output::{Format, Output};

#[derive(Args)]
struct ReadFlags {
    /// Give the whole page, and not only its main content
    #[arg(long)]
    full: bool,
    /// Give only the elements that match
    #[arg(long, value_name = "CSS", conflicts_with = "full")]
    selector: Option<String>,
    /// Give cleaned HTML, and not Markdown
    #[arg(long)]
    html: bool,
    /// Run the page's scripts in a browser first
    #[arg(long)]
    render: bool,
    /// Go through this proxy, whatever the environment says
    #[arg(long, value_name = "URL", value_parser = parse_proxy)]
    proxy: Option<Url>,
}

#[derive(Args)]
pub struct Read {
    /// An address, a file, or - for standard input
    #[arg(value_name = "URL | FILE")]
    target: String,
    #[command(flatten)]
    flags: ReadFlags,
}

#[derive(Args)]
pub struct Crawl {
    /// A page or a sitemap
    url: String,
    /// The most pages to ask for
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1_000_000))]
    max_pages: usize,
    /// The most links to follow from the start; 0 is the start alone
    #[arg(long, value_name = "N")]
    max_depth: usize,
    /// Follow only links that match, such as /docs/*; it may be repeated
    #[arg(long, value_name = "PATTERN")]
    include: Vec<String>,
    /// Follow no link that matches; it may be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Follow this very link, though it seems to change something; it may be repeated
    #[arg(long, value_name = "URL")]
    allow_link: Vec<String>,
    /// Start from the pages in the site's sitemap
    #[arg(long)]
    sitemap: bool,
    /// Follow links to PDFs too
    #[arg(long)]
    pdf: bool,
    /// Write a file for each page into this folder
    #[arg(short, long, alias = "output", value_name = "DIR")]
    out: Option<PathBuf>,
    /// The pages under way at once
    #[arg(long, value_name = "N", default_value = "4", value_parser = RangedU64ValueParser::<usize>::new().range(1..=64))]
    concurrency: usize,
    #[command(flatten)]
    flags: ReadFlags,
}

impl ReadFlags {
    fn wanted(&self) -> Result<ConvertOptions> {
        Ok(ConvertOptions { scope: Scope::new(self.full, self.selector.clone())?, html: self.html, links: false })
    }

    fn reader(&self, shared: &SharedFlags, named_urls: &[Url]) -> Result<Reader> {
        let mut options = shared.options();
        options.target.proxy = self.proxy.clone();
        if self.render && options.target.runtime == RuntimeName::Http {
            return Err(Error::new(Code::Usage, "--render needs a browser, and --runtime http has none")
                .hint("Leave one of them out."));
        }
        Reader::new(
            &Runner::new()?,
            if self.render { options.in_browser() } else { options },
            self.wanted()?,
            named_urls,
        )
    }
}

fn parse_proxy(text: &str) -> Result<Url, String> {
    proxy_url(text).ok_or_else(|| "give an http://, https:// or socks5:// address".into())
}

/// Returns the path if the target is a file, and `None` if it is a web address. `example.com/a.html` is an address, and
/// `a.html` is a file even if it does not exist.
fn as_file_path(target: &str) -> Option<PathBuf> {
    if target.contains("://") {
        return Url::parse(target).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok();
    }
    let (path, first) = (Path::new(target), target.split('/').next().unwrap_or_default().to_lowercase());
    let is_document =
        [".html", ".htm", ".txt", ".json", ".xml", ".pdf"].iter().any(|extension| first.ends_with(extension));
    let is_host = (first.contains(['.', ':']) || first == "localhost") && !first.starts_with('.') && !is_document;
    (path.is_file() || path.is_absolute() || !is_host).then(|| path.into())
}

pub async fn read(Read { target, flags }: Read, shared: &SharedFlags, output: &Output) -> Result<()> {
    let page = match as_file_path(&target) {
        Some(_) if flags.render => {
            return Err(
                Error::new(Code::Usage, "a file's scripts are not run").hint("Leave out --render, or serve the file.")
            );
        }
        Some(path) => read_file(&path, &flags.wanted()?).await?,
        None => {
            let url = parse_user_url(&target)?;
            flags.reader(shared, std::slice::from_ref(&url))?.read(&url).await?
        }
    };
    page.converted.warnings.iter().for_each(|warning| output.warn(warning));
    match output.explicit_format() {
        None | Some(Format::Md | Format::Table | Format::Plain) => {
            output.document(page.text(), ["html", "pdf"].iter().any(|kind| page.content_type.contains(kind)))
        }
        Some(Format::Csv) => output.report(&table(vec![page.to_json()], shared)?),
        Some(_) => output.object(&pick_columns(page.to_json(), shared)?),
    }
}

pub async fn crawl(args: Crawl, shared: &SharedFlags, output: &Output) -> Result<()> {
    let Crawl { max_pages, max_depth, sitemap, concurrency, .. } = args;
    let (start, max_pages) = (parse_user_url(&args.url)?, max_pages.min(shared.limit.unwrap_or(usize::MAX)));
    let named_urls: Vec<_> = args
        .include
        .iter()
        .filter_map(|pattern| Url::parse(pattern).ok())
        .filter(|url| url.host_str().is_some_and(|host| !host.contains('*')))
        .chain([start.clone()])
        .collect();
    let (mut site, reader) =
        (Site::new(&start, &args.include, &args.exclude)?, args.flags.reader(shared, &named_urls)?);
    site.has_pdfs = args.pdf;
    let allowed_links = args.allow_link.iter().map(|link| parse_url(link, Some(&start))).collect::<Result<_>>()?;
    let mut folder = args.out.as_deref().map(OutputDir::new).transpose()?;
    // Only JSON Lines is streamed. The other formats need every row before they can print.
    let mut buffered = output.explicit_format().filter(|format| *format != Format::Jsonl).map(|_| vec![]);
    let on_page = |CrawlResult { number, url, depth, outcome }| {
        let failure = outcome.as_ref().err().map(|error| format!(": {error}")).unwrap_or_default();
        output.say(&format!("[{number}/{max_pages}] {}{failure}", display_url(&url)));
        let mut line = match (outcome, &mut folder) {
            (Ok(page), None) => page.to_json(),
            (Ok(page), Some(folder)) => {
                let mut facts = page.summary_json();
                facts["file"] = folder.save(&page)?.display().to_string().into();
                facts
            }
            (Err(error), _) => json!({ "url": url, "error": error }),
        };
        line["depth"] = depth.into();
        let Some(rows) = &mut buffered else {
            return output.line(&if line["error"].is_null() { pick_columns(line, shared)? } else { line });
        };
        rows.push(line);
        Ok(true)
    };
    let outcome =
        tap_reader::Crawl { start, site, max_pages, max_depth, concurrency, sitemap, allowed_links, pause: None }
            .run(reader, on_page)
            .await;
    if let Some(rows) = buffered.filter(|rows| !rows.is_empty()) {
        output.report(&table(rows, shared)?)?;
    }
    let counts = outcome?;
    counts.warnings.iter().for_each(|warning| output.warn(warning));
    for left in &counts.left {
        output.warn(&format!("left {}, since {}. --allow-link follows it", left.url, left.why));
    }
    let others = [
        (counts.left.len(), "left as actions"),
        (counts.failed, "failed"),
        (counts.disallowed, "disallowed by robots.txt"),
        (counts.redirected, "redirected away"),
        (counts.unvisited, "beyond the bounds"),
    ];
    let others: String =
        others.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!(", {number} {what}")).collect();
    let summary = format!("read {}{others}", count(counts.read, "page"));
    if counts.failed > 0 && shared.options().strict {
        return Err(Error::new(Code::Drift, summary).hint("Without --strict, a page that fails is only reported."));
    }
    output.say(&summary);
    Ok(())
}

/// Applies `--columns` to one page's fields.
fn pick_columns(page: Value, shared: &SharedFlags) -> Result<Value> {
    Ok(if shared.columns.is_some() { table(vec![page], shared)?.rows.remove(0).into() } else { page })
}

fn table(rows: Vec<Value>, shared: &SharedFlags) -> Result<Report> {
    let mut report =
        Report::new(&[], rows.into_iter().filter_map(|row| serde_json::from_value(row).ok()).collect::<Vec<_>>());
    if let Some(columns) = &shared.columns {
        report.select_columns(columns)?;
    }
    Ok(report)
}
