//! The options of a delete.

use std::time::Duration;

use http::header::CONTENT_TYPE;
use kubecodec_negotiation::Format;
use serde::Serialize;

use super::RequestBody;
use crate::codec::Codec;
use crate::decode::{self, Decoder, Members, Warnings, malformed};
use crate::endpoint::url::Query;
use crate::format::json::compact::Value;
use crate::object::status::{Cause, Status};
use crate::object::{Object, TypeMeta};

const KIND: &str = "DeleteOptions";
const POLICY: &str = "propagationPolicy";

/// What becomes of the objects that a deleted one owns.
///
/// ```
/// assert_eq!(kubecodec::endpoint::PropagationPolicy::Orphan.finalizer(), Some("orphan"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PropagationPolicy {
    /// They stay, without the owner.
    Orphan,
    /// They are deleted after the owner.
    Background,
    /// They are deleted before the owner.
    Foreground,
}

impl PropagationPolicy {
    /// The finalizer to put on the owner, which the garbage collector removes when it has done its part.
    pub const fn finalizer(self) -> Option<&'static str> {
        match self {
            Self::Orphan => Some("orphan"),
            Self::Background => None,
            Self::Foreground => Some("foregroundDeletion"),
        }
    }
}

/// The options of a delete. Made by [`RequestBody::delete_options`].
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let widgets = kubecodec::Resource::builder("example.com", "v1", "Widget").build();
/// let (head, body) = http::Request::delete("/").body(String::from(r#"{"dryRun":["All"]}"#))?.into_parts();
/// assert!(widgets.receive(&head, body).await?.delete_options()?.is_dry_run());
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeleteOptions {
    grace_period: Option<Duration>,
    required_uid: Option<String>,
    required_resource_version: Option<String>,
    propagation_policy: Option<PropagationPolicy>,
    dry_run: bool,
    ignores_read_errors: bool,
}

impl DeleteOptions {
    /// The name of the option behind [`ignores_read_errors`](Self::ignores_read_errors).
    pub const IGNORE_READ_ERRORS: &str = "ignoreStoreReadErrorWithClusterBreakingPotential";

    /// Converts a `metav1.DeleteOptions`, such as the one in an Eviction.
    ///
    /// # Errors
    /// 400 if it cannot be serialized or a member has the wrong type, and 422 for a bad option.
    pub fn from_serde(options: &(impl Serialize + ?Sized)) -> Result<Self, Status> {
        let json = serde_json::to_vec(options).map_err(malformed)?;
        if json == b"null" {
            return Ok(Self::default());
        }
        UncheckedOptions::decode(Codec::new(), &Object::from_json(json).map_err(malformed)?)?.validate()
    }

    /// The same with this policy.
    #[must_use]
    pub fn with_propagation_policy(self, policy: Option<PropagationPolicy>) -> Self {
        Self { propagation_policy: policy, ..self }
    }

    /// How long the object has to shut down. As in kube-apiserver, a negative period counts as one second.
    pub fn grace_period(&self) -> Option<Duration> {
        self.grace_period
    }

    /// A precondition: an object with another uid is to stay, and the answer is a conflict.
    pub fn required_uid(&self) -> Option<&str> {
        self.required_uid.as_deref()
    }

    /// A precondition: an object with another resourceVersion is to stay, and the answer is a conflict.
    pub fn required_resource_version(&self) -> Option<&str> {
        self.required_resource_version.as_deref()
    }

    /// The policy, from `propagationPolicy` or the older `orphanDependents`.
    pub fn propagation_policy(&self) -> Option<PropagationPolicy> {
        self.propagation_policy
    }

    /// Whether the request is to be checked and answered, but nothing deleted.
    pub fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    /// Whether an object that cannot be read is to be removed, whatever finalizers it may have. This
    /// option comes with no other.
    pub fn ignores_read_errors(&self) -> bool {
        self.ignores_read_errors
    }
}

impl RequestBody<'_> {
    /// Decodes the options of a delete from the body, in any format, or from the query if the body is empty.
    /// Unlike kube-apiserver, it heeds a `dryRun` in the query even if there is a body.
    ///
    /// # Errors
    /// 415 for an unknown format, 400 for a malformed body or another kind, and 422 for a bad option.
    pub fn delete_options(&self) -> Result<DeleteOptions, Status> {
        let read = || {
            let query = Query::new(self.head.uri.query());
            let mut sent = if self.bytes.is_empty() {
                UncheckedOptions::from_query(query)?
            } else {
                self.options_in_body()?
            };
            for stage in query.values("dryRun") {
                sent.dry_run.push(stage?.into());
            }
            sent.validate()
        };
        read().map_err(|status| status.for_request(self.head))
    }

    fn options_in_body(&self) -> Result<UncheckedOptions, Status> {
        let format = Format::from_content_type(self.head.headers.get(CONTENT_TYPE))?;
        // A client that has no options may still encode them.
        if self.bytes.trim_ascii() == b"null" && matches!(format, Format::Json | Format::Yaml) {
            return Ok(UncheckedOptions::from_json(Value::new(b"{}")));
        }
        let sent = decode::parse(self.codec, &self.bytes, format, &mut Warnings::new())?;
        // Clients state the options in their resource's apiVersion, or in `v1`.
        if let Some(other) = sent.kind().filter(|&kind| kind != KIND) {
            return Err(malformed(format_args!("expected kind {KIND:?}, found {other:?}")));
        }
        UncheckedOptions::decode(self.codec.clone(), &sent)
    }
}

struct UncheckedOptions {
    grace_period_seconds: Option<i64>,
    uid: Option<String>,
    resource_version: Option<String>,
    orphan_dependents: Option<bool>,
    propagation_policy: Option<String>,
    dry_run: Vec<String>,
    ignores_read_errors: bool,
}

impl UncheckedOptions {
    fn from_query(query: Query<'_>) -> Result<Self, Status> {
        Ok(Self {
            grace_period_seconds: query.integer("gracePeriodSeconds")?,
            uid: query.text("uid")?.map(String::from),
            resource_version: query.text("resourceVersion")?.map(String::from),
            orphan_dependents: query.flag("orphanDependents"),
            propagation_policy: query.text(POLICY)?.map(String::from),
            dry_run: Vec::new(),
            ignores_read_errors: query.flag(DeleteOptions::IGNORE_READ_ERRORS) == Some(true),
        })
    }

    fn decode(codec: Codec, sent: &Object) -> Result<Self, Status> {
        let decoder = Decoder::new(codec, TypeMeta::new("meta.k8s.io/v1", KIND));
        let options = decoder.object(sent, Members::Stored, &mut Warnings::new()).map_err(malformed)?;
        Ok(Self::from_json(Value::new(options.bytes())))
    }

    /// The members have been checked for their types.
    fn from_json(options: Value<'_>) -> Self {
        let text = |value: Value<'_>| value.as_text().map(String::from);
        let precondition = |name| text(options.get("preconditions")?.get(name)?);
        let stages = options.get("dryRun").into_iter().flat_map(Value::elements);
        Self {
            grace_period_seconds: options.get("gracePeriodSeconds").and_then(Value::as_i64),
            uid: precondition("uid"),
            resource_version: precondition("resourceVersion"),
            orphan_dependents: options.get("orphanDependents").and_then(Value::as_bool),
            propagation_policy: options.get(POLICY).and_then(text),
            dry_run: stages.map(|stage| text(stage).unwrap_or_default()).collect(),
            ignores_read_errors: options.get(DeleteOptions::IGNORE_READ_ERRORS).and_then(Value::as_bool)
                == Some(true),
        }
    }

    /// Follows apimachinery's `ValidateDeleteOptions`.
    fn validate(self) -> Result<DeleteOptions, Status> {
        let invalid = |cause| Status::invalid("meta.k8s.io", KIND, "", [cause]);
        if self.dry_run.iter().any(|stage| stage != "All") {
            return Err(invalid(Cause::unsupported("dryRun", &self.dry_run.into(), ["All"])));
        }
        let propagation_policy = match (self.propagation_policy.as_deref(), self.orphan_dependents) {
            (None, None) => None,
            (Some("Orphan"), None) | (None, Some(true)) => Some(PropagationPolicy::Orphan),
            (Some("Background"), None) | (None, Some(false)) => Some(PropagationPolicy::Background),
            (Some("Foreground"), None) => Some(PropagationPolicy::Foreground),
            (Some(other), None) => {
                return Err(invalid(Cause::unsupported(
                    POLICY,
                    &other.into(),
                    ["Foreground", "Background", "Orphan", "nil"],
                )));
            }
            (Some(policy), Some(_)) => {
                let why = "it cannot be combined with orphanDependents";
                return Err(invalid(Cause::invalid_value(POLICY, &policy.into(), why)));
            }
        };
        let seconds = self.grace_period_seconds.map(|seconds| seconds.try_into().unwrap_or(1));
        let options = DeleteOptions {
            grace_period: seconds.map(Duration::from_secs),
            required_uid: self.uid,
            required_resource_version: self.resource_version,
            propagation_policy,
            dry_run: !self.dry_run.is_empty(),
            ignores_read_errors: false,
        };
        if self.ignores_read_errors && options != DeleteOptions::default() {
            return Err(invalid(Cause::invalid_value(
                DeleteOptions::IGNORE_READ_ERRORS,
                &true.into(),
                "it cannot be combined with another option",
            )));
        }
        Ok(DeleteOptions { ignores_read_errors: self.ignores_read_errors, ..options })
    }
}
