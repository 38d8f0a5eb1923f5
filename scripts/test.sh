#!/usr/bin/env bash
# Installs the test tools, checks formatting, lints and other systems' code, and runs every test.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

export CARGO_INCREMENTAL=0
# Tests that build programs of their own do so offline.
cargo fetch --locked
cargo fmt --all --check
cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
check_windows_and_macos
RUSTDOCFLAGS="-D warnings" cargo doc --locked --workspace --all-features --no-deps
cargo test --locked --workspace --all-features --no-fail-fast
