//! Look-up tables for each message, made when it is first met and kept with the schema.

use std::sync::OnceLock;

use kubecodec_schema::{Field, Message, MessageId, Schema};

pub(super) trait Compile: Sized + Send + Sync + 'static {
    /// May ask `plans` for the messages of plain fields, which the schema keeps free of cycles.
    fn compile(message: &Message, plans: &Plans<'_, Self>) -> Self;
}

pub(super) struct Plans<'a, P> {
    pub schema: &'a Schema,
    cells: &'a [OnceLock<P>],
}

impl<'a, P: Compile> Plans<'a, P> {
    pub(super) fn of(schema: &'a Schema) -> Self {
        let cells: &Vec<_> = schema.derived(|| schema.messages().iter().map(|_| OnceLock::new()).collect());
        Self { schema, cells }
    }

    #[inline]
    pub(super) fn get(&self, id: MessageId) -> &'a P {
        self.cells[id.index()].get_or_init(|| P::compile(&self.schema[id], self))
    }
}

/// What each place in a message holds when its field is absent, laid end to end, so that any run of absent
/// fields is one copy.
#[derive(Default)]
pub(super) struct Zeros {
    bytes: Vec<u8>,
    starts: Vec<usize>,
}

impl Zeros {
    /// Adds the next place.
    pub(super) fn push(&mut self, zero: &[u8]) {
        if self.starts.is_empty() {
            self.starts.push(0);
        }
        self.bytes.extend_from_slice(zero);
        self.starts.push(self.bytes.len());
    }

    pub(super) fn places(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    #[inline]
    pub(super) fn between(&self, first: usize, end: usize) -> &[u8] {
        if first < end { &self.bytes[self.starts[first]..self.starts[end]] } else { &[] }
    }

    #[inline(always)]
    pub(super) fn write(&self, first: usize, end: usize, out: &mut Vec<u8>) {
        let zeros = self.between(first, end);
        if !zeros.is_empty() {
            out.extend_from_slice(zeros);
        }
    }

    pub(super) fn all(&self) -> &[u8] {
        &self.bytes
    }
}

pub(super) fn is_managed_fields(message: &Message, field: &Field) -> bool {
    field.name() == "managedFields" && message.name() == "meta.v1.ObjectMeta"
}
