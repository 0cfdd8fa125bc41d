//! URLs, as Go's `net/url` takes them apart.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use crate::cel::call::{Call, Declaration};
use crate::cel::meter::Fault;
use crate::cel::types::Kind;
use crate::cel::value::{Entries, Outcome, Value, insert};
use crate::format::go::strfmt::{has_valid_escapes, is_uri};

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("isURL(string) bool", |call| Ok(Value::Bool(is_uri(call.scan(0)?)))),
    ("url(string) url", |call| {
        let text = call.scan(0)?;
        call.meter.hold(256 + 4 * text.len())?;
        let url = Url::parse(text).ok_or(Fault::new("the string is not an absolute URL or path"))?;
        Ok(Value::opaque(Kind::Url, format!("{}{}", url.scheme, &text[url.scheme.len()..]), url))
    }),
    (".getScheme(url) string", |call| call.string(&call.opaque::<Url>(0)?.scheme)),
    (".getHost(url) string", |call| call.string(&call.opaque::<Url>(0)?.host)),
    (".getHostname(url) string", |call| call.string(call.opaque::<Url>(0)?.name_and_port().0)),
    (".getPort(url) string", |call| call.string(call.opaque::<Url>(0)?.name_and_port().1)),
    (".getEscapedPath(url) string", |call| call.string(&call.opaque::<Url>(0)?.escaped_path())),
    (".getQuery(url) map", query),
];

const ESCAPED_IN_PATH: &AsciiSet = &{
    let (mut set, mut plain) = (NON_ALPHANUMERIC.remove(b'/'), b"-_.~$&+,:;=@".as_slice());
    while let [first, rest @ ..] = plain {
        (set, plain) = (set.remove(*first), rest);
    }
    set
};

struct Url {
    scheme: String,
    host: String,
    path: String,
    query: String,
}

impl Url {
    fn parse(text: &str) -> Option<Self> {
        let (rest, fragment) = text.split_once('#').unwrap_or((text, ""));
        if !is_uri(text) || !has_valid_escapes(fragment) {
            return None;
        }
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (scheme, rest) = rest.split_once(':').filter(|_| !rest.starts_with('/')).unwrap_or(("", rest));
        let (authority, path) = match rest.strip_prefix("//") {
            Some(rest) if !scheme.is_empty() || !rest.starts_with('/') => {
                rest.split_at(rest.find('/').unwrap_or(rest.len()))
            }
            // What follows a scheme such as `mailto` is no path.
            _ if !scheme.is_empty() && !rest.starts_with('/') => ("", ""),
            _ => ("", rest),
        };
        let host = authority.rsplit_once('@').map_or(authority, |(_, host)| host);
        Some(Self {
            scheme: scheme.to_ascii_lowercase(),
            host: percent_decode_str(host).decode_utf8_lossy().into_owned(),
            path: path.to_owned(),
            query: query.to_owned(),
        })
    }

    fn name_and_port(&self) -> (&str, &str) {
        let split =
            self.host.rsplit_once(':').filter(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()));
        let (name, port) = split.unwrap_or((&self.host, ""));
        (name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name), port)
    }

    /// As it was written if that needs no more escapes, and otherwise escaped anew.
    fn escaped_path(&self) -> String {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-_.~$&+,:;=@!'()*[]%".contains(&byte);
        if self.path.bytes().all(is_plain) {
            return self.path.clone();
        }
        percent_encode(&Vec::from_iter(percent_decode_str(&self.path)), ESCAPED_IN_PATH).to_string()
    }
}

fn query<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    let mut values: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let pairs = call.opaque::<Url>(0)?.query.split('&');
    for pair in pairs.filter(|pair| !pair.contains(';') && has_valid_escapes(pair)) {
        for (name, value) in form_urlencoded::parse(pair.as_bytes()) {
            call.meter.hold(256)?;
            values.entry(name).or_default().push(call.string(&value)?);
        }
    }
    let mut entries = Entries::new();
    for (name, values) in values {
        insert(&mut entries, call.string(&name)?, Value::list(values)?, call.meter)?;
    }
    Value::map(entries)
}
