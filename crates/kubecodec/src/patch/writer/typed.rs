//! What keeps invalid objects from the code of a [typed](crate::patch::Rules::is_typed) kind.

use std::cell::OnceCell;

use serde_json::Value;

use super::Writer;
use super::strategy::Attempt;
use crate::object::Cause;
use crate::patch::ownership::Complete;

impl Writer {
    /// Prunes and defaults an object by the schema of a custom kind, and validates it by that schema and its CEL
    /// rules as the successor of `old`. It suits an object that is no request's, such as the result of a conversion.
    ///
    /// # Errors
    /// The object's faults.
    pub fn conform(&self, object: Value, old: Option<&Value>) -> Result<Value, Vec<Cause>> {
        let object = self.normalized(object).map_err(|cause| vec![cause])?;
        let causes = self.schema_faults(&object, old);
        if causes.is_empty() { Ok(object) } else { Err(causes) }
    }

    fn normalized(&self, object: Value) -> Result<Value, Cause> {
        let unusable = |error: crate::error::Error| Cause::invalid(error.path().unwrap_or_default(), error);
        let mut object = self.kind.decoder.as_stored(object.into(), &mut Vec::new()).map_err(unusable)?.value;
        self.kind.apply_defaults(&mut object).map_err(unusable)?;
        Ok(object)
    }

    pub(super) fn schema_faults(&self, object: &Value, old: Option<&Value>) -> Vec<Cause> {
        let Some(schema) = self.kind.structural() else { return Vec::new() };
        let mut causes = schema.validate(object, old);
        schema.run_rules(object, old, &mut causes);
        causes
    }
}

impl Attempt {
    /// `None` unless `target` is typed. The faults that the live object has already do not count.
    pub(super) fn completion<'a>(
        &'a self,
        target: &'a Writer,
        live: Option<&'a Value>,
    ) -> Option<Box<Complete<'a>>> {
        let rules = target.rules.as_ref().filter(|rules| rules.is_typed())?;
        let excused = OnceCell::new();
        Some(Box::new(move |mut object| {
            self.restore_ignored(&mut object, live);
            let mut object = target.normalized(object).ok()?;
            let of_live = || live.map(|live| target.schema_faults(live, None)).unwrap_or_default();
            let is_excused = |cause: &Cause| excused.get_or_init(of_live).contains(cause);
            if !target.schema_faults(&object, None).iter().all(is_excused) {
                return None;
            }
            rules.fill_defaults(&mut object);
            rules.fits(&object).then_some(object)
        }))
    }
}
