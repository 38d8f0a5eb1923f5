//! What a service and a function have in common: a role, a firewall and an environment, which
//! links fill in.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use cdk_core::prelude::*;
use cdk_link::variable;

use crate::firewall::Endpoint;
use crate::{Firewall, Link, RoleRef};

pub(crate) struct Workload {
    pub scope: Scope,
    pub role: RoleRef,
    /// A function outside any VPC has none.
    pub firewall: Option<Firewall>,
    variables: RefCell<BTreeMap<String, Expr<String>>>,
    /// The names of all variables, also of those whose values the platform fills in.
    taken: RefCell<BTreeSet<String>>,
    reached: RefCell<Vec<Rc<Endpoint>>>,
}

impl Workload {
    pub fn new(scope: &Scope, role: RoleRef, firewall: Option<Firewall>) -> Self {
        let (variables, taken, reached) = Default::default();
        Self { scope: scope.clone(), role, firewall, variables, taken, reached }
    }

    /// Makes the resource that runs the code wait for its permissions and its firewall rules, also
    /// for those of later links.
    #[track_caller]
    pub fn ready_before<B: cdk_core::ElementBuilder>(&self, mut runner: B) -> B {
        if let Some(firewall) = &self.firewall {
            runner = runner.depends_on(&firewall.scope());
        }
        runner.depends_on(&self.role.scope()).depends_on(&self.scope.scope("links"))
    }

    #[track_caller]
    pub fn link(&self, name: &str, link: Link) {
        for (ending, value) in &link.variables {
            self.set_variable(&variable::of(name, ending), value.clone());
        }
        if let Some(endpoint) = &link.endpoint {
            self.reach(name, endpoint);
        }
        self.role.link(link);
    }

    #[track_caller]
    fn reach(&self, link: &str, endpoint: &Rc<Endpoint>) {
        let Some(firewall) = &self.firewall else {
            return self.scope.error(format!(
                "the link `{link}` leads into a VPC, and this function is in none; call \
                 `.vpc(&vpc)` on its builder"
            ));
        };
        // EC2 refuses a rule that a group has already.
        let mut reached = self.reached.borrow_mut();
        if !reached.iter().any(|known| Rc::ptr_eq(known, endpoint)) {
            reached.push(endpoint.clone());
            firewall.connect(&self.scope.scope("links").scope(link), endpoint);
        }
    }

    #[track_caller]
    pub fn set_variable(&self, name: &str, value: Expr<String>) {
        self.claim_variable(name);
        self.variables.borrow_mut().insert(name.into(), value);
    }

    /// Reports `name` if it cannot name an environment variable, or names one already.
    #[track_caller]
    pub fn claim_variable(&self, name: &str) {
        let is_valid = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if !is_valid {
            self.scope.error(format!(
                "`{name}` cannot name an environment variable; start the name of a variable or a \
                 link with a letter, and use only letters, digits and `_`"
            ));
        } else if !self.taken.borrow_mut().insert(name.into()) {
            self.scope.error(format!(
                "the environment variable `{name}` is set twice; give one of the links or \
                 variables another name"
            ));
        }
    }

    pub fn variables(&self) -> BTreeMap<String, Expr<String>> {
        self.variables.borrow().clone()
    }
}
