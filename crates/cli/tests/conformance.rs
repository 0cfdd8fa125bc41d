//! `kubecodec conformance` passes a sound server, and finds the fault in each broken one.

#[path = "conformance/fault.rs"]
mod fault;
#[path = "conformance/server.rs"]
mod server;
#[path = "conformance/whole.rs"]
mod whole;

use futures_util::future::join_all;
use serde_json::Value;
use tokio::process::Command;

use crate::fault::Fault;
use crate::server::{PASSWORD, Server};

const TOKEN: &str = "not-a-real-token";

struct Run {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    async fn new(arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kubecodec"));
        let output = command.arg("conformance").args(arguments).kill_on_drop(true).output().await.unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Self { code: output.status.code().unwrap(), stdout, stderr }
    }

    async fn against(server: &Server, arguments: &[&str]) -> Self {
        let token = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&token, TOKEN).unwrap();
        let connection = ["--url", &server.url, "--token-file", token.path().to_str().unwrap()];
        let run = Self::new(&[&connection, arguments].concat()).await;
        for secret in [TOKEN, PASSWORD] {
            assert!(
                !run.stdout.contains(secret) && !run.stderr.contains(secret),
                "{}{}",
                run.stdout,
                run.stderr
            );
        }
        run
    }

    async fn json(fault: Fault, arguments: &[&str]) -> Self {
        Self::against(&Server::start(fault).await, &[&["--output=json"], arguments].concat()).await
    }

    /// A run in which the fault makes this check of Secrets miss its deadline. The other requests have the same
    /// deadline, so it starts short, and grows if the machine is too slow for the run to get that far.
    async fn timing_out(fault: Fault, name: &str) -> Self {
        let mut reports = String::new();
        for seconds in [2, 8, 32] {
            let run = Self::json(fault, &[&format!("--timeout={seconds}"), "-r", "secrets"]).await;
            let missed = format!("after {seconds} s");
            if run.find("secrets", name).is_some_and(|check| check["detail"].to_string().contains(&missed)) {
                return run;
            }
            reports += &run.stdout;
        }
        panic!("{name} missed no deadline in {reports}");
    }

    fn find(&self, resource: &str, name: &str) -> Option<Value> {
        let report: Value = serde_json::from_str(&self.stdout).expect(&self.stderr);
        let mut checks = report["checks"].as_array().unwrap().iter();
        checks.find(|check| check["resource"] == resource && check["check"] == name).cloned()
    }

    fn check(&self, resource: &str, name: &str) -> Value {
        self.find(resource, name)
            .unwrap_or_else(|| panic!("no check {name} of {resource} in {}", self.stdout))
    }

    fn expect_failure(&self, resource: &str, name: &str, detail: &str) {
        let check = self.check(resource, name);
        assert_eq!((self.code, &check["result"]), (1, &"fail".into()), "{check}");
        assert!(check["request"].as_str().unwrap().contains(" /api"), "{check}");
        assert!(check["detail"].as_str().unwrap().contains(detail), "{check}");
    }
}

#[tokio::test]
async fn a_sound_server_passes_and_is_only_read() {
    let server = Server::start(Fault::None).await;
    let run = Run::against(&server, &[]).await;
    assert_eq!(run.code, 0, "{}{}", run.stdout, run.stderr);
    for line in [
        "pass         secrets  encodings/watch/protobuf",
        "pass         secrets  omit/drop",
        "pass         widgets.example.com  views/list/metadata/protobuf",
        "not offered  widgets.example.com  encodings/get/protobuf  (406 Not Acceptable)",
    ] {
        assert!(run.stdout.lines().any(|other| other == line), "{line} is not in {}", run.stdout);
    }
    assert_eq!(server.writes(), 0);
}

#[tokio::test]
async fn failures_can_be_shown_alone_above_the_summary() {
    let run = Run::against(&Server::start(Fault::IgnoresQuality).await, &["--failures-only"]).await;
    let (lines, summary) = run.stdout.split_once("\n\nPASSED  FAILED  NOT OFFERED  RESOURCE\n").unwrap();
    assert!(lines.lines().all(|line| line.starts_with("fail ") || line.starts_with("    ")), "{lines}");
    let rows = summary.lines().take(3).map(|row| row.split_whitespace().skip(1).step_by(2).collect());
    let expected = [["1", "secrets"], ["1", "widgets.example.com"], ["0", "/openapi/v2"]];
    assert_eq!(rows.collect::<Vec<Vec<_>>>(), expected);
}

#[tokio::test]
async fn writes_need_the_flag_and_a_named_resource_and_are_cleaned_up() {
    let server = Server::start(Fault::None).await;
    assert_eq!(Run::against(&server, &["--allow-writes"]).await.code, 0);
    assert_eq!(server.writes(), 0);

    let run = Run::against(&server, &["--allow-writes", "--resource=secrets", "--output=json"]).await;
    assert_eq!(run.code, 0, "{}", run.stdout);
    for name in ["writes/create/protobuf", "writes/not-acceptable", "writes/omit/omit"] {
        assert_eq!(run.check("secrets", name)["result"], "pass");
    }
    assert_eq!(server.created(), 0);
}

#[tokio::test]
async fn a_server_that_ignores_the_modifier_does_not_offer_it() {
    let run = Run::json(Fault::IgnoresOmit, &["-r", "secrets"]).await;
    assert_eq!(run.code, 0, "{}", run.stdout);
    for name in ["omit/omit", "omit/drop", "omit/managedFields"] {
        assert_eq!(run.check("secrets", name)["result"], "not-offered");
    }
}

#[tokio::test]
async fn changing_objects_throttling_and_trimmed_lists_are_no_faults() {
    let faults = [Fault::ChangesOften, Fault::ThrottlesOnce, Fault::TrimsLists];
    let runs = join_all(faults.map(|fault| Run::json(fault, &["-r", "secrets"]))).await;
    for (fault, run) in faults.into_iter().zip(runs) {
        assert_eq!(run.code, 0, "{fault:?}: {}", run.stdout);
        assert_eq!(run.check("secrets", "omit/managedFields")["result"], "pass", "{fault:?}");
    }
}

/// One test for each row: the fault, the resource, the check that must fail, and what it must say.
macro_rules! faults {
    ($($test:ident: $fault:ident, $resource:literal, $check:literal, $detail:literal;)*) => {$(
        #[tokio::test]
        async fn $test() {
            let flags =
                ["--allow-writes", "--timeout=60", "--max-body=100000", "--resource", $resource];
            let server = Server::start(Fault::$fault).await;
            let run = Run::against(&server, &[&flags[..], &["--output=json"]].concat()).await;
            run.expect_failure($resource, $check, $detail);
            assert_eq!(server.created(), 0);
        }
    )*};
}

faults! {
    accept_ignored: IgnoresAccept, "secrets", "negotiation/not-acceptable", "expected 406";
    quality_ignored: IgnoresQuality, "secrets", "negotiation/quality", "expected Content-Type application/yaml";
    bare_yaml_boolean: BareYamlBoolean, "widgets.example.com", "encodings/get/yaml", "spec.lamp: expected \"off\", got false";
    altered_secret: AltersSecretInYaml, "secrets", "encodings/list/yaml", "data.password: expected a hidden value";
    protobuf_without_magic: ProtobufWithoutMagic, "secrets", "encodings/get/protobuf", "cannot be decoded";
    view_ignored: IgnoresViews, "secrets", "views/get/metadata/json", "expected \"meta.k8s.io/v1\"";
    surplus_cell: SurplusCell, "secrets", "views/list/table/json", "5 cells for 4 columns";
    events_without_newline: EventsWithoutNewline, "secrets", "encodings/watch/json", "does not end in a newline";
    indented_events: IndentsEvents, "secrets", "watch/pretty-ignored", "not one whole event";
    events_without_length: EventsWithoutLength, "secrets", "encodings/watch/protobuf", "cannot be decoded";
    error_under_200: ErrorsUnder200, "secrets", "errors/not-found/json", "expected 404 Not Found, got 200";
    error_as_text: ErrorsAsText, "secrets", "errors/not-found/json", "text/plain";
    empty_array_left: LeavesEmptyArray, "secrets", "omit/omit", "metadata.managedFields: expected nothing, got []";
    omit_not_in_watches: IgnoresOmitInWatches, "secrets", "omit/drop", "ignored here";
    omit_not_in_protobuf: IgnoresOmitInProtobuf, "secrets", "omit/managedFields", "ignored here";
    omit_not_in_writes: IgnoresOmitInWrites, "secrets", "writes/omit/omit", "this answer has managedFields";
    omit_erases_the_store: OmitErasesTheStore, "secrets", "omit/next-get-is-whole", "managedFields is gone";
    write_before_negotiation: WritesBeforeNegotiating, "secrets", "writes/not-acceptable", "refused, yet";
    echoed_token: EchoesToken, "widgets.example.com", "encodings/get/json", "[hidden]";
    echoed_secret: EchoesSecret, "secrets", "encodings/get/json", "got 500";
    endless_body: EndlessBody, "secrets", "encodings/get/json", "over 100000 bytes";
}

#[tokio::test]
async fn an_object_left_behind_is_a_failure() {
    let run = Run::json(Fault::RefusesDeletes, &["--allow-writes", "-r", "secrets"]).await;
    assert_eq!(run.code, 1);
    assert!(run.stdout.contains("may be left behind"), "{}", run.stdout);
}

#[tokio::test]
async fn a_watch_that_ignores_its_timeout_is_a_failure() {
    let run = Run::timing_out(Fault::IgnoresTimeout, "watch/timeout").await;
    run.expect_failure("secrets", "watch/timeout", "(--timeout)");
}

#[tokio::test]
async fn a_silent_server_ends_the_run() {
    let run = Run::timing_out(Fault::NeverAnswersGets, "encodings/get/json").await;
    run.expect_failure("secrets", "encodings/get/json", "no answer after");
    assert!(run.stderr.contains("stopped early"), "{}", run.stderr);
}

#[tokio::test]
async fn nothing_to_check_is_a_failure() {
    let run = Run::json(Fault::None, &["--namespace=empty"]).await;
    assert_eq!(run.code, 1);
    assert!(run.stderr.contains("nothing could be checked"), "{}", run.stderr);

    let run = Run::json(Fault::None, &["--resource=sprockets"]).await;
    run.expect_failure("sprockets", "discovery", "no such resource");
}

#[tokio::test]
async fn a_broken_kubeconfig_is_not_quoted() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("users: [{{name: me, user: {{token: {TOKEN}]")).unwrap();
    let run = Run::new(&["--kubeconfig", file.path().to_str().unwrap()]).await;
    assert_eq!(run.code, 1);
    assert!(run.stderr.contains("not a valid kubeconfig") && !run.stderr.contains(TOKEN), "{}", run.stderr);
}

#[tokio::test]
async fn exactly_one_server_must_be_named() {
    assert_eq!(Run::new(&[]).await.code, 2);
    assert_eq!(Run::new(&["--url=unused", "--kubeconfig=unused"]).await.code, 2);
}
