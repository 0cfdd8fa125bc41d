//! The flags for the library's limits.

use kubecodec::{Cache, Codec, Limits};

const DEFAULTS: Limits = Limits::new();
const UNITS: [(&str, u32); 3] = [("Gi", 30), ("Mi", 20), ("Ki", 10)];

#[derive(clap::Args)]
#[group(id = "limits")]
#[command(next_help_heading = "Limits")]
pub struct Arguments {
    /// The largest object or watch event, in bytes, Ki, Mi or Gi
    #[arg(long, value_name = "SIZE", value_parser = parse_size, default_value = show_size(DEFAULTS.object_size()))]
    max_object_size: usize,
    /// The most that one object is turned into
    #[arg(long, value_name = "SIZE", value_parser = parse_size, default_value = show_size(DEFAULTS.output_size()))]
    max_output_size: usize,
    /// The most levels of maps and arrays in one object
    #[arg(long, value_name = "LEVELS", default_value_t = DEFAULTS.nesting())]
    max_nesting: usize,
    /// The most that YAML aliases add to all list items together
    #[arg(long, value_name = "SIZE", value_parser = parse_size, default_value = show_size(DEFAULTS.list_aliases()))]
    max_list_aliases: usize,
    /// How many times its size gzip may inflate to, once past --max-object-size [default: 200; in the proxy, any]
    #[arg(long, value_name = "RATIO")]
    max_gzip_ratio: Option<usize>,
    /// The most documents and list items in a gzip file
    #[arg(long, value_name = "COUNT", default_value_t = DEFAULTS.gzip_items())]
    max_gzip_items: usize,
    /// In a server, the largest request body
    #[arg(long, value_name = "SIZE", value_parser = parse_size, default_value = show_size(DEFAULTS.request_body()))]
    max_request_body: usize,
    /// In the proxy, the most that is held of a list that cannot be written before it ends
    #[arg(long, value_name = "SIZE", value_parser = parse_size, default_value = show_size(DEFAULTS.held_list()))]
    max_held_list: usize,
}

impl Arguments {
    pub fn limits(&self) -> Limits {
        Limits::new()
            .with_flag_prefix("--max-")
            .with_object_size(self.max_object_size)
            .with_output_size(self.max_output_size)
            .with_nesting(self.max_nesting)
            .with_list_aliases(self.max_list_aliases)
            .with_gzip_ratio(self.max_gzip_ratio.unwrap_or(DEFAULTS.gzip_ratio()))
            .with_gzip_items(self.max_gzip_items)
            .with_request_body(self.max_request_body)
            .with_held_list(self.max_held_list)
    }

    /// A cluster's lists can compress as well as they like: what is held of them has a limit of its own.
    pub fn for_responses(&self) -> Limits {
        self.limits().with_gzip_ratio(self.max_gzip_ratio.unwrap_or(usize::MAX))
    }
}

/// For a second look at an object that was read within the user's limits, which may be above the defaults.
pub fn unlimited() -> Codec {
    let limits =
        Limits::new().with_object_size(usize::MAX).with_output_size(usize::MAX).with_nesting(usize::MAX);
    Codec::new().with_cache(Cache::new(0)).with_limits(limits)
}

pub fn parse_size(text: &str) -> Result<usize, &'static str> {
    let text = text.strip_suffix('B').unwrap_or(text);
    let in_unit = UNITS.into_iter().find_map(|(unit, shift)| Some((text.strip_suffix(unit)?, shift)));
    let (number, shift) = in_unit.unwrap_or((text, 0));
    let bytes = number.trim_end().parse::<usize>().ok().and_then(|number| number.checked_mul(1 << shift));
    bytes.ok_or("expected a whole number of bytes, Ki, Mi or Gi, as in 64Mi")
}

/// clap keeps its defaults for as long as the program runs.
fn show_size(bytes: usize) -> &'static str {
    let (unit, shift) =
        UNITS.into_iter().find(|&(_, shift)| bytes.trailing_zeros() >= shift).unwrap_or(("", 0));
    format!("{}{unit}", bytes >> shift).leak()
}
