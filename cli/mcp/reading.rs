//! `web_read` and `web_crawl`: Markdown in parts that fit a result, each cut at a heading where it can be.

use serde_json::{Value, json};
use tap_base::text::excerpt;
use tap_base::{Code, Error, Result};
use tap_net::parse_user_url;
use tap_reader::{Crawl, CrawlResult, Page, Reader, Scope, Site, Wanted, split};
use url::Url;

use super::paging::page_size;
use super::tools::{Given, Tools};

/// An agent's crawl is kept in memory until its parts have been fetched.
const MOST_PAGES: usize = 500;
const OUTLINE: usize = 80;

impl Tools<'_> {
    /// An agent names no file: only the web can be read.
    fn reader(&self, given: &Given) -> Result<(Url, Reader)> {
        let (url, mut options) = (parse_user_url(&given.text("url")?)?, self.forge.options.clone());
        if given.optional("render")? == Some(true) {
            options = options.in_browser();
        }
        let selector = given.optional::<String>("selector")?.filter(|it| !it.is_empty());
        let wanted =
            Wanted { scope: Scope::new(given.optional("full")?.unwrap_or(false), selector)?, ..Wanted::default() };
        Reader::new(&self.forge.runner, options, wanted, std::slice::from_ref(&url)).map(|reader| (url, reader))
    }

    pub(super) async fn read(&self, given: &Given) -> Result<Value> {
        let (url, reader) = self.reader(given)?;
        let page = reader.read(&url).await?;
        let parts = split(page.text(), page_size());
        Ok(self.pages.first_of(|cursor| {
            let mut results = numbered(&page, &parts.iter().map(|it| it.text).collect::<Vec<_>>());
            let headings =
                parts.iter().enumerate().flat_map(|(index, part)| part.headings.iter().map(move |it| (index, it)));
            // The outline keeps as many levels as fit, and in any case the way into each part.
            let depth = (1..=6)
                .rev()
                .find(|depth| headings.clone().filter(|(_, it)| it.0 <= *depth).count() <= OUTLINE)
                .unwrap_or(0);
            let entries = parts.iter().enumerate().map(|(index, part)| {
                let shown = part.headings.iter().enumerate().filter(|(at, it)| it.0 <= depth || *at == 0);
                let headings: Vec<_> =
                    shown.map(|(_, (level, text))| format!("{} {}", "#".repeat(*level), excerpt(text, 60))).collect();
                json!({ "cursor": cursor(index), "headings": headings })
            });
            if parts.len() > 1 {
                results[0]["outline"] = entries.step_by(parts.len().div_ceil(OUTLINE)).collect();
            }
            results
        }))
    }

    pub(super) async fn crawl(&self, given: &Given) -> Result<Value> {
        let ((start, reader), max_pages, max_depth) =
            (self.reader(given)?, given.required("max_pages")?, given.required("max_depth")?);
        if !(1..=MOST_PAGES).contains(&max_pages) {
            return Err(Error::new(Code::Usage, format!("`max_pages` must be from 1 to {MOST_PAGES}"))
                .hint("`tap crawl` in a shell takes more."));
        }
        let site = Site::new(&start, &given.list("include")?, &given.list("exclude")?)?;
        let sitemap = given.optional("sitemap")?.unwrap_or(false);
        let (mut results, mut size) = (vec![vec![]], 0);
        let take = |CrawlResult { url, depth, outcome, .. }| {
            let entries = match outcome {
                Ok(page) => {
                    numbered(&page, &split(page.text(), page_size()).iter().map(|it| it.text).collect::<Vec<_>>())
                }
                Err(error) => vec![json!({ "url": url, "error": error })],
            };
            for mut entry in entries {
                entry["depth"] = depth.into();
                let length = entry.to_string().len();
                if size > 0 && size + length > page_size() {
                    results.push(vec![]);
                    size = 0;
                }
                size += length;
                results.last_mut().expect("there is always one").push(entry);
            }
            Ok(true)
        };
        let outcome = Crawl { start, site, max_pages, max_depth, concurrency: 4, sitemap, allowed_links: vec![] }
            .run(reader, take)
            .await;
        let mut first = match outcome {
            Ok(tally) => json!(tally),
            Err(error) if results.iter().flatten().any(|it| it["markdown"].is_string()) => json!({ "stopped": error }),
            Err(error) => return Err(error),
        };
        first["pages"] = results.remove(0).into();
        Ok(self.pages.first([first].into_iter().chain(results.into_iter().map(|it| json!({ "pages": it }))).collect()))
    }
}

/// The first has what is known of the page.
fn numbered(page: &Page, parts: &[&str]) -> Vec<Value> {
    let one = |(index, text): (usize, &&str)| {
        let mut result = if index == 0 { page.facts() } else { json!({ "url": page.url }) };
        if parts.len() > 1 {
            (result["part"], result["parts"]) = ((index + 1).into(), parts.len().into());
        }
        result["markdown"] = (*text).into();
        result
    };
    parts.iter().enumerate().map(one).collect()
}
