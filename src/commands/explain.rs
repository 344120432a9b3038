//! `freshdog explain`: a rule's section of the manual.

use super::failure::Failure;
use super::outcome::Outcome;
use crate::model::{Rule, explain};
use crate::text::words;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  freshdog explain silent-skip")]
pub struct Options {
    /// The rule's id [default: list them all]
    rule: Option<String>,
}

pub fn run(flags: &Options) -> Result<Outcome, Failure> {
    let Some(id) = &flags.rule else {
        let line = |rule: &Rule| format!("{rule:17} {}\n", explain::summary(*rule));
        return Ok(Outcome::printing(Rule::ALL.iter().map(line).collect::<String>()));
    };
    let rule = Rule::from_id(&id.trim().replace('_', "-")).ok_or_else(|| {
        let help = match words::nearest(id, Rule::ALL.iter().map(|rule| rule.id())) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "`freshdog explain` lists the rules".to_owned(),
        };
        Failure::usage(format!("there is no rule `{id}`"), help)
    })?;
    Ok(Outcome::printing(format!("{rule}\n\n{}\n", explain::section(rule))))
}
