//! The initial events of watches, as shared [`Runs`].

use std::sync::Arc;

use kubecodec_negotiation::View;

use super::runs::{RunEntries, Runs};
use super::slices::Output;
use super::{Encoder, EventEncoder};
use crate::error::Result;
use crate::object::{Event, Moment, Object, RunKey};
use crate::steps::{HANDLING, Pace};

/// Compresses `ADDED` events once for all watchers who ask the same thing.
pub(crate) struct EventRuns {
    encoder: Encoder,
    key: Arc<RunKey>,
}

impl Encoder {
    /// `None` if nothing may be kept, and for a Table, whose events depend on the time and on their place.
    pub(crate) fn event_runs(self) -> Option<EventRuns> {
        if matches!(self.asked.view(), View::Table(_)) {
            return None;
        }
        let key = self.run_key(None)?.into();
        Some(EventRuns { encoder: Self { list_start: Moment::now(), ..self }, key })
    }
}

impl EventRuns {
    /// An `ADDED` event for each of the objects.
    pub(crate) fn added(&self, objects: Vec<Object>, pace: Pace) -> Result<Runs> {
        let entries = Added { events: self.encoder.events()?, encoder: self.encoder.clone(), objects };
        Ok(Runs::new(entries, self.key.clone(), pace))
    }
}

struct Added {
    encoder: Encoder,
    events: EventEncoder,
    objects: Vec<Object>,
}

impl RunEntries for Added {
    fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    fn objects(&self) -> &[Object] {
        &self.objects
    }

    fn write(&mut self, index: usize, out: &mut Output) -> Result<usize> {
        let object = &self.objects[index];
        for piece in self.events.encode(&Event::added(object.clone()))? {
            out.buffer.extend_from_slice(&piece);
        }
        // Most are only copied. A run that fits in one step is not begun by other watchers during a pause.
        Ok(HANDLING + object.bytes().len() / 4)
    }
}
