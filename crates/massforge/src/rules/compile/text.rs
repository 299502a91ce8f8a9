//! Compiles tooltips.

use super::Compiler;
use super::site::Site;
use crate::diagnostics::{At, Diagnostic};
use crate::rules::{Presentation, TextPiece};
use crate::spec::Meta;

impl Compiler<'_> {
    pub(super) fn presentation(
        &mut self,
        at: At,
        mut site: Site,
        text: &Option<String>,
        meta: &Option<Meta>,
    ) -> Option<Box<Presentation>> {
        site.in_tooltip = true;
        site.bar_on_dice = Some("a tooltip draws nothing");
        let text = text.as_ref().map(|text| self.text(at.key("text"), &mut site, text));
        (text.is_some() || meta.is_some()).then(|| Presentation { text, meta: meta.clone() }.into())
    }

    fn text(&mut self, at: At, site: &mut Site, text: &str) -> Vec<TextPiece> {
        let (mut pieces, mut literal, mut start) = (Vec::new(), String::new(), 0);
        while let Some(brace) = text[start..].find(['{', '}']).map(|offset| start + offset) {
            literal.push_str(&text[start..brace]);
            let (sign, rest) = text[brace..].split_at(1);
            if rest.starts_with(sign) {
                literal.push_str(sign);
                start = brace + 2;
                continue;
            }
            let Some(length) = (sign == "{").then(|| rest.find('}')).flatten() else {
                let error = Diagnostic::error(at.path(), format!("this `{sign}` has no partner"));
                let help = format!("write `{sign}{sign}` for a brace that is only text");
                self.report.add(error.at_text(brace..brace + 1).with_help(help));
                return pieces;
            };
            let end = brace + 1 + length;
            pieces.push(TextPiece::Literal(std::mem::take(&mut literal)));
            pieces.extend(self.program(at, site, text, brace + 1..end).map(TextPiece::Formula));
            start = end + 1;
        }
        pieces.push(TextPiece::Literal(literal + &text[start..]));
        pieces
    }
}
