name: freshdog
description: Catch scheduled jobs that stay green while their output goes stale.
branding:
  icon: clock
  color: orange

inputs:
  command:
    description: "`check`, `audit`, `prove` or `fleet`."
    default: check
  token:
    description: Reads the repository and writes issues. It is not passed to `prove`.
    default: ${{ github.token }}
  settings-token:
    description: An optional token that is used only to read secret names and Actions settings.
  present:
    description: Lines such as `secrets.API_KEY=true` that say which secrets and variables are set.
  manifest:
    description: The manifest, relative to `working-directory`. The default is `watchdog.toml`.
  working-directory:
    description: The folder to check.
    default: .
  job:
    description: The jobs to check, one on each line, or the job to prove.
  only:
    description: The parts to check, one or more of `outputs,workflows,runs,secrets,permissions`.
  strict:
    description: Fail on warnings too, for example before a release.
    default: "false"
  issues:
    description: "`auto` (on for the default branch), `on`, `off` or `dry-run`."
    default: auto
  webhook-url:
    description: The address of a Slack, Discord, ntfy or JSON webhook. Pass it from a secret.
  webhook:
    description: "`slack`, `discord`, `ntfy` or `json`. The default is `webhook` in the manifest."
  notify:
    description: "Whether to post to the webhook: `auto` (on for the default branch), `on` or `off`."
    default: auto
  test-alarm:
    description: Open a test issue and post a test message, to confirm that alarms reach a person.
    default: "false"
  allow-commands:
    description: Run the manifest's `command` outputs. Whoever can edit the manifest can then run any program.
    default: "false"
  logbook:
    description: A file to which each run appends one JSON line.
  heartbeat-url:
    description: A monitor's URL, which is requested after each run. Pass it from a secret.
  heartbeat:
    description: "`exit-code` (the default) appends the exit code to that URL. `alive` says only that the watchdog ran."
  deadline:
    description: The time limit for the whole run, such as `10min`.
  run:
    description: The Bash script whose work `prove` verifies.
  allow-unchanged:
    description: Let `prove` accept an output that was rewritten with the same bytes.
    default: "false"
  args:
    description: More arguments, one on each line.
  fail:
    description: "`false` reports a stale, broken or unverifiable job without failing the step."
    default: "true"
  binary:
    description: A freshdog binary to use, as a path or a name on `PATH`.
  sha256:
    description: The SHA-256 that the release archive must have. It is used instead of the release's `SHA256SUMS`.

outputs:
  verdict:
    description: "`ok`, `failing`, `unverifiable` or `not-reviewable`."
    value: ${{ steps.run.outputs.verdict }}
  exit-code:
    description: freshdog's exit code, even when `fail` is `false`.
    value: ${{ steps.run.outputs.exit-code }}
  stale:
    description: The number of stale checks.
    value: ${{ steps.run.outputs.stale }}
  broken:
    description: The number of broken checks.
    value: ${{ steps.run.outputs.broken }}
  unverifiable:
    description: The number of unverifiable checks.
    value: ${{ steps.run.outputs.unverifiable }}
  warnings:
    description: The number of warnings.
    value: ${{ steps.run.outputs.warnings }}
  report:
    description: The path of the JSON report. It is empty when there is none.
    value: ${{ steps.run.outputs.report }}
  issue-urls:
    description: The URLs of the issues for this run's alarms, separated by spaces.
    value: ${{ steps.run.outputs.issue-urls }}
  built:
    description: A cache key for the binary, if this run had to build it from source.
    value: ${{ steps.get.outputs.built }}

runs:
  using: composite
  steps:
    # This is a separate step, so that a build from source cannot see the token inputs.
    - name: Get freshdog
      id: get
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/get.sh"
      env:
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        INPUT_ACTION_REPOSITORY: ${{ github.action_repository }}

    - name: Run freshdog
      id: run
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"
      env:
        INPUT_BINARY: ${{ steps.get.outputs.binary }}
        INPUT_BINARY_PROBLEM: ${{ steps.get.outputs.problem }}
        INPUT_DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        INPUT_JOB_INDEX: ${{ strategy.job-index }}
        INPUT_COMMAND: ${{ inputs.command }}
        # The command that `prove` runs could read this step's environment, so it holds no token.
        INPUT_TOKEN: ${{ !contains(inputs.command, 'prove') && inputs.token || '' }}
        INPUT_SETTINGS_TOKEN: ${{ !contains(inputs.command, 'prove') && inputs.settings-token || '' }}
        INPUT_PRESENT: ${{ inputs.present }}
        INPUT_MANIFEST: ${{ inputs.manifest }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_JOB: ${{ inputs.job }}
        INPUT_ONLY: ${{ inputs.only }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_ISSUES: ${{ inputs.issues }}
        INPUT_ALLOW_COMMANDS: ${{ inputs.allow-commands }}
        INPUT_TEST_ALARM: ${{ inputs.test-alarm }}
        INPUT_LOGBOOK: ${{ inputs.logbook }}
        INPUT_HEARTBEAT_URL: ${{ !contains(inputs.command, 'prove') && inputs.heartbeat-url || '' }}
        INPUT_HEARTBEAT: ${{ inputs.heartbeat }}
        INPUT_WEBHOOK_URL: ${{ inputs.webhook-url }}
        INPUT_WEBHOOK: ${{ inputs.webhook }}
        INPUT_NOTIFY: ${{ inputs.notify }}
        INPUT_DEADLINE: ${{ inputs.deadline }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_ALLOW_UNCHANGED: ${{ inputs.allow-unchanged }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_FAIL: ${{ inputs.fail }}
