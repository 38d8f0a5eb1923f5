//! A struct and its `#[resource(..)]` options, read and checked.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Attribute, Data, DeriveInput, Error, Fields, GenericArgument, LitInt, LitStr};
use syn::{PathArguments, Result, Token, Type};

/// Which derive it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Resource,
    DataSource,
    Provider,
    PlainValue,
}

impl Kind {
    /// The options of the struct.
    pub fn options(self) -> &'static str {
        match self {
            Self::Resource => "name provider version",
            Self::DataSource => "name provider",
            Self::Provider => "name",
            Self::PlainValue => "",
        }
    }

    fn field_options(self) -> &'static str {
        match self {
            Self::Resource => "rename default sensitive validate nested replace write_only",
            Self::DataSource => "rename default sensitive validate nested",
            Self::Provider => "rename default sensitive validate nested skip",
            Self::PlainValue => {
                "rename default sensitive validate nested replace stable changes_with"
            }
        }
    }

    /// The arguments that Terraform itself reads in such a block.
    fn reserved_names(self) -> &'static str {
        match self {
            Self::Resource | Self::DataSource => {
                "connection count depends_on for_each lifecycle locals provider provisioner"
            }
            Self::Provider => "alias count depends_on for_each lifecycle locals source version",
            Self::PlainValue => "",
        }
    }
}

/// The content of `#[resource(..)]`, and of the doc comment.
#[derive(Default)]
pub struct Options {
    pub description: String,
    /// From `name` or `rename`.
    pub name: Option<String>,
    pub provider: Option<Type>,
    pub version: u32,
    pub default: Option<TokenStream>,
    pub validate: Option<TokenStream>,
    /// Empty for `stable`.
    pub changes_with: Option<Vec<String>>,
    pub sensitive: bool,
    pub write_only: bool,
    pub replace: bool,
    pub nested: bool,
    pub skip: bool,
}

impl Options {
    /// `allowed` has the names of the options that fit this place, between spaces.
    pub fn parse(attributes: &[Attribute], allowed: &str) -> Result<Self> {
        let mut options = Self { description: description(attributes), ..Self::default() };
        for attribute in attributes.iter().filter(|it| it.path().is_ident("resource")) {
            attribute.parse_nested_meta(|option| {
                let key = option.path.to_token_stream().to_string();
                if !allowed.split(' ').any(|name| name == key) {
                    return Err(option.error(match allowed {
                        "" => "no option fits here".into(),
                        _ => format!("expected one of: {}", allowed.replace(' ', ", ")),
                    }));
                }
                options.read(&key, option.input)
            })?;
        }
        Ok(options)
    }

    fn read(&mut self, key: &str, input: ParseStream<'_>) -> Result<()> {
        let value = || input.parse::<Token![=]>().map(|_| input);
        match key {
            "name" | "rename" => self.name = Some(value()?.parse::<LitStr>()?.value()),
            "provider" => self.provider = Some(value()?.parse()?),
            "version" => self.version = value()?.parse::<LitInt>()?.base10_parse()?,
            "validate" => self.validate = Some(expression(value()?)?),
            "default" if !input.peek(Token![=]) => {
                self.default = Some(quote!(::core::default::Default::default()));
            }
            "default" => {
                let value = expression(value()?)?;
                let is_text = syn::parse2::<LitStr>(value.clone()).is_ok();
                self.default = Some(if is_text { quote!(#value.into()) } else { value });
            }
            "changes_with" => {
                let list;
                syn::parenthesized!(list in input);
                let names = list.parse_terminated(Ident::parse_any, Token![,])?;
                self.changes_with = Some(names.iter().map(|it| it.unraw().to_string()).collect());
            }
            "stable" => self.changes_with = Some(Vec::new()),
            "sensitive" => self.sensitive = true,
            "write_only" => self.write_only = true,
            "replace" => self.replace = true,
            "nested" => self.nested = true,
            "skip" => self.skip = true,
            _ => unreachable!("each allowed option is read"),
        }
        Ok(())
    }
}

/// The tokens up to the next comma. Parsing them would need all of `syn`.
fn expression(input: ParseStream<'_>) -> Result<TokenStream> {
    let mut tokens = TokenStream::from(input.parse::<TokenTree>()?);
    while !input.is_empty() && !input.peek(Token![,]) {
        tokens.extend([input.parse::<TokenTree>()?]);
    }
    Ok(tokens)
}

fn description(attributes: &[Attribute]) -> String {
    let line = |attribute: &Attribute| {
        let doc = attribute.meta.require_name_value().ok().filter(|it| it.path.is_ident("doc"))?;
        let text = syn::parse2::<LitStr>(doc.value.to_token_stream()).ok()?.value();
        Some(text.strip_prefix(' ').unwrap_or(&text).to_owned())
    };
    Vec::from_iter(attributes.iter().filter_map(line)).join("\n")
}

pub struct Field<'a> {
    pub ident: &'a Ident,
    /// Its name in Terraform.
    pub name: String,
    pub ty: &'a Type,
    /// The `T` of an `Option<T>`.
    pub inside_option: Option<&'a Type>,
    pub options: Options,
}

impl<'a> Field<'a> {
    pub fn is_required(&self) -> bool {
        self.inside_option.is_none() && self.options.default.is_none()
    }

    pub fn all(kind: Kind, input: &'a DeriveInput) -> Result<Vec<Self>> {
        let fields = match &input.data {
            Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => &data.fields,
            _ => return Err(Error::new(input.ident.span(), "expected a struct with named fields")),
        };
        let mut all: Vec<Self> = Vec::new();
        for field in fields {
            let field = Self::new(kind, field)?;
            let is_repeated = all.iter().any(|other| other.name == field.name);
            match field.problem(kind).or(is_repeated.then_some("this name is used twice")) {
                Some(problem) => return Err(Error::new(field.ident.span(), problem)),
                None => all.push(field),
            }
        }
        Ok(all)
    }

    fn new(kind: Kind, field: &'a syn::Field) -> Result<Self> {
        let ident = field.ident.as_ref().expect("the fields are named");
        let mut options = Options::parse(&field.attrs, kind.field_options())?;
        let name = options.name.take().unwrap_or_else(|| ident.unraw().to_string());
        if name == "id" && kind == Kind::PlainValue {
            // Otherwise each update would replace whatever is built on this object.
            options.changes_with.get_or_insert_default();
        }
        Ok(Self { ident, name, ty: &field.ty, inside_option: inside_option(&field.ty), options })
    }

    fn problem(&self, kind: Kind) -> Option<&'static str> {
        let (options, is_option) = (&self.options, self.inside_option.is_some());
        Some(if options.skip {
            return None;
        } else if !is_terraform_name(&self.name) {
            "a name in Terraform has only a to z, digits and `_`; give it a `rename`"
        } else if kind.reserved_names().split(' ').any(|name| name == self.name) {
            "Terraform keeps this name for itself; choose another"
        } else if is_option && options.default.is_some() {
            "a field with a default always has a value, so it cannot be an `Option`"
        } else if options.write_only && !is_option {
            "a write-only field must be an `Option`, because `read` and `delete` do not get it"
        } else if options.write_only && options.replace {
            "no change of a write-only field can be seen; put `replace` on a field beside it, such \
             as `password_version`"
        } else {
            return None;
        })
    }
}

pub fn is_terraform_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'_')
}

fn inside_option(ty: &Type) -> Option<&Type> {
    let path = match ty {
        // A type that a `macro_rules!` has passed on.
        Type::Group(group) => return inside_option(&group.elem),
        Type::Path(path) => &path.path,
        _ => return None,
    };
    let last = path.segments.last().filter(|last| last.ident == "Option")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    let GenericArgument::Type(inner) = arguments.args.first()? else { return None };
    Some(inner)
}
