//! What every page that the program writes has in common. `maud` keeps the user's names as text.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Serialize;

/// The browser itself then refuses any request, so a page cannot come to depend on a network.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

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
                style { (PreEscaped(include_str!("base.css"))) (PreEscaped(css)) }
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
