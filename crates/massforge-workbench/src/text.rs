//! Names and numbers as a terminal should show them.

use std::fmt::{self, Display};

use massforge::Time;

/// Whether a terminal would obey the character, or reorder a line for it.
fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from a user's file, made safe for a terminal.
pub fn printable(text: &str) -> String {
    let shown = |character| match character {
        '\t' | '\n' => ' ',
        _ if is_unsafe(character) => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(shown).collect()
}

/// The same JSON, with escapes for what JSON allows in a string but a terminal would obey.
pub fn escape_controls(json: &str) -> impl Display {
    fmt::from_fn(move |f| {
        let mut written = 0;
        for (place, found) in json.match_indices(|it| is_unsafe(it) && it != '\n') {
            f.write_str(&json[written..place])?;
            found.chars().try_for_each(|it| write!(f, "\\u{:04x}", u32::from(it)))?;
            written = place + found.len();
        }
        f.write_str(&json[written..])
    })
}

/// Text as one argument in a POSIX shell. A path is kept from looking like an option.
pub fn shell_word(text: &str) -> String {
    let text = if text.starts_with('-') { format!("./{text}") } else { text.to_owned() };
    if text.chars().all(|character| character.is_alphanumeric() || "._-/=".contains(character)) {
        text
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// A number with commas between its thousands.
pub fn grouped(number: impl Display) -> String {
    let mut text = number.to_string();
    let first = usize::from(text.starts_with('-'));
    let mut end = text.find('.').unwrap_or(text.len());
    while end > first + 3 {
        end -= 3;
        text.insert(end, ',');
    }
    text
}

/// `1 check`, `1,200 checks`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// `12.500s`, and from an hour up `1:00:12` or `6d 23:00:00`.
pub(crate) fn clock(time: Time) -> String {
    let whole = time.flicks() / Time::FLICKS_PER_SECOND;
    let (days, hours, minutes, seconds) =
        (whole / 86_400, whole / 3600 % 24, whole / 60 % 60, whole % 60);
    match (days, hours) {
        (0, 0) => format!("{:.3}s", time.as_secs_f64()),
        (0, _) => format!("{hours}:{minutes:02}:{seconds:02}"),
        _ => format!("{days}d {hours:02}:{minutes:02}:{seconds:02}"),
    }
}

/// To the engine's six decimals, and never a negative zero.
pub(crate) fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6 + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_times_read_as_a_clock() {
        let texts = [3599, 3612, 601_200].map(|seconds| clock(Time::from_secs(seconds)));
        assert_eq!(texts, ["3599.000s", "1:00:12", "6d 23:00:00"]);
    }

    #[test]
    fn only_the_whole_part_is_grouped() {
        let texts = ["0", "-100", "1000", "-1234567.8912"].map(grouped);
        assert_eq!(texts, ["0", "-100", "1,000", "-1,234,567.8912"]);
    }
}
