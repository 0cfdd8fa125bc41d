//! Query parameters, converted as apimachinery converts them.

use std::borrow::Cow;

use crate::object::status::Status;

/// A query string. Of a repeated parameter, the first value counts.
#[derive(Clone, Copy)]
pub(crate) struct Query<'a>(&'a str);

impl<'a> Query<'a> {
    pub(crate) fn new(query: Option<&'a str>) -> Self {
        Self(query.unwrap_or_default())
    }

    /// Every value of `name`. Go drops a malformed one silently, which could widen a selector to everything.
    pub(crate) fn values(self, name: &str) -> impl Iterator<Item = Result<Cow<'a, str>, Status>> {
        self.0.split('&').filter_map(move |pair| {
            let (_, value) = form_urlencoded::parse(pair.as_bytes()).next().filter(|(key, _)| key == name)?;
            let refuse =
                || Status::bad_request(format!("query parameter {name} is not properly percent-encoded"));
            Some(is_well_formed(pair).then_some(value).ok_or_else(refuse))
        })
    }

    pub(crate) fn text(self, name: &str) -> Result<Option<Cow<'a, str>>, Status> {
        self.values(name).next().transpose()
    }

    /// The value of `name`, unless it is absent or empty.
    pub(crate) fn non_empty(self, name: &str) -> Result<Option<String>, Status> {
        Ok(self.text(name)?.filter(|value| !value.is_empty()).map(Cow::into_owned))
    }

    /// Anything but `0` and `false` is true, an empty value too.
    pub(crate) fn flag(self, name: &str) -> Option<bool> {
        let value = self.values(name).find_map(Result::ok)?;
        Some(value != "0" && !value.eq_ignore_ascii_case("false"))
    }

    pub(crate) fn integer(self, name: &str) -> Result<Option<i64>, Status> {
        let parse = |text: Cow<'_, str>| {
            text.parse()
                .map_err(|_| Status::bad_request(format!("{name} must be a 64-bit integer, not {text:?}")))
        };
        self.text(name)?.map(parse).transpose()
    }
}

fn is_well_formed(pair: &str) -> bool {
    let starts_with_hex = |text: &str| text.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    !pair.contains(';')
        && pair.split('%').skip(1).all(starts_with_hex)
        && percent_encoding::percent_decode_str(pair).decode_utf8().is_ok()
}
