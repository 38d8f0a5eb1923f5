//! Reads a struct with named fields. The compiler has checked its syntax already.

use proc_macro::{Delimiter, Span, TokenStream, TokenTree};

pub(crate) struct Struct {
    pub visibility: TokenStream,
    pub name: String,
    pub fields: Vec<Field>,
}

pub(crate) struct Field {
    pub name: String,
    /// The field's type.
    pub kind: TokenStream,
}

/// Where the input is wrong, and why.
type Refusal = (Span, &'static str);

impl Struct {
    pub fn parse(input: TokenStream) -> Result<Self, Refusal> {
        const SHAPE: &str = "`derive(Links)` needs a struct with named fields and no generics";
        let tokens = Vec::from_iter(input);
        let [
            visibility @ ..,
            TokenTree::Ident(keyword),
            TokenTree::Ident(name),
            TokenTree::Group(body),
        ] = without_attributes(&tokens)
        else {
            return Err((Span::call_site(), SHAPE));
        };
        if keyword.to_string() != "struct" || body.delimiter() != Delimiter::Brace {
            return Err((keyword.span(), SHAPE));
        }
        let fields = split_fields(&Vec::from_iter(body.stream()))?;
        let visibility = visibility.iter().cloned().collect();
        Ok(Self { visibility, name: name.to_string(), fields })
    }
}

impl Field {
    /// Reads `pub name: Type`.
    fn parse(tokens: &[TokenTree]) -> Option<Result<Self, Refusal>> {
        let colon = tokens.iter().position(|token| is_punctuation(token, ':'))?;
        let name = tokens[..colon].last()?;
        let kind = tokens[colon + 1..].iter().cloned().collect();
        let field = Self { name: name.to_string(), kind };
        let link = field.link_name();
        if link.is_ascii() && link.starts_with(|first: char| first.is_ascii_alphabetic()) {
            return Some(Ok(field));
        }
        let message = "a link's name must be ASCII and start with a letter, because it names \
                       environment variables";
        Some(Err((name.span(), message)))
    }

    /// What the names of the link's environment variables start with.
    pub fn link_name(&self) -> String {
        self.name.trim_start_matches("r#").to_ascii_uppercase()
    }
}

fn split_fields(tokens: &[TokenTree]) -> Result<Vec<Field>, Refusal> {
    // Angle brackets make no group, so a comma between them is told apart by counting.
    let mut depth = 0;
    let is_separator = |token: &TokenTree| {
        depth += i32::from(is_punctuation(token, '<')) - i32::from(is_punctuation(token, '>'));
        depth <= 0 && is_punctuation(token, ',')
    };
    tokens.split(is_separator).filter_map(Field::parse).collect()
}

fn without_attributes(mut tokens: &[TokenTree]) -> &[TokenTree] {
    while let [first, TokenTree::Group(_), rest @ ..] = tokens
        && is_punctuation(first, '#')
    {
        tokens = rest;
    }
    tokens
}

fn is_punctuation(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punctuation) if punctuation.as_char() == wanted)
}
