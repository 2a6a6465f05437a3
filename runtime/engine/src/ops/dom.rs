//! Parsed documents, for `stdlib/dom`. Each op acts on the current document, and identifies nodes by number.
//!
//! Trees live outside the engine's heap, where its garbage collector cannot free them, so only the most recently used
//! are kept. The script holds each document's source. If it returns to an evicted document, it has that source parsed
//! again, which yields the same node numbers.

use std::collections::{HashMap, VecDeque};

use deno_core::{OpState, op2};
use deno_error::JsErrorBox;
use tap_base::{Code, Limits};
use tap_dom::{AttributeIndex, Document, Name, NodeId, NodeRef, PageParser, Selector, Syntax};

use super::throw;

/// The cache's capacity, in bytes of source. The two most recent trees are kept even if they exceed it.
const CACHE_BYTES: usize = 16 << 20;
/// The size that is added for each tree, so that tiny documents also fill the cache.
const TREE_OVERHEAD: usize = 1 << 10;
const NONE: i32 = -1;

/// A least-recently-used cache of parsed documents.
pub struct Documents {
    /// Ordered by most recent use, so the current document is first.
    trees: VecDeque<Tree>,
    size: usize,
    limits: Limits,
}

struct Tree {
    id: u32,
    document: Document,
    size: usize,
    nodes: Vec<NodeId>,
    numbers: HashMap<NodeId, i32>,
    index: AttributeIndex,
}

impl Documents {
    pub fn new(limits: Limits) -> Self {
        Self { trees: VecDeque::new(), size: 0, limits }
    }

    fn add(&mut self, id: u32, document: Document, size: usize) {
        let nodes = document.node_ids();
        let numbers = nodes.iter().copied().zip(0..).collect();
        self.trees.push_front(Tree { id, document, size, nodes, numbers, index: AttributeIndex::default() });
        self.size += size;
        while self.size > CACHE_BYTES && self.trees.len() > 2 {
            self.size -= self.trees.pop_back().map_or(0, |old| old.size);
        }
    }
}

impl Tree {
    fn number(&self, node: Option<NodeRef>) -> i32 {
        node.map_or(NONE, |node| self.numbers[&node.id])
    }
}

fn find_node(state: &OpState, node: u32) -> Result<(&Tree, NodeRef<'_>), JsErrorBox> {
    let tree = state.borrow::<Documents>().trees.front();
    let found = tree.and_then(|tree| Some((tree, tree.document.node(*tree.nodes.get(node as usize)?))));
    found.ok_or_else(|| JsErrorBox::type_error("Illegal invocation"))
}

/// Parses a document and makes it current. Returns the parser's message for malformed XML, and otherwise an empty
/// string.
#[op2]
#[string]
pub fn op_dom_parse(
    state: &mut OpState,
    id: u32,
    #[buffer] source: &[u8],
    #[serde] syntax: Syntax,
) -> Result<String, JsErrorBox> {
    let source = str::from_utf8(source).map_err(|error| JsErrorBox::type_error(error.to_string()))?;
    let begun = if syntax == Syntax::Page { state.try_take::<PageParser>() } else { None };
    let documents = state.borrow_mut::<Documents>();
    let limits = &documents.limits;
    match begun.map_or_else(|| Document::parse(source, syntax, limits), |parser| parser.finish(source, limits)) {
        Ok(document) => documents.add(id, document, source.len() + TREE_OVERHEAD),
        Err(malformed) if malformed.code == Code::Script => return Ok(malformed.message),
        Err(error) => return Err(throw(error)),
    }
    Ok(String::new())
}

/// Makes a document current. Returns false if it is not in the cache.
#[op2(fast)]
pub fn op_dom_use(state: &mut OpState, id: u32) -> bool {
    let trees = &mut state.borrow_mut::<Documents>().trees;
    let found = trees.iter().position(|tree| tree.id == id).and_then(|index| trees.remove(index));
    let Some(tree) = found else { return false };
    trees.push_front(tree);
    true
}

#[op2(fast)]
pub fn op_dom_step(state: &OpState, node: u32, step: u32) -> Result<i32, JsErrorBox> {
    let (tree, node) = find_node(state, node)?;
    Ok(tree.number(match step {
        0 => node.parent(),
        1 => node.first_child(),
        2 => node.last_child(),
        3 => node.next_sibling(),
        4 => node.prev_sibling(),
        _ => tap_dom::template_contents(node),
    }))
}

#[op2]
#[serde]
pub fn op_dom_children(state: &OpState, node: u32, elements_only: bool) -> Result<Vec<i32>, JsErrorBox> {
    let (tree, node) = find_node(state, node)?;
    Ok(node
        .children_it(false)
        .filter(|child| !elements_only || child.is_element())
        .map(|child| tree.number(Some(child)))
        .collect())
}

#[op2(fast)]
pub fn op_dom_type(state: &OpState, node: u32) -> Result<u8, JsErrorBox> {
    Ok(tap_dom::node_type(find_node(state, node)?.1))
}

#[op2]
#[serde]
pub fn op_dom_name(state: &OpState, node: u32) -> Result<Name, JsErrorBox> {
    Ok(tap_dom::name(find_node(state, node)?.1))
}

#[op2]
#[serde]
pub fn op_dom_attributes(state: &OpState, node: u32) -> Result<Vec<[String; 4]>, JsErrorBox> {
    let attributes = tap_dom::attributes(find_node(state, node)?.1).into_iter();
    Ok(attributes.map(|((name, local, namespace), value)| [name, local, namespace, value]).collect())
}

#[op2]
#[string]
pub fn op_dom_attribute(state: &OpState, node: u32, #[string] name: &str) -> Result<Option<String>, JsErrorBox> {
    Ok(tap_dom::attribute(find_node(state, node)?.1, name))
}

#[op2]
#[string]
pub fn op_dom_text(state: &OpState, node: u32) -> Result<String, JsErrorBox> {
    Ok(tap_dom::text(find_node(state, node)?.1))
}

#[op2]
#[string]
pub fn op_dom_markup(state: &OpState, node: u32, outer: bool) -> Result<String, JsErrorBox> {
    let (tree, node) = find_node(state, node)?;
    Ok(tree.document.markup(node, outer))
}

/// Returns `None` for a selector that we cannot parse.
#[op2]
#[serde]
pub fn op_dom_select(
    state: &OpState,
    node: u32,
    #[string] css: &str,
    all: bool,
) -> Result<Option<Vec<i32>>, JsErrorBox> {
    let (tree, node) = find_node(state, node)?;
    let limit = if all { usize::MAX } else { 1 };
    let select = |css| tree.index.select(&tree.document, node, &css, limit).iter().map(|id| tree.numbers[id]).collect();
    Ok(Selector::parse(css).map(select))
}

/// Returns 1 if the node matches, 0 if it does not, and -1 for a selector that we cannot parse.
#[op2(fast)]
pub fn op_dom_matches(state: &OpState, node: u32, #[string] css: &str) -> Result<i32, JsErrorBox> {
    let (tree, node) = find_node(state, node)?;
    Ok(Selector::parse(css).map_or(NONE, |css| tree.document.matches(node, &css).into()))
}
