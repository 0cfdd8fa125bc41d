//! Look-up tables for each message, made when it is first met and kept with the schema.

use std::sync::OnceLock;

use kubecodec_schema::{Message, MessageId, Schema};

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
