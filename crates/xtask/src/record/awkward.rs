//! A seeded generator of strings, keys and numbers that encoders get wrong.
//!
//! It keeps clear of what kube-apiserver itself fails on, alters or orders at random.

use serde_json::{Map, Value, json};

/// Strings that YAML 1.1 reads as another type, and near misses. Separated by spaces.
const LOOKALIKES: &str = "~ null Null NULL nULL y Y n N yes Yes yEs NO on On OFF true True TRUE tRue false 0 -0 \
    +7 007 08 0x2A 0X2a 0xG 0o17 0o8 0b101 -0b1 0b2 1_0 _1 1__ 3. .25 -.5 +.5e3 1e3 1E+3 1e 6e400 1.2.3 .inf \
    -.Inf +.INF .nan .NAN .Nan inf NaN 12:34 1:2:3.5 12:60 2031-04-05 2031-4-5 2031-13-05 2031-04-05T06:07:08Z \
    2031-04-05t06:07:08.9+01:00 9223372036854775808 18446744073709551616 250m 4Gi = - -- --- ---x ... ? ?x :x x:";
const INDICATORS: &str = "-?:,[]{}#&*!|>'\"%@`\\/<=~.";
const WORDS: &[&str] = &["pod", "Node", "a", "I", "scheduler", "über", "日本語", "x=1", "it's", "0.5", "k:v"];
const GAPS: &[&str] = &[" ", " ", " ", "  ", ": ", " #", "\n", "\n\n", "\n ", " \n", ", ", "- "];
const ESCAPED: &[&str] =
    &["\t", "\r\n", "\0", "\u{1b}", "\u{8}", "\u{c}", "\u{a0}", "\u{feff}", "🦀", "\\u0041"];
const KEY_PARTS: &[&str] = &["a", "b", "A", "Z", "_", "-", ".", "/", "é", "Ω", " ", "~", ">", "\""];

/// SplitMix64, written out so that no upgrade of a crate changes the goldens.
pub struct Awkward(u64);

impl Awkward {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }

    pub fn hex(&mut self, digits: usize) -> String {
        (0..digits).map(|_| format!("{:x}", self.below(16))).collect()
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    fn indicator(&mut self) -> &'static str {
        &INDICATORS[self.below(INDICATORS.len())..][..1]
    }

    /// Short and dense with syntax, or long enough to be folded.
    pub fn string(&mut self) -> String {
        let style = self.below(6);
        let pieces = if style < 2 { 1 + self.below(4) } else { 20 + self.below(50) };
        let piece = |index| match (style, self.below(12)) {
            (0 | 1, 0..6) => self.indicator(),
            (0, 6..9) => self.pick(GAPS),
            (1, 6..9) | (2, 0) => self.pick(ESCAPED),
            (3, 0) => self.indicator(),
            (2 | 3, _) if index % 2 == 1 => self.pick(&GAPS[..5]),
            (4, _) if index % 2 == 1 => self.pick(&GAPS[..4]),
            (5, _) if index % 2 == 1 => self.pick(&GAPS[..9]),
            _ => self.pick(WORDS),
        };
        (0..pieces).map(piece).collect()
    }

    /// Digits come only last: before a letter they can make Go's YAML key order cyclic.
    fn key(&mut self) -> String {
        let stem: String = (0..1 + self.below(2)).map(|_| self.pick(KEY_PARTS)).collect();
        stem + self.pick(&["", "", "", "1", "2", "9", "10", "02", "100"])
    }

    /// Never a whole float within the range of i64, which JSON cannot tell from an integer.
    fn number(&mut self) -> Value {
        let digits = (self.bits() >> (12 + self.below(50)) | 1) as f64;
        match self.below(4) {
            0 => json!(self.bits() as i64 >> self.below(64)),
            1 => json!(digits / f64::from(2 << self.below(24))),
            2 => json!(-digits / 2.0 * 1e-3_f64.powi(self.below(8) as i32) / 7.0),
            _ => json!(digits * 1e21 * 1e9_f64.powi(self.below(30) as i32)),
        }
    }

    fn tree(&mut self, depth: usize) -> Value {
        match self.below(if depth == 0 { 4 } else { 10 }) {
            0 => [json!(null), json!(true), json!([]), json!({})][self.below(4)].clone(),
            1 => self.number(),
            2 | 3 => self.string().into(),
            4..7 => (0..1 + self.below(3)).map(|_| self.tree(depth - 1)).collect(),
            _ => (0..1 + self.below(3)).map(|_| (self.key(), self.tree(depth - 1))).collect(),
        }
    }

    pub fn strings(&mut self) -> Value {
        let generated: Vec<_> = (0..90).map(|_| self.string()).collect();
        let edges =
            ["", " ", "\n", "\n\n", "a\n", "a\n\n", " a\nb", "\na", "a \nb", "a\nb ", "2031-04-05 06:07:08"];
        json!({"lookalikes": Vec::from_iter(LOOKALIKES.split(' ')), "edges": edges, "generated": generated})
    }

    pub fn keys(&mut self) -> Value {
        let ordered: Map<_, _> = (0..120).map(|index| (self.key(), json!(index))).collect();
        let mut lone: Vec<_> = LOOKALIKES.split(' ').step_by(3).map(str::to_owned).collect();
        lone.extend([String::new(), "k".repeat(128), "k".repeat(129), "é".repeat(65)]);
        // The server leaves `<<` bare, which reads back as a merge.
        lone.extend((0..24).map(|_| self.string()).filter(|key| key != "<<"));
        let lone: Vec<_> = lone.iter().map(|key| json!({key: self.tree(1)})).collect();
        json!({"ordered": ordered, "lone": lone})
    }

    pub fn numbers(&mut self) -> Value {
        let integers = [0, -1, 23, 24, 255, 256, 65_536, 1 << 32, (1 << 53) + 1, i64::MAX, i64::MIN];
        let small = [0.1, 0.5, 1e-4, 9.9e-5, 1e-6, 9.9e-7, 5e-324, 999_999.5, 1_000_000.5];
        let large = [1e19, 1e20, 1e21, -1.5e21, f64::from(f32::MAX), f64::MAX];
        let generated: Vec<_> = (0..120).map(|_| self.number()).collect();
        json!({"integers": integers, "small": small, "large": large, "generated": generated})
    }

    pub fn trees(&mut self) -> Value {
        let deep = (0..22).fold(json!(self.string()), |inner, _| json!({"in": [inner]}));
        json!({"deep": deep, "generated": (0..10).map(|_| self.tree(4)).collect::<Value>()})
    }
}
