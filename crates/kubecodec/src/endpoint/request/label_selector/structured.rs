//! A `metav1.LabelSelector`, as objects hold it.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::{LabelOperator, LabelSelector, LabelTerm};
use crate::format::go::names::{is_label_key, is_label_value};
use crate::object::status::Status;

/// Other members are refused, or a plain map of labels would read as a selector of everything.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "matchLabels and matchExpressions")]
struct Structured {
    match_labels: Option<BTreeMap<String, Option<String>>>,
    match_expressions: Option<Vec<Expression>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expression {
    key: String,
    operator: String,
    values: Option<Vec<String>>,
}

impl LabelSelector {
    /// Converts a `metav1.LabelSelector`: k8s-openapi's struct, or anything else that serializes as one.
    ///
    /// ```
    /// let spec = serde_json::json!({
    ///     "matchLabels": {"app": "shop"},
    ///     "matchExpressions": [{"key": "canary", "operator": "DoesNotExist"}],
    /// });
    /// assert_eq!(kubecodec::LabelSelector::from_serde(&spec)?.to_string(), "app=shop,!canary");
    /// # Ok::<(), kubecodec::Status>(())
    /// ```
    ///
    /// # Errors
    /// A 400 for an unknown member or operator, a malformed key or value, or values that do not suit the
    /// operator. `null` is one too: in Kubernetes it selects nothing, which no selector's text can say.
    pub fn from_serde(selector: &(impl Serialize + ?Sized)) -> Result<Self, Status> {
        Self::from_json(serde_json::to_vec(selector).map_err(invalid)?)
    }

    /// Reads the JSON of a `metav1.LabelSelector`.
    ///
    /// # Errors
    /// Those of [`from_serde`](Self::from_serde).
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, Status> {
        let Structured { match_labels, match_expressions } =
            serde_json::from_slice(json.as_ref()).map_err(invalid)?;
        let labels = match_labels.into_iter().flatten();
        let labels = labels.map(|(key, value)| term(key, "In", vec![value.unwrap_or_default()]));
        let expressions = match_expressions.into_iter().flatten();
        let expressions = expressions.map(|it| term(it.key, &it.operator, it.values.unwrap_or_default()));
        Ok(Self { terms: labels.chain(expressions).collect::<Result<_, _>>()? })
    }
}

fn term(key: String, operator: &str, values: Vec<String>) -> Result<LabelTerm, Status> {
    if !is_label_key(&key) {
        return Err(invalid(format_args!("{key:?} is not a label key")));
    }
    if let Some(value) = values.iter().find(|value| !is_label_value(value)) {
        return Err(invalid(format_args!("{value:?}, for {key}, is not a label value")));
    }
    let operator = match (operator, values.is_empty()) {
        ("In", false) => LabelOperator::In(values),
        ("NotIn", false) => LabelOperator::NotIn(values),
        ("Exists", true) => LabelOperator::Exists,
        ("DoesNotExist", true) => LabelOperator::DoesNotExist,
        _ => {
            let expected = "In or NotIn with values, or Exists or DoesNotExist with none";
            return Err(invalid(format_args!(
                "{key} has {operator:?} of {values:?}, but expected {expected}"
            )));
        }
    };
    Ok(LabelTerm { key, operator })
}

fn invalid(why: impl Display) -> Status {
    Status::bad_request(format!("invalid label selector: {why}"))
}
