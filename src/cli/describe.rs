//! `freshdog completions`, `man` and `schema`: freshdog described for other programs.

use clap::CommandFactory;
use clap_mangen::Man;

use super::arguments::Cli;
use crate::commands::{Failure, Outcome};
use crate::evidence::sources::KINDS;
use crate::render::json;

pub fn completions(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "freshdog", &mut script);
    Outcome::printing(String::from_utf8_lossy(&script).into_owned())
}

/// One page, with a section for each command.
pub fn man() -> Result<Outcome, Failure> {
    let mut page = Vec::new();
    write_man(&mut page).map_err(Failure::unwritable("the man page".as_ref()))?;
    Ok(Outcome::printing(String::from_utf8_lossy(&page).into_owned()))
}

fn write_man(page: &mut Vec<u8>) -> std::io::Result<()> {
    let cli = Cli::command();
    let top = Man::new(cli.clone());
    top.render_title(page)?;
    top.render_name_section(page)?;
    top.render_synopsis_section(page)?;
    top.render_options_section(page)?;
    for command in cli.get_subcommands() {
        let mut section = Vec::new();
        let man = Man::new(command.clone().disable_help_flag(true));
        man.render_description_section(&mut section)?;
        man.render_options_section(&mut section)?;
        let title = format!(".SH \"FRESHDOG {}\"", command.get_name().to_uppercase());
        let section = String::from_utf8_lossy(&section).replace(".SH OPTIONS\n", "");
        page.extend(section.replace(".SH DESCRIPTION", &title).bytes());
    }
    top.render_extra_section(page)
}

pub fn schema() -> Outcome {
    Outcome::printing(json::pretty(&crate::manifest::schema(KINDS)))
}
