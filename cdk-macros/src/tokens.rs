//! Splitting macro input without a full Rust parser.

use proc_macro2::{Spacing, TokenStream, TokenTree};

/// Whether `token` is the punctuation `mark`.
pub fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

/// Whether `token` is `mark`, and the start of a longer operator such as `::` or `==`.
pub fn is_joined(token: &TokenTree, mark: char, next: Option<&TokenTree>) -> bool {
    matches!(token, TokenTree::Punct(punct)
        if punct.as_char() == mark && punct.spacing() == Spacing::Joint)
        && next.is_some_and(|next| is_mark(next, mark))
}

/// Splits at commas, except those inside `::<..>`. A trailing comma adds no piece.
pub fn split_at_commas(input: TokenStream) -> syn::Result<Vec<Vec<TokenTree>>> {
    let mut pieces = Vec::new();
    let mut piece: Vec<TokenTree> = Vec::new();
    let mut open_angles = 0;
    for token in input {
        let follows = |mark| piece.last().is_some_and(|last| is_mark(last, mark));
        let follows_path_separator =
            matches!(&piece[..], [.., first, second] if is_joined(first, ':', Some(second)));
        if is_mark(&token, '<') && (open_angles > 0 || follows_path_separator) {
            open_angles += 1;
        } else if is_mark(&token, '>') && open_angles > 0 && !follows('-') {
            open_angles -= 1;
        } else if is_mark(&token, ',') && open_angles == 0 {
            if piece.is_empty() {
                return Err(syn::Error::new(token.span(), "expected a value before this comma"));
            }
            pieces.push(std::mem::take(&mut piece));
            continue;
        }
        piece.push(token);
    }
    pieces.extend((!piece.is_empty()).then_some(piece));
    Ok(pieces)
}
