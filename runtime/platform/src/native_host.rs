//! Where browsers look for a native messaging host, and how they start one.

pub use system::*;

#[cfg(unix)]
mod system {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::PermissionsExt;
    use std::path::{Path, PathBuf};
    use std::{fs, io};

    pub const LAUNCHER: &str = "host";

    /// The user data folders of Chrome, Chromium, Edge and Brave, relative to the user's configuration folder.
    const USER_DATA: [&str; 4] = if cfg!(target_os = "macos") {
        ["Google/Chrome", "Chromium", "Microsoft Edge", "BraveSoftware/Brave-Browser"]
    } else {
        ["google-chrome", "chromium", "microsoft-edge", "BraveSoftware/Brave-Browser"]
    };

    /// The script that starts the host. It sets `TAP_HOME`, since a browser passes on none of the shell's variables.
    pub fn launcher(program: &Path, home: &Path) -> Vec<u8> {
        let [program, home] = [program, home].map(|path| {
            shlex::bytes::try_quote(path.as_os_str().as_bytes()).expect("a path holds no NUL").into_owned()
        });
        [b"#!/bin/sh\nTAP_HOME=".as_slice(), &home, b" exec ", &program, b" extension host\n"].concat()
    }

    pub fn make_executable(path: &Path) -> io::Result<()> {
        fs::set_permissions(path, fs::Permissions::from_mode(0o700))
    }

    /// The paths for the host's manifest: in `user_data` if that is given, or else in each browser's default folder.
    pub fn manifests(name: &str, user_data: Option<&Path>, _: &Path) -> Vec<PathBuf> {
        let defaults =
            || directories::BaseDirs::new().map(|dirs| USER_DATA.map(|name| dirs.config_dir().join(name)).into());
        let folders: Vec<_> = user_data.map(|folder| vec![folder.into()]).or_else(defaults).unwrap_or_default();
        folders.iter().map(|folder| folder.join("NativeMessagingHosts").join(format!("{name}.json"))).collect()
    }

    /// Does nothing: on Unix, a browser finds the manifest by its path.
    pub fn register(_: &str, _: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn unregister(_: &str) {}
}

#[cfg(windows)]
mod system {
    use std::io;
    use std::path::{Path, PathBuf};
    use std::process::Command;

    pub const LAUNCHER: &str = "host.cmd";

    const VENDORS: [&str; 4] = [r"Google\Chrome", "Chromium", r"Microsoft\Edge", r"BraveSoftware\Brave-Browser"];

    pub fn launcher(program: &Path, home: &Path) -> Vec<u8> {
        let [program, home] = [program, home].map(|path| path.display().to_string().replace('%', "%%"));
        format!("@echo off\r\nchcp 65001 >nul <nul\r\nset \"TAP_HOME={home}\"\r\n\"{program}\" extension host\r\n")
            .into()
    }

    pub fn make_executable(_: &Path) -> io::Result<()> {
        Ok(())
    }

    /// The path for the host's manifest. Through the registry, one file in our own folder serves every browser and user
    /// data folder.
    pub fn manifests(name: &str, _: Option<&Path>, own_folder: &Path) -> Vec<PathBuf> {
        vec![own_folder.join(format!("{name}.json"))]
    }

    fn keys(name: &str) -> [String; 4] {
        VENDORS.map(|vendor| format!(r"HKCU\Software\{vendor}\NativeMessagingHosts\{name}"))
    }

    pub fn register(name: &str, manifest: &Path) -> io::Result<()> {
        keys(name).iter().try_for_each(|key| {
            let output = Command::new("reg").args(["add", key, "/f", "/ve", "/d"]).arg(manifest).output()?;
            let failure = || io::Error::other(String::from_utf8_lossy(&output.stderr));
            output.status.success().then_some(()).ok_or_else(failure)
        })
    }

    pub fn unregister(name: &str) {
        for key in &keys(name) {
            _ = Command::new("reg").args(["delete", key, "/f"]).output();
        }
    }
}
