# shellcheck shell=bash
# The few calls to GitHub's issue API that the alarm needs, made with curl and jq.
# jq gets all text on standard input, because Git Bash rewrites arguments that look like paths.

readonly PAGE_SIZE=100
readonly MAX_PAGES=100

# Prints the reply to METHOD PATH [CURL_ARGUMENT…]. The token stays out of the process list.
request() {
  local method=$1 path=$2
  shift 2
  if [[ $path != /* ]]; then path="/repos/$GITHUB_REPOSITORY/$path"; fi
  printf 'Authorization: Bearer %s\n' "${INPUT_TOKEN//[[:space:]]/}" |
    curl --fail --silent --show-error --max-time 30 --request "$method" --header @- \
      --header 'Accept: application/vnd.github+json' --header 'X-GitHub-Api-Version: 2022-11-28' \
      --user-agent freshdog-action "$@" "$GITHUB_API_URL$path"
}

# Sends METHOD PATH NAME VALUE… as a JSON object.
write() {
  local method=$1 path=$2 payload="$RUNNER_TEMP/freshdog-payload.$$.json"
  shift 2
  printf '%s\0' "$@" |
    jq -Rs 'split("\u0000") | [range(1; length; 2) as $i | {(.[$i - 1]): .[$i]}] | add' \
      >"$payload" &&
    request "$method" "$path" --header 'Content-Type: application/json' --data-binary "@$payload"
}

field() {
  printf %s "$2" | jq -r ".$1" | tr -d '\r'
}

# Prints the login of a person's token. GitHub may show a private member as an outsider.
own_login() {
  if [[ $INPUT_TOKEN != ghs_* ]]; then field login "$(request GET /user 2>/dev/null)"; fi
}

# Prints an open issue that has this marker, if any. Fails if a page cannot be read.
find_open_issue() {
  local direction=${2:-asc} page issues found count login
  login=$(own_login) || true
  for ((page = 1; page <= MAX_PAGES; page++)); do
    issues=$(request GET "issues?state=open&direction=$direction&per_page=$PAGE_SIZE&page=$page") || return
    # Anyone can open an issue with the marker in it, so trust only these kinds of author.
    found=$(printf '"%s" %s' "$1" "$issues" | jq -cs --arg login "$login" '
      .[0] as $marker | first(.[1][]
        | select(.pull_request == null)
        | select(.user.type == "Bot" or .user.login == $login
          or (.author_association | IN("OWNER", "MEMBER", "COLLABORATOR")))
        | select((.body // "") + "\n" | split("\r") | join("")
          | startswith($marker + "\n") or contains("\n" + $marker + "\n<!-- freshdog")))
    ') || return
    count=$(printf %s "$issues" | jq length | tr -d '\r')
    if [ -n "$found" ] || [ "$count" -lt "$PAGE_SIZE" ]; then
      printf %s "$found"
      # An issue can move between two pages while they are read, so look from the other end too.
      if [ -z "$found" ] && [ "$page" -gt 1 ] && [ "$direction" = asc ]; then
        find_open_issue "$1" desc || return
      fi
      return 0
    fi
  done
  return 1
}

# Waits 0, 4, 8, 16 and 32 seconds before the five attempts.
pause_before() {
  if [ "$1" -gt 1 ] && [ -z "${FRESHDOG_SKIP_WAITS:-}" ]; then sleep $((2 ** $1)); fi
}
