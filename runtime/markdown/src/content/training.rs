//! Shows `training/train.py` a page as the classifier sees it.

use serde::Serialize;
use tap_base::{Limits, Result};
use tap_dom::{Document, Syntax};

use super::features::{is_part, weighed_words};
pub use super::model::Model;

#[derive(Serialize)]
pub struct Example {
    /// Each element's parent, and the names that count for the blocks in it.
    pub elements: Vec<(usize, Vec<String>)>,
    /// Each block's text, element and weighed words.
    pub blocks: Vec<(String, usize, Vec<String>)>,
    pub features: Vec<Vec<f32>>,
    pub own_features: usize,
}

pub fn example(source: &str, model: &Model) -> Result<Example> {
    let document = Document::parse(source, Syntax::Page, &Limits::current())?;
    crate::prepare::place_streamed(&document);
    let mut page = crate::metadata::extract(&document, None, false);
    let (body, region) = crate::prepare_page(&document, &mut page, true);
    let (layout, description) = super::describe(&document, body, &region, &mut page, model);
    let names_of = |element: &super::blocks::Element| {
        if is_part(&element.blocks, &description.lengths) { element.tokens.clone() } else { vec![] }
    };
    Ok(Example {
        elements: layout.elements.iter().map(|element| (element.parent, names_of(element))).collect(),
        blocks: layout.blocks.iter().map(|block| (block.text.clone(), block.owner, weighed_words(block))).collect(),
        own_features: description.own_features,
        features: description.features,
    })
}
