# Sourced, not run: installs the real tools that the tests use, and puts them in the environment.
#
# With micromamba, pinned versions go into .tools/ (or $CDKTF_TOOLS) and `init` works offline.
# Without it, the tests use the programs on PATH and their usual registries.

CDKTF_TOOLS=${CDKTF_TOOLS:-$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.tools}
export CDKTF_TOOLS
export CHECKPOINT_DISABLE=1 AWS_EC2_METADATA_DISABLED=true
mkdir -p "$CDKTF_TOOLS"

# install_conda FOLDER PACKAGE...: installs once, and again when the list changes.
install_conda() {
  local prefix=$CDKTF_TOOLS/$1
  shift
  [ "$(cat "$prefix/.packages" 2>/dev/null)" = "$*" ] && return
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" || return
  # OpenTofu looks under its own registry's name, and follows no link to a folder.
  if [ -d "$prefix/plugins" ]; then
    cp -al "$prefix/plugins/registry.terraform.io" "$prefix/plugins/registry.opentofu.org"
  fi
  echo "$*" >"$prefix/.packages"
}

if command -v micromamba >/dev/null; then
  install_conda terraform terraform=1.15.5 opentofu=1.11.5 \
    terraform-provider-{aws=6.46.0,google=7.33.0,azurerm=4.74.0,kubernetes=3.1.0,helm=3.1.2} \
    terraform-provider-{local=2.9.0,random=3.9.0,null=3.3.0,tls=4.3.0,time=0.14.0,archive=2.8.0}
  export PATH=$CDKTF_TOOLS/terraform/bin:$PATH
  export TF_CLI_CONFIG_FILE=$CDKTF_TOOLS/terraformrc
  cat >"$TF_CLI_CONFIG_FILE.$$" <<CONFIG
disable_checkpoint = true
provider_installation {
  filesystem_mirror { path = "$CDKTF_TOOLS/terraform/plugins" }
}
CONFIG
  mv "$TF_CLI_CONFIG_FILE.$$" "$TF_CLI_CONFIG_FILE"
fi
