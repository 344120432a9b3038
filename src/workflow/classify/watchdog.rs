//! Recognises the steps that run freshdog itself.

use crate::workflow::interpret::run::StepRun;
use crate::workflow::interpret::shell::Call;
use crate::workflow::syntax::Step;

const COMMANDS: &[&str] = &["check", "audit", "prove", "fleet", "init", "replay", "explain"];

pub fn is_action(step: &Step) -> bool {
    let local_name = step.action.as_ref().and_then(|action| action.name.as_ref());
    local_name.is_some_and(|name| name.value.eq_ignore_ascii_case("freshdog"))
        || step.action_name().is_some_and(|name| name.split('/').nth(1) == Some("freshdog"))
}

pub fn of_call(call: &Call) -> Option<&'static str> {
    let own = call.words.iter().skip(1).take_while(|word| &*word.text != "--");
    let mut named = own.filter_map(|word| COMMANDS.iter().find(|name| **name == &*word.text));
    let only_asks = call.has(&["--version", "-V", "--help", "-h"]);
    (call.program() == "freshdog" && !only_asks).then(|| *named.next().unwrap_or(&"check"))
}

/// Whether the step runs one of these freshdog commands.
pub fn runs(step: &StepRun, commands: &[&str]) -> bool {
    if is_action(step.step) {
        return commands.contains(&step.input("command").map_or("check", |name| name.text.trim()));
    }
    step.calls().iter().filter_map(of_call).any(|command| commands.contains(&command))
}
