#!/usr/bin/env bash
# Usage: pack.sh TAG TARGET BINARY_FOLDER OUTPUT_FOLDER
# Makes the archive that the Action and cargo-binstall download, if the binary's version is the tag.
set -euo pipefail

tag=$1 target=$2 built=$3 output=$4
program=freshdog
if [[ $target == *-windows-* ]]; then program=freshdog.exe; fi

version=$("$built/$program" --version)
if [ "$version" != "freshdog ${tag#v}" ]; then
  echo "The tag is $tag, but the binary is $version. Set the version in Cargo.toml." >&2
  exit 1
fi
mkdir -p "$output"
tar -czf - LICENSE README.md -C "$built" "$program" >"$output/freshdog-$target.tar.gz"
