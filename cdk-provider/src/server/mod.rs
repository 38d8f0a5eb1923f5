//! Being a provider, when the engine has started the program.
//!
//! This happens before `main`, which would synthesize, and which may need arguments and files that
//! the engine's run does not have.
//!
//! | File | Job |
//! |---|---|
//! | `service` | The answer to each call |
//! | `schema`, `wire` | Types and values in the protocol's form |
//! | `log` | Where `println!` goes |

mod log;
mod schema;
mod service;
mod wire;

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::{env, process};

use cdk_plugin::Protocol;
use cdk_plugin::grpc::{Call, Status};
use cdk_plugin::handshake::{CLIENT_CERTIFICATE, MAGIC_COOKIE};
use cdk_plugin::server::Listener;
use cdk_project::own_providers::{self, Catalog, FILE_PREFIX, PROVIDER_VARIABLE, Types};

use self::service::Service;
use crate::{interrupt, registry};

/// That of a main thread, since the user's code was tried on one.
const STACK_SIZE: usize = 8 << 20;

// SAFETY: these sections list functions that the system calls before `main`, once the C library is
// ready. Ours takes no argument, and uses nothing that Rust's own start-up provides.
#[used]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs"))]
#[cfg_attr(all(unix, not(target_os = "macos")), unsafe(link_section = ".init_array"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
static HOOK: extern "C" fn() = before_main;

extern "C" fn before_main() {
    let _ = own_providers::LIST_TYPES.set(types_for_synthesis);
    // The cookie alone is not enough: whatever another provider runs inherits that.
    let is_plugin = env::var_os(MAGIC_COOKIE.0).is_some_and(|it| it == MAGIC_COOKIE.1);
    let from_launcher = || env::var(PROVIDER_VARIABLE).ok().map(|name| (name, true));
    let from_file = || name_in_file_name().map(|name| (name, false));
    let Some((name, is_launched)) = is_plugin.then(|| from_launcher().or_else(from_file)).flatten()
    else {
        return;
    };
    if let Err(error) = serve(&name, is_launched) {
        // The engine shows a first line that is no handshake.
        println!("{}", error.to_string().replace('\n', " "));
        process::exit(1);
    }
    process::exit(0);
}

fn types_for_synthesis() -> cdk_project::Result<Types> {
    match registry::ENTRIES.first() {
        Some(entry) if !cfg!(unix) => Err(cdk_project::Error::fixable(
            entry.place.0.as_ref(),
            "on this system, a program cannot serve its own resources",
            "run it under WSL\n\
             or move the types to a package of their own, and make a provider of that with \
             `cargo cdktf provider build`",
        )),
        _ => registry::resource_types(),
    }
}

/// The `NAME` of a program that is called `terraform-provider-NAME`, or is started through a link
/// of that name. A version or an extension may follow.
fn name_in_file_name() -> Option<String> {
    let name_in = |path: PathBuf| {
        let rest = path.file_name()?.to_str()?.strip_prefix(FILE_PREFIX)?;
        rest.split(['_', '.']).next().map(str::to_owned)
    };
    env::args_os().take(1).map(PathBuf::from).chain(env::current_exe()).find_map(name_in)
}

/// Serves the provider `name` until the engine is done with it.
fn serve(name: &str, is_launched: bool) -> Result<(), Box<dyn std::error::Error>> {
    let certificate = env::var(CLIENT_CERTIFICATE).ok().filter(|text| !text.is_empty());
    for variable in [CLIENT_CERTIFICATE, PROVIDER_VARIABLE, MAGIC_COOKIE.0] {
        // SAFETY: there is no other thread yet. What the user's code runs must not inherit these.
        unsafe { env::remove_var(variable) };
    }
    let is_present = registry::resource_types()?.contains_key(name);
    let former = match is_launched {
        true => {
            let program = env::current_exe()?.canonicalize()?;
            Catalog::read(program.parent().unwrap_or(&program))?.former.remove(name)
        }
        false => None,
    };
    if !is_present && former.is_none() {
        return Err(format!("this program has no provider `{name}`").into());
    }
    let service = Arc::new(Service::new(name, former.unwrap_or_default()));

    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().thread_stack_size(STACK_SIZE).build()?;
    let log = runtime.block_on(async {
        catch_signals()?;
        let listener = Listener::bind(certificate.as_deref()).await?;
        writeln!(std::io::stdout(), "{}", listener.handshake(Protocol::V6))?;
        let log = log::Log::start()?;
        let connection = listener.accept().await?;
        connection.serve(|call| drop(tokio::spawn(answer(service.clone(), call)))).await;
        Ok::<_, std::io::Error>(log)
    })?;
    // If the engine was killed, calls may still be running. Dropping the runtime waits for them.
    interrupt().raise();
    drop(runtime);
    log.finish();
    Ok(())
}

async fn answer(service: Arc<Service>, mut call: Call) {
    let outcome = async {
        let request = call.request().await?;
        let method = Protocol::V6.method(call.path()).ok_or_else(Status::unimplemented)?;
        let answer = tokio::task::spawn_blocking(move || service.answer(method, &request)).await;
        call.send(&answer.map_err(|_| Status::internal("the provider has panicked"))??);
        Ok(())
    };
    let outcome = outcome.await;
    call.finish(outcome);
}

/// A terminal or a CI job signals the engine and its providers together. We must live on, to return
/// what the running calls have made.
#[cfg(unix)]
fn catch_signals() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    // A write to a closed socket must only fail. Rust's own start-up sees to that for `main`.
    drop(signal(SignalKind::pipe())?);
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let mut signals = signal(kind)?;
        tokio::spawn(async move { signals.recv().await.map(|()| interrupt().raise()) });
    }
    Ok(())
}

#[cfg(windows)]
fn catch_signals() -> std::io::Result<()> {
    let mut signals = tokio::signal::windows::ctrl_c()?;
    tokio::spawn(async move {
        while signals.recv().await.is_some() {
            interrupt().raise();
        }
    });
    Ok(())
}
