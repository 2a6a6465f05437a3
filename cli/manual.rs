//! Generates the man page from the clap definitions.

use std::io;

use clap::Command;
use clap_mangen::Man;

/// Renders a single roff page, with a section for each command.
pub fn render(command: &Command) -> io::Result<String> {
    let (mut page, man) = (vec![], Man::new(command.clone()));
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    page.extend(include_bytes!("manual.roff"));
    man.render_options_section(&mut page)?;
    Ok(format!("{}.SH COMMANDS\n{}", String::from_utf8_lossy(&page), subcommand_sections(command, "tap")?))
}

fn subcommand_sections(parent: &Command, path: &str) -> io::Result<String> {
    let mut text = String::new();
    for command in parent.get_subcommands().filter(|command| !command.is_hide_set() && command.get_name() != "help") {
        let (path, mut part) = (format!("{path} {}", command.get_name()), vec![]);
        let own_args = command.get_arguments().filter(|arg| !arg.is_global_set() && arg.get_id() != "help").cloned();
        let about = command.get_about().cloned().unwrap_or_default();
        let command_man = Man::new(Command::new(path.clone()).about(about).args(own_args).disable_help_flag(true));
        command_man.render_synopsis_section(&mut part)?;
        command_man.render_description_section(&mut part)?;
        command_man.render_options_section(&mut part)?;
        text += &format!(".SS \"{path}\"\n");
        for line in String::from_utf8_lossy(&part).lines() {
            text += if line.starts_with(".SH") { ".PP" } else { line };
            text.push('\n');
        }
        text += &subcommand_sections(command, &path)?;
    }
    Ok(text)
}
