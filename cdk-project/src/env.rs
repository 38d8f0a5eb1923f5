//! The environment variables through which the command line talks to an app. The names are CDKTF's.

/// Replaces the output folder that `cdktf.json` names.
pub const OUTDIR: &str = "CDKTF_OUTDIR";

/// A JSON object whose entries replace those of `context` in `cdktf.json`.
pub const CONTEXT_JSON: &str = "CDKTF_CONTEXT_JSON";

/// Set when the caller reports error annotations itself, from the manifest.
pub const CONTINUE_ON_ERROR_ANNOTATIONS: &str = "CDKTF_CONTINUE_SYNTH_ON_ERROR_ANNOTATIONS";

/// `true` or `1` asks for HCL instead of JSON.
pub const HCL_OUTPUT: &str = "SYNTH_HCL_OUTPUT";

/// Whether [`HCL_OUTPUT`] is set to ask for HCL.
pub fn asks_for_hcl() -> bool {
    std::env::var_os(HCL_OUTPUT)
        .is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
}

/// The [assets that the caller needs](crate::assets::Needs), if it does not need all.
pub const ASSETS: &str = "CDKTF_ASSETS";

/// A file in which the app [names the sources](crate::assets::report_inputs) of what it builds.
pub const INPUTS_FILE: &str = "CDKTF_INPUTS_FILE";

/// The name or path of the engine, `terraform` by default.
pub const ENGINE: &str = "TERRAFORM_BINARY_NAME";

/// Any value turns off the front, so that the engine starts its providers itself.
pub const NO_FRONT: &str = "CDKTF_NO_FRONT";

/// Replaces the folder in which providers and their schemas are cached.
pub const CACHE_DIR: &str = "CDKTF_CACHE_DIR";

/// Set when the caller has made sure that Cargo cannot take another checkout's build for this
/// one's. The app then does not check that itself.
pub const TRUST_TARGET_DIR: &str = "CDKTF_TRUST_TARGET_DIR";
