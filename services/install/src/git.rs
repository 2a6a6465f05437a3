//! Checks out one commit with the `git` program, which already knows the user's keys and proxies.

use std::path::Path;
use std::process::{Command, Stdio};

use tap_base::{Code, Error, Result};

/// Checks out the files into `work`, and returns the commit's hash. `scratch` is an empty folder for the bare clone.
pub fn check_out(url: &str, reference: Option<&str>, scratch: &Path, work: &Path) -> Result<String> {
    let unreachable = |stderr| {
        Error::new(Code::Network, format!("cannot clone {}: {stderr}", display_origin(url)))
            .hint("Check the address and your connection. For a private repository, git must have its key or password already.")
    };
    run(git().args(["clone", "--bare", "--quiet", "--no-hardlinks", "--template=", "--", url]).arg(scratch))?
        .map_err(unreachable)?;
    let in_clone = || {
        let mut git = git();
        git.arg("--git-dir").arg(scratch).arg("--work-tree").arg(work).current_dir(work);
        git
    };
    let reference = reference.unwrap_or("HEAD");
    let commit =
        run(in_clone().args(["rev-parse", "--verify", "--end-of-options"]).arg(format!("{reference}^{{commit}}")))?;
    let commit = commit.map_err(|_| {
        Error::new(Code::Usage, format!("{} has no branch, tag or commit `{reference}`", display_origin(url)))
            .hint("Check --ref.")
    })?;
    let broken = |stderr| Error::new(Code::Config, format!("cannot check out {commit}: {stderr}"));
    run(in_clone().args(["read-tree", "--reset", "-u", &commit]))?.map_err(broken)?;
    Ok(commit)
}

/// Returns the origin without the user name and password of an HTTP URL, since they may be a token.
pub fn display_origin(origin: &str) -> String {
    match url::Url::parse(origin) {
        Ok(mut url) if url.scheme().starts_with("http") => {
            _ = (url.set_username(""), url.set_password(None));
            url.into()
        }
        _ => origin.into(),
    }
}

/// A `git` command that never prompts, runs no code from the repository, and leaves each file's bytes as they were
/// committed.
fn git() -> Command {
    let mut git = Command::new("git");
    for setting in ["core.autocrlf=false", "core.eol=lf", "core.hooksPath=/dev/null", "protocol.ext.allow=never"] {
        git.args(["-c", setting]);
    }
    git.envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_LFS_SKIP_SMUDGE", "1"), ("GCM_INTERACTIVE", "never")]);
    git.envs([("GIT_HTTP_LOW_SPEED_LIMIT", "1"), ("GIT_HTTP_LOW_SPEED_TIME", "30")]);
    for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git.env_remove(inherited);
    }
    git.stdin(Stdio::null());
    git
}

/// Fails if git cannot be started. The inner result is its standard output on success, and its error message otherwise.
fn run(git: &mut Command) -> Result<Result<String, String>> {
    let missing = |error| {
        Error::new(Code::Config, format!("cannot run git: {error}")).hint("Install git, or install from a folder.")
    };
    let output = git.output().map_err(missing)?;
    let text = |bytes| tap_base::text::one_line(&String::from_utf8_lossy(bytes));
    Ok(if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(tap_base::text::excerpt(&text(&output.stderr), 400))
    })
}
