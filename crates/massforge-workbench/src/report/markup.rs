//! The page's frame. The scripts in `page/` fill it from the data.

use maud::{Markup, PreEscaped, html};

use super::data::Data;
use super::recorder::Recorder;
use super::teams;
use crate::error::Error;
use crate::html;
use crate::runner::{ReplaySummary, Summary};
use crate::setting::Setting;
use crate::text::{counted, grouped, printable};

/// They share one scope, in this order.
const SCRIPT: &str = concat!(
    include_str!("page/text.js"),
    include_str!("page/view.js"),
    include_str!("page/plot.js"),
    include_str!("page/lane.js"),
    include_str!("page/timeline.js"),
    include_str!("page/curves.js"),
    include_str!("page/tables.js"),
    include_str!("page/log.js"),
    include_str!("page/main.js"),
);

pub fn page(about: &Subject<'_>, recorder: Recorder, summary: &Summary) -> Result<String, Error> {
    let data = &Data::new(recorder, summary);
    let body = html! {
        header.masthead {
            div {
                p.eyebrow { "massforge " (if about.replay.is_some() { "replay" } else { "run" }) @if let Some(seed) = about.seed { " · seed " (seed) } }
                h1 { (about.title) " " (verdict(summary)) }
                @if !about.settings.is_empty() {
                    p #settings { "With " @for setting in about.settings { code { (printable(&setting.to_string())) } " " } }
                }
            }
            div.tiles #tiles {}
        }
        noscript { p.card { "This report needs JavaScript." } }
        main {
            @if let Some(replay) = about.replay { (findings(replay)) }
            @if !data.teams.is_empty() { (teams::card(&data.teams, &data.attributes, &data.names)) }
            (timeline())
            @if !data.omissions.is_empty() {
                section.card #omissions {
                    h2 { "What this page leaves out" }
                    ul { @for omission in &data.omissions { li { (omission) } } }
                }
            }
            section.card #curves {
                header { h2 { "Curves" } label { input #relative type="checkbox"; " Share of each one's peak" } div.buttons #attributes {} }
                div.legend #legend {}
            }
            div.buttons #scope {
                span.muted { "Figures for" }
                button #in-fights { "Fights" }
                button #in-all { "The whole run" }
            }
            div.grid {
                (listing("damage", "Damage", Some("By everyone")))
                (listing("healing", "Healing", Some("By everyone")))
                (listing("uptime", "Effect uptime", Some("On everyone")))
                (listing("refusals", "Refusals", Some("Of everyone")))
                (listing("checks", "Checks", None))
            }
            (log())
        }
        footer { "massforge " (env!("CARGO_PKG_VERSION")) }
        div #tip hidden {}
        (html::json_script("run", data).map_err(Error::new)?)
        script type="module" { (PreEscaped(SCRIPT)) }
    };
    Ok(html::page(&about.title, include_str!("page/report.css"), body).into_string())
}

fn verdict(summary: &Summary) -> Markup {
    let checks = counted(summary.checks, "check");
    html! {
        @if summary.failed > 0 {
            a.pill.bad href="#checks" { (grouped(summary.failed)) " of " (checks) " failed" }
        } @else if summary.checks > 0 {
            a.pill.good href="#checks" { (checks) " held" }
        }
    }
}

fn findings(replay: &ReplaySummary) -> Markup {
    html! {
        section.card #replay {
            h2 { "Replay " @if !replay.passed() { span.pill.bad { "differs" } } }
            ul { li { (replay.verdict()) } @for remark in replay.remarks() { li { (remark) } } }
        }
    }
}

fn timeline() -> Markup {
    html! {
        section.card #timeline tabindex="0" {
            header {
                h2 { "Timeline" }
                span.muted.num #range {}
                label { input #one-scale type="checkbox"; " One scale for all lanes" }
                div.buttons {
                    button #zoom-out aria-label="Zoom out" { "−" }
                    button #zoom-in aria-label="Zoom in" { "+" }
                    button #zoom-fit { "All" }
                    button #zoom-fight { "Fight" }
                }
            }
            div #lanes {}
            p.hint {
                "Solid bars and diamonds are casts, pale bars are effects, and notches are pulses. "
                "Click one to find it in the log. Drag to pan; pinch, double-click or Ctrl-scroll to zoom."
            }
        }
    }
}

fn listing(id: &str, title: &str, everyone: Option<&str>) -> Markup {
    html! {
        section.card id=(id) {
            header {
                h2 { (title) }
                @if let Some(everyone) = everyone {
                    select aria-label="Whose" { option value="" { (everyone) } }
                }
            }
            div.listing.scroll {}
        }
    }
}

fn log() -> Markup {
    html! {
        section.card #log {
            header {
                h2 { "Log" }
                span.muted #matches aria-live="polite" {}
                form #filters {
                    input #search type="search" placeholder="Search" aria-label="Search";
                    select #entity aria-label="Entity" { option value="" { "Everyone" } }
                    select #kind aria-label="Kind" { option value="" { "Every kind" } }
                    label { input #in-view type="checkbox"; " Follow the zoom" }
                }
            }
            div.scroll #events {}
        }
    }
}

/// What a report is of.
#[derive(Debug)]
pub struct Subject<'a> {
    pub settings: &'a [Setting],
    pub title: String,
    /// A loaded world has none: its generator is the save's.
    pub seed: Option<u64>,
    pub replay: Option<&'a ReplaySummary>,
}
