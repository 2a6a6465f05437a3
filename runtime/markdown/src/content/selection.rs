//! Adds to the kept blocks what they would lose their meaning without, and removes the rest.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tap_dom::{Document, NodeRef};

use super::blocks::{Block, Element, Layout, Sums};
use crate::{css, heading_level, table};

/// Code between kept blocks stays if it is no more than this many blocks.
const MAX_GAP: usize = 2;
/// The least probability at which a heading is kept with the block that follows it.
const MIN_HEADING_PROBABILITY: f32 = 0.1;
const AUTHOR_NAMES: [&str; 7] = [".author", ".username", ".user", ".poster", ".byline", ".nickname", ".creator"];
const MAX_AUTHOR_BYTES: usize = 100;

pub struct Selection<'a> {
    pub layout: &'a Layout<'a>,
    pub kept: Vec<bool>,
    pub lengths: &'a Sums,
}

pub fn narrow(document: &Document, mut selection: Selection, verdicts: &[f32], title: &str) {
    selection.add_code();
    selection.complete_structures();
    selection.add_authors();
    selection.add_headings(verdicts, title);
    selection.add_footnotes(document);
    selection.remove_the_rest();
}

impl Selection<'_> {
    fn kept_lengths(&self) -> Sums {
        Sums::new(
            self.layout
                .blocks
                .iter()
                .zip(&self.kept)
                .map(|(block, is_kept)| block.text.len() as f32 * f32::from(*is_kept)),
        )
    }

    fn is_in(&self, block: &Block, is_wanted: impl Fn(&Element) -> bool) -> bool {
        self.layout.path(block.owner).take(4).any(is_wanted)
    }

    /// A piece of code between kept blocks stays, whatever its wrappers.
    fn add_code(&mut self) {
        let kept: Vec<_> = (0..self.kept.len()).filter(|at| self.kept[*at]).collect();
        for at in kept.windows(2).map(|pair| pair[0] + 1..pair[1]).filter(|gap| gap.len() <= MAX_GAP).flatten() {
            self.kept[at] = self.is_in(&self.layout.blocks[at], |element| element.name == "pre");
        }
    }

    /// A table or a list with holes would say something else, so one that is mostly kept is kept whole.
    fn complete_structures(&mut self) {
        let kept = self.kept_lengths();
        for Element { node, name, blocks, .. } in &self.layout.elements {
            let share = kept.share(self.lengths, blocks);
            let is_whole = match name.as_str() {
                "table" => share > 0.25 && table::holds_data(*node),
                // A thread is often a list too, whose items have many blocks.
                "ol" | "ul" | "dl" => share > 0.5 && blocks.len() <= 2 * node.element_children().len(),
                _ => false,
            };
            if is_whole {
                self.kept[blocks.clone()].fill(true);
            }
        }
    }

    /// Keeps the first name in each post that is kept. Posts are elements of one kind that each hold a name and kept text.
    fn add_authors(&mut self) {
        let (kept, mut posts) = (self.kept_lengths(), HashMap::<_, HashMap<usize, usize>>::new());
        let is_author = |element: &Element| {
            element.blocks.len() <= 8 && element.tokens.iter().any(|token| AUTHOR_NAMES.contains(&token.as_str()))
        };
        let mut holds_author = vec![false; self.layout.elements.len()];
        for element in self.layout.elements.iter().filter(|element| element.blocks.is_empty() && is_author(element)) {
            holds_author[element.parent] = true;
        }
        for (at, block) in self.layout.blocks.iter().enumerate() {
            if block.text.len() <= MAX_AUTHOR_BYTES && (holds_author[block.owner] || self.is_in(block, is_author)) {
                let has_text =
                    |element: &usize| kept.of(&self.layout.elements[*element].blocks) > kept.of(&(at..at + 1));
                let post = self.layout.path_indexes(block.owner).find(has_text).unwrap_or(0);
                posts.entry(&self.layout.elements[post].kind).or_default().entry(post).or_insert(at);
            }
        }
        for names in posts.values().filter(|names| names.len() > 1) {
            names.values().for_each(|at| self.kept[*at] = true);
        }
    }

    /// Keeps the page's own heading, and each heading that a kept block follows.
    fn add_headings(&mut self, verdicts: &[f32], title: &str) {
        let is_heading = |element: &Element| heading_level(element.node).is_some() || element.name == "summary";
        for (at, block) in self.layout.blocks.iter().enumerate().rev() {
            self.kept[at] |= verdicts[at] >= MIN_HEADING_PROBABILITY
                && self.kept.get(at + 1) == Some(&true)
                && self.is_in(block, is_heading)
                && self.layout.blocks[at + 1].text != block.text;
        }
        let is_title = |at: &usize| {
            self.layout.blocks[*at].text == title
                && self.is_in(&self.layout.blocks[*at], |element| element.name == "h1")
        };
        let titles: Vec<_> = (0..self.kept.len()).filter(is_title).collect();
        if let Some(first) = titles.first().filter(|_| titles.iter().all(|at| !self.kept[*at])) {
            self.kept[*first] = true;
        }
    }

    /// Keeps the note that each kept mark leads to.
    fn add_footnotes(&mut self, document: &Document) {
        let kept = self.layout.blocks.iter().zip(&self.kept).filter(|(_, is_kept)| **is_kept);
        let links = kept
            .flat_map(|(block, _)| &block.leaves)
            .flat_map(|leaf| leaf.ancestors_it(Some(3)))
            .filter(|node| node.has_name("a"));
        let marks = links.filter(|link| {
            document
                .matches(*link, css!("sup a, a:has(sup), [role=doc-noteref], [class*=footnote i], [data-footnote-ref]"))
        });
        let targets: HashSet<String> =
            marks.filter_map(|mark| Some(mark.attr("href")?.split_once('#')?.1.into())).collect();
        if targets.is_empty() {
            return;
        }
        for (at, element) in self.layout.elements.iter().enumerate() {
            if element.node.attr("id").or(element.node.attr("name")).is_some_and(|id| targets.contains(&*id)) {
                let note = self.layout.path(at).map(|around| around.blocks.clone()).find(|blocks| !blocks.is_empty());
                self.kept[note.filter(|blocks| blocks.len() <= 8).unwrap_or_default()].fill(true);
            }
        }
    }

    fn remove_the_rest(&self) {
        let kept = self.kept_lengths();
        let is_kept = |at: Option<usize>| at.and_then(|at| self.kept.get(at)) == Some(&true);
        for (node, parent, next) in &self.layout.media {
            let around: Range<usize> = self
                .layout
                .path(*parent)
                .map(|element| element.blocks.clone())
                .find(|blocks| !blocks.is_empty())
                .unwrap_or_default();
            let beside = [next.checked_sub(1), Some(*next)].map(is_kept);
            if beside != [true; 2] && (beside == [false; 2] || kept.share(self.lengths, &around) < 0.7) {
                node.remove_from_parent();
            }
        }
        let dropped = self.layout.blocks.iter().zip(&self.kept).filter(|(_, is_kept)| !**is_kept);
        dropped.flat_map(|(block, _)| &block.leaves).for_each(NodeRef::remove_from_parent);
    }
}
