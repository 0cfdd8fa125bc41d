//! The syntax of a schedule, which is that of `ParseStandard` in Go's robfig/cron.

use kubecodec::patch::syntax::is_duration;

use crate::form::Format;

pub(super) const SCHEDULE: Format = Format::new(
    "a minute, hour, day, month and weekday, as in \"*/15 8-18 * * MON-FRI\", or a name such as @daily",
    is_schedule,
);

const NAMED: [&str; 7] = ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];

const COLUMNS: [Column; 5] = [
    Column { min: 0, max: 59, names: &[] },
    Column { min: 0, max: 23, names: &[] },
    Column { min: 1, max: 31, names: &[] },
    Column { min: 1, max: 12, names: MONTHS },
    Column { min: 0, max: 6, names: &["sun", "mon", "tue", "wed", "thu", "fri", "sat"] },
];

const MONTHS: &[&str] = &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

struct Column {
    min: usize,
    max: usize,
    /// The first stands for `min`.
    names: &'static [&'static str],
}

fn is_schedule(text: &str) -> bool {
    let schedule = match text.split_once(' ') {
        Some((zone, rest)) if zone.starts_with("TZ=") || zone.starts_with("CRON_TZ=") => rest.trim(),
        _ => text,
    };
    if let Some(interval) = schedule.strip_prefix("@every ") {
        return is_duration(interval);
    }
    let lists = schedule.split_whitespace();
    let fits = |(list, column): (&str, &Column)| {
        list.split(',').all(|range| range.is_empty() || column.has_range(range))
    };
    NAMED.contains(&schedule) || (lists.clone().count() == COLUMNS.len() && lists.zip(&COLUMNS).all(fits))
}

impl Column {
    /// `*`, `?`, `A` or `A-B`, with an optional `/STEP`.
    fn has_range(&self, text: &str) -> bool {
        let (range, step) = text.split_once('/').unwrap_or((text, "1"));
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let is_rising = self.value(first).zip(self.value(last)).is_some_and(|(first, last)| first <= last);
        (matches!(first, "*" | "?") || is_rising) && step.parse().is_ok_and(|step: i64| step > 0)
    }

    fn value(&self, text: &str) -> Option<usize> {
        match self.names.iter().position(|name| name.eq_ignore_ascii_case(text)) {
            Some(position) => Some(self.min + position),
            None => text.parse().ok().filter(|value| (self.min..=self.max).contains(value)),
        }
    }
}
