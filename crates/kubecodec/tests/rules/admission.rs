//! The expressions of admission policies.

use kubecodec::Resource;
use kubecodec::cel::{Answer, Answers, Environment, Evaluation, Failure, Purpose};
use kubecodec::patch::{Budget, Writer};
use serde_json::{Value, json};

fn pod() -> Value {
    let containers = json!([{"name": "app", "image": "shop/app:1"}]);
    let metadata = json!({"name": "web", "namespace": "shop", "labels": {"a/b": "c"}});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": containers}})
}

fn run_in(
    environment: &Environment,
    source: &str,
    purpose: Purpose,
    answers: &Answers,
) -> Result<Value, Failure> {
    let compiled = environment.compile(source, purpose).unwrap();
    let request =
        json!({"namespace": "shop", "name": "web", "requestResource": {"group": "", "resource": "pods"}});
    let inputs = [("object", &pod()), ("oldObject", &Value::Null), ("request", &request)];
    Evaluation::new(environment, inputs).with_authorizer(answers).run(&compiled)
}

fn run(source: &str, purpose: Purpose) -> Result<Value, Failure> {
    run_in(&Environment::admission(), source, purpose, &Answers::default())
}

fn pods() -> Writer {
    Resource::builtin("", "v1", "pods").unwrap().build().writer()
}

#[test]
fn reads_objects_by_their_names_in_json() {
    let source = "object.metadata.namespace == request.namespace && object.metadata.labels['a/b'] == 'c' \
                  && oldObject == null && !has(request.subResource)";
    assert_eq!(run(source, Purpose::Validation), Ok(json!(true)));
    let failure = run("object.spec.replicas > 1", Purpose::Validation).unwrap_err().to_string();
    assert_eq!(failure, "expression 'object.spec.replicas > 1' resulted in error: no such key: replicas");
}

#[test]
fn refuses_what_the_place_of_an_expression_lacks() {
    for (source, purpose, why) in [
        ("params.on == true", Purpose::Validation, "undeclared reference to 'params'"),
        ("request.user == 'me'", Purpose::Validation, "undefined field 'user'"),
        ("variables.late", Purpose::Validation, "undefined field 'late'"),
        ("has(variables.a)", Purpose::MatchCondition, "undeclared reference to 'variables'"),
        ("authorizer.path('/').check('get').reason()", Purpose::Message, "reference to 'authorizer'"),
        ("authorizer.group('').check('get').allowed()", Purpose::Validation, "no matching overload"),
        ("object.spec.paused", Purpose::Validation, "must evaluate to bool but got dyn"),
        ("1", Purpose::AuditAnnotation, "one of [string null_type] but got int"),
        ("Object{} == null", Purpose::Validation, "no message types"),
        ("jsonpatch.escapeKey('a')", Purpose::Message, "undeclared reference"),
        ("Object.spec{}", Purpose::ApplyConfiguration, "must evaluate to Object"),
        ("[JSONPatch{op: 1}]", Purpose::JsonPatch, "must be a string"),
        ("JSONPatch{op: 'add'}", Purpose::JsonPatch, "must evaluate to list(JSONPatch)"),
    ] {
        let error = Environment::admission().compile(source, purpose).unwrap_err().to_string();
        assert!(error.contains(why), "{source}: {error}");
    }
}

#[test]
fn a_variable_fails_only_what_reads_it() {
    let mut environment = Environment::admission();
    environment.define("missing", "object.nothing").unwrap();
    environment.define("broken", "1 +").unwrap_err();
    let run = |source| run_in(&environment, source, Purpose::Validation, &Answers::default());
    assert_eq!(run("variables.missing == 1 || true"), Ok(json!(true)));
    let failure = run("variables.missing == 1").unwrap_err().to_string();
    assert!(failure.ends_with(r#"composited variable "missing" fails to evaluate: no such key: nothing"#));
    assert!(run("variables.broken == 1").unwrap_err().to_string().contains("fails to compile"));
}

#[test]
fn a_long_chain_of_variables_is_worked_out_once_and_fits_the_stack() {
    let mut environment = Environment::admission();
    environment.define("v0", "1").unwrap();
    for index in 1..=2000 {
        let last = format!("variables.v{}", index - 1);
        environment.define(&format!("v{index}"), &format!("{last} + {last} - {last} + 1")).unwrap();
    }
    let outcome = run_in(&environment, "variables.v2000 == 2001", Purpose::Validation, &Answers::default());
    assert_eq!(outcome, Ok(json!(true)));
}

#[test]
fn stops_for_each_answer_of_the_authorizer() {
    let source = "authorizer.requestResource.subresource('status').check('update').allowed() && \
                  authorizer.serviceAccount('shop', 'bot').path('/healthz').check('get').reason() == 'no'";
    let (environment, mut answers) = (Environment::admission(), Answers::default());
    let ask = |answers: &Answers| match run_in(&environment, source, Purpose::Validation, answers) {
        Err(Failure::Asks(question)) => *question,
        other => panic!("{other:?}"),
    };
    let first = ask(&answers);
    let asked = [&first.verb, &first.resource, &first.subresource, &first.namespace, &first.name];
    assert_eq!(asked, ["update", "pods", "status", "shop", "web"]);
    answers.insert(first, Answer::Allowed(String::new()));
    let second = ask(&answers);
    assert_eq!((&*second.path, &second.service_account), ("/healthz", &Some(("shop".into(), "bot".into()))));
    answers.insert(second, Answer::Refused("no".into()));
    assert_eq!(run_in(&environment, source, Purpose::Validation, &answers), Ok(json!(true)));

    let thrice =
        "[1, 2, 3].all(n, authorizer.requestResource.subresource('status').check('update').allowed())";
    let failure = run_in(&environment, thrice, Purpose::Validation, &answers).unwrap_err();
    assert!(failure.to_string().ends_with("actual cost limit exceeded"), "{failure}");
}

#[test]
fn keeps_to_both_kinds_of_budget() {
    let environment = Environment::admission();
    let rule = environment.compile("lists.range(1000).all(n, n >= 0)", Purpose::Validation).unwrap();
    assert_eq!(Evaluation::new(&environment, []).with_budget(100).run(&rule), Err(Failure::OverBudget));
    let outcome = Budget::new().with_steps(100).run(|| Evaluation::new(&environment, []).run(&rule));
    assert_eq!(outcome.unwrap_err().code(), 413);
}

#[test]
fn a_configuration_is_merged_by_the_keys_of_lists() {
    let merged =
        |source| pods().mutate_by_configuration(&pod(), run(source, Purpose::ApplyConfiguration).unwrap());
    let source = "Object{spec: Object.spec{containers: object.spec.containers.map(c, \
                  Object.spec.containers{name: c.name, tty: true, ?image: optional.none()})}}";
    let container = &merged(source).unwrap()["spec"]["containers"][0];
    assert_eq!([&container["image"], &container["tty"]], [&json!("shop/app:1"), &json!(true)]);

    let atomic = merged("Object{spec: Object.spec{nodeSelector: {'a': 'b'}}}").unwrap_err();
    assert!(atomic.message().ends_with("may not mutate atomic arrays, maps or structs: .spec.nodeSelector"));
    assert_eq!(merged("Object{spec: Object.spec{nothing: 1}}").unwrap_err().code(), 422);
    let misnamed = run("Object{spec: Object.status{}}", Purpose::ApplyConfiguration).unwrap_err();
    assert!(misnamed.to_string().contains(r#""Object.status", expected "Object.spec""#), "{misnamed}");
}

#[test]
fn a_json_patch_whose_test_fails_changes_nothing() {
    let patched = |source| pods().mutate_by_json_patch(&pod(), &run(source, Purpose::JsonPatch).unwrap());
    let replace =
        "[JSONPatch{op: 'replace', path: '/metadata/labels/' + jsonpatch.escapeKey('a/b'), value: 'd'}]";
    assert_eq!(patched(replace).unwrap()["metadata"]["labels"], json!({"a/b": "d"}));
    let guarded =
        "[JSONPatch{op: 'remove', path: '/spec'}, JSONPatch{op: 'test', path: '/kind', value: 'Job'}]";
    assert_eq!(patched(guarded).unwrap(), pod());
    assert_eq!(patched("[JSONPatch{op: 'remove', path: '/a/b'}]").unwrap_err().code(), 422);
    assert_eq!(patched("[JSONPatch{op: 'add', path: '/spec/nothing', value: 1}]").unwrap_err().code(), 500);
}
