//! The query of a create, an update, a patch or a delete.

use http::Method;
use http::header::{CONTENT_TYPE, USER_AGENT};
use kubecodec_negotiation::{PatchType, RequestHead};

use crate::decode::{FieldValidation, patch::is_apply};
use crate::endpoint::url::Query;
use crate::fieldset::manager;
use crate::object::status::{Cause, Status};

/// The query of a create, an update, a patch or a delete.
///
/// ```
/// use kubecodec::WriteOptions;
///
/// let request = http::Request::post("/api/v1/namespaces?dryRun=All&fieldManager=painter").body(())?;
/// let options = WriteOptions::from_request(&request)?;
/// assert!(options.is_dry_run());
/// assert_eq!(options.field_manager(), Some("painter"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WriteOptions {
    field_manager: Option<String>,
    program: String,
    field_validation: FieldValidation,
    dry_run: bool,
    force: Option<bool>,
}

impl WriteOptions {
    /// Reads the query of `request`, with the checks that kube-apiserver makes for its method and patch type.
    ///
    /// # Errors
    ///
    /// A 422 for a bad `fieldManager`, `dryRun` or `fieldValidation`, and a 400 for broken percent-encoding.
    /// For a PATCH, also a 415 for an unknown patch type, and a 422
    /// for an apply without `fieldManager` or another patch with `force`.
    pub fn from_request(request: &impl RequestHead) -> Result<Self, Status> {
        let (mut options, mut causes) = Self::read(Query::new(request.uri().query()))?;
        if let Some(agent) = request.headers().get(USER_AGENT) {
            options.program = manager::from_user_agent(agent.as_bytes());
        }
        let kind = match *request.method() {
            Method::POST => "CreateOptions",
            Method::PATCH => {
                let patch = PatchType::from_content_type(request.headers().get(CONTENT_TYPE))?;
                let manager = options.field_manager().unwrap_or_default();
                causes.splice(..0, manager::patch_fault(is_apply(patch), manager, options.force.is_some()));
                "PatchOptions"
            }
            Method::DELETE => {
                causes.retain(|cause| cause.field() == "dryRun");
                "DeleteOptions"
            }
            _ => "UpdateOptions",
        };
        if causes.is_empty() { Ok(options) } else { Err(Status::invalid("meta.k8s.io", kind, "", causes)) }
    }

    fn read(query: Query<'_>) -> Result<(Self, Vec<Cause>), Status> {
        let field_manager = query.non_empty("fieldManager")?;
        let mut causes = field_manager.as_deref().map(manager::faults).unwrap_or_default();

        let dry_runs = query.values("dryRun").collect::<Result<Vec<_>, _>>()?;
        if dry_runs.iter().any(|stage| stage != "All") {
            causes.push(Cause::unsupported("dryRun", &dry_runs.as_slice().into(), ["All"]));
        }

        let field_validation = match query.non_empty("fieldValidation")?.as_deref() {
            None | Some("Warn") => FieldValidation::Warn,
            Some("Ignore") => FieldValidation::Ignore,
            Some("Strict") => FieldValidation::Strict,
            Some(other) => {
                causes.push(Cause::unsupported(
                    "fieldValidation",
                    &other.into(),
                    ["", "Ignore", "Strict", "Warn"],
                ));
                FieldValidation::default()
            }
        };
        let (dry_run, force) = (!dry_runs.is_empty(), query.flag("force"));
        Ok((Self { field_manager, program: String::new(), field_validation, dry_run, force }, causes))
    }

    /// The name under which the client owns the fields that it writes.
    pub fn field_manager(&self) -> Option<&str> {
        self.field_manager.as_deref()
    }

    /// The [`field_manager`](Self::field_manager), or else the name with which the User-Agent starts.
    pub fn manager(&self) -> &str {
        self.field_manager().unwrap_or(&self.program)
    }

    /// What happens to unknown fields in the body.
    pub fn field_validation(&self) -> FieldValidation {
        self.field_validation
    }

    /// Whether the request is to be checked and answered, but not stored.
    pub fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    /// Whether an apply takes over the fields that other managers own.
    pub fn is_forced(&self) -> bool {
        self.force.unwrap_or(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faulty_fields(method: Method, content_type: &str, query: &str) -> Vec<String> {
        let request = http::Request::builder().method(method).uri(format!("/?{query}"));
        match WriteOptions::from_request(&request.header(CONTENT_TYPE, content_type).body(()).unwrap()) {
            Ok(_) => Vec::new(),
            Err(status) => {
                assert_eq!(status.code(), 422);
                status.causes().iter().map(|cause| cause.field().to_owned()).collect()
            }
        }
    }

    fn of_post(query: &str) -> Result<WriteOptions, Status> {
        WriteOptions::from_request(&http::Request::post(format!("/?{query}")).body(()).unwrap())
    }

    #[test]
    fn reads_every_option() {
        let query = "fieldManager=caf%C3%A9+e%CC%81&fieldValidation=Strict&dryRun=All&dryRun=All&force=true";
        let apply =
            http::Request::patch(format!("/?{query}")).header(CONTENT_TYPE, "application/apply-patch+yaml");
        let options = WriteOptions::from_request(&apply.body(()).unwrap()).unwrap();
        assert_eq!(options.field_manager(), Some("café e\u{301}"));
        assert_eq!(options.field_validation(), FieldValidation::Strict);
        assert!(options.is_dry_run() && options.is_forced());
        assert_eq!(of_post("fieldManager=&fieldValidation=").unwrap(), WriteOptions::default());
    }

    #[test]
    fn names_each_bad_option() {
        let post = |query: &str| faulty_fields(Method::POST, "", query);
        assert_eq!(post("fieldValidation=strict&dryRun=All&dryRun="), ["dryRun", "fieldValidation"]);
        for unprintable in ["%01", "%0A", "%7F", "%C2%A0", "%E2%80%8B"] {
            assert_eq!(post(&format!("fieldManager=a{unprintable}")), ["fieldManager"], "{unprintable}");
        }
        assert!(post(&format!("fieldManager={}", "m".repeat(128))).is_empty());
        assert_eq!(post(&format!("fieldManager={}", "m".repeat(129))), ["fieldManager"]);
    }

    #[test]
    fn a_garbled_dry_run_never_becomes_a_real_write() {
        assert_eq!(of_post("dryRun=All;a=b").unwrap_err().code(), 400);
    }

    #[test]
    fn checks_depend_on_the_method_and_the_patch_type() {
        let (apply, merge) = (PatchType::ApplyYaml.media_type(), PatchType::Merge.media_type());
        assert_eq!(faulty_fields(Method::PATCH, apply, "force=true"), ["fieldManager"]);
        assert!(faulty_fields(Method::PATCH, apply, "force=true&fieldManager=m").is_empty());
        assert_eq!(faulty_fields(Method::PATCH, merge, "force=false"), ["force"]);
        assert!(faulty_fields(Method::POST, "", "force=true").is_empty());
        assert_eq!(faulty_fields(Method::DELETE, "", "fieldValidation=x&dryRun=x"), ["dryRun"]);
    }
}
