//! Which Chrome to start, and how. This is decided in the user's command, since the daemon has a different environment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use chromiumoxide::detection::{DetectionOptions, default_executable};
use serde::{Deserialize, Serialize};
use tap_base::{Code, Error, Result};
use tap_net::{PROXY_VARIABLES, Proxies};
use url::Url;

use crate::snap::Snap;

const FLAGS: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    "--hide-crash-restore-bubble",
    "--window-size=1280,900",
    // Chrome must contact only the sites that it is sent to.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-field-trial-config",
    "--disable-sync",
    "--metrics-recording-only",
    "--no-pings",
    // These two cannot be turned off, so they point at a port that Chrome refuses to use.
    "--component-updater=url-source=http://127.0.0.1:1",
    "--gaia-url=http://127.0.0.1:1",
    // Background tabs must run at full speed.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-back-forward-cache",
    "--disable-hang-monitor",
    "--disable-prompt-on-repost",
    "--allow-pre-commit-input",
    // Without it, a screenshot of a still page may wait for a frame that never comes.
    "--enable-features=CDPScreenshotNewSurface",
    // The system's key store would ask for a password that no one is there to type.
    "--password-store=basic",
    "--use-mock-keychain",
];

/// `IsolateSandboxedIframes` is here because a sandboxed frame in its own process would run before we could attach. The
/// address bar's popups each start a process.
const DISABLED_FEATURES: &str = "AutofillServerCommunication,DialMediaRouteProvider,HttpsUpgrades,IsolateSandboxedIframes,\
    MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PasswordLeakDetection,Prerender2,Translate,\
    WebUIOmniboxAimPopup,WebUIOmniboxPopup";

/// The environment variables that Chrome needs to open a window. The first two name the display.
const DISPLAY_VARIABLES: [&str; 4] = ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"];

/// How to start our own Chrome.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    pub executable: PathBuf,
    /// The same browser built with no windows, which starts in half the time.
    pub shell: Option<PathBuf>,
    pub snap: Option<Snap>,
    /// The user's extra flags, from `TAP_CHROME_ARGS`.
    pub flags: Vec<String>,
    pub proxies: Proxies,
    /// The environment variables of the display to open a window on, or `None` for headless.
    pub window: Option<BTreeMap<String, String>>,
}

impl Launch {
    /// Reads the settings from the environment. `explicit_proxy` replaces its proxies, and applies to every address.
    pub fn from_environment(headed: bool, explicit_proxy: Option<&Url>) -> Result<Self> {
        let extra_args = env_var("TAP_CHROME_ARGS").unwrap_or_default();
        extra_args.split_whitespace().try_for_each(refuse_socks_password)?;
        let flags = extra_args.split_whitespace().map(Into::into).collect();
        let executable = find_executable()?;
        Ok(Self {
            shell: headless_shell_of(&executable),
            snap: Snap::of(&executable),
            executable,
            flags,
            proxies: explicit_proxy.map_or_else(Proxies::from_environment, |proxy| Ok(Proxies::only(proxy)))?,
            window: headed.then(display_environment).transpose()?,
        })
    }

    /// The launch for a profile. One with a login gets the whole browser, since a site may tie the login to the features of
    /// the window that made it, and the shell has no plugins.
    pub fn for_profile(&self, has_logins: bool) -> Self {
        let shell = self.shell.clone().filter(|_| self.window.is_none() && !has_logins);
        Self { executable: shell.unwrap_or(self.executable.clone()), ..self.clone() }
    }

    /// Whether the user's flags set how Chrome reaches sites, which our loopback proxy would override.
    pub(crate) fn has_routing_flags(&self) -> bool {
        let has = |names: &[&str]| self.flags.iter().any(|flag| names.iter().any(|name| flag.starts_with(name)));
        has(&["--proxy-", "--no-proxy-server"]) || (has(&["--host-resolver-rules"]) && !self.proxies.has_named())
    }

    /// The command that starts Chrome. `proxy` is the port of our loopback proxy.
    pub(crate) fn command(&self, user_data: &Path, proxy: Option<u16>) -> Command {
        let mut command = Command::new(&self.executable);
        command.args(FLAGS).arg(format!("--disable-features={DISABLED_FEATURES}"));
        command.arg(format!("--user-data-dir={}", user_data.display()));
        command.env("BREAKPAD_DUMP_LOCATION", user_data.join("Crash Reports"));
        match &self.window {
            // A person uses this window, and some sign-in pages refuse a browser that declares itself automated.
            Some(display) => command.envs(display).arg("--disable-blink-features=AutomationControlled"),
            // With no screen, a GPU is mostly emulated, and composing frames with it is slower. WebGL still works.
            None => command.args(["--headless", "--mute-audio", "--hide-scrollbars", "--disable-gpu-compositing"]),
        };
        if tap_platform::is_root() {
            command.arg("--no-sandbox");
        }
        for name in PROXY_VARIABLES {
            command.env_remove(name).env_remove(name.to_uppercase());
        }
        if let Some(port) = proxy {
            command.arg(format!("--proxy-server=127.0.0.1:{port}")).arg("--proxy-bypass-list=<-loopback>");
        }
        command.envs(utf8_locale());
        command.args(&self.flags);
        command
    }
}

fn env_var(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The variable that gives Chrome a UTF-8 locale, if it lacks one. Chrome decodes paths by its locale, so without one,
/// as under cron or an agent's host, it loses any file whose name is not ASCII.
fn utf8_locale() -> Option<(&'static str, &'static str)> {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(env_var).unwrap_or_default();
    let name = if env_var("LC_ALL").is_some() { "LC_ALL" } else { "LC_CTYPE" };
    (!locale.to_lowercase().replace('-', "").contains("utf8")).then_some((name, "C.UTF-8"))
}

fn find_executable() -> Result<PathBuf> {
    let hint = format!(
        "{} Or set TAP_CHROME to the program of any Chromium-based browser.",
        tap_platform::INSTALL_CHROME_HINT
    );
    let missing = |message| Error::new(Code::NoBrowser, message).hint(&hint);
    if let Some(named) = env_var("TAP_CHROME") {
        return which::which(&named).map_err(|_| missing(format!("TAP_CHROME names no program: {named}")));
    }
    let found = default_executable(DetectionOptions::default()).ok().filter(|path| path.is_file());
    let other = || tap_platform::OTHER_BROWSERS.iter().find_map(|name| which::which(name).ok());
    found
        .or_else(other)
        .ok_or_else(|| missing("this needs a browser, and no Chrome, Chromium or Edge was found".into()))
}

/// Debian's `chromium-headless-shell`, which its package holds to the version of the `chromium` beside it.
fn headless_shell_of(executable: &Path) -> Option<PathBuf> {
    let is_chosen_by_us = env_var("TAP_CHROME").is_none() && executable.ends_with("chromium");
    Some(executable.with_file_name("chromium-headless-shell")).filter(|shell| is_chosen_by_us && shell.is_file())
}

fn display_environment() -> Result<BTreeMap<String, String>> {
    if tap_platform::NEEDS_DISPLAY_VARIABLE && DISPLAY_VARIABLES[..2].iter().all(|name| env_var(name).is_none()) {
        return Err(Error::new(Code::NoBrowser, "there is no display to open a browser's window on").hint(
            "Sign in on a machine with a screen, then bring the login here: `tap login export` there, `tap login import` here.",
        ));
    }
    Ok(DISPLAY_VARIABLES.iter().filter_map(|name| Some(((*name).into(), env_var(name)?))).collect())
}

/// Chrome cannot authenticate to a SOCKS proxy, and would fail each page with no word of why.
fn refuse_socks_password(flag: &str) -> Result<()> {
    if flag.starts_with("--proxy-server=") && flag.to_lowercase().contains("socks") && flag.contains('@') {
        return Err(Error::new(
            Code::Config,
            "TAP_CHROME_ARGS gives a SOCKS proxy a password, and Chrome has no SOCKS authentication",
        )
        .hint("Name that proxy in ALL_PROXY instead. tap then signs in to it for Chrome."));
    }
    Ok(())
}
