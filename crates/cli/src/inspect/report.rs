//! The text of the report, with its bars.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Findings;
use super::parts::{Annotations, Parts, Sizes};
use super::shares::{Large, Share};

const ANNOTATION_LIMIT: usize = 256 << 10;
const BAR_WIDTH: usize = 28;
const LABEL_WIDTH: usize = 40;
const MAX_ROWS: usize = 8;

const HIDDEN: &str = "No object has managedFields. kubectl hides them without --show-managed-fields, and in the \
cluster\nthey are often a third or more of the bytes.\n";

pub fn render(name: &str, Findings { shares, parts, savings, .. }: &Findings) -> String {
    let counts = shares.kinds.iter().map(|(kind, share)| (kind.clone(), share.objects));
    let whole = savings.whole;
    let kinds: Vec<_> =
        largest(&counts.collect()).iter().map(|(kind, count)| format!("{count} {kind}")).collect();
    let kinds = if kinds.is_empty() { "no objects".to_owned() } else { kinds.join(", ") };
    let mut sections = vec![format!("{name}: {kinds}; {} bytes as compact JSON\n", grouped(whole))];
    if shares.objects > 1 {
        sections.extend([
            by_share("By kind", &shares.kinds, whole),
            by_share("By namespace", &shares.namespaces, whole),
        ]);
        let large = |Large { kind, namespace, name, bytes }: &Large| {
            let label = format!("{kind} {}", format!("{namespace}/{name}").trim_start_matches('/'));
            row(&label.escape_debug().to_string(), *bytes, whole)
        };
        sections.push(section("Largest objects", shares.largest.iter().map(large)));
    }
    sections.push(where_the_bytes_go(parts, whole));
    sections.extend((parts.managed_fields == 0 && shares.objects > 0).then(|| HIDDEN.to_owned()));
    sections.push(annotations(&parts.fullest));
    let saved = savings.each.iter().map(|saving| row(saving.modifier, saving.bytes, whole));
    sections.push(section("What each modifier would save", saved));
    sections.join("\n")
}

fn by_share(title: &str, shares: &BTreeMap<String, Share>, whole: usize) -> String {
    let label = |name: &str, share: &Share| {
        format!("{} ({})", if name.is_empty() { "none" } else { name }, grouped(share.objects))
    };
    let sizes = shares.iter().map(|(name, share)| (label(name, share), share.bytes)).collect();
    section(title, largest(&sizes).iter().map(|(name, size)| row(name, *size, whole)))
}

fn where_the_bytes_go(parts: &Parts, whole: usize) -> String {
    let mut rows = vec![row("managedFields", parts.managed_fields, whole)];
    rows.extend(largest(&parts.managers).iter().map(|(name, size)| row(&format!("  {name}"), *size, whole)));
    let mut others = vec![
        ("last-applied".to_owned(), parts.last_applied),
        ("other annotations".to_owned(), parts.other_annotations),
        ("other metadata".to_owned(), parts.other_metadata),
    ];
    others.extend(largest(&parts.fields));
    let counted = parts.managed_fields + others.iter().map(|(_, size)| size).sum::<usize>();
    others.push(("type fields and framing".to_owned(), whole.saturating_sub(counted)));
    rows.extend(others.iter().map(|(name, size)| row(name, *size, whole)));
    section("Where the bytes go", rows)
}

fn annotations(fullest: &Annotations) -> String {
    let title = match fullest.total() {
        0 => "Annotations against their 256 KiB limit".to_owned(),
        _ => format!(
            "Annotations against their 256 KiB limit, at the fullest: {}",
            fullest.owner.escape_debug()
        ),
    };
    let sizes = [
        ("last-applied", fullest.last_applied),
        ("other annotations", fullest.others),
        ("together", fullest.total()),
    ];
    section(&title, sizes.map(|(name, size)| row(name, size, ANNOTATION_LIMIT)))
}

/// The largest first, with names made safe to print, and a long tail added up.
fn largest(sizes: &Sizes) -> Vec<(String, usize)> {
    let mut rows: Vec<_> =
        sizes.iter().map(|(name, &size)| (name.escape_debug().to_string(), size)).collect();
    rows.sort_by_key(|&(_, size)| Reverse(size));
    if rows.len() > MAX_ROWS + 1 {
        let tail = rows.split_off(MAX_ROWS);
        rows.push((format!("({} others)", tail.len()), tail.iter().map(|(_, size)| size).sum()));
    }
    rows
}

fn section(title: &str, rows: impl IntoIterator<Item = String>) -> String {
    format!("{title}\n{}", String::from_iter(rows))
}

fn row(label: &str, size: usize, whole: usize) -> String {
    let share = size as f64 / whole.max(1) as f64;
    // The figures of a long label get a line of their own.
    let label =
        if label.chars().count() > LABEL_WIDTH { &format!("{label}\n  {:LABEL_WIDTH$}", "") } else { label };
    let line = format!("  {label:LABEL_WIDTH$} {:>11} {:5.1}%  {}", grouped(size), 100.0 * share, bar(share));
    format!("{}\n", line.trim_end())
}

fn bar(share: f64) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (share.min(1.0) * (8 * BAR_WIDTH) as f64).ceil() as usize;
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

/// With a comma between thousands.
fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
