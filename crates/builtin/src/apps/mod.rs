//! The kinds that run replicas of a pod.

use kubecodec::Status;
use serde_json::Value;

use crate::fields::fill;

pub(crate) fn admit_replicated(workload: &mut Value, _old: Option<&Value>) -> Result<(), Status> {
    fill(&mut workload["spec"]["replicas"], 1);
    Ok(())
}
