//! The man page. It is made from the definitions that parse the command line.

use std::io;

use clap::Command;
use clap_mangen::Man;

/// One page, in roff, with a section for each command.
pub fn render(command: &Command) -> io::Result<String> {
    let (mut page, whole) = (vec![], Man::new(command.clone()));
    whole.render_title(&mut page)?;
    whole.render_name_section(&mut page)?;
    page.extend(include_bytes!("manual.roff"));
    whole.render_options_section(&mut page)?;
    Ok(format!("{}.SH COMMANDS\n{}", String::from_utf8_lossy(&page), commands_of(command, "tap")?))
}

fn commands_of(parent: &Command, path: &str) -> io::Result<String> {
    let mut text = String::new();
    for command in parent.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help") {
        let (path, mut part) = (format!("{path} {}", command.get_name()), vec![]);
        let own = command.get_arguments().filter(|it| !it.is_global_set() && it.get_id() != "help").cloned();
        let about = command.get_about().cloned().unwrap_or_default();
        let alone = Man::new(Command::new(path.clone()).about(about).args(own).disable_help_flag(true));
        alone.render_synopsis_section(&mut part)?;
        alone.render_description_section(&mut part)?;
        alone.render_options_section(&mut part)?;
        text += &format!(".SS \"{path}\"\n");
        for line in String::from_utf8_lossy(&part).lines() {
            text += if line.starts_with(".SH") { ".PP" } else { line };
            text.push('\n');
        }
        text += &commands_of(command, &path)?;
    }
    Ok(text)
}
