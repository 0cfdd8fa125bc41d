//! The settings of `spec.conversion`.

use std::collections::HashSet;

use kubecodec::Cause;
use kubecodec::patch::syntax::is_dns_subdomain;
use serde_json::Value;

use super::names::{check_choice, check_label};
use crate::json::{items, text};

const STRATEGY: &str = "spec.conversion.strategy";
const CLIENT: &str = "spec.conversion.webhookClientConfig";
const REVIEWS: &str = "spec.conversion.conversionReviewVersions";

pub(super) fn check(spec: &Value, causes: &mut Vec<Cause>) {
    let strategy = &spec["conversion"]["strategy"];
    let client = &spec["conversion"]["webhook"]["clientConfig"];
    let reviews = &spec["conversion"]["webhook"]["conversionReviewVersions"];
    if strategy != "None" && spec["preserveUnknownFields"] == true {
        causes.push(Cause::invalid_value(STRATEGY, strategy, "must be None with preserveUnknownFields"));
    }
    check_choice(strategy, STRATEGY, &["None", "Webhook"], causes);
    if strategy != "Webhook" {
        for (field, is_set) in [(CLIENT, !client.is_null()), (REVIEWS, !items(reviews).is_empty())] {
            if is_set {
                causes.push(Cause::forbidden(field, "only the strategy Webhook has this"));
            }
        }
        return;
    }
    match (client["url"].as_str(), client["service"].is_null()) {
        (Some(url), true) => check_url(url, causes),
        (None, false) => check_service(&client["service"], causes),
        _ => causes.push(Cause::required(CLIENT, "a webhook needs either a url or a service")),
    }
    check_reviews(reviews, causes);
}

/// The URL is not shown, since it may have a password.
fn check_url(url: &str, causes: &mut Vec<Cause>) {
    let (url, fragment) = url.split_once('#').unwrap_or((url, ""));
    let (url, query) = url.split_once('?').unwrap_or((url, ""));
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let authority = rest.split('/').next().unwrap_or_default();
    for (is_wrong, why) in [
        (!scheme.eq_ignore_ascii_case("https"), "must start with https://"),
        (authority.is_empty(), "must have a host"),
        (authority.contains('@'), "may not have a user"),
        (!fragment.is_empty(), "may not have a fragment"),
        (!query.is_empty(), "may not have a query"),
    ] {
        if is_wrong {
            causes.push(Cause::invalid(format!("{CLIENT}.url"), why));
        }
    }
}

fn check_service(service: &Value, causes: &mut Vec<Cause>) {
    for field in ["name", "namespace"] {
        if text(&service[field]).is_empty() {
            causes.push(Cause::required(format!("{CLIENT}.service.{field}"), ""));
        }
    }
    let mut refuse = |field: &str, why: &str| {
        causes.push(Cause::invalid_value(format!("{CLIENT}.service.{field}"), &service[field], why));
    };
    if service["port"].as_i64().is_some_and(|port| !(1..=65535).contains(&port)) {
        refuse("port", "must be from 1 to 65535");
    }
    let path = text(&service["path"]);
    if path.is_empty() || path == "/" {
        return;
    }
    if !path.starts_with('/') {
        refuse("path", "must start with a slash");
    }
    let segments = path.strip_prefix('/').unwrap_or(path);
    if !segments.strip_suffix('/').unwrap_or(segments).split('/').all(is_dns_subdomain) {
        refuse("path", "each segment must be a DNS name in lower case");
    }
}

fn check_reviews(reviews: &Value, causes: &mut Vec<Cause>) {
    let mut seen = HashSet::new();
    for (index, version) in items(reviews).iter().enumerate() {
        let field = format!("{REVIEWS}[{index}]");
        if seen.insert(text(version)) {
            check_label(text(version), &field, causes);
        } else {
            causes.push(Cause::invalid_value(field, version, "is repeated"));
        }
    }
    if seen.is_empty() {
        causes.push(Cause::required(REVIEWS, ""));
    } else if !seen.contains("v1") && !seen.contains("v1beta1") {
        causes.push(Cause::invalid_value(REVIEWS, reviews, "must have v1 or v1beta1"));
    }
}
