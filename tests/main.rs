//! What `tap` does only at a terminal. These tests give the real binary a pseudo-terminal.

#![cfg(unix)]

use std::io::{Read, Write};
use std::process::Command;

use rexpect::session::{PtySession, spawn_command};
use tempfile::TempDir;
use unicode_width::UnicodeWidthStr;

/// A home with one tap, `site name`.
fn home(tap: &str) -> TempDir {
    let home = TempDir::new().unwrap();
    std::fs::create_dir_all(home.path().join("taps/site")).unwrap();
    std::fs::write(home.path().join("taps/site/name.tap.js"), format!("export default {tap}")).unwrap();
    home
}

fn terminal(home: &TempDir, columns: u16, words: &str) -> PtySession {
    let mut command = Command::new("sh");
    command.args([
        "-c",
        &format!(r#"stty cols {columns} rows 24; "$0" {words}; echo "exit $?""#),
        env!("CARGO_BIN_EXE_tap"),
    ]);
    command
        .env("TAP_HOME", home.path())
        .env("TAP_SETTINGS", "off")
        .env("NO_PROXY", "127.0.0.1")
        .env("no_proxy", "127.0.0.1");
    spawn_command(command, Some(120_000)).unwrap()
}

/// The reader gives each byte as one character.
fn rest(mut terminal: PtySession) -> String {
    String::from_utf8(terminal.exp_eof().unwrap().chars().map(|it| it as u8).collect()).unwrap().replace('\r', "")
}

const PORTS: &str = r#"{ intent: "read", run: () => [
    { port: "上海", depth: 12, note: "The tide turns at six, and the pilot boards at the outer buoy" },
    { port: "Bodø", depth: 9, note: "Sheltered" },
] }"#;

#[test]
fn a_terminal_gets_a_table_that_fits_it() {
    let shown = rest(terminal(&home(PORTS), 60, "site name"));
    let widths: Vec<_> = shown.strip_suffix("exit 0\n").unwrap().lines().map(UnicodeWidthStr::width).collect();
    assert!(widths.len() > 6 && widths.iter().all(|it| *it == widths[0] && *it <= 60), "{shown}");
    assert!(shown.contains("│ 上海 ┆    12 ┆ The tide"), "{shown}");
}

#[test]
fn a_terminal_too_narrow_for_the_columns_gets_a_block_for_each_row() {
    let shown = rest(terminal(&home(PORTS), 36, "site name"));
    assert!(shown.starts_with("port   上海\ndepth  12\nnote   The tide"), "{shown}");
    assert!(shown.ends_with("\n\nport   Bodø\ndepth  9\nnote   Sheltered\nexit 0\n"), "{shown}");
}

#[test]
fn a_transform_does_not_wait_for_rows_from_a_terminal() {
    let shown = rest(terminal(&home("{ transform: (rows) => rows }"), 80, "site name"));
    assert!(shown.starts_with("error[usage]: this tap reads rows from standard input\nhint: "), "{shown}");
    assert!(shown.ends_with("exit 2\n"), "{shown}");
}

const WRITER: &str = r#"{ description: "Ring the bell", run: (_, { times }) => ({ rang: times > 0 }) }"#;

fn answer(home: &TempDir, words: &str, question: &str, answer: &str) -> String {
    let mut terminal = terminal(home, 200, words);
    terminal.exp_string(question).unwrap();
    terminal.send_line(answer).unwrap();
    rest(terminal)
}

#[test]
fn a_write_waits_for_a_yes_and_always_lasts() {
    let (home, words) = (home(WRITER), "site name --times 2 --json");
    let question =
        r#"`site/name --times "2"` may change things on its site. It says of itself: "Ring the bell". Run it?"#;
    assert!(answer(&home, words, question, "").ends_with("exit 77\n"));
    assert!(answer(&home, words, question, "Y").ends_with("[{\"rang\":true}]\nexit 0\n"));
    assert!(answer(&home, words, question, "a").ends_with("exit 0\n"));
    assert_eq!(rest(terminal(&home, 200, words)), "[{\"rang\":true}]\nexit 0\n");
}

#[test]
fn an_installed_tap_is_asked_for_once_and_always_lasts() {
    let (home, source) = (home(WRITER), TempDir::new().unwrap());
    let tap = r#"export default { hosts: ["example.com"], run: (page) => page.tap("site", "name", { times: 1 }) };"#;
    std::fs::create_dir(source.path().join("relay")).unwrap();
    std::fs::write(source.path().join("relay/on.tap.js"), tap).unwrap();
    assert!(
        rest(terminal(&home, 200, &format!("install {} --name pack", source.path().display()))).ends_with("exit 0\n")
    );
    let question = "pack:relay/on, an installed tap, wants the rows of user:site/name. It could send that to example.com. \
        `relay/on` may change things on its site. Let it?";
    assert!(answer(&home, "relay on --json", question, "n").ends_with("exit 77\n"));
    assert!(answer(&home, "relay on --json", question, "a").ends_with("exit 0\n"));
    assert_eq!(rest(terminal(&home, 200, "relay on --json")), "[{\"rang\":true}]\nexit 0\n");
}

#[test]
fn another_host_is_asked_for_once() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = server.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut socket in server.incoming().flatten() {
            _ = socket.read(&mut [0; 4096]);
            _ = socket.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 1\r\n\r\n7");
        }
    });
    let twice = format!(r#"(page) => Promise.all([1, 2].map(() => page.fetch("http://{host}/")))"#);
    let home = home(&format!(r#"{{ intent: "read", hosts: ["example.com"], run: {twice} }}"#));
    let question = format!("user:site/name wants to reach {host}, which is not among its hosts. Let it?");
    assert!(answer(&home, "site name --json", &question, "n").ends_with("exit 77\n"));
    assert!(answer(&home, "site name --json", &question, "always").ends_with("exit 0\n"));
    assert_eq!(rest(terminal(&home, 200, "site name --json")), "[{\"value\":7},{\"value\":7}]\nexit 0\n");
}

#[test]
fn a_terminal_sees_a_long_lists_progress_until_its_rows_come() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let home = home(&format!(
        r#"{{ intent: "read", needs: [], run: (page) => page.paginate((_, n) => n > 1 ? page.fetch("{url}") : [{{ n }}]).then(
            (rows) => page.download("{url}", {{ save: true }}).then(() => rows)) }}"#
    ));
    let mut terminal = terminal(&home, 80, "site name -f csv");
    let mut answer = |status: &str, before: &str, after: &str| {
        let (mut stream, _) = listener.accept().unwrap();
        assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
        write!(
            stream,
            "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{before}",
            before.len() + after.len()
        )
        .unwrap();
        terminal.exp_string(status).unwrap();
        stream.write_all(after.as_bytes()).unwrap();
    };
    answer("read page 1; rows so far: 1", "", "[]");
    answer("downloaded 0.5 of 1.0 MB", &"a".repeat(1 << 19), &"b".repeat(1 << 19));
    assert!(rest(terminal).ends_with("   n\n1\nexit 0\n"));
}
