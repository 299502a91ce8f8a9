//! Names and numbers as a terminal should show them.

use std::fmt::Display;

/// Whether a terminal would obey the character, or reorder a line for it.
pub fn is_unsafe(character: char) -> bool {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_part_is_grouped() {
        let texts = ["0", "-100", "1000", "-1234567.8912"].map(grouped);
        assert_eq!(texts, ["0", "-100", "1,000", "-1,234,567.8912"]);
    }
}
