//! CSS selectors that match as they do in a browser. `dom_query`'s own matcher has no `:scope` and no quirks mode, and
//! accepts pseudo-classes such as `:contains()` that Chrome rejects, so a tap would work on only one runtime.

use cssparser::{CowRcStr, ParseError};
use dom_query::NodeRef;
use html5ever::tree_builder::QuirksMode;
use selectors::context::{self, MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags};
use selectors::parser::{ParseRelative, SelectorParseErrorKind};
use selectors::{Element, SelectorImpl, SelectorList};

use crate::Document;

type Impl = <NodeRef<'static> as Element>::Impl;
type PseudoClass = <Impl as SelectorImpl>::NonTSPseudoClass;

pub struct Selector(pub(crate) SelectorList<Impl>);

impl Selector {
    pub fn parse(text: &str) -> Option<Self> {
        SelectorList::parse(&SelectorParser, &mut cssparser::Parser::new(text), ParseRelative::No).ok().map(Self)
    }
}

impl Document {
    /// The descendants of `scope` that match, in document order.
    pub fn select<'a>(&'a self, scope: NodeRef<'a>, selector: &Selector) -> impl Iterator<Item = NodeRef<'a>> {
        let mut matches = self.matcher(scope, selector);
        let nodes = scope.tree.descendant_ids_of_it(&scope.id).map(|id| self.node(id));
        nodes.filter(move |node| matches(node))
    }

    pub fn matches(&self, node: NodeRef, selector: &Selector) -> bool {
        self.matcher(node, selector)(&node)
    }

    pub(crate) fn matcher<'a>(&self, scope: NodeRef, selector: &'a Selector) -> impl FnMut(&NodeRef) -> bool + use<'a> {
        let quirks = match self.tree.quirks_mode.get() {
            QuirksMode::Quirks => context::QuirksMode::Quirks,
            _ => context::QuirksMode::NoQuirks,
        };
        let scope = scope.is_element().then(|| scope.opaque());
        let mut caches = context::SelectorCaches::default();
        move |node| {
            if !node.is_element() {
                return false;
            }
            let (flags, invalidation) = (NeedsSelectorFlags::No, MatchingForInvalidation::No);
            let mut context =
                MatchingContext::new(MatchingMode::Normal, None, &mut caches, quirks, flags, invalidation);
            context.scope_element = scope;
            selectors::matching::matches_selector_list(&selector.0, node, &mut context)
        }
    }
}

struct SelectorParser;

impl<'i> selectors::Parser<'i> for SelectorParser {
    type Impl = Impl;
    type Error = SelectorParseErrorKind;

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }

    fn parse_nth_child_of(&self) -> bool {
        true
    }

    /// With forgiving parsing, `:is()` would silently drop a selector that Chrome supports and we do not.
    fn allow_forgiving_selectors(&self) -> bool {
        false
    }

    fn parse_non_ts_pseudo_class(&self, name: CowRcStr<'i>) -> Result<PseudoClass, ParseError<Self::Error>> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "any-link" | "link" => PseudoClass::AnyLink,
            "visited" | "hover" | "active" => PseudoClass::Visited,
            "enabled" => PseudoClass::Enabled,
            "disabled" => PseudoClass::Disabled,
            "checked" => PseudoClass::Checked,
            _ => return Err(ParseError::custom(SelectorParseErrorKind::UnsupportedPseudoClassOrElement)),
        })
    }
}
