//! Cuts a page into blocks: the runs of text between block-level tags, each of which is kept or dropped whole.

use std::ops::Range;

use tap_dom::NodeRef;

use crate::clean::is_block;

const MEDIA: [&str; 9] = ["img", "hr", "iframe", "frame", "video", "audio", "object", "embed", "input"];
const LONG_BYTES: usize = 100;

pub struct Element<'a> {
    pub node: NodeRef<'a>,
    pub name: String,
    /// The root is its own parent. A parent comes before its children.
    pub parent: usize,
    /// The blocks that it holds whole.
    pub blocks: Range<usize>,
    /// The words of its classes, id and role.
    pub tokens: Vec<String>,
    /// Its tag and first class, which the items of a list share.
    pub kind: String,
}

#[derive(Default)]
pub struct Block<'a> {
    pub text: String,
    /// The lowest element that holds all its text.
    pub owner: usize,
    /// Its text nodes, and the images among them.
    pub leaves: Vec<NodeRef<'a>>,
    /// The bytes of its text that are in links.
    pub linked: usize,
    pub links: usize,
}

impl Block<'_> {
    pub fn is_long(&self) -> bool {
        self.text.len() >= LONG_BYTES
    }

    /// Whether it is long, with little of it in links.
    pub fn is_prose(&self) -> bool {
        self.is_long() && 3 * self.linked < self.text.len()
    }
}

#[derive(Default)]
pub struct Layout<'a> {
    pub elements: Vec<Element<'a>>,
    pub blocks: Vec<Block<'a>>,
    /// Each image or player that no text stands beside, with its parent and the number of blocks before it.
    pub media: Vec<(NodeRef<'a>, usize, usize)>,
    open: Block<'a>,
}

impl<'a> Layout<'a> {
    pub fn of(body: NodeRef<'a>) -> Self {
        let mut layout = Self::default();
        layout.visit(body, 0, false);
        layout.elements.iter_mut().for_each(|element| element.blocks = 0..0);
        let extend = |range: &mut Range<usize>, more: Range<usize>| {
            *range = if Range::is_empty(range) { more } else { range.start.min(more.start)..range.end.max(more.end) }
        };
        for (at, block) in layout.blocks.iter().enumerate() {
            extend(&mut layout.elements[block.owner].blocks, at..at + 1);
        }
        for at in (1..layout.elements.len()).rev() {
            let (parent, blocks) = (layout.elements[at].parent, layout.elements[at].blocks.clone());
            if !blocks.is_empty() {
                extend(&mut layout.elements[parent].blocks, blocks);
            }
        }
        layout
    }

    /// An element and its ancestors, up to the root.
    pub fn path(&self, from: usize) -> impl Iterator<Item = &Element<'a>> {
        self.path_indexes(from).map(|at| &self.elements[at])
    }

    pub fn path_indexes(&self, from: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(from), |at| (*at > 0).then(|| self.elements[*at].parent))
    }

    /// For each element, the nearest ancestor that holds more blocks than it does, or else the root.
    pub fn groups(&self) -> Vec<usize> {
        let mut groups = vec![0; self.elements.len()];
        for (at, Element { parent, blocks, .. }) in self.elements.iter().enumerate() {
            groups[at] = if self.elements[*parent].blocks.len() > blocks.len() { *parent } else { groups[*parent] };
        }
        groups
    }

    fn visit(&mut self, node: NodeRef<'a>, parent: usize, in_link: bool) {
        if node.is_text() {
            return self.add_text(node, parent, in_link);
        }
        let Some(name) = node.node_name().map(String::from) else { return };
        if MEDIA.contains(&name.as_str()) {
            if name == "hr" {
                self.close(parent);
            }
            return self.open.leaves.push(node);
        }
        let (at, is_boundary) = (self.elements.len(), is_block(&name) || name == "button");
        let is_link = name == "a" && node.has_attr("href");
        if is_boundary {
            self.close(parent);
        } else if name == "br" && !self.open.text.is_empty() {
            self.open.text.push(' ');
        }
        self.open.links += usize::from(is_link);
        let class = node.attr("class").unwrap_or_default();
        let kind = format!(
            "{name}.{}",
            class.split([' ', '-', '_']).next().unwrap_or_default().trim_end_matches(char::is_numeric)
        );
        self.elements.push(Element { node, parent, blocks: 0..0, tokens: tokens_of(node, &name), name, kind });
        node.children_it(false).for_each(|child| self.visit(child, at, in_link || is_link));
        if is_boundary || at == 0 {
            self.close(at);
        }
    }

    fn add_text(&mut self, node: NodeRef<'a>, parent: usize, in_link: bool) {
        let (text, block) = (node.text(), &mut self.open);
        let before = block.text.len();
        for (at, word) in text.split(char::is_whitespace).enumerate() {
            if at > 0 && !block.text.is_empty() && !block.text.ends_with(' ') {
                block.text.push(' ');
            }
            block.text.push_str(word);
        }
        if text.trim().is_empty() {
            return;
        }
        block.leaves.push(node);
        block.linked += if in_link { block.text.len() - before } else { 0 };
        let (mut owner, mut other) = (if before == 0 { parent } else { block.owner }, parent);
        while owner != other {
            (owner, other) = (owner.min(other), self.elements[owner.max(other)].parent);
        }
        block.owner = owner;
    }

    fn close(&mut self, parent: usize) {
        let mut block = std::mem::take(&mut self.open);
        block.text.truncate(block.text.trim_end().len());
        if block.text.is_empty() {
            self.media.extend(block.leaves.iter().map(|node| (*node, parent, self.blocks.len())));
        } else {
            self.blocks.push(block);
        }
    }
}

fn tokens_of(node: NodeRef, name: &str) -> Vec<String> {
    let mut tokens = vec![format!("<{name}")];
    for value in ["class", "id", "role", "itemprop", "rel", "data-testid"].iter().filter_map(|name| node.attr(name)) {
        for word in value.split(|character: char| !character.is_ascii_alphabetic()) {
            let humps = word.as_bytes().chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase()));
            tokens.extend(
                humps
                    .filter(|hump| hump.len() > 1)
                    .map(|hump| format!(".{}", String::from_utf8_lossy(hump).to_ascii_lowercase())),
            );
        }
    }
    tokens.sort_unstable();
    tokens.dedup();
    tokens
}

/// Sums a figure over any range of blocks in constant time.
pub struct Sums(Vec<f64>);

impl Sums {
    pub fn new(figures: impl Iterator<Item = f32>) -> Self {
        let running = figures.scan(0.0, |sum, figure| {
            *sum += f64::from(figure);
            Some(*sum)
        });
        Self([0.0].into_iter().chain(running).collect())
    }

    /// The range may end past the last block.
    pub fn of(&self, range: &Range<usize>) -> f32 {
        (self.0[range.end.min(self.0.len() - 1)] - self.0[range.start]) as f32
    }

    pub fn total(&self) -> f32 {
        self.of(&(0..usize::MAX))
    }

    /// This figure as a share of another, over a range.
    pub fn share(&self, whole: &Self, range: &Range<usize>) -> f32 {
        self.of(range) / whole.of(range).max(1.0)
    }
}
