//! Where the tools that dump a cluster put the logs of its pods.

use super::folder::{Content, Member};

pub struct LogFile {
    pub namespace: String,
    pub pod: String,
    /// Without one, the file has all of the pod's, each between marker lines.
    pub container: Option<String>,
    pub is_previous: bool,
    pub content: Content,
}

impl LogFile {
    pub fn of(member: &Member) -> Option<Self> {
        let steps: Vec<_> = member.name.split(['/', std::path::MAIN_SEPARATOR]).collect();
        let (namespace, pod, container, is_previous) = match steps[..] {
            // kubectl cluster-info dump
            [.., namespace, pod, "logs.txt"] => (namespace, pod, None, false),
            // must-gather
            [.., namespace, "pods", pod, container, _, "logs", file @ ("current.log" | "previous.log")] => {
                (namespace, pod, Some(container), file == "previous.log")
            }
            // A support bundle
            [.., "pods", "logs", namespace, pod, file] => {
                let stem = file.strip_suffix(".log")?;
                let previous = stem.strip_suffix("-previous");
                (namespace, pod, previous.or(Some(stem)), previous.is_some())
            }
            _ => return None,
        };
        let container = container.map(Into::into);
        let content = member.content.as_ref().ok()?.clone();
        Some(Self { namespace: namespace.into(), pod: pod.into(), container, is_previous, content })
    }
}
