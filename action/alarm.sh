# shellcheck shell=bash
# Raises the alarm when freshdog itself cannot: an annotation, a summary and the shared issue.

# shellcheck source=action/issues.sh
source "$GITHUB_ACTION_PATH/action/issues.sh"

readonly TITLE="freshdog: the watchdog needs attention"
# Marks an issue body that this script wrote. The binary uses the same issue for other problems.
readonly NO_REPORT="<!-- freshdog action: no report -->"

# Ends the step with an exit code and a reason. The reason is not escaped, so it must not contain
# text from the Action's inputs.
give_up() {
  local code=$1 reason=$2 url="" delivery=""
  echo "::error title=freshdog did not run::$reason"
  if wants_issue; then
    if url=$(raise_issue "$reason"); then
      delivery="The alarm is in $url"
    else
      delivery="The issue could not be written either. The step's log says why."
      echo "::error title=freshdog could not raise the alarm::$delivery"
    fi
  fi
  printf '## freshdog: NOT REVIEWABLE\n\n%s No job was checked.\n\n%s\n' "$reason" "$delivery" \
    >>"$GITHUB_STEP_SUMMARY"
  printf '%s\n' verdict=not-reviewable "exit-code=$code" stale=0 broken=0 unverifiable=1 \
    warnings=0 "issue-urls=$url" >>"$GITHUB_OUTPUT"
  exit "$code"
}

# A mistyped `issues` counts as `auto`, so that the mistake can still be reported in an issue.
wants_issue() {
  if [[ $INPUT_ARGS =~ --issues[=[:space:]]+(off|dry-run) ]]; then return 1; fi
  # A shard could never close the issue, and the merge tells of a report that is missing.
  if [[ $INPUT_ARGS =~ --shard[=[:space:]]+[0-9]+/([2-9]|[0-9]{2}) ]]; then return 1; fi
  case "$INPUT_COMMAND:$INPUT_ISSUES:$GITHUB_EVENT_NAME" in
    audit:* | prove:* | *:off:* | *:dry-run:*) return 1 ;;
    *:on:* | *:schedule) return 0 ;;
    *:pull_request*) return 1 ;;
    *) [ "$GITHUB_REF" = "refs/heads/$INPUT_DEFAULT_BRANCH" ] ;;
  esac
}

# Names this step of this workflow, whatever its inputs are. freshdog closes the issue of a step
# that could not start once that step works, even if the issue is about a mistyped manifest.
step_name() {
  local workflow=${GITHUB_WORKFLOW_REF:-${GITHUB_WORKFLOW:-}}
  echo "${workflow%%@*} ${GITHUB_JOB:-} ${INPUT_JOB_INDEX:-} ${GITHUB_ACTION:-}" | sha256 | cut -c 1-12
}

# The manifest's path from the root of the repository. A fleet must not use the issue of a `check`.
manifest_path() {
  local path=${INPUT_MANIFEST:-watchdog.toml} folder
  if [ "$INPUT_COMMAND" = fleet ]; then
    printf fleet
    return
  fi
  case "$path" in
    /* | ?:*) ;;
    *) path="$INPUT_WORKING_DIRECTORY/$path" ;;
  esac
  if folder=$(git -C "$(dirname -- "$path")" rev-parse --show-prefix 2>/dev/null); then
    printf %s "$folder${path##*/}"
  else
    printf %s "/${path#"$GITHUB_WORKSPACE"/}" | sed -E 's#/(\.?/)+#/#g; s#^/##'
  fi
}

# The hidden first line of the issue. `check` writes the same line, so it can later find and close it.
marker() {
  local byte previous=0 encoded=""
  for byte in $(manifest_path | od -An -v -tu1); do
    # Percent-encode everything except letters, digits, `._/`, and a `-` that does not follow another `-`.
    if ((byte >= 46 && byte <= 57 || byte >= 65 && byte <= 90 || byte >= 97 && byte <= 122 ||
      byte == 95 || byte == 45 && previous != 45)); then
      encoded+=$(printf %b "\\0$(printf %o "$byte")")
    else
      encoded+=$(printf %%%02X "$byte")
    fi
    previous=$byte
  done
  echo "<!-- freshdog v1 manifest=$encoded shared -->"
}

# Prints the issue's URL. A write that reports an error may still have succeeded, so each attempt
# looks for the issue first.
raise_issue() {
  local first_line news body attempt issue
  if ! command -v curl >/dev/null || ! command -v jq >/dev/null; then
    echo "Writing the issue needs curl and jq." >&2
    return 1
  fi
  first_line=$(marker)
  news="$1 No job is being watched until this is fixed."
  news+=$'\n\n'"The log: $GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
  body="$first_line"$'\n'"<!-- freshdog-step $(step_name) -->"$'\n'"$NO_REPORT"$'\n\n'"$news"
  for attempt in 1 2 3 4 5; do
    pause_before "$attempt"
    issue=$(find_open_issue "$first_line") || continue
    if [ -z "$issue" ]; then
      issue=$(write POST issues title "$TITLE" body "$body") || continue
    elif [[ $(field body "$issue") != *"$NO_REPORT"* ]]; then
      # Editing the issue notifies nobody, so add a comment too.
      write POST "issues/$(field number "$issue")/comments" body "$news" >/dev/null || continue
      # What the issue says and remembers is still true, so it stays.
      body="$(field body "$issue")"$'\n\n'"$NO_REPORT"$'\n\n'"$news"
      write PATCH "issues/$(field number "$issue")" body "$body" >/dev/null || true
    fi
    field html_url "$issue"
    return
  done
  return 1
}
