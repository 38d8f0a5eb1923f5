//! Numbers, which are kept as digits because no Rust type holds all of Terraform's.

/// Terraform keeps 512 bits, which hold any number of this many digits.
const MAX_DIGITS: usize = 150;
const MAX_EXPONENT: u16 = 4096;

/// The text that Terraform converts the number `written` to, such as `1500` for `01.50e3`. There is
/// none if Terraform would round it, or if the text would be huge.
pub fn as_text(written: &str) -> Option<String> {
    let (sign, unsigned) = written.strip_prefix('-').map_or(("", written), |rest| ("-", rest));
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let exponent = exponent.parse::<i16>().ok().filter(|it| it.unsigned_abs() <= MAX_EXPONENT)?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all_digits = format!("{whole}{fraction}");
    let digits = all_digits.trim_matches('0');
    if digits.is_empty() {
        return Some(format!("{sign}0"));
    }
    if digits.len() > MAX_DIGITS {
        return None;
    }
    let leading_zeros = all_digits.len() - all_digits.trim_start_matches('0').len();
    // How many of `digits` come before the decimal point.
    let point = whole.len() as isize - leading_zeros as isize + isize::from(exponent);
    Some(match usize::try_from(point) {
        Ok(point) if point >= digits.len() => format!("{sign}{digits:0<point$}"),
        Ok(point @ 1..) => format!("{sign}{}.{}", &digits[..point], &digits[point..]),
        _ => format!("{sign}0.{}{digits}", "0".repeat(point.unsigned_abs())),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_are_spelt_as_terraform_spells_them() {
        for (written, text) in [
            ("007", "7"),
            ("0.0", "0"),
            ("100", "100"),
            ("01.50e3", "1500"),
            ("-1.250", "-1.25"),
            ("12E-4", "0.0012"),
            ("0.5", "0.5"),
            ("1e+21", "1000000000000000000000"),
            ("123456789012345678901234567890", "123456789012345678901234567890"),
        ] {
            assert_eq!(super::as_text(written).as_deref(), Some(text));
        }
        assert_eq!(super::as_text("1e99999"), None);
    }
}
