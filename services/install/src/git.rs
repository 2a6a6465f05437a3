//! Gets one commit's files with the `git` program, which knows the user's keys and proxies.

use std::path::Path;
use std::process::{Command, Stdio};

use tap_base::{Code, Error, Result};

/// Leaves the files in `work`, and gives the commit. `scratch` is an empty folder for git's own use.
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

/// An address may hold a token.
pub fn display_origin(origin: &str) -> String {
    match url::Url::parse(origin) {
        Ok(mut url) if url.scheme().starts_with("http") => {
            _ = (url.set_username(""), url.set_password(None));
            url.into()
        }
        _ => origin.into(),
    }
}

/// It asks nothing, runs nothing of the repository's, and leaves each file's bytes as they were committed.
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

/// Inside: what git printed, or why it failed.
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
