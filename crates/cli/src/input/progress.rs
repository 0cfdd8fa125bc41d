//! A line on the terminal that tells how much has been read, once that takes a while.

use std::io::Read;
use std::time::Duration;

use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

const DELAY: Duration = Duration::from_millis(500);

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(is_wanted: bool) -> Self {
        let line = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            if state.elapsed() > DELAY {
                _ = write!(out, "kubecodec: read {}", HumanBytes(state.pos()));
            }
        };
        let style =
            ProgressStyle::with_template("{line}").expect("the template is valid").with_key("line", line);
        let bar = if is_wanted { ProgressBar::no_length() } else { ProgressBar::hidden() };
        Self(bar.with_style(style).with_finish(ProgressFinish::AndClear))
    }

    pub fn counting<R: Read>(&self, source: R) -> impl Read + use<R> {
        self.0.wrap_read(source)
    }

    pub fn suspend(&self, print: impl FnOnce()) {
        self.0.suspend(print);
    }
}
