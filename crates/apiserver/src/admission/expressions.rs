//! Running the CEL of policies and webhooks: off the runtime if it is costly, and again for each answer that it
//! needs from the authorizer.

use std::sync::Arc;

use kubecodec::Status;
use kubecodec::cel::{Answer, Answers, Compiled, Environment, Evaluation, Failure, Purpose, Question};
use kubecodec::patch::Budget;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::{Matched, Request, Versioned};
use crate::access::{Attributes, User};
use crate::store::SideThreads;

/// About a fifth of a millisecond, which is less than it takes to change threads under load.
const STEPS_IN_PLACE: usize = 20_000;
const SMALL_STEPS: usize = 3_000_000;
const SMALL_MEMORY: usize = 16 << 20;
/// Kubernetes' price of a check keeps a policy below this.
const MAX_QUESTIONS: usize = 64;

fn threads(request: &Request) -> &SideThreads {
    request.context.endpoint.layout.threads()
}

/// What is compiled when a write first needs it. Most policies of a cluster are about kinds of other servers.
pub(super) struct Lazy<T> {
    stated: Arc<Value>,
    compile: fn(&Value) -> T,
    compiled: OnceCell<Arc<T>>,
}

impl<T: Send + Sync + 'static> Lazy<T> {
    pub(super) fn new(stated: &Value, compile: fn(&Value) -> T) -> Self {
        Self { stated: Arc::new(stated.clone()), compile, compiled: OnceCell::new() }
    }

    pub(super) async fn get(&self, request: &Request) -> Result<Arc<T>, Status> {
        let (stated, compile) = (self.stated.clone(), self.compile);
        let compile = || threads(request).small_expressions.run(move || Arc::new(compile(&stated)));
        self.compiled.get_or_try_init(compile).await.cloned()
    }
}

/// One that does not compile fails whenever it is run.
pub(super) struct Expression(Result<Compiled, String>);

impl Expression {
    pub(super) fn new(environment: &Environment, source: &Value, purpose: Purpose) -> Self {
        let compiled = environment.compile(source.as_str().unwrap_or_default(), purpose);
        Self(compiled.map_err(|error| format!("compilation error: {error}")))
    }

    /// Its value, or why it has none. After such a failure others can still be run.
    pub(super) fn run<'a>(&'a self, evaluation: &Evaluation<'a>) -> Result<Result<Value, String>, Failure> {
        match self.0.as_ref().map(|compiled| evaluation.run(compiled)) {
            Ok(Ok(value)) => Ok(Ok(value)),
            Ok(Err(Failure::Failed(why))) => Ok(Err(why)),
            Ok(Err(stop)) => Err(stop),
            Err(why) => Ok(Err(why.clone())),
        }
    }
}

/// The values of the variables. Clones are cheap.
#[derive(Clone)]
pub(super) struct Inputs {
    pub objects: Versioned,
    pub params: Arc<Value>,
    pub namespace: Arc<Value>,
    request: Arc<Value>,
}

impl Inputs {
    /// With no params and no namespace.
    pub(super) async fn of(request: &Request, matched: &Matched) -> Result<Self, Status> {
        Ok(Self {
            objects: request.in_version(matched).await?,
            params: Arc::default(),
            namespace: Arc::default(),
            request: Arc::new(request.to_json(matched)),
        })
    }

    pub(super) fn evaluation<'a>(&'a self, environment: &'a Environment) -> Evaluation<'a> {
        let inputs = [
            ("object", &*self.objects.object),
            ("oldObject", &self.objects.old_object),
            ("params", &self.params),
            ("namespaceObject", &self.namespace),
            ("request", &self.request),
        ];
        Evaluation::new(environment, inputs)
    }
}

/// Runs `work` until it asks nothing more. The error is the failure of its policy or webhook.
pub(super) async fn evaluate<T: Send + 'static>(
    request: &Request,
    work: impl Fn(&Answers) -> Result<T, Failure> + Send + Sync + 'static,
) -> Result<T, String> {
    let (work, mut answers) = (Arc::new(work), Answers::default());
    for _ in 0..=MAX_QUESTIONS {
        tokio::task::coop::consume_budget().await;
        let quick = Budget::new().with_steps(STEPS_IN_PLACE).with_memory(SMALL_MEMORY);
        let outcome = match quick.run(|| work(&answers)) {
            Ok(outcome) => outcome,
            Err(_) => {
                let (work, answers) = (work.clone(), answers.clone());
                compute(request, move || work(&answers))
                    .await
                    .map_err(|status| status.message().to_owned())?
            }
        };
        match outcome {
            Ok(value) => return Ok(value),
            Err(Failure::Asks(question)) => {
                let answer = ask(request, &question).await;
                answers.insert(*question, answer);
            }
            Err(failure) => return Err(failure.to_string()),
        }
    }
    Err(format!("the expressions ask the authorizer more than {MAX_QUESTIONS} questions"))
}

/// Runs `work` on a thread. If it turns out to be large it starts again on another, so that small work passes it.
pub(super) async fn compute<T: Send + 'static>(
    request: &Request,
    work: impl Fn() -> T + Send + Sync + 'static,
) -> Result<T, Status> {
    let work = Arc::new(work);
    let (first, small) = (work.clone(), Budget::new().with_steps(SMALL_STEPS).with_memory(SMALL_MEMORY));
    if let Ok(outcome) = threads(request).small_expressions.run(move || small.run(|| first())).await? {
        return Ok(outcome);
    }
    let awaited = Awaited(Budget::new());
    let large = awaited.0.clone();
    threads(request).large_expressions.run(move || large.run(|| work())).await?
}

/// Stops the work when its request has gone.
struct Awaited(Budget);

impl Drop for Awaited {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

async fn ask(request: &Request, question: &Question) -> Answer {
    let user = match &question.service_account {
        Some((namespace, name)) => User::new(format!("system:serviceaccount:{namespace}:{name}"))
            .with_groups([
                "system:serviceaccounts".to_owned(),
                format!("system:serviceaccounts:{namespace}"),
            ]),
        None => request.context.user.clone(),
    };
    let attributes = if question.path.is_empty() {
        Attributes::for_resource(user, &question.verb, &question.group, &question.resource)
            .with_version("*")
            .with_subresource(&question.subresource)
            .with_namespace(&question.namespace)
            .with_name(&question.name)
            .with_field_selector(&question.field_selector)
            .with_label_selector(&question.label_selector)
    } else {
        Attributes::for_path(user, &question.verb, &question.path)
    };
    match request.context.source.decide(&attributes).await {
        Ok(decision) if decision.is_allowed() => Answer::Allowed(decision.reason().to_owned()),
        Ok(decision) => Answer::Refused(decision.reason().to_owned()),
        Err(failure) => Answer::Failed(failure.message().to_owned()),
    }
}
