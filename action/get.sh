#!/usr/bin/env bash
# Finds a binary. Tries the `binary` input, then a release with the right checksum, then a build.
# Sets the output `binary` or `problem`. It does not fail, because the next step raises the alarm.
set -euo pipefail

# shellcheck source=action/inputs.sh
source "$GITHUB_ACTION_PATH/action/inputs.sh"

finish() {
  trap - EXIT
  echo "$1=$2" >>"$GITHUB_OUTPUT"
  exit 0
}

use_if_it_starts() {
  if "$1" --version </dev/null; then finish binary "$1"; fi
}

use_given() {
  local found
  if found=$(type -P -- "$INPUT_BINARY"); then
    use_if_it_starts "$(cd "$(dirname "$found")" && pwd)/$(basename "$found")"
  fi
  finish problem "The binary that the \`binary\` input names is missing or does not start."
}

release_target() {
  case "$RUNNER_OS $RUNNER_ARCH" in
    "Linux X64") echo x86_64-unknown-linux-musl ;;
    "Linux ARM64") echo aarch64-unknown-linux-musl ;;
    "macOS X64") echo x86_64-apple-darwin ;;
    "macOS ARM64") echo aarch64-apple-darwin ;;
    "Windows X64" | "Windows ARM64") echo x86_64-pc-windows-msvc ;;
    *) return 1 ;;
  esac
}

download() {
  curl --fail --silent --show-error --location --retry 3 --connect-timeout 20 --max-time 120 \
    --output "$2" "$1"
}

# Returns only when there is no release to use.
use_release() {
  local target version url archive folder expected
  [ -n "$INPUT_ACTION_REPOSITORY" ] && target=$(release_target) || return 0
  # The caller's ref may be a branch or a commit, so the version comes from the checkout.
  version=$(sed -n 's/^version = "\(.*\)".*/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml" | sed -n 1p)
  url="$GITHUB_SERVER_URL/$INPUT_ACTION_REPOSITORY/releases/download/v$version"
  archive="freshdog-$target.tar.gz"
  folder=$(mktemp -d "$RUNNER_TEMP/freshdog.XXXXXX")

  echo "Downloading $url/$archive"
  download "$url/$archive" "$folder/archive" || return 0
  expected=$(printf %s "$INPUT_SHA256" | tr -d '[:space:]' | tr A-F a-f)
  if [ -z "$expected" ]; then
    download "$url/SHA256SUMS" "$folder/sums" || return 0
    expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$folder/sums")
    # A server that needs a login answers every download with its sign-in page.
    [ -n "$expected" ] || return 0
  elif ! gzip -t <"$folder/archive" 2>/dev/null; then
    return 0
  fi
  if [ "$(sha256 <"$folder/archive")" != "$expected" ]; then
    finish problem "The SHA-256 of $archive in release v$version does not match, so it was not run."
  fi
  (cd "$folder" && tar -xzf archive) || return 0
  use_if_it_starts "$folder/$program"
}

# Changes with every file that goes into the binary.
source_digest() (
  cd "$GITHUB_ACTION_PATH"
  { find Cargo.* src docs/rules.md -type f 2>/dev/null || true; } | LC_ALL=C sort |
    while read -r file; do cat "$file"; done | sha256 | cut -c 1-16
)

# The binary is kept in the tool cache. A self-hosted runner keeps that, and a workflow can cache it.
use_build() {
  local folder="$RUNNER_TEMP/freshdog-build" cache="${RUNNER_TOOL_CACHE:-$RUNNER_TEMP}/freshdog" key
  key="freshdog-$RUNNER_OS-$RUNNER_ARCH-$(source_digest)"
  if [ -x "$cache/$key/$program" ]; then use_if_it_starts "$cache/$key/$program"; fi
  command -v cargo >/dev/null ||
    finish problem "No release could be used, and there is no \`cargo\` to build freshdog with."
  echo "Building freshdog from the Action's own source"
  if (cd "$GITHUB_ACTION_PATH" && cargo build --release --locked --target-dir "$folder"); then
    # Builds that have not been replaced for a month would only make the cache grow.
    find "$cache" -mindepth 1 -maxdepth 1 -mtime +30 -exec rm -rf {} + 2>/dev/null || true
    if mkdir -p "$cache/$key" && cp "$folder/release/$program" "$cache/$key/$$" &&
      mv "$cache/$key/$$" "$cache/$key/$program"; then
      echo "built=$key" >>"$GITHUB_OUTPUT"
    fi
    use_if_it_starts "$folder/release/$program"
  fi
  finish problem "No release could be used, and building freshdog failed."
}

trap 'finish problem "Looking for a freshdog binary failed unexpectedly."' EXIT
tidy_inputs
program=freshdog
if [ "$RUNNER_OS" = Windows ]; then program=freshdog.exe; fi

if [ -n "$INPUT_BINARY" ]; then use_given; fi
use_release
use_build
