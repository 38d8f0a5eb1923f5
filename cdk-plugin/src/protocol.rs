//! The two versions of the provider protocol, and what each calls its methods.

/// A major version of the provider protocol. The provider chooses it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    /// Version 5, which the large cloud providers speak.
    V5,
    /// Version 6, which adds nested attributes.
    V6,
}

/// Declares each method by its name in version 6, and its name in version 5 if that differs.
macro_rules! methods {
    ($($name:ident $(= $in_v5:literal)?,)*) => {
        /// A method of the provider service. Only those in use are listed.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum Method { $($name),* }

        /// Each method with its names in versions 5 and 6.
        const NAMES: &[(Method, &str, &str)] =
            &[$((Method::$name, [$($in_v5,)? stringify!($name)][0], stringify!($name))),*];
    };
}

methods! {
    GetProviderSchema = "GetSchema",
    GetResourceIdentitySchemas,
    GetFunctions,
    CallFunction,
    ValidateProviderConfig = "PrepareProviderConfig",
    ValidateResourceConfig = "ValidateResourceTypeConfig",
    ValidateDataResourceConfig = "ValidateDataSourceConfig",
    ValidateEphemeralResourceConfig,
    ValidateActionConfig,
    ConfigureProvider = "Configure",
    UpgradeResourceState,
    ImportResourceState,
    ReadResource,
    ReadDataSource,
    PlanResourceChange,
    ApplyResourceChange,
    StopProvider = "Stop",
}

impl Protocol {
    /// The version with this number.
    pub fn from_number(number: u8) -> Option<Self> {
        [Self::V5, Self::V6].into_iter().find(|protocol| protocol.number() == number)
    }

    /// 5 or 6.
    pub fn number(self) -> u8 {
        match self {
            Self::V5 => 5,
            Self::V6 => 6,
        }
    }

    /// The gRPC path of a method, such as `/tfplugin5.Provider/GetSchema`.
    pub fn path(self, method: Method) -> String {
        let (_, name) = self.names().find(|(it, _)| *it == method).expect("every method is named");
        format!("{}{name}", self.service())
    }

    /// The method at a gRPC path, if [`Method`] lists it.
    pub fn method(self, path: &str) -> Option<Method> {
        let name = path.strip_prefix(self.service())?;
        self.names().find(|(_, it)| *it == name).map(|(method, _)| method)
    }

    /// How the paths of the provider service start. The engine also calls services of its plugin
    /// library, which a provider need not have.
    pub fn service(self) -> &'static str {
        match self {
            Self::V5 => "/tfplugin5.Provider/",
            Self::V6 => "/tfplugin6.Provider/",
        }
    }

    fn names(self) -> impl Iterator<Item = (Method, &'static str)> {
        NAMES.iter().map(move |&(method, v5, v6)| match self {
            Self::V5 => (method, v5),
            Self::V6 => (method, v6),
        })
    }
}
