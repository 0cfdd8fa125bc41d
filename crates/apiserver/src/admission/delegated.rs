//! What admission reads in the cluster that a server delegates to.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use kubecodec::{Error, Object, Status};
use tokio::time::Instant;

use super::source::Path;
use crate::remote::{Cluster, Mirror, Namespaces, Selection, State};
use crate::{WeakApiServer, lock};

/// A resource that no policy has asked for in this time is no longer watched, once another is asked for.
const UNUSED: Duration = Duration::from_secs(3600);

type Objects = Arc<Mirror<Result<Object, Error>>>;

pub(crate) struct Delegated {
    pub server: WeakApiServer,
    pub cluster: Cluster,
    pub namespaces: Arc<Namespaces>,
    /// Each with the time of its last use.
    mirrors: Mutex<HashMap<Selection, (Objects, Instant)>>,
}

impl Delegated {
    pub(crate) fn new(server: WeakApiServer, cluster: Cluster, namespaces: Arc<Namespaces>) -> Self {
        Self { server, cluster, namespaces, mirrors: Mutex::default() }
    }

    pub(super) async fn list(
        &self,
        path: Path<'_>,
        namespace: Option<&str>,
    ) -> Result<Option<Vec<Object>>, Status> {
        let mirror = self.mirror(path);
        let snapshot = mirror.snapshot().await?;
        if mirror.peek().0 == State::NotServed {
            return Ok(None);
        }
        let mut objects = Vec::new();
        for object in snapshot.iter() {
            let object = Result::as_ref(object).map_err(Status::internal)?;
            let own = object.namespace();
            if namespace.zip(own.as_deref()).is_none_or(|(wanted, own)| wanted == own) {
                objects.push(object.clone());
            }
        }
        Ok(Some(objects))
    }

    fn mirror(&self, [group, version, plural]: Path<'_>) -> Objects {
        let (mut mirrors, now) = (lock(&self.mirrors), Instant::now());
        let start = |selection: &Selection| {
            (
                Arc::new(Mirror::new(&self.cluster, selection.clone(), |object| Object::from_serde(&object))),
                now,
            )
        };
        let (mirror, used) = mirrors.entry(Selection::all(group, version, plural)).or_insert_with_key(start);
        *used = now;
        let mirror = mirror.clone();
        mirrors.retain(|_, (_, used)| now - *used < UNUSED);
        mirror
    }
}
