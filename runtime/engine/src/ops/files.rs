//! Access to the files that the user named for this run. These ops are the same on every runtime.

use std::cell::RefCell;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use deno_core::{OpState, op2};
use deno_error::JsErrorBox;
use serde::Serialize;
use tap_base::{Code, Error};

use super::{delegate, host};

#[derive(Serialize)]
struct File {
    name: String,
    r#type: String,
    base64: String,
}

#[op2(fast)]
pub fn op_is_named_file(state: &OpState, #[string] name: &str) -> Result<bool, JsErrorBox> {
    Ok(host(state)?.files.find(name).is_ok())
}

#[op2]
#[serde]
pub async fn op_read_file(state: Rc<RefCell<OpState>>, #[string] name: String) -> Result<File, JsErrorBox> {
    delegate(state, async move |host| {
        let (path, limit) = (host.files.find(&name)?, host.network.limits.upload);
        let unreadable = |error| Error::new(Code::Usage, format!("cannot read {name}: {error}"));
        if path.metadata().map_err(unreadable)?.len() > limit.bytes() as u64 {
            return Err(Error::new(Code::Limit, format!("{name} is larger than {limit}"))
                .hint("With tap's own Chrome, a file of any size can be uploaded.")
                .bound("upload"));
        }
        Ok(File {
            name: path.file_name().unwrap_or_default().display().to_string(),
            r#type: mime_guess::from_path(path).first_raw().unwrap_or_default().into(),
            base64: BASE64_STANDARD.encode(tokio::fs::read(path).await.map_err(unreadable)?),
        })
    })
    .await
}
