//! The system's key store. Each call fails quietly where there is none, as on most servers.

#[cfg(any(target_os = "macos", windows))]
pub use native::*;
#[cfg(not(any(target_os = "macos", windows)))]
pub use secret_service::*;

#[cfg(any(target_os = "macos", windows))]
mod native {
    use keyring::Entry;

    pub fn get(service: &str, key: &str) -> Option<String> {
        Entry::new(service, key).and_then(|entry| entry.get_password()).ok()
    }

    pub fn set(service: &str, key: &str, value: &str) -> bool {
        Entry::new(service, key).and_then(|entry| entry.set_password(value)).is_ok()
    }

    pub fn remove(service: &str, key: &str) {
        _ = Entry::new(service, key).and_then(|entry| entry.delete_credential());
    }
}

/// Uses libsecret's `secret-tool` program, so that the binary needs no D-Bus library.
#[cfg(not(any(target_os = "macos", windows)))]
mod secret_service {
    use std::io::Write;
    use std::process::{Command, Stdio};

    fn secret_tool(verb: &[&str], service: &str, key: &str, input: &str) -> Option<String> {
        std::env::var_os("DBUS_SESSION_BUS_ADDRESS")?;
        let mut command = Command::new("secret-tool");
        command.args(verb).args(["service", service, "account", key]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        if let Some(mut stdin) = child.stdin.take() {
            _ = stdin.write_all(input.as_bytes());
        }
        String::from_utf8(child.wait_with_output().ok().filter(|output| output.status.success())?.stdout).ok()
    }

    pub fn get(service: &str, key: &str) -> Option<String> {
        secret_tool(&["lookup"], service, key, "")
    }

    /// `secret-tool` truncates a long value, so the value is read back to check it.
    pub fn set(service: &str, key: &str, value: &str) -> bool {
        secret_tool(&["store", &format!("--label=tap: {key}")], service, key, value).is_some()
            && get(service, key).as_deref() == Some(value)
    }

    pub fn remove(service: &str, key: &str) {
        secret_tool(&["clear"], service, key, "");
    }
}
