//! The part of a page that its markup sets apart from what the site puts on every page.

use tap_dom::{Document, NodeRef};

use crate::{css, outermost, text_length};

const BOILERPLATE: &str = "nav, aside, footer, button, header:not(main *, article *, :has(h1)), [role=navigation], \
    [role=banner], [role=contentinfo], [role=complementary], [role=search], [role=dialog], [role=alertdialog], \
    [class*=cookie-banner i], [id*=cookie-banner i], [class*=cookie-consent i], [id*=cookie-consent i], .cookie, .cookies, \
    .nav, .navbar, #nav, .sidebar, #sidebar, .footer, #footer, .breadcrumb, .breadcrumbs, .ad, .ads, .advertisement, \
    .share, .related";
/// Elements that client-side frameworks commonly render into.
const MOUNT_POINTS: &str =
    "#root, #app, #__next, #__nuxt, #___gatsby, #content, #main, app-root, main, [data-reactroot]";
/// A page with less text than this may be a shell that scripts fill.
const SPARSE_CHARS: usize = 200;
/// A mount point with less text than this counts as empty.
const EMPTY_MOUNT_CHARS: usize = 20;
/// A page with an empty mount point may be a shell up to this much text.
const SPARSE_MOUNTED_CHARS: usize = 2000;

pub struct Region<'a> {
    pub root: NodeRef<'a>,
    pub boilerplate: Vec<NodeRef<'a>>,
    /// The length of the root's text, without the boilerplate.
    pub length: usize,
    has_empty_mount: bool,
}

impl<'a> Region<'a> {
    pub fn of(document: &'a Document, body: NodeRef<'a>) -> Self {
        let mains = outermost(document.select(body, css!("main, [role=main]")));
        let root = if let [main] = mains[..]
            && text_length(main) > 0
        {
            main
        } else {
            body
        };
        let whole = text_length(root);
        let mut boilerplate = outermost(document.select(root, css!(BOILERPLATE)));
        // A class such as `sidebar` may describe the layout of the whole page, so a match that holds most of the text
        // is not boilerplate.
        boilerplate
            .retain(|node| ["nav", "footer"].iter().any(|name| node.has_name(name)) || 2 * text_length(*node) <= whole);
        let length = whole - boilerplate.iter().map(|node| text_length(*node)).sum::<usize>();
        let mounts = outermost(document.select(body, css!(MOUNT_POINTS)));
        Self {
            root,
            boilerplate,
            length,
            has_empty_mount: !mounts.is_empty() && mounts.iter().all(|mount| text_length(*mount) < EMPTY_MOUNT_CHARS),
        }
    }

    /// Whether there is so little text that scripts may have yet to fill the page.
    pub fn is_sparse(&self) -> bool {
        self.length < SPARSE_CHARS || (self.has_empty_mount && self.length < SPARSE_MOUNTED_CHARS)
    }
}
