//! Parses a page while it is still arriving.

use tap_base::{Limits, Result};

use crate::{Document, Syntax, html};

/// The most bytes that one step parses, so that the caller can soon see that the download has ended.
const STEP_BYTES: usize = 32 << 10;

/// It guesses that the bytes are the final page's, in UTF-8. If they turn out not to be, as after a retry, its work is dropped.
pub struct PageParser {
    /// `None` once it has failed.
    parser: Option<html::Parser>,
    received: Vec<u8>,
    parsed: usize,
}

impl Default for PageParser {
    fn default() -> Self {
        Self { parser: Some(html::Parser::new(true)), received: vec![], parsed: 0 }
    }
}

impl PageParser {
    pub fn receive(&mut self, bytes: &[u8]) {
        self.received.extend_from_slice(bytes);
    }

    /// Parses some of what has been received, and returns whether there was any to parse.
    pub fn step(&mut self, limits: &Limits) -> bool {
        let waiting = &self.received[self.parsed..self.received.len().min(self.parsed + STEP_BYTES)];
        let text = waiting.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        self.parser.take_if(|parser| parser.feed(text, limits).is_err());
        self.parsed += text.len();
        self.parser.is_some() && !text.is_empty()
    }

    /// Gives what [`Document::parse`] would for a page with this source.
    pub fn finish(self, source: &str, limits: &Limits) -> Result<Document> {
        let is_same =
            source.as_bytes().starts_with(&self.received[..self.parsed]) && source.len() <= limits.reply.bytes();
        match self.parser.filter(|_| is_same) {
            Some(parser) => Ok(Document { tree: parser.finish(&source[self.parsed..], limits)?, syntax: Syntax::Page }),
            None => Document::parse(source, Syntax::Page, limits),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const MARKUP: &str =
        "(<(p|b|table|td|pre|script|svg)( a='é')?>|</(p|b|script)>|<!--|-->|&amp;?|&not|\r\n?|\n|潮|\u{feff}){0,40}";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_tree_is_the_same_however_the_bytes_arrive(source in MARKUP, false_start in "(<p>busy)?", size in 1..9_usize) {
            let (limits, mut parser) = (Limits::default(), PageParser::default());
            for bytes in format!("{false_start}{source}").as_bytes().chunks(size) {
                parser.receive(bytes);
                parser.step(&limits);
            }
            let [early, whole] = [parser.finish(&source, &limits), Document::parse(&source, Syntax::Page, &limits)].map(Result::unwrap);
            prop_assert_eq!(early.markup(early.root(), false), whole.markup(whole.root(), false));
            prop_assert_eq!(early.node_ids().len(), whole.node_ids().len());
        }
    }
}
