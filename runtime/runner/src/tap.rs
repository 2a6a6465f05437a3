//! Loads a tap: evaluates its module, and reads its manifest.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tap_base::{Limits, Result};
use tap_engine::{Engine, PageCommand, TapSource};
use tap_library::{TapFile, community};
use url::Url;

use crate::manifest::fields::Manifest;

/// A tap whose module has been evaluated, in an isolate that is good for one run.
pub struct Tap {
    pub file: TapFile,
    pub manifest: Manifest,
    /// The SHA-256 of the tap's text followed by the text of each file that it imports.
    pub sha256: String,
    pub(crate) engine: Engine,
}

/// Each module that a tap has imported, with its text if it could be read.
pub type ModuleTexts = Arc<Mutex<BTreeMap<Url, Option<String>>>>;

impl Tap {
    pub async fn load(file: TapFile) -> Result<Self> {
        Self::load_recording_modules(file, ModuleTexts::default()).await
    }

    pub(crate) async fn load_recording_modules(file: TapFile, texts: ModuleTexts) -> Result<Self> {
        Self::load_in(Engine::start(Limits::current())?, file, texts).await
    }

    pub(crate) async fn load_in(engine: Engine, file: TapFile, texts: ModuleTexts) -> Result<Self> {
        let (own, recorded, limits) = (file.clone(), texts.clone(), Limits::current());
        let read = move |url: &Url| {
            let text = own.read(url, &limits);
            recorded.lock().insert(url.clone(), text.clone().ok());
            text
        };
        let mut fields = engine.load(TapSource { entry: file.url.clone(), read: Box::new(read) }).await?;
        let texts = texts.lock().clone();
        let imports = texts.iter().filter(|(url, _)| **url != file.url).map(|(_, text)| text);
        let all = texts.get(&file.url).into_iter().chain(imports).flatten();
        let sha256 = tap_library::sha256(all.map(String::as_str).collect::<String>());
        let intent = if fields["intent"].is_null() { &fields["access"] } else { &fields["intent"] };
        fields["declaresRead"] = (intent == "read").into();
        if fields["hosts"].is_null()
            && let Some(label) = community::label(&sha256)
        {
            (fields["intent"], fields["hosts"]) = (label.intent.as_str().into(), label.hosts.as_slice().into());
        }
        Ok(Self { manifest: Manifest::parse(fields)?, file, sha256, engine })
    }
}

/// The tap behind `tap page NAME`, for one of [`PageCommand::all`].
pub fn page_command(name: &str) -> TapFile {
    TapFile::command("page", name, &format!("page/{name}.tap.js"), |_| None).with_text(&PageCommand::module(name))
}
