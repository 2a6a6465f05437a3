//! The tools, in the order in which an agent sees them.

mod forge;
mod page;
mod taps;
mod web;

use super::tool::AnyTool;

pub static ALL: &[AnyTool] = &[
    AnyTool::of::<taps::List>(),
    AnyTool::of::<taps::Query>(),
    AnyTool::of::<taps::Run>(),
    AnyTool::of::<web::Read>(),
    AnyTool::of::<web::Crawl>(),
    AnyTool::of::<taps::NextPage>(),
    AnyTool::of::<forge::Inspect>(),
    AnyTool::of::<forge::Verify>(),
    AnyTool::of::<forge::Save>(),
    AnyTool::of::<forge::Session>(),
    AnyTool::of::<forge::Repair>(),
    AnyTool::of::<page::Nav>(),
    AnyTool::of::<page::State>(),
    AnyTool::of::<page::Act>(),
    AnyTool::of::<page::Steps>(),
    AnyTool::of::<page::Eval>(),
    AnyTool::of::<page::Network>(),
    AnyTool::of::<page::Screenshot>(),
];
