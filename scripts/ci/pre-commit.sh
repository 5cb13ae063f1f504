#!/usr/bin/env bash
# The entry of the pre-commit hook. pre-commit's `language: rust` cannot install from a virtual
# workspace, so the first run builds the command in pre-commit's clone of this revision.
set -euo pipefail

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
directory=$scripts/../../target/pre-commit
[ -x "$directory/bin/keyheat" ] || bash "$scripts/install.sh" "$directory"
exec "$directory/bin/keyheat" check "$@"
