# shellcheck shell=bash
# Tidies the inputs. A YAML block or a pasted secret often brings spaces, a newline or CRLF.

# Takes the white space off both ends of each INPUT_ variable, and the CR off each of its lines.
tidy_inputs() {
  local name value
  for name in "${!INPUT_@}"; do
    value=${!name//$'\r'/}
    value=${value#"${value%%[![:space:]]*}"}
    printf -v "$name" %s "${value%"${value##*[![:space:]]}"}"
  done
}

lower_case() {
  printf %s "$1" | tr '[:upper:]' '[:lower:]'
}

# Reads standard input, because both programs put a `\` before the hash if the file name has one.
sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}
