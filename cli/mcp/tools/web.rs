//! Reading pages as Markdown, in parts that fit a result. Each part is cut at a heading where it can be.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tap_base::text::excerpt;
use tap_base::{Code, Error, Result};
use tap_net::parse_user_url;
use tap_reader::{ConvertOptions, CrawlResult, Page, Reader, Scope, Site, split};
use url::Url;

use crate::mcp::paging::page_size;
use crate::mcp::tool::{Tool, ToolContext, ToolResult};

/// An agent's crawl is kept in memory until its parts have been fetched.
const MOST_PAGES: usize = 500;
const CRAWL_CONCURRENCY: usize = 4;
/// The most headings, and the most parts, that an outline lists.
const OUTLINE_ENTRIES: usize = 80;

/// Any page's or PDF's main content as Markdown. A long one comes in parts, with an outline that has each part's cursor.
#[derive(Deserialize, JsonSchema)]
pub struct Read {
    url: String,
    /// The whole page
    #[serde(default)]
    full: bool,
    /// Only what this CSS selector matches
    selector: Option<String>,
    /// Run the page's scripts first; an empty page gets that anyway
    #[serde(default)]
    render: bool,
}

impl Read {
    /// An agent names no file: only the web can be read.
    fn reader(self, context: &ToolContext) -> Result<(Url, Reader)> {
        let (url, options) = (parse_user_url(&self.url)?, context.forge.options.clone());
        let options = if self.render { options.in_browser() } else { options };
        let scope = Scope::new(self.full, self.selector.filter(|selector| !selector.is_empty()))?;
        let wanted = ConvertOptions { scope, ..ConvertOptions::default() };
        Reader::new(&context.forge.runner, options, wanted, std::slice::from_ref(&url)).map(|reader| (url, reader))
    }
}

impl Tool for Read {
    const NAME: &str = "web_read";
    const IS_READ_ONLY: bool = true;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        let (url, reader) = self.reader(context)?;
        let page = reader.read(&url).await?;
        let parts = split(page.text(), page_size());
        Ok(ToolResult::Json(context.pages.first_of(|cursor| {
            let mut results = numbered(&page, parts.iter().map(|part| part.text));
            // The outline keeps as many levels as fit, and in any case the first heading of each part.
            let levels = parts.iter().flat_map(|part| &part.headings).map(|(level, _)| *level);
            let fits = |depth: &usize| levels.clone().filter(|level| level <= depth).count() <= OUTLINE_ENTRIES;
            let depth = (1..=6).rev().find(fits).unwrap_or(0);
            let entries = parts.iter().enumerate().map(|(index, part)| {
                let shown = part.headings.iter().enumerate().filter(|(at, (level, _))| *level <= depth || *at == 0);
                let headings: Vec<_> =
                    shown.map(|(_, (level, text))| format!("{} {}", "#".repeat(*level), excerpt(text, 60))).collect();
                json!({ "cursor": cursor(index), "headings": headings })
            });
            if parts.len() > 1 {
                results[0]["outline"] = entries.step_by(parts.len().div_ceil(OUTLINE_ENTRIES)).collect();
            }
            results
        })))
    }
}

/// A site's pages as Markdown, by following its links. It obeys robots.txt. After a timeout, the same call goes on where it
/// stopped.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Crawl {
    url: String,
    #[schemars(range(min = 1, max = MOST_PAGES))]
    max_pages: usize,
    max_depth: usize,
    /// Patterns such as /docs/*
    #[serde(default)]
    include: Vec<String>,
    #[serde(default)]
    exclude: Vec<String>,
    /// Start from the site's sitemap
    #[serde(default)]
    sitemap: bool,
    /// Follow links to PDFs
    #[serde(default)]
    pdf: bool,
    #[serde(default)]
    full: bool,
    selector: Option<String>,
    #[serde(default)]
    render: bool,
}

impl Tool for Crawl {
    const NAME: &str = "web_crawl";
    const IS_READ_ONLY: bool = true;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        let (args, crawls) = (json!(self), context.crawls);
        if let Some(crawl) = crawls.resume(&args) {
            return context.collect(&crawl, false).await;
        }
        let Self { url, max_pages, max_depth, include, exclude, sitemap, pdf, full, selector, render } = self;
        let (start, reader) = Read { url, full, selector, render }.reader(context)?;
        if !(1..=MOST_PAGES).contains(&max_pages) {
            return Err(Error::new(Code::Usage, format!("`max_pages` must be from 1 to {MOST_PAGES}"))
                .hint("`tap crawl` in a shell takes more."));
        }
        let mut site = Site::new(&start, &include, &exclude)?;
        site.has_pdfs = pdf;
        let (concurrency, allowed_links) = (CRAWL_CONCURRENCY, vec![]);
        let crawl =
            tap_reader::Crawl { start, site, max_pages, max_depth, concurrency, sitemap, allowed_links, pause: None };
        context.collect(&crawls.start(args, crawl, reader, entries_of), context.takes_progress).await
    }
}

fn entries_of(CrawlResult { url, depth, outcome, .. }: CrawlResult) -> Vec<Value> {
    let mut entries = match outcome {
        Ok(page) => numbered(&page, split(page.text(), page_size()).iter().map(|part| part.text)),
        Err(error) => vec![json!({ "url": url, "error": error })],
    };
    for entry in &mut entries {
        entry["depth"] = depth.into();
    }
    entries
}

/// One result for each part of a page. The first also has the page's title and other facts.
fn numbered<'a>(page: &Page, parts: impl ExactSizeIterator<Item = &'a str>) -> Vec<Value> {
    let count = parts.len();
    let describe = |(index, text): (usize, &str)| {
        let mut result = if index == 0 { page.summary_json() } else { json!({ "url": page.url }) };
        if count > 1 {
            (result["part"], result["parts"]) = ((index + 1).into(), count.into());
        }
        result["markdown"] = text.into();
        result
    };
    parts.enumerate().map(describe).collect()
}
