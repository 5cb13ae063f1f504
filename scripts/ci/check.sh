#!/usr/bin/env bash
# The last step of action.yml, which sets the INPUT_ variables.
set -euo pipefail

keyheat=$(command -v "${INPUT_EXECUTABLE:-$RUNNER_TEMP/keyheat/bin/keyheat}") || {
  echo "::error::The input 'executable' is not an executable file or a command."
  exit 2
}
# The base revision is checked in another working directory.
keyheat=$(cd "$(dirname "$keyheat")" && pwd)/$(basename "$keyheat")
temporary_directory=$(mktemp -d "$RUNNER_TEMP/keyheat-check.XXXXXX")

options=() files=()
# Appends each non-blank line of the text $2 to `options` as the option $1, or if $1 is empty, to `files`.
append_lines() {
  local line
  while IFS=$' \t\r' read -r line; do
    [ -n "$line" ] || continue
    if [ -n "$1" ]; then options+=("$1=$line"); else files+=("$line"); fi
  done <<< "$2"
}
append_lines "" "$INPUT_DEFINITIONS"
append_lines "" "$INPUT_SCENARIO"
append_lines --table "$INPUT_TABLE"
append_lines --design "$INPUT_DESIGN"
append_lines --answer "$INPUT_ANSWERS"
append_lines --deny "$INPUT_DENY"
append_lines --allow "$INPUT_ALLOW"
append_lines --max-cost "$INPUT_MAX_COST"
append_lines --site "$INPUT_SITE"
append_lines --lang "${INPUT_LANGUAGE:-en}"

# Prints the result in the format $1. Succeeds if there is a result, even that the check failed.
print_result() {
  "$keyheat" check "${options[@]}" --format "$1" -- "${files[@]}" || [ $? -eq 1 ]
}

# Writes the report of the revision $INPUT_BASE to baseline.json.
write_baseline() {
  local commit base_directory=$temporary_directory/base
  # actions/checkout fetches only one commit by default.
  commit=$(git rev-parse --quiet --verify --end-of-options "$INPUT_BASE^{commit}") || {
    git fetch --quiet --no-tags --depth=1 --end-of-options origin "$INPUT_BASE" || return
    commit=$(git rev-parse FETCH_HEAD)
  }
  git worktree add --quiet --detach "$base_directory" "$commit" || return
  local status=0
  (cd "$base_directory/$(git rev-parse --show-prefix)" && print_result json) > "$temporary_directory/baseline.json" || status=$?
  git worktree remove --force "$base_directory"
  return "$status"
}

if [ -n "$INPUT_BASE" ]; then
  if write_baseline 2> "$temporary_directory/baseline.log"; then
    options+=("--baseline=$temporary_directory/baseline.json")
  else
    echo "::notice::The base revision could not be checked, so the summary has no comparison."
    sed 's/^/base: /' "$temporary_directory/baseline.log"
  fi
fi

# The runner must not interpret names from the repository as workflow commands.
token=keyheat-$RANDOM$RANDOM$RANDOM
echo "::stop-commands::$token"
exit_code=0
"$keyheat" check "${options[@]}" -- "${files[@]}" 2>&1 | tee "$temporary_directory/check.log" || exit_code=$?
echo "::$token::"
echo "exit-code=$exit_code" >> "$GITHUB_OUTPUT"

if [ "$exit_code" -gt 1 ]; then
  { printf '## keyheat\n\n'; sed 's/^/    /' "$temporary_directory/check.log"; } >> "$GITHUB_STEP_SUMMARY"
  exit "$exit_code"
fi
mkdir -p "$(dirname -- "$INPUT_SARIF_FILE")"
print_result sarif > "$INPUT_SARIF_FILE"
print_result markdown > "$temporary_directory/summary.md"
cat "$temporary_directory/summary.md" >> "$GITHUB_STEP_SUMMARY"
printf 'sarif-file=%s\nmarkdown-file=%s\n' "$INPUT_SARIF_FILE" "$temporary_directory/summary.md" >> "$GITHUB_OUTPUT"
exit "$exit_code"
