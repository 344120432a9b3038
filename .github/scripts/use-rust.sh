#!/usr/bin/env bash
# Makes the oldest Rust that Cargo.toml allows the runner's default.
set -euo pipefail

version=$(sed -n 's/^rust-version = "\(.*\)".*/\1/p' Cargo.toml)
rustup toolchain install "$version" --profile minimal --component clippy,rustfmt --no-self-update
rustup default "$version"
