//! What every page that the program writes has in common. `maud` keeps the user's names as text.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Serialize;

/// The browser itself then refuses any request, so a page cannot come to depend on a network.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

const STYLE: &str = concat!(include_str!("colours.css"), include_str!("base.css"));

/// A self-contained page, styled by `base.css` and then by `css`.
pub fn page(title: &str, css: &'static str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (title) " · massforge" }
                style { (PreEscaped(STYLE)) (PreEscaped(css)) }
            }
            body { (body) }
        }
    }
}

/// Whether a file that begins with these bytes is a report of ours, from this release or another.
pub fn is_report(head: &[u8]) -> bool {
    let head = String::from_utf8_lossy(head);
    head.starts_with("<!DOCTYPE html><html") && head.contains(" · massforge</title><style>")
}

/// A value as a JSON script element. With every `<` escaped, no text in it can end the element.
pub fn json_script(id: &str, value: &impl Serialize) -> serde_json::Result<Markup> {
    let json = serde_json::to_string(value)?.replace('<', "\\u003c");
    Ok(html! { script id=(id) type="application/json" { (PreEscaped(json)) } })
}

/// The series colours of `colours.css`, in the order that teams take them, and the words for each.
const COLOURS: [(&str, &[&str]); 10] = [
    ("c0", &["blue"]),
    ("c1", &["orange"]),
    ("c2", &["teal"]),
    ("c3", &["purple", "violet"]),
    ("c5", &["yellow", "gold"]),
    ("c4", &["pink", "magenta"]),
    ("c7", &["green"]),
    ("c6", &["cyan"]),
    ("c8", &["red", "crimson"]),
    ("c9", &["grey", "gray", "silver"]),
];

/// A CSS variable's name for each team. One with a colour among the words of its name has that
/// colour, and the others take those that are left.
pub fn team_colours(names: &[&str]) -> Vec<&'static str> {
    let own = |name: &&str| {
        let mut words = name.split(|it: char| !it.is_alphabetic()).map(str::to_lowercase);
        words.find_map(|word| {
            let word = word.strip_suffix('s').unwrap_or(&word);
            COLOURS.iter().find(|(_, words)| words.contains(&word)).map(|(colour, _)| *colour)
        })
    };
    let named: Vec<_> = names.iter().map(own).collect();
    let all = COLOURS.map(|(colour, _)| colour);
    let mut free =
        all.into_iter().filter(|&it| !named.contains(&Some(it))).chain(all.into_iter().cycle());
    named.iter().filter_map(|own| own.or_else(|| free.next())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_team_that_is_named_for_a_colour_has_it_to_itself() {
        assert_eq!(
            team_colours(&["hatred", "Team Red", "blues", "orcs"]),
            ["c1", "c8", "c0", "c2"]
        );
    }
}
