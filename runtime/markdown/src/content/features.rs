//! Describes each block in numbers. The forests know a feature by its position, so any change here needs a new training.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::blocks::{Block, Layout, Sums};
use super::model::Model;
use super::readability::Article;
use super::region::Region;
use crate::Converted;

/// The elements whose presence around a block is a feature, each row being one.
const SURROUNDINGS: [&[&str]; 16] = [
    &["h1"],
    &["h2"],
    &["h3", "h4", "h5", "h6"],
    &["p"],
    &["li"],
    &["td", "th"],
    &["pre", "code"],
    &["blockquote"],
    &["dl", "details"],
    &["figure"],
    &["button"],
    &["form"],
    &["nav"],
    &["header"],
    &["footer", "aside"],
    &["article"],
];
const HEADINGS: u32 = 0b111;
/// The marks that follow those of `SURROUNDINGS`.
const IN_REGION: u32 = 1 << 16;
const IN_BOILERPLATE: u32 = 1 << 17;
const MARK_COUNT: u32 = 18;
/// How many ever larger groups around a block are described.
const LEVELS: usize = 4;
/// The words of a block that are weighed: its first so many.
const WEIGHED_WORDS: usize = 12;
/// The names of an element with more of the page's text than this describe the page, and not a part of it.
const MAX_NAMED_SHARE: f32 = 0.9;

pub struct Description {
    pub features: Vec<Vec<f32>>,
    /// How many of a block's features the first forest takes.
    pub own_features: usize,
    pub lengths: Sums,
    /// The bytes that are in Readability's article.
    pub readable: Sums,
    /// For each block, whether the markup calls it boilerplate.
    pub is_boilerplate: Vec<bool>,
    groups: Vec<usize>,
}

pub fn words_of(text: &str, most: usize) -> Vec<String> {
    let words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).take(most);
    words.map(|word| if word.starts_with(char::is_numeric) { "0".into() } else { word.to_lowercase() }).collect()
}

pub fn weighed_words(block: &Block) -> Vec<String> {
    words_of(&block.text, WEIGHED_WORDS)
}

/// Whether an element's names count for the blocks in it.
pub fn is_part(blocks: &Range<usize>, lengths: &Sums) -> bool {
    !blocks.is_empty() && lengths.of(blocks) <= MAX_NAMED_SHARE * lengths.total()
}

/// What an element takes from its ancestors.
#[derive(Clone, Copy, Default)]
struct Inherited {
    marks: u32,
    depth: f32,
    /// The sum, the least and the greatest of the weights of their names.
    weights: [f32; 3],
    /// The most siblings of its own kind that it, or an ancestor with several blocks, has.
    repeats: f32,
}

/// Returns that for each element, with the weight of its own names.
fn inherit(layout: &Layout, region: &Region, model: &Model, lengths: &Sums) -> (Vec<Inherited>, Vec<f32>) {
    let boilerplate: HashSet<_> = region.boilerplate.iter().map(|node| node.id).collect();
    let mut kinds = HashMap::<_, f32>::new();
    for element in layout.elements.iter().filter(|element| element.blocks.len() > 1) {
        *kinds.entry((element.parent, &element.kind)).or_default() += 1.0;
    }
    let (mut all, mut own) = (Vec::<Inherited>::new(), vec![]);
    for element in &layout.elements {
        let Inherited { mut marks, depth, weights: [sum, least, most], repeats } =
            all.get(element.parent).copied().unwrap_or_default();
        marks |= SURROUNDINGS.iter().position(|names| names.contains(&element.name.as_str())).map_or(0, |at| 1 << at);
        marks |= if element.node.id == region.root.id && element.name != "body" { IN_REGION } else { 0 };
        marks |= if boilerplate.contains(&element.node.id) { IN_BOILERPLATE } else { 0 };
        let weight = if is_part(&element.blocks, lengths) { model.weigh(&element.tokens) } else { 0.0 };
        let repeats = kinds.get(&(element.parent, &element.kind)).map_or(repeats, |count| repeats.max(*count));
        all.push(Inherited {
            marks,
            depth: depth + 1.0,
            weights: [sum + weight, least.min(weight), most.max(weight)],
            repeats,
        });
        own.push(weight);
    }
    (all, own)
}

/// The features of a block's own text.
fn of_text(Block { text, linked, links, leaves, .. }: &Block) -> [f32; 11] {
    let length = text.len() as f32;
    let count = |is_counted: fn(char) -> bool| text.chars().filter(|character| is_counted(*character)).count() as f32;
    let ends = |marks: &str| f32::from(text.ends_with(|character| marks.contains(character)));
    [
        length,
        *linked as f32 / length,
        *links as f32,
        leaves.len() as f32,
        count(|character| ".,;。，、".contains(character)),
        count(char::is_numeric) / length,
        count(char::is_uppercase) / length,
        count(|character| "$€£¥₹".contains(character)),
        ends(".!。！\"”"),
        ends("?？:："),
        f32::from(text.ends_with('…') || text.ends_with("...") || text.ends_with("…]")),
    ]
}

/// For each block, the lowest element that holds both it and the block `anchor`.
fn shared_with(layout: &Layout, anchor: usize) -> Vec<usize> {
    let mut shared = vec![0; layout.elements.len()];
    for (at, element) in layout.elements.iter().enumerate() {
        shared[at] = if element.blocks.contains(&anchor) { at } else { shared[element.parent] };
    }
    layout.blocks.iter().map(|block| shared[block.owner]).collect()
}

impl Description {
    pub fn of(layout: &Layout, region: &Region, article: &Article, page: &Converted, model: &Model) -> Self {
        let Layout { blocks, elements, .. } = layout;
        let sums = |figure: &dyn Fn(usize, &Block) -> f32| {
            Sums::new(blocks.iter().enumerate().map(|(at, block)| figure(at, block)))
        };
        let lengths = sums(&|_, block| block.text.len() as f32);
        let (inherited, own_weights) = inherit(layout, region, model, &lengths);
        let words: Vec<_> = blocks.iter().map(weighed_words).collect();
        let said: Vec<_> = words.iter().map(|words| model.weigh(words)).collect();
        let named = |at: usize| inherited[blocks[at].owner].weights[0];
        let marks = |at: usize| inherited[blocks[at].owner].marks;
        let linked = sums(&|_, block| block.linked as f32);
        let prose = sums(&|_, block| if block.is_prose() { block.text.len() as f32 } else { 0.0 });
        let readable = sums(&|_, block| {
            let texts = block.leaves.iter().map(|leaf| leaf.text());
            let (found, all) = texts.fold((0, 0), |(found, all), text| {
                (found + text.len() * usize::from(article.texts.contains(text.trim())), all + text.len())
            });
            block.text.len() as f32 * found as f32 / all as f32
        });
        let weights = sums(&|at, block| (said[at] + named(at)) * block.text.len() as f32);
        let [title, summary] = [Some(&page.title), page.metadata.description.as_ref()]
            .map(|text| text.iter().flat_map(|text| words_of(text, 60)).collect::<HashSet<_>>());
        let overlap =
            |at: usize, known: &HashSet<String>| words[at].iter().filter(|word| known.contains(*word)).count() as f32;
        let headline = (0..blocks.len())
            .rev()
            .filter(|at| marks(*at) & HEADINGS != 0)
            .max_by_key(|at| overlap(*at, &title) as u32 + 4 * (marks(*at) & 1))
            .unwrap_or(0);
        let with_headline = shared_with(layout, headline);
        let article_middle =
            (0..blocks.len()).find(|at| 2.0 * readable.of(&(0..at + 1)) >= readable.total()).unwrap_or(0);
        let with_article = shared_with(layout, article_middle);
        let mut copies = HashMap::<&str, (usize, f32)>::new();
        for (at, block) in blocks.iter().enumerate() {
            copies.entry(&block.text).or_insert((at, 0.0)).1 += 1.0;
        }
        let (groups, everything) = (layout.groups(), 0..blocks.len());
        let mixture =
            |range: &Range<usize>| [&linked, &prose, &readable, &weights].map(|figure| figure.share(&lengths, range));
        let (mut heading, mut features) = (0, vec![]);
        for (at, block) in blocks.iter().enumerate() {
            let own = inherited[block.owner];
            heading = if own.marks & HEADINGS == 0 { heading } else { at };
            let (first_copy, copy_count) = copies[block.text.as_str()];
            let mut row = Vec::with_capacity(160);
            row.extend(of_text(block));
            row.extend((0..MARK_COUNT).map(|bit| (own.marks >> bit & 1) as f32));
            row.extend(own.weights);
            row.extend([
                own.depth,
                own.repeats,
                own_weights[block.owner],
                own.weights[0] - inherited[groups[block.owner]].weights[0],
            ]);
            row.extend([
                said[at],
                said[at] + named(at),
                readable.share(&lengths, &(at..at + 1)),
                copy_count,
                f32::from(first_copy < at),
            ]);
            row.extend([&title, &summary].map(|known| overlap(at, known) / words[at].len().max(1) as f32));
            row.extend([&lengths, &prose, &readable].map(|figure| figure.of(&(0..at)) / figure.total().max(1.0)));
            row.extend([
                at as f32 - headline as f32,
                prose.of(&(headline.min(at)..at)),
                lengths.of(&elements[with_headline[at]].blocks) / lengths.total(),
            ]);
            row.extend([said[heading], (at - heading) as f32, linked.share(&lengths, &(heading..heading + 1))]);
            for near in [at.saturating_sub(1)..at, at + 1..at + 2, at.saturating_sub(5)..at, at + 1..at + 6] {
                row.push(lengths.of(&near));
                row.extend(mixture(&near));
            }
            for group in std::iter::successors(Some(groups[block.owner]), |group| Some(groups[*group])).take(LEVELS) {
                let range = &elements[group].blocks;
                row.extend([
                    lengths.of(range) / lengths.total(),
                    lengths.of(range) / range.len() as f32,
                    prose.of(range) / prose.total().max(1.0),
                ]);
                row.extend(mixture(range));
            }
            row.extend([lengths.total(), readable.total(), region.length as f32]);
            row.extend(mixture(&everything));
            row.extend(page.kinds.map(f32::from));
            row.extend([
                readable.share(&lengths, &elements[with_article[at]].blocks),
                prose.share(&readable, &everything),
            ]);
            features.push(row);
        }
        let is_boilerplate = (0..blocks.len())
            .map(|at| marks(at) & IN_BOILERPLATE != 0 || (marks(at) & IN_REGION == 0 && !region.root.has_name("body")))
            .collect();
        Self { is_boilerplate, own_features: features.first().map_or(0, Vec::len), features, lengths, readable, groups }
    }

    /// Adds the features that come of the first forest's verdicts.
    pub fn add_verdicts(&mut self, layout: &Layout, verdicts: &[f32]) {
        let (Layout { blocks, elements, .. }, Self { features, lengths, groups, .. }) = (layout, self);
        let likely = Sums::new(blocks.iter().zip(verdicts).map(|(block, verdict)| block.text.len() as f32 * verdict));
        let total = likely.total().max(1.0);
        let kind_of =
            |block: &Block| layout.path(block.owner).take(3).map(|element| element.kind.as_str()).collect::<Vec<_>>();
        let (kinds, mut by_kind) = (blocks.iter().map(kind_of).collect::<Vec<_>>(), HashMap::<_, (f32, f32)>::new());
        for (kind, verdict) in kinds.iter().zip(verdicts) {
            let (sum, count) = by_kind.entry(kind).or_default();
            (*sum, *count) = (*sum + verdict, *count + 1.0);
        }
        let middle = (0..blocks.len()).find(|at| likely.of(&(0..at + 1)) >= total / 2.0).unwrap_or(0);
        let with_middle = shared_with(layout, middle);
        for (at, (row, block)) in features.iter_mut().zip(blocks).enumerate() {
            let ((sum, count), shared) = (by_kind[&kinds[at]], &elements[with_middle[at]].blocks);
            row.extend([verdicts[at], sum / count, count, total, total / lengths.total(), likely.of(&(0..at)) / total]);
            row.extend([
                likely.share(lengths, shared),
                likely.of(shared) / total,
                likely.share(lengths, &(at.min(middle)..at.max(middle) + 1)),
            ]);
            row.extend(
                [1, 3, 10]
                    .iter()
                    .flat_map(|reach| [at.saturating_sub(*reach)..at, at + 1..at + 1 + reach])
                    .map(|near| likely.share(lengths, &near)),
            );
            for group in std::iter::successors(Some(groups[block.owner]), |group| Some(groups[*group])).take(LEVELS) {
                let range = &elements[group].blocks;
                row.extend([likely.share(lengths, range), likely.of(range) / total]);
            }
        }
    }
}
