//! One call of the user's code: what it can reach, and catching its panic.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use crate::value::{Data, Field};
use crate::{Error, Result, secrets};

/// A value of the struct that derives `Provider`.
pub type Settings = Arc<dyn Any + Send + Sync>;

/// The call that this thread is in.
struct Call {
    settings: Option<Settings>,
    /// The struct whose method was called.
    owner: Option<TypeId>,
    checkpoint: Option<Data>,
}

thread_local! {
    static CALL: RefCell<Option<Call>> = const { RefCell::new(None) };
    static LAST_PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

const OUTSIDE: &str = "only the thread that runs a resource's method can do this; in a test, use \
                       `cdk_provider::testing::Harness`";

/// Runs `code`, and makes an error of its panic.
pub fn run<T>(settings: Option<&Settings>, code: impl FnOnce() -> Result<T>) -> Result<T> {
    run_with_checkpoint(settings, None, code).0
}

/// Like [`run`], and also returns the outputs of the last checkpoint of `owner`.
pub fn run_with_checkpoint<T>(
    settings: Option<&Settings>,
    owner: Option<TypeId>,
    code: impl FnOnce() -> Result<T>,
) -> (Result<T>, Option<Data>) {
    let outer = CALL.replace(Some(Call { settings: settings.cloned(), owner, checkpoint: None }));
    let result = panic::catch_unwind(AssertUnwindSafe(code)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("with no message");
        Err(Error::own(format_args!("the code panicked: {text}")).located(LAST_PANIC.take()))
    });
    (result, CALL.replace(outer).and_then(|call| call.checkpoint))
}

/// Notes where this thread has panicked, which only a panic hook learns.
pub fn note_panic(location: Option<String>) {
    LAST_PANIC.set(location);
}

#[track_caller]
pub fn provider<P: Any + Send + Sync>() -> Arc<P> {
    let settings = CALL.with_borrow(|call| call.as_ref().map(|call| call.settings.clone()));
    let settings = settings
        .expect(OUTSIDE)
        .expect("`validate` and `upgrade` run before the provider has its settings");
    settings.downcast().expect("a resource can reach only the settings of its own provider")
}

#[track_caller]
pub fn checkpoint(owner: TypeId, fields: &'static [Field], outputs: Data) {
    secrets::learn(fields, &outputs);
    let record = |call: &mut Call| {
        // One resource's `create` may call another's, whose state is not the one to keep.
        if call.owner == Some(owner) {
            call.checkpoint = Some(outputs);
        }
    };
    CALL.with_borrow_mut(|call| call.as_mut().map(record)).expect(OUTSIDE);
}
