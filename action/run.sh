#!/usr/bin/env bash
# Turns the inputs into one run of freshdog. If there is no report, this script raises the alarm.
set -euo pipefail

# shellcheck source=action/inputs.sh
source "$GITHUB_ACTION_PATH/action/inputs.sh"
# shellcheck source=action/alarm.sh
source "$GITHUB_ACTION_PATH/action/alarm.sh"

scratch=$(mktemp -d "$RUNNER_TEMP/freshdog.XXXXXX")
report="$scratch/report.json"
arguments=()

refuse() {
  give_up 2 "$1"
}

is_true() {
  case "$(lower_case "$2")" in
    true) return 0 ;;
    false | "") return 1 ;;
    *) refuse "The \`$1\` input must be \`true\` or \`false\`." ;;
  esac
}

add_switch() {
  if is_true "$1" "$2"; then arguments+=("--$1"); fi
}

add_option() {
  if [ -n "$2" ]; then arguments+=("--$1=$2"); fi
}

# Adds each line that is not blank as one argument, after a prefix.
add_lines() {
  local line
  while IFS=$' \t\r' read -r line; do
    if [ -n "$line" ]; then arguments+=("$1$line"); fi
  done <<<"$2"
}

gather_arguments() {
  arguments=("$INPUT_COMMAND" --format=github --report "$report")
  case "$INPUT_COMMAND" in
    check | audit | fleet) add_lines --job= "$INPUT_JOB" ;;
    prove) add_lines "" "$INPUT_JOB" ;;
    *) refuse "The \`command\` input must be \`check\`, \`audit\`, \`prove\` or \`fleet\`." ;;
  esac
  add_option manifest "$INPUT_MANIFEST"
  add_option only "$(printf %s "$INPUT_ONLY" | tr -s ',[:space:]' , | sed 's/,$//')"
  add_option issues "${INPUT_ISSUES#auto}"
  add_option notify "${INPUT_NOTIFY#auto}"
  add_option webhook "$INPUT_WEBHOOK"
  add_option heartbeat "$INPUT_HEARTBEAT"
  add_option logbook "$INPUT_LOGBOOK"
  add_option deadline "$INPUT_DEADLINE"
  add_switch strict "$INPUT_STRICT"
  add_switch test-alarm "$INPUT_TEST_ALARM"
  add_switch allow-commands "$INPUT_ALLOW_COMMANDS"
  add_switch allow-unchanged "$INPUT_ALLOW_UNCHANGED"
  add_lines "" "$INPUT_ARGS"
  if [ -n "$INPUT_RUN" ]; then
    [ "$INPUT_COMMAND" = prove ] || refuse "The \`run\` input needs \`command: prove\`."
    printf '%s\n' "$INPUT_RUN" >"$scratch/run.sh"
    arguments+=(-- "$BASH" --noprofile --norc -e -o pipefail "$scratch/run.sh")
  fi
}

# An empty input does not overwrite a variable that the calling workflow has set.
pass_on() {
  if [ -n "$2" ]; then export "$1=$2"; fi
}

start_freshdog() (
  binary=$INPUT_BINARY
  pass_on GITHUB_TOKEN "$INPUT_TOKEN"
  pass_on FRESHDOG_SETTINGS_TOKEN "$INPUT_SETTINGS_TOKEN"
  pass_on FRESHDOG_PRESENT "$INPUT_PRESENT"
  pass_on FRESHDOG_HEARTBEAT_URL "$INPUT_HEARTBEAT_URL"
  pass_on FRESHDOG_WEBHOOK_URL "$INPUT_WEBHOOK_URL"
  pass_on FRESHDOG_STEP "$(step_name)"
  cd -- "$INPUT_WORKING_DIRECTORY" && unset "${!INPUT_@}" && exec "$binary" "${arguments[@]}"
)

# An exit code above 3 means a crash, except that `prove` passes on the code of its command.
has_reported() {
  grep -q '^verdict[=<]' "$GITHUB_OUTPUT" && { [ "$1" -le 3 ] || [ "$INPUT_COMMAND" = prove ]; }
}

tidy_inputs
: "${INPUT_COMMAND:=check}" "${INPUT_WORKING_DIRECTORY:=.}" "${INPUT_ISSUES:=auto}"
INPUT_COMMAND=$(lower_case "$INPUT_COMMAND")
INPUT_ISSUES=$(lower_case "$INPUT_ISSUES")
INPUT_NOTIFY=$(lower_case "${INPUT_NOTIFY:-}")
: "${INPUT_WEBHOOK:=}" "${INPUT_WEBHOOK_URL:=}" "${INPUT_HEARTBEAT:=}"
gather_arguments
if is_true fail "${INPUT_FAIL:-true}"; then fails=true; else fails=false; fi
[ -d "$INPUT_WORKING_DIRECTORY" ] || refuse "The \`working-directory\` input names no folder."
[ -n "$INPUT_BINARY" ] || give_up 3 "$INPUT_BINARY_PROBLEM"

code=0
start_freshdog || code=$?
if ! has_reported "$code"; then
  give_up "$((code == 0 ? 3 : code))" "freshdog ended with exit code $code and no report."
fi

if [ -s "$report" ]; then echo "report=$report" >>"$GITHUB_OUTPUT"; fi
# Some usage errors stop freshdog before it has looked at the issues.
if [ "$code" -eq 2 ] && wants_issue && ! grep -qs '"subject": "issues"' "$report"; then
  give_up 2 "freshdog stopped at a usage error, which the step's log names."
fi
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
# Even with `fail: false`, the step fails on exit code 2: an invalid manifest or argument.
if [ "$fails" = true ] || [ "$code" -eq 2 ]; then exit "$code"; fi
