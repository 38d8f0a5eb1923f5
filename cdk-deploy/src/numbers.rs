//! Reading the engine's JSON without rounding a whole number.
//!
//! `serde_json` keeps every digit only with its feature `arbitrary_precision`. The command line has
//! that on. A library must not ask for it, because it changes how the rest of a program parses. So
//! without it, a whole number beyond 64 bits becomes the string of its digits.

use cdk_engine::printed;
use serde::de::DeserializeOwned;
use serde_json::Number;

/// The first JSON object that the engine `printed`, if it is a `T`. The parser's error is dropped,
/// since it may quote a value.
pub fn parse_first<T: DeserializeOwned>(printed: &[u8]) -> Option<T> {
    let (json, quoted) = (printed::from_first_object(printed), &mut Vec::new());
    let json = if is_exact(b"18446744073709551617") { json } else { quote_long(json, quoted) };
    serde_json::Deserializer::from_slice(json).into_iter().next()?.ok()
}

fn is_exact(digits: &[u8]) -> bool {
    serde_json::from_slice::<Number>(digits).is_ok_and(|it| it.to_string().as_bytes() == digits)
}

/// Copies `json` to `out`, with quotes around each whole number that would be rounded.
fn quote_long<'a>(json: &[u8], out: &'a mut Vec<u8>) -> &'a [u8] {
    let (mut index, mut copied, mut is_in_string) = (0, 0, false);
    while let Some(byte) = json.get(index) {
        let start = index;
        index += 1;
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' => index += 1,
            b'-' | b'0'..=b'9' if !is_in_string => {
                let is_part = |byte: &&u8| byte.is_ascii_digit() || b".eE+-".contains(byte);
                index += json[index..].iter().take_while(is_part).count();
                let number = &json[start..index];
                let is_whole = number[1..].iter().all(u8::is_ascii_digit);
                if number.len() > 18 && is_whole && !is_exact(number) {
                    out.extend([&json[copied..start], b"\"", number, b"\""].concat());
                    copied = index;
                }
            }
            _ => {}
        }
    }
    out.extend(&json[copied..]);
    out
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn no_digit_of_a_whole_number_is_lost_with_or_without_the_feature() {
        let long = "-123456789012345678901234567890";
        let json = format!(r#"{{"a": [{long}, 18446744073709551615, 0.5], "b": "\" {long}"}}"#);
        let value: Value = parse_first(json.as_bytes()).unwrap();
        assert_eq!(value["a"][0].to_string().trim_matches('"'), long);
        assert_eq!((value["a"][1].as_u64(), value["a"][2].as_f64()), (Some(u64::MAX), Some(0.5)));
        assert_eq!(value["b"], format!("\" {long}"));
    }
}
