//! Parses and serializes HTML with `html5ever`, and finds the encoding that a page declares.

use std::cell::Cell;

use dom_query::{Document, NodeId, NodeRef, SerializableNodeRef};
use encoding_rs::Encoding;
use html5ever::serialize::{SerializeOpts, TraversalScope};
use html5ever::tendril::TendrilSink;
use html5ever::tokenizer::TokenizerOpts;
use html5ever::tree_builder::{Tracer, TreeBuilderOpts};
use html5ever::{ParseOpts, TokenizerResult};
use tap_base::{Limits, Result};

/// The number of bytes parsed between two checks of the nesting depth.
const CHUNK_BYTES: usize = 16 << 10;
/// How far into a page to look for a `<meta>` charset. Browsers read on through a long `<head>`, and so do we.
const CHARSET_SCAN_BYTES: usize = 64 << 10;

/// An HTML parser that takes its source in parts.
pub struct Parser {
    inner: html5ever::Parser<Document>,
    has_begun: bool,
}

impl Parser {
    pub fn new(scripting_enabled: bool) -> Self {
        let tree_builder = TreeBuilderOpts { scripting_enabled, ..Default::default() };
        // It would drop a byte order mark at the start of every part, and not only of the first.
        let tokenizer = TokenizerOpts { discard_bom: false, ..Default::default() };
        Self {
            inner: html5ever::parse_document(Document::default(), ParseOpts { tree_builder, tokenizer }),
            has_begun: false,
        }
    }

    /// Parsing time grows with the square of the nesting depth, so the depth is checked while parsing, not afterwards.
    pub fn feed(&mut self, source: &str, limits: &Limits) -> Result<()> {
        for piece in tap_base::text::pieces(source, CHUNK_BYTES) {
            let is_first = !std::mem::replace(&mut self.has_begun, true);
            self.inner.process(piece.strip_prefix('\u{feff}').filter(|_| is_first).unwrap_or(piece).into());
            let open = OpenElements::default();
            self.inner.tokenizer.sink.trace_handles(&open);
            if open.0.get() > limits.nesting {
                return Err(crate::too_deep(limits));
            }
        }
        Ok(())
    }

    pub fn finish(mut self, rest: &str, limits: &Limits) -> Result<Document> {
        self.feed(rest, limits).map(|()| self.inner.finish())
    }
}

/// Counts the nodes that the tree builder holds, which approximates the current nesting depth.
#[derive(Default)]
struct OpenElements(Cell<usize>);

impl Tracer for OpenElements {
    type Handle = NodeId;

    fn trace_handle(&self, _: &NodeId) {
        self.0.set(self.0.get() + 1);
    }
}

/// The encoding that a page declares in `<meta>`.
pub fn declared_charset(bytes: &[u8]) -> Option<&'static Encoding> {
    let parser = html5ever::parse_document(Document::default(), ParseOpts::default());
    parser
        .input_buffer
        .push_back(String::from_utf8_lossy(&bytes[..bytes.len().min(CHARSET_SCAN_BYTES)]).as_ref().into());
    loop {
        match parser.tokenizer.feed(&parser.input_buffer) {
            TokenizerResult::Done => return None,
            TokenizerResult::Script(_) => {}
            TokenizerResult::EncodingIndicator(label) => {
                // If the label was readable as ASCII, the page is not UTF-16, whatever the label says.
                if let Some(encoding) = Encoding::for_label(label.as_bytes()) {
                    return Some(encoding.output_encoding());
                }
            }
        }
    }
}

/// Returns the node's `outerHTML` if `outer` is set, and otherwise its `innerHTML`.
pub fn serialize(node: NodeRef, outer: bool, scripting_enabled: bool) -> String {
    let parent = node.qual_name_ref().map(|name| name.clone());
    let traversal_scope = if outer { TraversalScope::IncludeNode } else { TraversalScope::ChildrenOnly(parent) };
    let node = crate::template_contents(node).filter(|_| !outer).unwrap_or(node);
    let options = SerializeOpts { scripting_enabled, traversal_scope, create_missing_parent: false };
    let mut markup = Vec::new();
    html5ever::serialize(&mut markup, &SerializableNodeRef::from(node), options).expect("a Vec takes any write");
    String::from_utf8(markup).expect("the tree holds UTF-8")
}
