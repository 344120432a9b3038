#!/usr/bin/env bash
# Prints, as Markdown, the locked dependencies that have a newer release. It changes no file.
set -euo pipefail

if ! plan=$(cargo update --dry-run --verbose --color never 2>&1); then
  echo "$plan" >&2
  exit 1
fi
# Without this, a change in cargo's wording would read as "nothing to update".
if ! grep -Eq '^ *Locking [0-9]+ package' <<<"$plan"; then
  printf 'cargo did not say what it would lock:\n%s\n' "$plan" >&2
  exit 1
fi

# Prints a table of the lines that match a pattern, which captures a name and two versions.
section() {
  local rows
  rows=$(sed -nE "s/^ *$2.*/| \\1 | \\2 | \\3 |/p" <<<"$plan")
  printf '\n## %s\n\n' "$1"
  if [ -n "$rows" ]; then
    printf '| Crate | Locked | Available |\n|---|---|---|\n%s\n' "$rows"
  else
    echo "None."
  fi
}

cat <<TEXT
# Dependency updates

Checked on $(date -u +%Y-%m-%d) by \`.github/scripts/dependency-updates.sh\`, which runs weekly.
TEXT
section "Taken by \`cargo update\`" 'Updating ([^ ]+) v([^ ]+) -> v([^ ]+)'
section "Held back by a version requirement" 'Unchanged ([^ ]+) v([^ ]+) \(available: v([^ ,)]+)'
