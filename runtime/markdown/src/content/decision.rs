//! Turns the classifier's probabilities into a choice of blocks. To lose content is worse than to keep clutter, so every
//! doubt here is settled by keeping more.

use std::collections::HashSet;

use super::blocks::Layout;
use super::features::Description;
use crate::clean::is_block;

/// The least probability at which a block is kept.
mod threshold {
    pub const USUAL: f32 = 0.33;
    pub const IN_DOUBT: f32 = 0.15;
    /// On a page that is one article, for a block in Readability's article and for one outside it.
    pub const IN_ARTICLE: f32 = 0.2;
    pub const BESIDE_ARTICLE: f32 = 0.8;
    /// For a short block that the markup calls boilerplate.
    pub const BOILERPLATE: f32 = 0.7;
    /// For prose that stands beside kept prose, in an element of the same kind.
    pub const SIBLING: f32 = 0.05;
}

/// A page is one article if this share of Readability's article is likely to be content, and that holds most of what is.
const MIN_ARTICLE_PRECISION: f32 = 0.9;
const MIN_ARTICLE_RECALL: f32 = 0.85;
/// The same, where the page's structured data says that it is an article and nothing else.
const MIN_DECLARED_ARTICLE_RECALL: f32 = 0.2;
/// The choice is in doubt if the content that is expected among the dropped blocks exceeds this share of what is kept.
const MAX_EXPECTED_LOSS: f32 = 0.25;
/// With less expected content than this, in bytes and as a share of Readability's article, the classifier has failed.
const MIN_FOUND: (f32, f32) = (500.0, 0.25);
/// A page with fewer links than this outside its boilerplate has no menus or teasers left to remove.
const MIN_CLUTTER_LINKS: usize = 4;

/// For each block, whether it is kept.
pub fn decide(layout: &Layout, description: &Description, verdicts: &[f32], says_article: bool) -> Vec<bool> {
    let (blocks, Description { lengths, readable, is_boilerplate, .. }) = (&layout.blocks, description);
    let all = || 0..blocks.len();
    let length = |at: usize| blocks[at].text.len() as f32;
    let expected = |at: usize| verdicts[at] * length(at);
    let is_readable = |at: usize| readable.share(lengths, &(at..at + 1)) > 0.5;
    let in_page: f32 = all().map(expected).sum();
    let in_article: f32 = all().filter(|at| is_readable(*at)).map(expected).sum();
    let min_recall = if says_article { MIN_DECLARED_ARTICLE_RECALL } else { MIN_ARTICLE_RECALL };
    let is_article = in_article >= min_recall * in_page && in_article >= MIN_ARTICLE_PRECISION * readable.total();
    let has_failed = in_page < MIN_FOUND.0.min(MIN_FOUND.1 * readable.total());
    let is_plain =
        all().filter(|at| !is_boilerplate[*at]).map(|at| blocks[at].links).sum::<usize>() < MIN_CLUTTER_LINKS;
    // The thresholds give way on a page where no block is likely, so that something is always kept.
    let ceiling = verdicts.iter().copied().fold(0.0, f32::max) * if is_article { 0.9 } else { 0.5 };
    let is_kept = |at: usize| {
        let threshold = match (is_article, is_readable(at)) {
            (true, true) => threshold::IN_ARTICLE,
            (true, false) => threshold::BESIDE_ARTICLE,
            (false, false) if is_boilerplate[at] && !blocks[at].is_long() => threshold::BOILERPLATE,
            (false, _) => threshold::USUAL,
        };
        verdicts[at] >= threshold.min(ceiling) || (is_plain && !is_boilerplate[at]) || (has_failed && is_readable(at))
    };
    let mut kept: Vec<_> = all().map(is_kept).collect();

    let loss: f32 = all().filter(|at| !kept[*at]).map(expected).sum();
    let is_in_doubt = !is_article && loss > MAX_EXPECTED_LOSS * all().filter(|at| kept[*at]).map(length).sum::<f32>();
    all().for_each(|at| kept[at] |= is_in_doubt && verdicts[at] >= threshold::IN_DOUBT);

    let prose = || all().filter(|at| blocks[*at].is_prose() && !is_boilerplate[*at]);
    let place = |at: usize| {
        layout
            .path(blocks[at].owner)
            .find(|element| is_block(&element.name))
            .map(|element| (element.parent, &element.kind))
    };
    let places: HashSet<_> = prose().filter(|at| kept[*at]).map(place).collect();
    prose().for_each(|at| kept[at] |= verdicts[at] >= threshold::SIBLING && places.contains(&place(at)));
    kept
}
