//! The learned part of the classifier: weights for words, and two forests of boosted trees. `training/train.py` writes them.

use std::collections::HashMap;
use std::sync::LazyLock;

pub static MODEL: LazyLock<Model> = LazyLock::new(|| {
    Model::new(
        include_str!("../../model/words.tsv"),
        [include_bytes!("../../model/first.trees"), include_bytes!("../../model/second.trees")],
    )
});

/// The `feature` of a leaf.
const LEAF: u16 = u16::MAX;
const LANES: usize = 6;

pub struct Model<'a> {
    words: HashMap<&'a str, f32>,
    /// The first judges a block by the page, and the second also by the first's verdicts on the other blocks.
    pub forests: [Forest<'a>; 2],
}

/// Nodes of 8 little-endian bytes: a `u16` feature, a `u16` link and an `f32` value. The first node's link is the number of
/// trees, whose roots follow it. A branch's link is its first child, which takes the blocks whose feature is at most its
/// value, and the next node takes the others. A leaf's value adds to the log-odds.
pub struct Forest<'a>(&'a [[u8; 8]]);

impl<'a> Model<'a> {
    pub fn new(words: &'a str, forests: [&'a [u8]; 2]) -> Self {
        let entries = words.lines().filter_map(|line| line.split_once('\t'));
        Self {
            words: entries.filter_map(|(word, weight)| Some((word, weight.parse().ok()?))).collect(),
            forests: forests.map(|bytes| Forest(bytes.as_chunks().0)),
        }
    }

    /// How much some words speak for content. Many words count for little more than few.
    pub fn weigh(&self, words: &[String]) -> f32 {
        words.iter().filter_map(|word| self.words.get(word.as_str())).sum::<f32>() / (words.len().max(1) as f32).sqrt()
    }
}

impl Forest<'_> {
    fn node(&self, at: usize) -> (u16, usize, f32) {
        let [f0, f1, l0, l1, value @ ..] = self.0[at];
        (u16::from_le_bytes([f0, f1]), u16::from_le_bytes([l0, l1]).into(), f32::from_le_bytes(value))
    }

    /// The probability that a block is content.
    pub fn judge(&self, features: &[f32]) -> f32 {
        let (trees, mut log_odds) = (if self.0.is_empty() { 0 } else { self.node(0).1 }, 0.0);
        // Each step waits for the one before it, so several trees are walked side by side.
        for first_root in (1..=trees).step_by(LANES) {
            let mut places: [usize; LANES] = std::array::from_fn(|lane| (first_root + lane).min(trees));
            let mut is_done = false;
            while !is_done {
                is_done = true;
                for at in &mut places {
                    let (feature, first, value) = self.node(*at);
                    let next = first + usize::from(features[usize::from(feature).min(features.len() - 1)] > value);
                    *at = std::hint::select_unpredictable(feature == LEAF, *at, next);
                    is_done &= feature == LEAF;
                }
            }
            log_odds += places.iter().take(trees + 1 - first_root).map(|at| self.node(*at).2).sum::<f32>();
        }
        1.0 / (1.0 + (-log_odds).exp())
    }
}
