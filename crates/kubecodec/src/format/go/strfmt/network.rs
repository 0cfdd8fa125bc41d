//! Addresses, as Go's `net`, `net/mail` and `net/url` take them.

use std::net::Ipv6Addr;

use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use super::{is_digits, is_hex};

/// Leading zeros are allowed, and so is an IPv6 address that ends in dotted form.
pub(super) fn is_ipv4(text: &str) -> bool {
    text.contains('.') && address_bits(text).is_some()
}

pub(super) fn is_ipv6(text: &str) -> bool {
    text.parse::<Ipv6Addr>().is_ok()
}

pub(super) fn is_cidr(text: &str) -> bool {
    let Some((address, prefix)) = text.split_once('/') else { return false };
    is_digits(prefix)
        && address_bits(address).zip(prefix.parse().ok()).is_some_and(|(bits, prefix)| bits >= prefix)
}

fn address_bits(text: &str) -> Option<u8> {
    let is_dotted = |text: &str| {
        text.split('.').count() == 4
            && text.split('.').all(|part| is_digits(part) && part.parse::<u8>().is_ok())
    };
    match text.rsplit_once(':') {
        None => is_dotted(text).then_some(32),
        Some((start, end)) if is_dotted(end) => is_ipv6(&format!("{start}:0:0")).then_some(128),
        Some(_) => is_ipv6(text).then_some(128),
    }
}

/// 6, 8 or 20 bytes.
pub(super) fn is_mac(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)].into_iter().any(|(separator, width)| {
        text.split(separator).all(|group| group.len() == width && is_hex(group))
            && matches!(text.split(separator).count() * width / 2, 6 | 8 | 20)
    })
}

/// Letters and symbols of any script count. A name without dots may have a hyphen only in second place.
pub(super) fn is_hostname(text: &str) -> bool {
    use GeneralCategoryGroup::{Letter, Symbol};

    let is_plain =
        |next: char| next.is_ascii_digit() || matches!(next.general_category_group(), Letter | Symbol);
    if text.len() > 255 || text.split('.').any(|label| label.len() > 63) {
        return false;
    }
    let Some((labels, top)) = text.rsplit_once('.') else {
        let mut characters = text.chars().enumerate();
        return !text.is_empty()
            && characters.all(|(index, next)| is_plain(next) || (index, next) == (1, '-'));
    };
    let is_label = |label: &str| {
        label.starts_with(is_plain)
            && label.ends_with(is_plain)
            && label.chars().all(|next| is_plain(next) || next == '-')
    };
    labels.split('.').all(is_label)
        && top.chars().count() > 1
        && top.chars().all(|next| next.general_category_group() == Letter)
}

/// `local@domain`, with perhaps a comment after it, or a name and angle brackets. A group of one will do.
pub(super) fn is_email(text: &str) -> bool {
    let mut text = text.trim_matches([' ', '\t']);
    if let Some((group, member)) = text.strip_suffix(';').and_then(|start| start.split_once(':'))
        && group.starts_with(is_atom)
        && group.chars().all(|next| is_atom(next) || " \t.".contains(next))
    {
        text = member.trim_matches([' ', '\t']);
    }
    if let Some((address, _)) = text.strip_suffix(')').and_then(|start| start.rsplit_once('(')) {
        text = address.trim_end_matches([' ', '\t']);
    }
    if let Some((name, address)) = text.strip_suffix('>').and_then(|start| start.rsplit_once('<')) {
        let mut unquoted = name.split('"').step_by(2).flat_map(str::chars);
        if name.matches('"').count() % 2 == 1
            || !unquoted.all(|next| is_atom(next) || " \t.()".contains(next))
        {
            return false;
        }
        text = address.trim_start_matches([' ', '\t']);
    }
    let Some((local, domain)) = text.rsplit_once('@') else { return false };
    let is_dotted = |text: &str| text.split('.').all(|atom| !atom.is_empty() && atom.chars().all(is_atom));
    let is_quoted = |inside: &str| {
        !inside.is_empty()
            && !inside
                .replace(r"\\", "")
                .replace("\\\"", "")
                .contains(|next: char| next == '"' || next.is_ascii_control())
    };
    let domain = domain.trim_start_matches([' ', '\t']);
    (is_dotted(local) || between(local, '"', '"').is_some_and(is_quoted))
        && (is_dotted(domain)
            || between(domain, '[', ']').is_some_and(|ip| ip.parse::<std::net::IpAddr>().is_ok()))
}

fn is_atom(character: char) -> bool {
    !character.is_ascii() || (character.is_ascii_graphic() && !r#"()<>[]:;@\,.""#.contains(character))
}

fn between(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

/// What may stand in a request line: an absolute URI, an absolute path, or `*`.
pub(crate) fn is_uri(text: &str) -> bool {
    if text.contains(|next: char| next.is_ascii_control()) {
        return false;
    }
    let before_query = text.split_once('?').map_or(text, |(start, _)| start);
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme.chars().all(|next| next.is_ascii_alphanumeric() || "+-.".contains(next))
    };
    let Some((_, rest)) = before_query.split_once(':').filter(|(scheme, _)| is_scheme(scheme)) else {
        return text == "*" || (text.starts_with('/') && has_valid_escapes(before_query));
    };
    match rest.strip_prefix("//") {
        Some(rest) => {
            has_valid_escapes(rest) && is_authority(rest.split_once('/').map_or(rest, |(start, _)| start))
        }
        None => !rest.starts_with('/') || has_valid_escapes(rest),
    }
}

pub(crate) fn has_valid_escapes(text: &str) -> bool {
    text.split('%').skip(1).all(|after| after.get(..2).is_some_and(is_hex))
}

fn is_authority(authority: &str) -> bool {
    let is_plain = |next: char| next.is_ascii_alphanumeric() || "-._~!$&'()*+,;=:%".contains(next);
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let port = match host.strip_prefix('[').map(|rest| rest.rsplit_once(']')) {
        Some(Some((address, port)))
            if is_ipv6(address.split_once("%25").map_or(address, |(start, _)| start)) =>
        {
            port
        }
        Some(_) => return false,
        None => host.rfind(':').map_or("", |colon| &host[colon..]),
    };
    let escapes_ascii = |after: &str| after < "8" && !after.starts_with("25");
    user.chars().all(|next| is_plain(next) || next == '@')
        && host.chars().all(|next| is_plain(next) || !next.is_ascii() || "[]<>\"".contains(next))
        && !host.split('%').skip(1).any(escapes_ascii)
        && (matches!(port, "" | ":") || port.strip_prefix(':').is_some_and(is_digits))
}
