//! The answer to each of the engine's calls. Every diagnostic is made here, without secrets.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use cdk_plugin::Method;
use cdk_plugin::grpc::Status;
use cdk_plugin::server::messages::*;
use cdk_project::Problem;
use cdk_project::own_providers::advice_on_missing_type;
use prost::Message;

use super::schema;
use super::wire::{decode, encode};
use crate::call::{self, Settings};
use crate::registry::{DataSourceType, ENTRIES, Kind, ProviderType, ResourceType, Signature};
use crate::steps::{self, Applied, Plan};
use crate::value::Data;
use crate::{DefaultProvider, Error, Provider, Result, interrupt, secrets};

/// One provider, for the life of its process.
pub struct Service {
    provider: &'static ProviderType,
    resources: BTreeMap<&'static str, &'static ResourceType>,
    data_sources: BTreeMap<&'static str, &'static DataSourceType>,
    /// The resource types that have left the program.
    former: BTreeSet<String>,
    /// Empty if they come from a resource that is not applied yet.
    settings: OnceLock<Settings>,
}

type Answer<T> = Result<T, Status>;

impl Service {
    pub fn new(name: &str, former: BTreeSet<String>) -> Self {
        let (resources, data_sources, settings) = Default::default();
        let provider = DefaultProvider::TYPE;
        let mut service = Self { provider, resources, data_sources, former, settings };
        for entry in ENTRIES.iter().filter(|entry| entry.provider.schema.name == name) {
            service.provider = entry.provider;
            match &entry.kind {
                Kind::Resource(it) => service.resources.extend([(it.signature.type_name, it)]),
                Kind::DataSource(it) => service.data_sources.extend([(it.signature.type_name, it)]),
                Kind::Provider => {}
            }
        }
        service
    }

    /// This blocks while the user's code runs.
    pub fn answer(&self, method: Method, request: &[u8]) -> Answer<Vec<u8>> {
        fn with<Q: Message + Default, A: Message>(
            service: &Service,
            request: &[u8],
            answer: fn(&Service, Q) -> Answer<A>,
        ) -> Answer<Vec<u8>> {
            Ok(answer(service, Q::decode(request).map_err(Status::internal)?)?.encode_to_vec())
        }
        match method {
            Method::GetProviderSchema => Ok(self.schema().encode_to_vec()),
            Method::ValidateProviderConfig => with(self, request, Self::validate_provider),
            Method::ConfigureProvider => with(self, request, Self::configure),
            Method::ValidateResourceConfig => with(self, request, Self::validate_resource),
            Method::UpgradeResourceState => with(self, request, Self::upgrade),
            Method::ReadResource => with(self, request, Self::read),
            Method::PlanResourceChange => with(self, request, Self::plan),
            Method::ApplyResourceChange => with(self, request, Self::apply),
            Method::ImportResourceState => with(self, request, Self::import),
            Method::ValidateDataResourceConfig => with(self, request, Self::validate_data_source),
            Method::ReadDataSource => with(self, request, Self::read_data_source),
            Method::StopProvider => {
                interrupt().raise();
                Ok(Vec::new())
            }
            Method::GetResourceIdentitySchemas | Method::GetFunctions => Ok(Vec::new()),
            _ => Err(Status::unimplemented()),
        }
    }

    fn schema(&self) -> SchemaResponse {
        let entry = |it: &Signature| (it.type_name.to_owned(), schema::of_type(it));
        let former = self.former.iter().map(|name| (name.clone(), schema::of_former_type()));
        let resources = self.resources.values().map(|it| entry(it.signature));
        SchemaResponse {
            provider: Some(schema::of_provider(self.provider.description, self.provider.fields)),
            resource_schemas: former.chain(resources).collect(),
            data_source_schemas: self.data_sources.values().map(|it| entry(it.signature)).collect(),
            server_capabilities: Some(ServerCapabilities {
                plan_destroy: true,
                get_provider_schema_optional: true,
            }),
        }
    }

    fn validate_provider(&self, request: ValidateProviderRequest) -> Answer<StateResponse> {
        let config = decode(request.config, &[self.provider.fields])?;
        let errors = steps::validate(self.provider.fields, |_| Ok(()), &config);
        Ok(StateResponse { state: None, diagnostics: report("Invalid provider setting", errors) })
    }

    fn configure(&self, request: ConfigureRequest) -> Answer<DiagnosticsResponse> {
        let ProviderType { fields, settings, .. } = *self.provider;
        let config = decode(request.config, &[fields])?;
        let configure = || {
            let config = steps::complete(fields, &config)?;
            if config.is_wholly_known() {
                let settings = call::run(None, || settings(&config))?;
                self.settings.set(settings).map_err(|_| Error::own("it is configured already"))?;
            }
            Ok(())
        };
        let diagnostics = report("Cannot configure the provider", configure().err());
        Ok(DiagnosticsResponse { diagnostics })
    }

    fn validate_resource(&self, request: ValidateResourceRequest) -> Answer<DiagnosticsResponse> {
        let ResourceType { signature, validate, .. } = *self.resource(&request.type_name)?;
        let config = decode_for(signature, request.config)?;
        let mut errors = steps::validate(signature.arguments, validate, &config);
        if !request.client_capabilities.is_some_and(|it| it.write_only_attributes_allowed) {
            let write_only = signature.arguments.iter().filter(|it| it.write_only);
            errors.extend(write_only.filter(|it| !config.get(it.name).is_null()).map(|it| {
                Error::own("a write-only argument needs Terraform or OpenTofu 1.11 or later")
                    .in_argument(it.name)
            }));
        }
        let diagnostics = report(&format!("Invalid {}", request.type_name), errors);
        Ok(DiagnosticsResponse { diagnostics })
    }

    fn upgrade(&self, request: UpgradeRequest) -> Answer<StateResponse> {
        let UpgradeRequest { type_name, version, raw_state } = request;
        let state = match self.resources.get(&*type_name) {
            Some(resource) => {
                let version = version.try_into().map_err(Status::internal)?;
                resource.load(version, &raw_state.unwrap_or_default().json)
            }
            None => Err(Error::own(Problem::new(
                format_args!("the program no longer has the type `{type_name}`"),
                advice_on_missing_type(&type_name),
            ))),
        };
        Ok(state_response(&format!("Cannot open the state of {type_name}"), state))
    }

    fn read(&self, request: ValueRequest) -> Answer<StateResponse> {
        let resource = self.resource(&request.type_name)?;
        let Some(settings) = self.settings.get() else {
            let warning = Diagnostic {
                severity: Diagnostic::WARNING,
                summary: format!("No {} was checked for drift", request.type_name),
                detail: "Its provider's settings are not known until the apply.".into(),
                attribute: None,
            };
            return Ok(StateResponse { state: request.value, diagnostics: vec![warning] });
        };
        let prior = decode_for(resource.signature, request.value)?;
        let refreshed = resource.refresh(settings, &prior);
        let mut response = state_response(&format!("Cannot read {}", request.type_name), refreshed);
        // With no state, the answer would say that the object is gone.
        response.state = response.state.or_else(|| encode(&prior));
        Ok(response)
    }

    fn plan(&self, request: ChangeRequest) -> Answer<PlanResponse> {
        let resource = self.resource(&request.type_name)?;
        let prior = decode_for(resource.signature, request.prior_state)?;
        Ok(match resource.plan(&prior, &decode_for(resource.signature, request.config)?) {
            Ok(Plan { state, replacing }) => PlanResponse {
                planned_state: encode(&state),
                requires_replace: replacing.into_iter().map(AttributePath::of).collect(),
                private: version_mark(resource),
                diagnostics: Vec::new(),
            },
            Err(error) => PlanResponse {
                diagnostics: report(&format!("Cannot plan {}", request.type_name), [error]),
                ..PlanResponse::default()
            },
        })
    }

    fn apply(&self, request: ChangeRequest) -> Answer<ApplyResponse> {
        let resource = self.resource(&request.type_name)?;
        // The engine upgrades a state when it plans, and not when it applies a saved plan.
        if !request.private.is_empty() && request.private != version_mark(resource) {
            let error = Error::own(Problem::new(
                "the plan was made with another `version` of the struct",
                "make a new plan",
            ));
            let diagnostics = report(&format!("Cannot change {}", request.type_name), [error]);
            // With no state in the answer, the engine keeps the one that it has.
            return Ok(ApplyResponse { new_state: None, diagnostics });
        }
        let decode = |value| decode_for(resource.signature, value);
        let (prior, planned) = (decode(request.prior_state)?, decode(request.planned_state)?);
        let verb = match (&prior, &planned) {
            (Data::Null, _) => "create",
            (_, Data::Null) => "delete",
            _ => "update",
        };
        let Applied { state, error } = match self.settings() {
            Ok(settings) => resource.apply(settings, &prior, &planned, &decode(request.config)?),
            Err(error) => Applied { state: prior, error: Some(error) },
        };
        let diagnostics = report(&format!("Cannot {verb} {}", request.type_name), error);
        Ok(ApplyResponse { new_state: encode(&state), diagnostics })
    }

    fn import(&self, ImportRequest { type_name, id }: ImportRequest) -> Answer<ImportResponse> {
        let resource = self.resource(&type_name)?;
        let state = self.settings().and_then(|settings| resource.adopt(settings, &id));
        let StateResponse { state, diagnostics } =
            state_response(&format!("Cannot import {type_name}"), state);
        let imported = state.is_some().then_some(ImportedResource { type_name, state });
        Ok(ImportResponse { imported_resources: Vec::from_iter(imported), diagnostics })
    }

    fn validate_data_source(&self, request: ValueRequest) -> Answer<DiagnosticsResponse> {
        let DataSourceType { signature, validate, .. } = *self.data_source(&request.type_name)?;
        let config = decode_for(signature, request.value)?;
        let errors = steps::validate(signature.arguments, validate, &config);
        let diagnostics = report(&format!("Invalid {}", request.type_name), errors);
        Ok(DiagnosticsResponse { diagnostics })
    }

    fn read_data_source(&self, request: ValueRequest) -> Answer<StateResponse> {
        let source = self.data_source(&request.type_name)?;
        let config = decode_for(source.signature, request.value)?;
        let state = self.settings().and_then(|settings| source.look_up(settings, &config));
        Ok(state_response(&format!("Cannot read {}", request.type_name), state))
    }

    fn settings(&self) -> Result<&Settings> {
        self.settings.get().ok_or_else(|| {
            Error::own(Problem::new(
                "the settings of its provider are not known until the apply",
                "deploy the resources that they come from first\n\
                 or give a data source a `depends_on` those resources",
            ))
        })
    }

    fn resource(&self, name: &str) -> Answer<&'static ResourceType> {
        self.resources.get(name).copied().ok_or_else(|| unknown_type(name))
    }

    fn data_source(&self, name: &str) -> Answer<&'static DataSourceType> {
        self.data_sources.get(name).copied().ok_or_else(|| unknown_type(name))
    }
}

fn unknown_type(name: &str) -> Status {
    Status::internal(format_args!("the program has no type `{name}`"))
}

fn decode_for(signature: &Signature, value: Option<DynamicValue>) -> Answer<Data> {
    decode(value, &[signature.arguments, signature.outputs])
}

fn state_response(summary: &str, state: Result<Data>) -> StateResponse {
    let encoded = state.as_ref().ok().and_then(encode);
    StateResponse { state: encoded, diagnostics: report(summary, state.err()) }
}

fn report(summary: &str, errors: impl IntoIterator<Item = Error>) -> Vec<Diagnostic> {
    let diagnostic = |error: Error| Diagnostic {
        severity: Diagnostic::ERROR,
        summary: summary.into(),
        detail: secrets::hide(&error.to_string()),
        attribute: error.argument().map(AttributePath::of),
    };
    errors.into_iter().map(diagnostic).collect()
}

/// What a plan keeps of the struct that made it.
fn version_mark(resource: &ResourceType) -> Vec<u8> {
    resource.signature.version.to_string().into_bytes()
}
