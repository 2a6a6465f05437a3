//! Files, sockets and processes on Windows.

use std::fs::{self, File};
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use interprocess::local_socket::{GenericNamespaced, Name, ToNsName};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::process::Child;
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

const DETACHED_PROCESS: u32 = 0x8;
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

pub fn is_root() -> bool {
    false
}

/// Creates a folder and its parents. Under the user's profile, it inherits permissions for that user alone.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// Options that open a file for writing.
pub fn private_file() -> fs::OpenOptions {
    File::options().create(true).write(true).clone()
}

pub fn socket_name(folder: &Path) -> io::Result<Name<'static>> {
    format!("tap-{}", crate::digest(folder)).to_ns_name::<GenericNamespaced>()
}

/// Does nothing: by default, only its owner and administrators can write to a named pipe.
pub fn restrict_socket(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Makes a command start as a daemon, which outlives this console and holds none of its pipes open.
pub fn detach(command: &mut Command) {
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: a handle that is not valid only makes the call fail.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    command.creation_flags(DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP);
}

/// Starts Chrome with the handles of two pipes on its command line.
pub fn spawn_with_pipes(mut command: Command) -> io::Result<(Child, impl AsyncRead + use<>, impl AsyncWrite + use<>)> {
    let ((child_reader, writer), (reader, child_writer)) = (io::pipe()?, io::pipe()?);
    let ends = [child_reader.as_raw_handle(), child_writer.as_raw_handle()];
    for end in ends {
        // SAFETY: both handles are open.
        if unsafe { SetHandleInformation(end, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) } == 0 {
            return Err(io::Error::last_os_error());
        }
    }
    command.arg(format!("--remote-debugging-io-pipes={},{}", ends[0] as usize, ends[1] as usize));
    let child = tokio::process::Command::from(command).spawn()?;
    let stream = |handle: OwnedHandle| tokio::fs::File::from_std(File::from(handle));
    Ok((child, stream(reader.into()), stream(writer.into())))
}

/// Starts a program that does not receive this console's Ctrl-C.
pub fn spawn_in_group(mut command: Command) -> io::Result<Child> {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
    tokio::process::Command::from(command).spawn()
}

/// Does nothing: Windows has no way to ask a console program to end.
pub fn terminate_group(_: u32) {}

/// Kills a process, and all that it started.
pub fn kill_group(leader: u32) {
    let mut command = Command::new("taskkill");
    _ = command.args(["/F", "/T", "/PID", &leader.to_string()]).stdout(Stdio::null()).stderr(Stdio::null()).status();
}

/// Resolves when the system asks this process to end.
pub async fn termination() {
    match tokio::signal::windows::ctrl_shutdown() {
        Ok(mut signals) => _ = signals.recv().await,
        Err(_) => std::future::pending().await,
    }
}

pub fn address_space_limit() -> Option<u64> {
    None
}

pub fn link_folder(folder: &Path, link: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_dir(folder, link)
}
