name: Dependency updates

on:
  schedule:
    - cron: "23 5 * * 2"
  workflow_dispatch:
  # Also on the repository's first push, when the list may already be older than the watchdog allows.
  push:
    branches: [main]
    paths: [.github/workflows/dependency-updates.yml, .github/scripts/dependency-updates.sh]

permissions: {}

concurrency: dependency-updates

jobs:
  report:
    name: List the available updates
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # pushes the list
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: true
      - run: .github/scripts/use-rust.sh
      - run: .github/scripts/dependency-updates.sh > .github/outdated-crates.md
      - name: Commit the list
        run: |
          git add .github/outdated-crates.md
          if ! git diff --cached --quiet; then
            git config user.name "github-actions[bot]"
            git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
            git commit -m "Refresh the list of dependency updates"
            git push
          fi
