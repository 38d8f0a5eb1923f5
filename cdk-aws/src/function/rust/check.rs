//! Checks that Lambda can start a program. Otherwise the deploy would succeed, and every call fail.

use std::fs::File;
use std::path::Path;

use elf::endian::AnyEndian;
use elf::{ElfStream, ParseError, abi};

use super::{Binary, Failure, GLIBC, RUNTIME};
use crate::Architecture;

pub(super) fn runs_on_lambda(binary: &Binary, file: &Path) -> Result<(), Failure> {
    let name = &binary.name;
    let (machine, glibc) = requirements(file).map_err(|cause| {
        Failure::new(
            format!("cannot read {} as a program for Linux: {cause}", file.display()),
            "check the linker that Cargo's settings name for this target",
        )
    })?;
    let wanted = match binary.target.architecture {
        Architecture::X86_64 => abi::EM_X86_64,
        Architecture::Arm64 => abi::EM_AARCH64,
    };
    if machine != wanted {
        return Err(Failure::new(
            format!("`{name}` was built for another processor than its function has"),
            "check the linker that Cargo's settings name for this target",
        ));
    }
    match glibc {
        Some((major, minor)) if (major, minor) > GLIBC => Err(Failure::new(
            format!(
                "`{name}` needs glibc {major}.{minor}, and {RUNTIME} has {}.{}",
                GLIBC.0, GLIBC.1
            ),
            "let it be linked statically, or call `.zigbuild(true)` on the function's builder",
        )),
        _ => Ok(()),
    }
}

/// The program's processor, and the latest version of glibc whose symbols it loads, if any.
fn requirements(file: &Path) -> Result<(u16, Option<(u32, u32)>), ParseError> {
    let mut program = ElfStream::<AnyEndian, _>::open_stream(File::open(file)?)?;
    let machine = program.ehdr.e_machine;
    let symbols = program.dynamic_symbol_table()?.map_or(0, |(symbols, _)| symbols.len());
    let Some(versions) = program.symbol_version_table()? else { return Ok((machine, None)) };
    let mut latest = None;
    for symbol in 0..symbols {
        let version = versions.get_requirement(symbol)?.and_then(|needed| {
            let mut numbers = needed.name.strip_prefix("GLIBC_")?.split('.').map(str::parse);
            Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
        });
        latest = latest.max(version);
    }
    Ok((machine, latest))
}

#[cfg(all(test, target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
mod tests {
    use std::{env, fs};

    use super::*;

    /// Checks this test's own program, after `change` has been made to its bytes.
    fn check(architecture: Architecture, change: impl FnOnce(&mut Vec<u8>)) -> Result<(), String> {
        let mut bytes = fs::read(env::current_exe().unwrap()).unwrap();
        change(&mut bytes);
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        let binary = Binary::new("worker".into(), architecture, false);
        runs_on_lambda(&binary, file.path()).map_err(|failure| failure.0)
    }

    #[test]
    fn a_program_that_lambda_cannot_start_is_refused() {
        // Every dynamic program of Rust has a symbol of this version.
        let with_later_glibc = |bytes: &mut Vec<u8>| {
            let at = bytes.windows(11).position(|text| text == b"GLIBC_2.14\0").unwrap();
            bytes[at..at + 10].copy_from_slice(b"GLIBC_2.99");
        };
        let refusal = check(Architecture::X86_64, with_later_glibc).unwrap_err();
        assert_eq!(refusal, "`worker` needs glibc 2.99, and provided.al2023 has 2.34");
        assert!(check(Architecture::Arm64, |_| {}).unwrap_err().contains("another processor"));
        assert!(check(Architecture::X86_64, Vec::clear).unwrap_err().contains("cannot read"));
    }
}
