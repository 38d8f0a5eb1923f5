//! Answering the engine, or passing its calls on.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use cdk_plugin::client::Provider;
use cdk_plugin::grpc::{self, Call, Status};
use cdk_plugin::schema::Schema;
use cdk_plugin::{Bytes, Method};
use tokio::net::UnixStream;
use tokio::sync::OnceCell;
use tokio::task::JoinSet;

use super::pool::{Instance, Pool};

/// One provider, as one run of the engine sees it.
pub struct Route {
    pub pool: Rc<Pool>,
    /// Cut down to the types in use.
    pub schema: Schema,
    pub has_successor: bool,
}

impl Route {
    /// Serves one connection, which to the engine is one instance of the provider.
    pub async fn serve(self: Rc<Self>, stream: UnixStream) {
        let (own, has_own, settings) = Default::default();
        let must_be_asked = self.schema.must_be_asked();
        let connection = Rc::new(Connection { route: self, must_be_asked, own, has_own, settings });
        let mut calls = JoinSet::new();
        // An error means that the engine has gone.
        let _ = grpc::serve(stream, |call| {
            while calls.try_join_next().is_some() {}
            calls.spawn_local(connection.clone().answer(call));
        })
        .await;
        calls.shutdown().await;
    }
}

struct Connection {
    route: Rc<Route>,
    must_be_asked: bool,
    /// Its process, from the first call that a borrowed one cannot answer.
    own: OnceCell<Rc<Instance>>,
    /// Whether it has its own process, or is waiting for it.
    has_own: Cell<bool>,
    /// The request with which it had its settings validated.
    settings: RefCell<Option<Bytes>>,
}

impl Connection {
    async fn answer(self: Rc<Self>, mut call: Call) {
        if call.path().starts_with(self.route.schema.protocol.service()) {
            let outcome = self.dispatch(&mut call).await;
            call.finish(outcome);
        } else {
            // These are the plugin library's streams. While they are open, the engine does not
            // close a connection as idle, which would lose its configuration.
            call.cancelled().await;
        }
    }

    async fn dispatch(&self, call: &mut Call) -> Result<(), Status> {
        use Method::*;

        let Route { pool, schema, .. } = &*self.route;
        let (method, request) = (schema.protocol.method(call.path()), call.request().await?);
        let is_configured = || self.own.get().is_some_and(|own| own.is_configured.get());
        match method {
            Some(GetProviderSchema) => call.send(&schema.types),
            Some(GetResourceIdentitySchemas) => call.send(&schema.identities),
            Some(StopProvider) if !self.has_own.get() => call.send(&[]),
            Some(
                ValidateProviderConfig
                | ValidateResourceConfig
                | ValidateDataResourceConfig
                | ValidateEphemeralResourceConfig
                | ValidateActionConfig
                | GetFunctions
                | CallFunction,
            ) if !self.has_own.get() => {
                pool.borrow(async |spare| {
                    if method == Some(ValidateProviderConfig) {
                        self.settings.replace(Some(request.clone()));
                        spare.validated.replace(Some(request.clone()));
                    }
                    self.pass_on(spare, call, &request).await
                })
                .await?;
            }
            // This would be a connection that the engine has opened again. A new process would fall
            // back on whatever account its environment names.
            Some(ReadResource | ReadDataSource | PlanResourceChange | ApplyResourceChange)
                if !is_configured() =>
            {
                return Err(Status::internal("the connection to the configured provider was lost"));
            }
            _ => {
                self.has_own.set(true);
                let own = self.own.get_or_try_init(|| self.take_process()).await?;
                if method == Some(ConfigureProvider) {
                    own.is_configured.set(true);
                }
                self.pass_on(own, call, &request).await?;
                if method == Some(ConfigureProvider) && self.route.has_successor {
                    pool.keep_one_ready();
                }
            }
        }
        Ok(())
    }

    /// A process of its own, which like the engine's has last validated this connection's settings.
    async fn take_process(&self) -> Result<Rc<Instance>, Status> {
        let instance = self.route.pool.take().await;
        let provider = self.prepare(&instance).await?;
        let settings = self.settings.take();
        if let Some(settings) = settings.filter(|it| instance.validated.take().as_ref() != Some(it))
        {
            let path = provider.protocol().path(Method::ValidateProviderConfig);
            if let Err(status) = provider.channel().ask(&path, &settings).await {
                return Err(provider.explain(status).await);
            }
        }
        Ok(instance)
    }

    async fn prepare<'a>(&self, instance: &'a Instance) -> Result<&'a Provider, Status> {
        if self.must_be_asked {
            instance.ask_for_schema().await?;
        }
        instance.provider().await
    }

    async fn pass_on(&self, to: &Instance, call: &mut Call, request: &[u8]) -> Result<(), Status> {
        let provider = self.prepare(to).await?;
        let relay = async {
            let mut answers = provider.channel().call(call.path(), request).await?;
            loop {
                let answer = tokio::select! {
                    answer = answers.next() => answer?,
                    () = call.cancelled() => None,
                };
                let Some(answer) = answer else { return Ok(()) };
                call.send(&answer);
            }
        };
        match relay.await {
            Ok(()) => Ok(()),
            Err(status) => Err(provider.explain(status).await),
        }
    }
}
