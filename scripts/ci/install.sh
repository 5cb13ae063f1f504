#!/usr/bin/env bash
# Builds the command from this checkout, and installs it as DIRECTORY/bin/keyheat.
# Usage: install.sh DIRECTORY
set -euo pipefail

# The toolchain file and the Cargo configuration of the caller's repository must not apply.
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
cargo=(cargo)
if command -v rustup > /dev/null; then
  version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
  rustup toolchain install "$version" --profile minimal --no-self-update
  cargo=(rustup run "$version" cargo)
fi
"${cargo[@]}" install --locked --path cli --root "$1"
