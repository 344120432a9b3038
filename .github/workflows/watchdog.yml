name: Watchdog

on:
  schedule:
    - cron: "41 7 * * *"
  workflow_dispatch:
    inputs:
      strict:
        description: Fail on warnings too, as before a release
        type: boolean
        default: false

permissions: {}

concurrency: watchdog

jobs:
  watchdog:
    name: Check the scheduled jobs
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      actions: read # workflows and their runs
      checks: read # the annotations of a failed run
      pull-requests: read # an output that waits in a pull request
      issues: write # the alarm
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/cache/restore@8b402f58fbc84540c8b491a91e594a4576fec3d7 # v5.0.2
        with:
          path: ${{ runner.tool_cache }}/freshdog
          key: freshdog-${{ runner.os }}-
          restore-keys: freshdog-${{ runner.os }}-
      - id: freshdog
        uses: ./
        with:
          strict: ${{ inputs.strict || false }}
      - if: ${{ !cancelled() && steps.freshdog.outputs.built != '' }}
        uses: actions/cache/save@8b402f58fbc84540c8b491a91e594a4576fec3d7 # v5.0.2
        with:
          path: ${{ runner.tool_cache }}/freshdog
          key: ${{ steps.freshdog.outputs.built }}
