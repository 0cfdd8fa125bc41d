//! The query of a list, a watch or the delete of a collection.

use std::time::Duration;

use kubecodec_negotiation::Shape;

use super::{FieldSelector, LabelSelector};
use crate::endpoint::url::{Query, ResourcePath};
use crate::object::status::{Cause, Status};

const MATCH: &str = "resourceVersionMatch";
const NAME: &str = "metadata.name";

/// How the `resourceVersion` of a list or a watch is to be understood.
///
/// ```
/// use kubecodec::endpoint::ResourceVersionMatch;
/// use kubecodec::ListOptions;
///
/// let options = ListOptions::from_query(Some("resourceVersion=7&resourceVersionMatch=Exact"))?;
/// assert_eq!(options.resource_version_match(), Some(ResourceVersionMatch::Exact));
/// # Ok::<(), kubecodec::Status>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ResourceVersionMatch {
    /// The state at that version or any later one.
    NotOlderThan,
    /// The state at exactly that version.
    Exact,
}

/// The query of a list, a watch or the delete of a collection.
///
/// ```
/// use kubecodec::ListOptions;
///
/// let options = ListOptions::from_query(Some("watch=1&resourceVersion=31&labelSelector=tier%3Dweb"))?;
/// assert_eq!(options.shape(), kubecodec::Shape::Watch);
/// assert_eq!(options.resource_version(), Some("31"));
/// assert!(options.label_selector().matches(|key| (key == "tier").then_some("web")));
/// # Ok::<(), kubecodec::Status>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ListOptions {
    watch: bool,
    label_selector: LabelSelector,
    field_selector: FieldSelector,
    resource_version: Option<String>,
    resource_version_match: Option<ResourceVersionMatch>,
    limit: Option<usize>,
    continue_token: Option<String>,
    timeout: Option<Duration>,
    allow_watch_bookmarks: bool,
    send_initial_events: Option<bool>,
}

impl ListOptions {
    /// Reads and validates the query of a request, as [`Uri::query`](http::Uri::query) gives it.
    ///
    /// Other parameters are ignored. The resourceVersion and the continue token are opaque: the store checks them.
    ///
    /// # Errors
    ///
    /// As in kube-apiserver, a 400 for a malformed selector or number, and a 422 for options that do not go
    /// together. A value with broken percent-encoding is also a 400, where kube-apiserver would ignore it.
    pub fn from_query(query: Option<&str>) -> Result<Self, Status> {
        let query = Query::new(query);
        let mut version_match = query.non_empty(MATCH)?;
        let mut options = Self {
            watch: query.flag("watch").unwrap_or(false),
            label_selector: query.text("labelSelector")?.unwrap_or_default().parse()?,
            field_selector: query.text("fieldSelector")?.unwrap_or_default().parse()?,
            resource_version: query.non_empty("resourceVersion")?,
            resource_version_match: match version_match.as_deref() {
                Some("NotOlderThan") => Some(ResourceVersionMatch::NotOlderThan),
                Some("Exact") => Some(ResourceVersionMatch::Exact),
                _ => None,
            },
            limit: query.integer("limit")?.and_then(|limit| limit.try_into().ok()).filter(|&limit| limit > 0),
            continue_token: query.non_empty("continue")?,
            // A negative timeout has already run out.
            timeout: (query.integer("timeoutSeconds")?.filter(|&seconds| seconds != 0))
                .map(|seconds| Duration::from_secs(seconds.try_into().unwrap_or(0))),
            allow_watch_bookmarks: query.flag("allowWatchBookmarks").unwrap_or(false),
            send_initial_events: query.flag("sendInitialEvents"),
        };
        // As apimachinery's `SetListOptionsDefaults`.
        if options.send_initial_events.is_none() && version_match.is_none() && options.starts_with_objects() {
            options.send_initial_events = Some(true);
            options.resource_version_match = Some(ResourceVersionMatch::NotOlderThan);
            version_match = Some("NotOlderThan".into());
        }
        options.validate(version_match.as_deref())?;
        Ok(options)
    }

    /// Makes these the options of a watch at `path`, which under the legacy `/watch/` may name an object.
    pub(crate) fn for_watch(mut self, path: &ResourcePath) -> Result<Self, Status> {
        self.watch = true;
        let Some(name) = path.name() else { return Ok(self) };
        if self.field_selector.is_empty() {
            self.field_selector = FieldSelector::requiring(NAME, name);
        } else if self.field_selector.required_value(NAME) != Some(name) {
            return Err(Status::bad_request(format!(
                "the path names {name:?}, so fieldSelector must require that {NAME}"
            )));
        }
        Ok(self)
    }

    /// Follows apimachinery's `ValidateListOptions` and the storage layer's `ValidateListOptions`.
    fn validate(&self, version_match: Option<&str>) -> Result<(), Status> {
        let causes =
            if self.watch { self.watch_faults(version_match) } else { self.list_faults(version_match) };
        if !causes.is_empty() {
            return Err(Status::invalid("meta.k8s.io", "ListOptions", "", causes));
        }
        let names_version = self.resource_version().is_some_and(|version| version != "0");
        if !self.watch && self.continue_token.is_some() && names_version {
            return Err(Status::bad_request("resourceVersion cannot be combined with continue"));
        }
        Ok(())
    }

    fn list_faults(&self, version_match: Option<&str>) -> Vec<Cause> {
        let mut causes = Vec::new();
        if let Some(version_match) = version_match {
            if self.resource_version.is_none() {
                causes.push(Cause::forbidden(MATCH, "it needs a resourceVersion"));
            }
            causes.extend(self.match_with_continue());
            if self.resource_version_match.is_none() {
                causes.push(Cause::unsupported(MATCH, &version_match.into(), ["Exact", "NotOlderThan", ""]));
            }
            if version_match == "Exact" && self.resource_version() == Some("0") {
                causes.push(Cause::forbidden(MATCH, "resourceVersion 0 cannot be matched exactly"));
            }
        }
        if self.send_initial_events.is_some() {
            causes.push(Cause::forbidden("sendInitialEvents", "it applies only to a watch"));
        }
        causes
    }

    fn watch_faults(&self, version_match: Option<&str>) -> Vec<Cause> {
        let mut causes = Vec::new();
        if self.send_initial_events.is_some() && version_match != Some("NotOlderThan") {
            causes.push(Cause::forbidden(MATCH, "sendInitialEvents needs it set to NotOlderThan"));
        }
        if let Some(version_match) = version_match {
            if self.send_initial_events.is_none() {
                causes.push(Cause::forbidden(MATCH, "in a watch it needs sendInitialEvents"));
            }
            if version_match != "NotOlderThan" {
                causes.push(Cause::unsupported(MATCH, &version_match.into(), ["NotOlderThan"]));
            }
            causes.extend(self.match_with_continue());
        }
        causes
    }

    fn match_with_continue(&self) -> Option<Cause> {
        self.continue_token.is_some().then(|| Cause::forbidden(MATCH, "it cannot be combined with continue"))
    }

    /// [`Shape::Watch`] or [`Shape::List`], for negotiation.
    pub fn shape(&self) -> Shape {
        if self.watch { Shape::Watch } else { Shape::List }
    }

    /// The labels that objects must have. Without the parameter, it matches everything.
    pub fn label_selector(&self) -> &LabelSelector {
        &self.label_selector
    }

    /// The field values that objects must have. Without the parameter, it matches everything.
    pub fn field_selector(&self) -> &FieldSelector {
        &self.field_selector
    }

    /// Whether it has a label selector or a field selector.
    pub fn has_selectors(&self) -> bool {
        !self.label_selector.is_empty() || !self.field_selector.is_empty()
    }

    /// The version to list at or to watch from. `None` means the latest, and `"0"` means any.
    pub fn resource_version(&self) -> Option<&str> {
        self.resource_version.as_deref()
    }

    /// How [`resource_version`](Self::resource_version) is to be understood.
    pub fn resource_version_match(&self) -> Option<ResourceVersionMatch> {
        self.resource_version_match
    }

    /// The most items that one page of a list may hold. It is never zero.
    pub fn limit(&self) -> Option<usize> {
        self.limit
    }

    /// The `continue` token from the previous page.
    pub fn continue_token(&self) -> Option<&str> {
        self.continue_token.as_deref()
    }

    /// How long a watch should last, or `None` if that is up to the server.
    pub fn timeout(&self) -> Option<Duration> {
        self.timeout
    }

    /// Whether the client takes `BOOKMARK` events.
    pub fn allows_watch_bookmarks(&self) -> bool {
        self.allow_watch_bookmarks
    }

    /// Whether this is a watch that starts with an `ADDED` for each of the present objects.
    pub fn starts_with_objects(&self) -> bool {
        self.watch && self.send_initial_events.unwrap_or(matches!(self.resource_version(), None | Some("0")))
    }

    /// Whether a watch starts with the present objects and, if it allows bookmarks, a closing one.
    ///
    /// As in kube-apiserver, it defaults to true for `?watch` with no resourceVersion or with `"0"`.
    pub fn send_initial_events(&self) -> Option<bool> {
        self.send_initial_events
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(query: &str) -> ListOptions {
        ListOptions::from_query(Some(query)).unwrap()
    }

    #[test]
    fn reads_every_option() {
        let watch = parse(
            "watch=true&resourceVersion=9&resourceVersionMatch=NotOlderThan&sendInitialEvents=true\
             &allowWatchBookmarks=true&timeoutSeconds=30&labelSelector=a+in+(b)&fieldSelector=x%3Dy&other=%",
        );
        assert_eq!((watch.shape(), watch.resource_version()), (Shape::Watch, Some("9")));
        assert_eq!(watch.resource_version_match(), Some(ResourceVersionMatch::NotOlderThan));
        assert_eq!((watch.send_initial_events(), watch.allows_watch_bookmarks()), (Some(true), true));
        assert_eq!(watch.timeout(), Some(Duration::from_secs(30)));
        assert_eq!(watch.label_selector(), &"a in (b)".parse().unwrap());
        assert_eq!(watch.field_selector(), &"x=y".parse().unwrap());

        let list = parse("limit=500&limit=1&continue=a%2Bb&resourceVersion=0");
        assert_eq!(
            (list.shape(), list.limit(), list.continue_token()),
            (Shape::List, Some(500), Some("a+b"))
        );
    }

    #[test]
    fn empty_and_zero_values_are_the_defaults() {
        assert_eq!(ListOptions::from_query(None).unwrap(), ListOptions::default());
        assert_eq!(parse("limit=0&continue=&resourceVersion=&timeoutSeconds=0&labelSelector="), parse(""));
        assert_eq!(parse("limit=-1").limit(), None);
        assert_eq!(parse("timeoutSeconds=-1").timeout(), Some(Duration::ZERO));
    }

    #[test]
    fn only_zero_and_false_turn_a_flag_off() {
        for on in ["watch", "watch=", "watch=1", "watch=no", "watch=1&watch=0", "w%61tch=1"] {
            assert_eq!(parse(on).shape(), Shape::Watch, "{on}");
        }
        for off in ["watch=0", "watch=false", "watch=False", "Watch=1", "watch=1;a=b"] {
            assert_eq!(parse(off).shape(), Shape::List, "{off}");
        }
    }

    #[test]
    fn malformed_values_are_bad_requests() {
        let queries = "limit=x limit= timeoutSeconds=1.5 limit=9223372036854775808 labelSelector=a%3D%3D%3D \
            fieldSelector=a fieldSelector=a=%zz fieldSelector=a=b;c fieldSelector=a=%ff continue=a&resourceVersion=5";
        for query in queries.split(' ') {
            assert_eq!(ListOptions::from_query(Some(query)).unwrap_err().code(), 400, "{query}");
        }
    }

    #[test]
    fn options_that_do_not_go_together_are_invalid() {
        let cases: [(&str, &[&str]); 8] = [
            ("resourceVersionMatch=Exact", &["Forbidden"]),
            ("resourceVersionMatch=Foo&resourceVersion=1", &["NotSupported"]),
            ("resourceVersionMatch=Exact&resourceVersion=0", &["Forbidden"]),
            ("resourceVersionMatch=Exact&resourceVersion=1&continue=a", &["Forbidden"]),
            ("sendInitialEvents=false", &["Forbidden"]),
            ("watch=1&sendInitialEvents=true", &["Forbidden"]),
            ("watch=1&resourceVersionMatch=NotOlderThan", &["Forbidden"]),
            ("watch=1&resourceVersionMatch=Exact&continue=a", &["Forbidden", "NotSupported", "Forbidden"]),
        ];
        for (query, expected) in cases {
            let status = ListOptions::from_query(Some(query)).unwrap_err();
            let causes = status.causes().iter().map(|cause| cause.reason().trim_start_matches("FieldValue"));
            assert_eq!((status.code().as_u16(), &causes.collect::<Vec<_>>()[..]), (422, expected), "{query}");
        }
    }
}
