//! A definition in one of Kubernetes' own groups must say who approved it.

use kubecodec::Cause;
use serde_json::Value;

use crate::conditions;

pub(super) const ANNOTATION: &str = "api-approved.kubernetes.io";
const ADVICE: &str = "in a group of Kubernetes, the annotation api-approved.kubernetes.io must be the URL of the approval, or start with \"unapproved\"";

#[derive(PartialEq)]
enum Approval {
    Approved,
    Waived,
    Missing,
    Invalid,
}

impl Approval {
    fn of(annotation: Option<&str>) -> Self {
        let annotation = annotation.unwrap_or_default();
        let has_host = |(scheme, rest): (&str, &str)| {
            let host = rest.split(['/', '?']).next().unwrap_or_default();
            scheme.starts_with(|first: char| first.is_ascii_alphabetic())
                && scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter))
                && !host.is_empty()
                && !host.contains(' ')
        };
        match annotation {
            "" => Self::Missing,
            _ if annotation.starts_with("unapproved") => Self::Waived,
            _ if annotation.split_once("://").is_some_and(has_host) => Self::Approved,
            _ => Self::Invalid,
        }
    }
}

fn is_protected(group: &str) -> bool {
    let group = format!(".{group}");
    group.ends_with(".k8s.io") || group.ends_with(".kubernetes.io")
}

/// An update may leave the annotation as wrong as it was.
pub(super) fn check(definition: &Value, old: Option<&Value>) -> Option<Cause> {
    let of = |definition: &Value| Approval::of(definition["metadata"]["annotations"][ANNOTATION].as_str());
    let approval = of(definition);
    if !is_protected(definition["spec"]["group"].as_str()?) || old.is_some_and(|old| of(old) == approval) {
        return None;
    }
    let field = format!("metadata.annotations[{ANNOTATION}]");
    match approval {
        Approval::Missing => Some(Cause::required(field, ADVICE)),
        Approval::Invalid => {
            Some(Cause::invalid_value(field, &definition["metadata"]["annotations"][ANNOTATION], ADVICE))
        }
        Approval::Approved | Approval::Waived => None,
    }
}

pub(super) fn report(group: &str, annotation: Option<&str>, status: &mut Value) {
    if !is_protected(group) {
        return;
    }
    let approval = Approval::of(annotation);
    let (reason, message) = match approval {
        Approval::Approved => ("ApprovedAnnotation", "the annotation links to its approval"),
        Approval::Waived => ("UnapprovedAnnotation", "the annotation says that it is not approved"),
        Approval::Missing => ("MissingAnnotation", ADVICE),
        Approval::Invalid => ("InvalidAnnotation", ADVICE),
    };
    conditions::set(
        status,
        "KubernetesAPIApprovalPolicyConformant",
        approval == Approval::Approved,
        reason,
        message,
    );
}
