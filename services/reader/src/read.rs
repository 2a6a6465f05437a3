//! Reads one page: first over HTTP, and then in a browser if that may show more.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use tap_base::{Code, Error, Limits, Result};
use tap_markdown::{ConvertOptions, Scope};
use tap_net::{Head, Redirect, Reply, Request, display_url, wall};
use tap_platform::Blocking;
use tap_runner::{Options, Runner, RuntimeName};
use url::{Position, Url};

use crate::Page;
use crate::fetcher::PageFetcher;
use crate::page::check_readable;
use crate::site::route_of;

const ACCEPT: &str = "text/html,application/xhtml+xml,text/markdown;q=0.9,*/*;q=0.8";
/// A larger page is not searched for a sign-in form.
const MAX_SIGN_IN_PAGE_BYTES: usize = 256 << 10;

pub struct Reader {
    pub(crate) fetcher: PageFetcher,
    pub(crate) wanted: ConvertOptions,
}

/// Decides whether each request for a page may be made, including the requests for its redirects.
pub(crate) trait UrlFilter {
    async fn admit(&self, url: &Url, is_redirect: bool) -> Result<FilterDecision>;
}

pub(crate) enum FilterDecision {
    /// Make the request. The value is the origin's own rate limit in requests per second, if it has one.
    Allow(Option<f64>),
    Skip,
}

impl UrlFilter for () {
    async fn admit(&self, _: &Url, _: bool) -> Result<FilterDecision> {
        Ok(FilterDecision::Allow(None))
    }
}

impl Reader {
    /// `named` are the addresses that the user gave, which may be private.
    pub fn new(runner: &Arc<Runner>, options: Options, wanted: ConvertOptions, named: &[Url]) -> Result<Self> {
        Ok(Self { fetcher: PageFetcher::new(runner, options, named)?, wanted })
    }

    pub async fn read(&self, url: &Url) -> Result<Page> {
        let outcome = self.read_filtered(url, &()).await.map(|page| page.expect("nothing gives it up"));
        if let Err(error) = &outcome {
            self.fetcher.begin_cooldown(url, error).await;
        }
        let page = outcome?;
        match page.converted.warnings.join("; ") {
            warnings if self.fetcher.options.strict && !warnings.is_empty() => {
                Err(Error::new(Code::Drift, warnings)
                    .hint("Without --strict, this is a warning and the page is printed."))
            }
            _ => Ok(page),
        }
    }

    /// Reads a page within the run's timeout. Returns `None` if the filter skips it.
    pub(crate) async fn read_filtered(&self, url: &Url, filter: &impl UrlFilter) -> Result<Option<Page>> {
        let timeout = self.fetcher.options.limits().run;
        let timed_out =
            |_| Error::new(Code::Timeout, format!("{} took more than {} s", display_url(url), timeout.as_secs_f64()));
        let page = tokio::time::timeout(timeout, self.download_or_render(url, filter)).await.map_err(timed_out)??;
        if let Some(page) = page.as_ref().filter(|page| is_consent_wall(url, page)) {
            let message =
                format!("{} leads to {}, which only asks for consent", display_url(url), display_url(&page.url));
            return Err(Error::new(Code::Blocked, message).hint("Answer it once in the window of `tap login URL`."));
        }
        page.map(|page| page.validate(&self.wanted)).transpose()
    }

    async fn download_or_render(&self, url: &Url, filter: &impl UrlFilter) -> Result<Option<Page>> {
        let options = &self.fetcher.options;
        let FilterDecision::Allow(rate) = filter.admit(url, false).await? else { return Ok(None) };
        if options.target.requires_browser() {
            return match self.render(url, rate).await {
                // It is not HTML. A browser would save such a file, or wrap its text in a page of its own.
                Ok(None) => self.download(url, rate, filter).await,
                // The browser may have failed only because it cannot display the file. For HTML the error stands, since
                // a page without its scripts is not what was asked for.
                Err(error) if error.code == Code::Network => match self.download(url, rate, filter).await? {
                    Some(page) if page.content_type.contains("html") => Err(error),
                    other => Ok(other),
                },
                outcome => outcome,
            };
        }
        let Some(downloaded) = self.download(url, rate, filter).await.transpose() else { return Ok(None) };
        let (why, url) = match &downloaded {
            Ok(Page { decode_error: Some(error), url, content_type, .. }) if content_type.contains("html") => {
                (error.message.clone(), url)
            }
            Ok(page) if page.converted.has_scripts && route_of(&page.url).is_some() => {
                ("a script shows the route in the address's fragment".into(), &page.url)
            }
            Ok(page) if page.converted.is_shell => ("scripts may be what fills the page".into(), &page.url),
            Err(error)
                if matches!(
                    (error.code, error.status),
                    (Code::LoginRequired | Code::Blocked, _) | (Code::HttpStatus, Some(403))
                ) =>
            {
                (error.message.clone(), url)
            }
            _ => return downloaded.map(Some),
        };
        let rendered = match options.target.runtime {
            RuntimeName::Http => Err(Error::new(Code::NoBrowser, "--runtime http runs none")),
            _ => {
                tracing::info!("moving to a browser: {why}");
                self.render(url, rate).await
            }
        };
        match (downloaded, rendered) {
            (Ok(page @ Page { decode_error: Some(_), .. }), Err(Error { code: Code::NoBrowser, .. })) => Ok(Some(page)),
            (Ok(page), Err(error))
                if error.code == Code::NoBrowser
                    && page.text().trim().is_empty()
                    && page.converted.content.is_some() =>
            {
                Err(Error { message: format!("only scripts fill {}, and {error}", display_url(&page.url)), ..error })
            }
            (Ok(page), Err(error)) if error.code == Code::NoBrowser && route_of(&page.url).is_some() => {
                Err(Error { message: format!("{why}, and {error}"), ..error })
            }
            (Ok(mut page), Err(error)) if error.code == Code::NoBrowser => {
                page.converted.warnings.push(format!("{why}, and {error}"));
                Ok(Some(page))
            }
            (downloaded, Ok(None) | Err(Error { code: Code::NoBrowser | Code::Network, .. }))
                if downloaded.is_err() =>
            {
                downloaded.map(Some)
            }
            (downloaded, Ok(None)) => downloaded.map(Some),
            (_, rendered) => rendered,
        }
    }

    /// Fetches a page over HTTP. Redirects are followed here, so that the filter can check each one.
    async fn download(&self, asked: &Url, mut rate: Option<f64>, filter: &impl UrlFilter) -> Result<Option<Page>> {
        let (mut url, limits) = (asked.clone(), self.fetcher.options.limits());
        for _ in 0..=limits.redirects {
            let headers = vec![("accept".into(), ACCEPT.into())];
            let request = Request { headers, redirect: Redirect::Manual, ..Request::get(url.clone()) };
            let mut reply = self.fetcher.get(&request, rate, check_readable).await?;
            reply.head.url.set_fragment(url.fragment().filter(|_| route_of(&url).is_some()));
            (reply.head.asked, reply.head.redirected) = (asked.clone(), url != *asked);
            let location = reply.head.header("location").filter(|_| (300..400).contains(&reply.head.status));
            let next = match location.and_then(|location| url.join(location).ok()) {
                // A redirect that names no fragment keeps the one that was asked for.
                Some(mut next) if next.fragment().is_none() => {
                    next.set_fragment(url.fragment());
                    next
                }
                Some(next) => next,
                None => {
                    reject_error_page(
                        &reply.head,
                        &if reply.head.is_html() { reply.lossy_text() } else { String::new() },
                        &limits,
                    )?;
                    let page = Page::from_reply(reply, &self.wanted).await?;
                    match page
                        .converted
                        .refresh
                        .clone()
                        .filter(|target| *target != url && target.scheme().starts_with("http"))
                    {
                        Some(next) => next,
                        None => return Ok(Some(page)),
                    }
                }
            };
            let FilterDecision::Allow(next_rate) = filter.admit(&next, true).await? else { return Ok(None) };
            (url, rate) = (next, next_rate);
        }
        Err(Error::new(Code::Network, format!("{} redirects more than {} times", display_url(asked), limits.redirects))
            .bound("redirects"))
    }

    /// Renders a page in a browser. Returns `None` if the URL is not an HTML page.
    async fn render(&self, url: &Url, rate: Option<f64>) -> Result<Option<Page>> {
        let selector = if let Scope::Selector(text) = &self.wanted.scope { Some(text.as_str()) } else { None };
        let rendered = self.fetcher.render(url, selector, rate).await?;
        if !rendered.head.is_html() {
            return Ok(None);
        }
        reject_error_page(&rendered.head, &rendered.html, &self.fetcher.options.limits())?;
        check_readable(&rendered.head, rendered.html.len())?;
        let mut page = Page::from_text(&rendered.head, "text/html", rendered.html, &self.wanted).await?;
        page.converted.warnings.extend(rendered.warnings);
        Ok(Some(Page { runtime: rendered.runtime, ..page }))
    }
}

/// Whether the site has sent its visitor to a page about cookies, in place of the one that was asked for.
fn is_consent_wall(asked: &Url, page: &Page) -> bool {
    let [from, to] = [asked, &page.url].map(|url| {
        percent_decode_str(&url[Position::BeforeHost..Position::AfterQuery]).decode_utf8_lossy().to_lowercase()
    });
    let is_named =
        ["consent", "cookie", "gdpr", "privacy"].iter().any(|word| to.contains(word) && !from.contains(word));
    let is_elsewhere = asked.path().len() > 1 && !page.url.path().contains(asked.path().trim_end_matches('/'));
    page.converted.only_asks_consent && (is_named || is_elsewhere)
}

/// Fails if the reply has an error status or is a wall, such as a sign-in form or a bot check.
fn reject_error_page(head: &Head, html: &str, limits: &Limits) -> Result<()> {
    // Looking for a sign-in form costs a second parse, so it is done only if the page may have a password field.
    let detect_wall =
        if html.len() < MAX_SIGN_IN_PAGE_BYTES && html.contains("password") { wall::likely } else { wall::certain };
    detect_wall(head, html, limits).or(head.status_error()).map_or(Ok(()), Err)
}

/// Reads a local file as a page, or standard input for `-`.
pub async fn read_file(path: &Path, wanted: &ConvertOptions) -> Result<Page> {
    let unreadable = |error| Error::unreadable(path.display(), error);
    let (source, url): (Box<dyn Read>, _) = if path.as_os_str() == "-" {
        (Box::new(Blocking(io::stdin())), "about:stdin".parse().ok())
    } else {
        (
            Box::new(File::open(path).map_err(unreadable)?),
            Url::from_file_path(std::path::absolute(path).map_err(unreadable)?).ok(),
        )
    };
    let url: Url = url.expect("a whole path is an address");
    let declared = mime_guess::from_path(path).first_raw().filter(|mime| !mime.starts_with("application/x-httpd"));
    let head = Head::new(url.clone(), url, 200, [(&"content-type".into(), &declared.unwrap_or_default().into())]);
    let mut body = vec![];
    source.take(Limits::current().page.bytes() as u64 + 1).read_to_end(&mut body).map_err(unreadable)?;
    check_readable(&head, body.len())?;
    Page::from_reply(Reply { head, body: body.into() }, wanted).await?.validate(wanted)
}
