//! `read` and `crawl`, shared by the CLI and the MCP server. They return pages as Markdown, without needing a tap.

mod actions;
mod crawl;
mod fetcher;
mod folder;
mod page;
pub mod pdf;
mod read;
mod robots;
mod site;
mod sitemap;

pub use crawl::{Crawl, CrawlCounts, CrawlResult};
pub use folder::OutputDir;
pub use page::Page;
pub use read::{Reader, read_file};
pub use site::Site;
pub use tap_markdown::{ConvertOptions, Scope, split};
