//! Extracts a page's title, metadata and links.

use std::collections::HashSet;

use serde::Serialize;
use tap_dom::{Document, NodeRef, Selector};
use url::Url;

use crate::{Converted, css, one_line};

/// Kinds of page, each with the schema.org and Open Graph types that declare it.
pub const KINDS: [&[&str]; 5] = [
    &["article", "Article", "BlogPosting"],
    &["NewsArticle", "ReportageNewsArticle"],
    &["DiscussionForumPosting", "QAPage", "Question"],
    &["product", "Product"],
    &["CollectionPage", "ItemList", "SearchResultsPage"],
];

/// Whether a page says that it is an article, and none of the other `KINDS`.
pub fn is_only_article([article, news, others @ ..]: [bool; KINDS.len()]) -> bool {
    (article || news) && !others.contains(&true)
}

#[derive(Debug, Default, Serialize)]
pub struct Metadata {
    pub description: Option<String>,
    pub author: Option<String>,
    pub published: Option<String>,
    pub site: Option<String>,
    pub language: Option<String>,
    pub canonical: Option<Url>,
    pub image: Option<Url>,
}

#[derive(Debug)]
pub struct Link {
    pub url: Url,
    /// The link's text, and each `aria-label`, `title` and `alt` on it or inside it.
    pub labels: Vec<String>,
    /// Whether its attributes ask a script to confirm it, or to send it with a method other than GET.
    pub is_action: bool,
}

pub fn resolve(base: Option<&Url>, address: &str) -> Option<Url> {
    Url::options().base_url(base).parse(address).ok()
}

/// Returns the URL that the page's relative links are resolved against.
pub fn base(document: &Document, url: Option<&Url>) -> Option<Url> {
    let declared = document
        .select(document.root(), css!("base[href]"))
        .next()
        .and_then(|element| resolve(url, &element.attr("href")?));
    // The links of a saved page are relative to the URL that it was saved from.
    let origin =
        || resolve(None, &document.select(document.root(), css!("link[rel~=canonical i]")).next()?.attr("href")?);
    let is_saved = url.is_none_or(|url| url.scheme() == "file");
    declared.or_else(|| is_saved.then(origin)?).filter(|url| !url.cannot_be_a_base()).or(url.cloned())
}

/// Returns all that does not depend on the content.
pub fn extract(document: &Document, base: Option<&Url>, with_links: bool) -> Converted {
    let all = |selector: &'static Selector| document.select(document.root(), selector);
    let tags: Vec<_> = all(css!("meta[content]")).collect();
    let meta = |names: &[&str]| {
        let is_named = |tag: &NodeRef, name| {
            ["name", "property", "http-equiv"]
                .iter()
                .any(|key| tag.attr(key).is_some_and(|value| value.eq_ignore_ascii_case(name)))
        };
        let contents = names.iter().flat_map(|name| tags.iter().filter(|tag| is_named(tag, name)));
        contents.filter_map(|tag| Some(one_line(&tag.attr("content")?))).find(|content| !content.is_empty())
    };
    let text = |selector| all(selector).next().map(|element| one_line(&element.text())).filter(|text| !text.is_empty());
    let metadata = Metadata {
        description: meta(&["description", "og:description"]),
        author: meta(&["author", "article:author"]),
        published: meta(&["article:published_time", "date"]),
        site: meta(&["og:site_name"]),
        language: all(css!("html")).next().and_then(|element| element.attr("lang")).map(Into::into),
        canonical: all(css!("link[rel~=canonical i]")).next().and_then(|element| resolve(base, &element.attr("href")?)),
        image: meta(&["og:image"]).and_then(|address| resolve(base, &address)),
    };
    let linked_data: Vec<_> = all(css!("script[type*='ld+json' i]")).map(|script| script.text()).collect();
    let item_types: Vec<_> = all(css!("[itemtype]")).filter_map(|item| item.attr("itemtype")).collect();
    let open_graph_type = meta(&["og:type"]);
    let types: HashSet<_> = (linked_data.iter().flat_map(|json| json.split('"')))
        .chain(item_types.iter().filter_map(|address| address.rsplit('/').next()))
        .chain(open_graph_type.as_deref())
        .collect();
    let links = with_links.then(|| all(css!("a[href], area[href], frame[src]"))).into_iter().flatten();
    Converted {
        title: text(css!("title:not(svg *)"))
            .or_else(|| meta(&["og:title"]))
            .or_else(|| text(css!("h1")))
            .unwrap_or_default(),
        links: links.filter_map(|element| link(document, element, base)).collect(),
        has_scripts: all(css!("script:not([type*=json i])")).next().is_some(),
        refresh: meta(&["refresh"]).and_then(|content| resolve(base, refresh_address(&content)?)),
        kinds: KINDS.map(|names| names.iter().any(|name| types.contains(name))),
        metadata,
        ..Converted::default()
    }
}

fn link(document: &Document, element: NodeRef, base: Option<&Url>) -> Option<Link> {
    let url = resolve(base, &element.attr("href").or(element.attr("src"))?)?;
    let labelled = [element].into_iter().chain(document.select(element, css!("[alt], [aria-label], [title]")));
    let labels = labelled.flat_map(|node| ["aria-label", "title", "alt"].map(|name| node.attr(name))).flatten();
    let labels =
        [element.text()].into_iter().chain(labels).map(|label| one_line(&label)).filter(|label| !label.is_empty());
    let has = |names: &[&str]| {
        names.iter().any(|name| element.attr(name).is_some_and(|value| !value.eq_ignore_ascii_case("get")))
    };
    let is_action = has(&["data-method", "data-turbo-method", "data-confirm", "data-turbo-confirm"])
        || has(&["hx-post", "hx-put", "hx-patch", "hx-delete", "hx-confirm"])
        || element.attr("onclick").is_some_and(|script| script.contains("confirm("));
    Some(Link { url, labels: labels.collect(), is_action })
}

/// Returns the URL in a refresh value such as `0; url='/next'`. A delay of over a second does not count as a redirect.
fn refresh_address(content: &str) -> Option<&str> {
    let (seconds, rest) = content.split_once([';', ','])?;
    let address = rest
        .split_once('=')
        .filter(|(key, _)| key.trim().eq_ignore_ascii_case("url"))
        .map_or(rest, |(_, address)| address);
    (seconds.trim().parse::<f32>().ok()? <= 1.0).then(|| address.trim().trim_matches(['"', '\'']))
}
