//! Names the slips behind YAML errors whose own message points elsewhere, or at something invisible.

use crate::error::{Error, ErrorKind};

/// Adds the likely cause to an error from reading `text` as YAML.
#[cold]
pub(super) fn explain(error: Error, text: &[u8]) -> Error {
    if error.kind() != ErrorKind::Syntax || error.offset().is_some() {
        return error;
    }
    let text = String::from_utf8_lossy(text);
    let found = text.lines().zip(1..).find_map(|(line, number)| Some((number, slip(line)?)));
    match found {
        Some((number, slip)) => Error::syntax(format!("{error} (line {number} {slip})")),
        None => error,
    }
}

/// Fences and comments count only at the margin, where they cannot be part of a block of text.
fn slip(line: &str) -> Option<&'static str> {
    const NO_BREAK_SPACE: char = '\u{a0}';
    if line.starts_with("```") {
        Some("is a Markdown code fence: remove the fences")
    } else if line.starts_with("//") || line.starts_with("/*") {
        Some("is a kind of comment that neither JSON nor YAML has: remove it")
    } else if line.trim_start_matches([' ', '-']).starts_with(NO_BREAK_SPACE) || line.contains(":\u{a0}") {
        Some("has a no-break space, U+00A0: type a plain space instead")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::codec::Codec;

    #[test]
    fn names_what_pasting_left_behind() {
        let cases = [
            ("```yaml\nkind: Pod\n```\n", "(line 1 is a Markdown code fence"),
            ("// a pod\n{\n\"kind\": \"Pod\"}", "(line 1 is a kind of comment"),
            ("apiVersion:\u{a0}v1\nkind: Pod\n", "(line 1 has a no-break space"),
        ];
        for (text, hint) in cases {
            let message = Codec::new().read_file(text).unwrap_err().to_string();
            assert!(message.contains(hint), "{message}");
        }
    }

    #[test]
    fn leaves_the_same_text_alone_inside_values() {
        assert!(Codec::new().read_file("a: |\n  ```\n  // b:\u{a0}c\n").is_ok());
    }
}
