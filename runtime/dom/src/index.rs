//! Finds the matches of a selector that names an id or an attribute's value, without walking the document. A tap that looks
//! one up for each row would otherwise take time that grows with the square of the rows.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use dom_query::{NodeId, NodeRef};
use selectors::attr::AttrSelectorOperator;
use selectors::parser::{Combinator, Component};

use crate::{Document, Selector};

/// A scope with no more nodes than this is walked, which is cheaper than an index.
const MAX_WALKED_NODES: usize = 200;

/// An index of a document that no longer changes. Each part is built on first use.
#[derive(Default)]
pub struct AttributeIndex {
    /// Each node's place in document order. Those in templates have none.
    places: OnceCell<HashMap<NodeId, usize>>,
    /// By an attribute's name and then its value, both in lower case.
    elements: RefCell<HashMap<String, HashMap<String, Vec<NodeId>>>>,
}

/// An attribute that an element of any match must have, and the combinators that lead from that element to the match.
struct Anchor {
    name: String,
    value: String,
    path: Vec<Combinator>,
}

impl Anchor {
    fn of(selector: &Selector) -> Option<Self> {
        let ([only], mut path) = (selector.0.slice(), vec![]) else { return None };
        for component in only.iter_raw_match_order() {
            let (name, value) = match component {
                Component::ID(id) => ("id", id.to_string()),
                Component::AttributeInNoNamespace {
                    local_name, operator: AttrSelectorOperator::Equal, value, ..
                } => (&***local_name, value.as_ref().to_owned()),
                Component::Combinator(combinator) => {
                    path.insert(0, *combinator);
                    continue;
                }
                _ => continue,
            };
            return Some(Self { name: name.to_ascii_lowercase(), value: value.to_ascii_lowercase(), path });
        }
        None
    }
}

impl AttributeIndex {
    /// As [`Document::select`], for up to `limit` matches.
    pub fn select(&self, document: &Document, scope: NodeRef, selector: &Selector, limit: usize) -> Vec<NodeId> {
        let is_large = || scope.descendants_it().nth(MAX_WALKED_NODES).is_some();
        let candidates =
            Anchor::of(selector).filter(|_| is_large()).and_then(|anchor| self.candidates(document, scope, anchor));
        let Some(candidates) = candidates else {
            return document.select(scope, selector).take(limit).map(|node| node.id).collect();
        };
        let mut matches = document.matcher(scope, selector);
        let is_in_scope = |node: &NodeRef| node.ancestors_it(None).any(|ancestor| ancestor.id == scope.id);
        let nodes = candidates.into_iter().map(|id| document.node(id));
        nodes.filter(|node| is_in_scope(node) && matches(node)).take(limit).map(|node| node.id).collect()
    }

    /// The elements that may match, in document order. Returns `None` where a walk would do as well.
    fn candidates(
        &self,
        document: &Document,
        scope: NodeRef,
        Anchor { name, value, path }: Anchor,
    ) -> Option<Vec<NodeId>> {
        let root = document.root();
        let places = self
            .places
            .get_or_init(|| std::iter::once(root).chain(root.descendants_it()).map(|node| node.id).zip(0..).collect());
        let mut elements = self.elements.borrow_mut();
        let by_value = elements.entry(name).or_insert_with_key(|name| by_value(root, name));
        let anchors = by_value.get(&value).map_or(&[][..], Vec::as_slice);
        // An anchor around the scope would give all of the scope, and more.
        let is_around = |id: &NodeId| scope.ancestors_it(None).any(|ancestor| ancestor.id == *id);
        if !places.contains_key(&scope.id) || anchors.len() > MAX_WALKED_NODES || anchors.iter().any(is_around) {
            return None;
        }
        let mut found = anchors.to_vec();
        for combinator in path {
            let nodes = found.iter().map(|id| document.node(*id));
            found = match combinator {
                Combinator::Child => nodes.flat_map(|node| node.children_it(false)).map(|node| node.id).collect(),
                Combinator::Descendant => nodes.flat_map(|node| node.descendants()).map(|node| node.id).collect(),
                Combinator::NextSibling => {
                    nodes.filter_map(|node| node.next_element_sibling()).map(|node| node.id).collect()
                }
                _ => return None,
            };
            found.sort_unstable_by_key(|id| places[id]);
            found.dedup();
            if found.len() > MAX_WALKED_NODES {
                return None;
            }
        }
        Some(found)
    }
}

fn by_value(root: NodeRef, name: &str) -> HashMap<String, Vec<NodeId>> {
    let mut by_value = HashMap::<_, Vec<_>>::new();
    for node in root.descendants_it() {
        let Some(element) = node.element_ref() else { continue };
        for attribute in element.attrs.iter().filter(|attribute| str::eq_ignore_ascii_case(&attribute.name.local, name))
        {
            let nodes = by_value.entry(attribute.value.to_ascii_lowercase()).or_default();
            if nodes.last() != Some(&node.id) {
                nodes.push(node.id);
            }
        }
    }
    by_value
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use tap_base::Limits;

    use super::*;
    use crate::Syntax;

    const TAGS: &str = "(<(div|span)( id=[aAb][0-9])?( k=[xXy])?>|</div>|</span>|</div>t){300}";
    const SELECTORS: &str =
        r"((div|span|#[ab][0-9]|\[k=x\]|\[K=X i\]|:scope|:not\(#a1\))( | > | \+ | ~ |, )){0,2}(div|#[aA][0-9]|\[k=y\])";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn it_finds_what_a_walk_finds(doctype in "(<!doctype html>)?", tags in TAGS, css in SELECTORS, scope in 0..8_usize) {
            let source = format!("{doctype}{tags}{tags}<template>{tags}{tags}</template>");
            let document = Document::parse(&source, Syntax::Page, &Limits::default()).unwrap();
            let (selector, scope) = (Selector::parse(&css).unwrap(), document.node(document.node_ids()[scope]));
            let walked: Vec<_> = document.select(scope, &selector).map(|node| node.id).collect();
            prop_assert_eq!(AttributeIndex::default().select(&document, scope, &selector, usize::MAX), walked);
        }
    }
}
