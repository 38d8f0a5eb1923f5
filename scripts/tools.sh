# Sourced, not run: installs the real tools that the tests use, and puts them in the environment.
#
# With micromamba, pinned versions go into .tools/ (or $CDKTF_TOOLS) and `init` works offline.
# Without it, the tests use the programs on PATH and their usual registries.

CDKTF_TOOLS=${CDKTF_TOOLS:-$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.tools}
export CDKTF_TOOLS
export CDKTF_CACHE_DIR=$CDKTF_TOOLS/cache CHECKPOINT_DISABLE=1
export DISABLE_VERSION_CHECK=true AWS_EC2_METADATA_DISABLED=true
mkdir -p "$CDKTF_TOOLS"

# install_once FOLDER INSTALLER PACKAGE...
# Runs `INSTALLER PREFIX PACKAGE...` the first time, and again when the list of packages changes.
install_once() {
  local prefix=$CDKTF_TOOLS/$1 installer=$2
  shift 2
  [ "$(cat "$prefix/.packages" 2>/dev/null)" = "$*" ] && return
  rm -rf "$prefix"
  "$installer" "$prefix" "$@" && echo "$*" >"$prefix/.packages"
}

from_conda() {
  micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@" || return
  # OpenTofu looks for providers under its own registry's name, and does not follow a linked folder.
  if [ -d "$1/plugins" ]; then
    cp -al "$1/plugins/registry.terraform.io" "$1/plugins/registry.opentofu.org"
  fi
}

from_pypi() {
  python3 -m venv "$1" &&
    "$1/bin/pip" install --quiet --disable-pip-version-check --no-compile "${@:2}"
}

from_npm() {
  npm install --silent --no-audit --no-fund --global --prefix "$@"
}

install_conda() {
  install_once "$1" from_conda "${@:2}"
}

# Type-checks the workspace for both systems, which needs their standard libraries but no linker.
# Without micromamba, add the two targets with `rustup target add`.
check_windows_and_macos() (
  local targets=(x86_64-pc-windows-msvc aarch64-apple-darwin)
  if command -v micromamba >/dev/null; then
    local libraries=("$(rustc --print host-tuple)" "${targets[@]}")
    # The package's dependencies are a C toolchain, and the machine's own will do.
    install_conda rust --no-deps rust=1.96 $(printf 'rust-std-%s=1.96 ' "${libraries[@]}") || return
    PATH=$CDKTF_TOOLS/rust/bin:$PATH
  fi
  # `ring` builds C, and a type check needs none of the result.
  export CC_aarch64_apple_darwin=true AR_aarch64_apple_darwin=true
  # For Windows, its build script also copies the library, so that has to exist.
  local archiver=$CDKTF_TOOLS/empty-archiver
  printf '%s\n' '#!/bin/sh' \
    'for arg; do case $arg in *.a | *.lib) : >"${arg#-out:}" ;; esac; done' >"$archiver"
  chmod +x "$archiver"
  export CC_x86_64_pc_windows_msvc=true AR_x86_64_pc_windows_msvc=$archiver
  cargo check --locked --workspace --all-targets --all-features \
    --target-dir target/other-systems "${targets[@]/#/--target=}"
)

if command -v micromamba >/dev/null; then
  install_conda terraform terraform=1.15.5 opentofu=1.11.5 \
    terraform-provider-{aws=6.46.0,google=7.33.0,azurerm=4.74.0,kubernetes=3.1.0,helm=3.1.2} \
    terraform-provider-{local=2.9.0,random=3.9.0,null=3.3.0,tls=4.3.0,time=0.14.0,archive=2.8.0}
  install_conda old-engines terraform=1.9.8 opentofu=1.9.1
  install_conda old-providers terraform-provider-random=3.1.0
  export PATH=$CDKTF_TOOLS/terraform/bin:$PATH
  export TF_CLI_CONFIG_FILE=$CDKTF_TOOLS/terraformrc
  cat >"$TF_CLI_CONFIG_FILE.$$" <<CONFIG
disable_checkpoint = true
provider_installation {
  filesystem_mirror { path = "$CDKTF_TOOLS/terraform/plugins" }
  filesystem_mirror { path = "$CDKTF_TOOLS/old-providers/plugins" }
}
CONFIG
  mv "$TF_CLI_CONFIG_FILE.$$" "$TF_CLI_CONFIG_FILE"
  # cdktn runs `providers lock`, which does not read that file and would go to the public registry.
  export TF_CLI_ARGS_providers_lock="-fs-mirror='$CDKTF_TOOLS/terraform/plugins'"

  install_conda postgres postgresql=17
  install_conda node nodejs=22
  export PATH=$CDKTF_TOOLS/node/bin:$PATH:$CDKTF_TOOLS/postgres/bin
fi

install_once moto from_pypi 'moto[server]==5.2.*'
install_once cdktn from_npm cdktn-cli@0.24.0
install_once iam-simulator from_npm @cloud-copilot/iam-simulate@0.1.173
# Only the server goes on the PATH, not the Python beside it.
mkdir -p "$CDKTF_TOOLS/bin"
[ -L "$CDKTF_TOOLS/bin/moto_server" ] || ln -s ../moto/bin/moto_server "$CDKTF_TOOLS/bin/"
export PATH=$CDKTF_TOOLS/bin:$CDKTF_TOOLS/cdktn/bin:$PATH
