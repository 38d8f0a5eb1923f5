#!/usr/bin/env bash
# Installs the peers, times them beside cdktf-rs and prints Markdown tables. See docs/performance.md.
#
#   scripts/bench.sh            every row
#   scripts/bench.sh edit get   these rows
#   scripts/bench.sh --help     lists the rows
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

from_crates() {
  cargo install --quiet --locked --root "$@"
}

# Not global, so that the packages find each other as they do in a project.
from_npm_for_projects() {
  mkdir -p "$1" && npm install --silent --no-audit --no-fund --prefix "$@"
}

# Building terrars takes minutes, and the rows that run the engine do not use it.
rows=$(printf '%s\n' "$@" | grep '^[a-z]' || true)
if [[ " $* " != *" --help "* ]] && grep -qvE '^(aws|validate|earlier|library|function|own)-' <<<"$rows"; then
  install_once terrars from_crates terrars@0.4.0
fi
install_once cdktn-project from_npm_for_projects cdktn@0.24.0 constructs@10.6 \
  typescript@5 ts-node@10 @types/node@22
if command -v micromamba >/dev/null; then
  install_conda time time
fi
export PATH=$CDKTF_TOOLS/terrars/bin:$CDKTF_TOOLS/cdktn-project/node_modules/.bin:$CDKTF_TOOLS/time/bin:$PATH

cargo build --quiet --locked --release --target-dir target --package bench --package cargo-cdktf
export PATH=$PWD/target/release:$PATH
# Projects are built with their own settings alone.
unset CARGO_INCREMENTAL RUSTFLAGS RUSTC_WRAPPER
# Node finds the packages here, from any project below.
mkdir -p target/bench
ln -sfn "$CDKTF_TOOLS/cdktn-project/node_modules" target/bench/node_modules
# Deploys must not be noted in this repository's git folder, which outlasts the projects.
export GIT_CEILING_DIRECTORIES=$PWD/target/bench
exec bench --folder target/bench "$@"
