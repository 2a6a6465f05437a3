//! Files, sockets and processes on Unix.

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use interprocess::local_socket::{GenericFilePath, Name, ToFsName};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::unix::pipe;
use tokio::process::Child;
use tokio::signal::unix::{SignalKind, signal};

/// The longest socket path that works on every Unix.
const MAX_SOCKET_PATH: usize = 100;

fn user_id() -> u32 {
    // SAFETY: it takes nothing, and cannot fail.
    unsafe { libc::geteuid() }
}

pub fn is_root() -> bool {
    user_id() == 0
}

/// Creates a folder and its parents, accessible only to the user. An existing folder keeps its permissions.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Options that open a file for writing. A new file is accessible only to the user.
pub fn private_file() -> fs::OpenOptions {
    fs::File::options().create(true).write(true).mode(0o600).clone()
}

/// The socket's path: in `folder`, or if that would be too long, in a private folder under `/tmp`.
fn socket_path(folder: &Path) -> io::Result<PathBuf> {
    let preferred = folder.join("daemon.sock");
    if preferred.as_os_str().len() <= MAX_SOCKET_PATH {
        return Ok(preferred);
    }
    let short = PathBuf::from(format!("/tmp/tap-{}", user_id()));
    create_private_folder(&short)?;
    let metadata = fs::symlink_metadata(&short)?;
    if !metadata.is_dir() || metadata.uid() != user_id() || metadata.mode() & 0o077 != 0 {
        return Err(io::Error::other(format!("{} is not a folder of yours alone", short.display())));
    }
    Ok(short.join(crate::digest(folder)))
}

pub fn socket_name(folder: &Path) -> io::Result<Name<'static>> {
    socket_path(folder)?.to_fs_name::<GenericFilePath>()
}

pub fn restrict_socket(folder: &Path) -> io::Result<()> {
    fs::set_permissions(socket_path(folder)?, Permissions::from_mode(0o600))
}

/// Makes a command start as a daemon. It outlives this terminal, gets none of its signals, and creates files that only
/// the user can access. It holds none of the descriptors that this process inherited, such as the lock of a `flock` or
/// the pipe of a shell.
pub fn detach(command: &mut Command) {
    let entries = ["/proc/self/fd", "/dev/fd"].into_iter().find_map(|folder| fs::read_dir(folder).ok());
    let descriptors = entries.into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    for descriptor in descriptors.filter(|descriptor| *descriptor > libc::STDERR_FILENO) {
        // SAFETY: it takes only numbers, and fails on a descriptor that has been closed.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
    // SAFETY: both calls may be made between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::setsid();
            libc::umask(0o077);
            Ok(())
        })
    };
}

/// Starts Chrome in a process group of its own, reading commands from descriptor 3 and writing to 4.
pub fn spawn_with_pipes(mut command: Command) -> io::Result<(Child, impl AsyncRead + use<>, impl AsyncWrite + use<>)> {
    let ((child_reader, writer), (reader, child_writer)) = (io::pipe()?, io::pipe()?);
    let ends = [child_reader.as_raw_fd(), child_writer.as_raw_fd()];
    // SAFETY: `fcntl` and `dup2` may be called between fork and exec, and both ends are open until the spawn returns.
    unsafe {
        command.pre_exec(move || {
            // Either end may itself be 3 or 4, so both move out of the way first.
            let [from, to] = ends.map(|end| libc::fcntl(end, libc::F_DUPFD_CLOEXEC, 5));
            match libc::dup2(from, 3).min(libc::dup2(to, 4)) {
                -1 => Err(io::Error::last_os_error()),
                _ => Ok(()),
            }
        })
    };
    command.process_group(0);
    let child = tokio::process::Command::from(command).spawn()?;
    Ok((child, pipe::Receiver::from_owned_fd(OwnedFd::from(reader))?, pipe::Sender::from_owned_fd(writer.into())?))
}

/// Starts a program in a process group of its own. On Linux it is also told to terminate if this process is killed.
pub fn spawn_in_group(mut command: Command) -> io::Result<Child> {
    #[cfg(target_os = "linux")]
    // SAFETY: `prctl` may be called between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
            Ok(())
        })
    };
    command.process_group(0);
    tokio::process::Command::from(command).spawn()
}

/// Asks a process that leads a group, and all that it started, to end.
pub fn terminate_group(leader: u32) {
    signal_group(leader, libc::SIGTERM);
}

/// Kills a process that leads a group, and all that it started.
pub fn kill_group(leader: u32) {
    signal_group(leader, libc::SIGKILL);
}

fn signal_group(leader: u32, signal: libc::c_int) {
    if let Ok(group @ 2..) = libc::pid_t::try_from(leader) {
        // SAFETY: it takes only numbers.
        unsafe { libc::killpg(group, signal) };
    }
}

/// Resolves when the system asks this process to end.
pub async fn termination() {
    match signal(SignalKind::terminate()) {
        Ok(mut signals) => _ = signals.recv().await,
        Err(_) => std::future::pending().await,
    }
}

/// The cap on this process's virtual memory in bytes, as `ulimit -v` sets it.
pub fn address_space_limit() -> Option<u64> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: it writes only to `limit`.
    let is_known = unsafe { libc::getrlimit(libc::RLIMIT_AS, &raw mut limit) } == 0;
    (is_known && limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur)
}

pub fn link_folder(folder: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(folder, link)
}
