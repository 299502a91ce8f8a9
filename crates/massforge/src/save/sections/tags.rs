//! Tag counts. Only the entity's own are saved, since instances and thresholds bring back the rest.

use super::context::{Capture, Install, NameReader};
use super::mix::Mix;
use crate::ids::Tag;
use crate::save::codec::{Map, Name};
use crate::save::error::Flaw;
use crate::symbols::Symbols;
use crate::view::View;

pub(super) type OwnTags = Map<Name, u32>;

#[inline]
pub(super) fn capture(tags: &mut OwnTags, from: &mut Capture) {
    let state = from.view.state;
    let own =
        state.tags.of(from.row).filter(|count| count.own > 0).map(|count| (count.tag.0, count.own));
    let symbols = &*state.symbols;
    from.by_name(tags, own, |tag| symbols.name(tag), |names, tag| names.of_symbol(symbols, tag));
}

#[inline]
pub(super) fn validate(tags: &OwnTags, names: &NameReader) -> Result<(), Flaw> {
    let mut new = tags.iter().filter(|(name, _)| names.symbol(*name).is_none());
    new.try_for_each(|(name, _)| Symbols::check(&names.table[*name]))
        .map_err(|error| Flaw::new(error).within("tags"))
}

#[inline]
pub(super) fn install(tags: &OwnTags, into: &mut Install) {
    for &(name, count) in tags.iter() {
        let tag = Tag(into.intern(name));
        let state = &mut *into.run.state;
        state.tags.change(into.row, tag, &state.symbols, |tag| tag.own = count);
    }
}

#[inline(never)]
pub(in crate::save) fn hash(view: View) -> u64 {
    let mut total = 0_u64;
    for (row, counts) in view.state.tags.by_row() {
        for count in counts {
            let name = view.state.symbols.digest(count.tag.0);
            total = total.wrapping_add(Mix::new(row.0, name).two(count.own, count.held).end());
        }
    }
    total
}
