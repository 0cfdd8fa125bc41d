//! `authorizer`. A question is built step by step, and `check` stops the evaluation unless it has the answer.

use kubecodec_schema::NameRule::{Label, Subdomain};
use serde_json::Value as Json;

use crate::cel::access::{Answer, Answers, Question};
use crate::cel::call::{Call, Declaration};
use crate::cel::meter::{Fault, Meter};
use crate::cel::types::Kind;
use crate::cel::value::{Opaque, Outcome, Value};
use crate::format::go::name_faults::name_faults;

pub(in crate::cel) const REQUEST_RESOURCE: &str = "requestResource";
/// Kubernetes' price, which allows an expression two checks.
const CHECK_COST: usize = 350_000;

pub(super) const FUNCTIONS: &[Declaration] = &[
    (".serviceAccount(authorizer, string, string) authorizer", service_account),
    (".path(authorizer, string) path", |call| {
        required(call, "path")?;
        set(call, Kind::PathCheck, |question| &mut question.path)
    }),
    (".group(authorizer, string) group", |call| set(call, Kind::GroupCheck, |question| &mut question.group)),
    (".resource(group, string) resource", |call| {
        required(call, "resource")?;
        narrow(call, |question| &mut question.resource)
    }),
    (".subresource(resource, string) resource", |call| narrow(call, |question| &mut question.subresource)),
    (".namespace(resource, string) resource", |call| narrow(call, |question| &mut question.namespace)),
    (".name(resource, string) resource", |call| narrow(call, |question| &mut question.name)),
    (".fieldSelector(resource, string) resource", |call| {
        narrow(call, |question| &mut question.field_selector)
    }),
    (".labelSelector(resource, string) resource", |call| {
        narrow(call, |question| &mut question.label_selector)
    }),
    (".check(path|resource, string) decision", check),
    (".allowed(decision) bool", |call| Ok(Value::Bool(matches!(call.opaque(0)?, Answer::Allowed(_))))),
    (".errored(decision) bool", |call| Ok(Value::Bool(matches!(call.opaque(0)?, Answer::Failed(_))))),
    (".reason(decision) string", |call| match call.opaque(0)? {
        Answer::Allowed(reason) | Answer::Refused(reason) => call.string(reason),
        Answer::Failed(_) => call.string(""),
    }),
    (".error(decision) string", |call| match call.opaque(0)? {
        Answer::Failed(cause) => call.string(cause),
        _ => call.string(""),
    }),
];

/// A question so far.
#[derive(Clone)]
struct Draft {
    question: Question,
    answers: Answers,
    /// About the resource of the request. Only `authorizer` itself has it.
    requested: Option<Question>,
}

/// `request` is the value of the variable of that name.
pub(in crate::cel) fn authorizer<'a>(request: &Json, answers: Answers) -> Value<'a> {
    let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
    let requested = Question {
        group: text(&request["requestResource"]["group"]),
        resource: text(&request["requestResource"]["resource"]),
        subresource: text(&request["subResource"]),
        namespace: text(&request["namespace"]),
        name: text(&request["name"]),
        ..Question::default()
    };
    let draft = Draft { question: Question::default(), answers, requested: Some(requested) };
    Value::opaque(Kind::Authorizer, String::new(), draft)
}

pub(in crate::cel) fn request_resource<'a>(authorizer: &Opaque, meter: &Meter) -> Outcome<'a> {
    let draft: &Draft = authorizer.content.downcast_ref().ok_or(Fault::NoOverload)?;
    draft.with(Kind::ResourceCheck, draft.requested.clone().ok_or(Fault::NoOverload)?, meter)
}

impl Draft {
    fn with<'a>(&self, kind: Kind, question: Question, meter: &Meter) -> Outcome<'a> {
        let identity = format!("{question:?}");
        meter.hold(size_of::<Self>() + 2 * identity.len())?;
        Ok(Value::opaque(kind, identity, Self { question, answers: self.answers.clone(), requested: None }))
    }
}

fn required(call: Call<'_, '_>, what: &str) -> Result<(), Fault> {
    if call.text(1).trim().is_empty() { Err(Fault::new(format!("{what} must not be empty"))) } else { Ok(()) }
}

fn set<'a>(call: Call<'_, 'a>, kind: Kind, field: fn(&mut Question) -> &mut String) -> Outcome<'a> {
    let draft = call.opaque::<Draft>(0)?;
    let mut question = draft.question.clone();
    call.text(1).clone_into(field(&mut question));
    draft.with(kind, question, call.meter)
}

fn narrow<'a>(call: Call<'_, 'a>, field: fn(&mut Question) -> &mut String) -> Outcome<'a> {
    set(call, Kind::ResourceCheck, field)
}

fn service_account<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    let (namespace, name) = (call.text(1), call.text(2));
    if !name_faults(Subdomain, name).is_empty() {
        return Err(Fault::new("Invalid service account name"));
    }
    if !name_faults(Label, namespace).is_empty() {
        return Err(Fault::new("Invalid service account namespace"));
    }
    let question = Question { service_account: Some((namespace.into(), name.into())), ..Question::default() };
    call.opaque::<Draft>(0)?.with(Kind::Authorizer, question, call.meter)
}

fn check<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    call.meter.charge(CHECK_COST - 1)?;
    let draft = call.opaque::<Draft>(0)?;
    let question = Question { verb: call.text(1).to_owned(), ..draft.question.clone() };
    match draft.answers.get(&question) {
        Some(answer) => Ok(Value::opaque(Kind::Decision, format!("{answer:?}"), answer.clone())),
        None => Err(Fault::Asks(Box::new(question))),
    }
}
