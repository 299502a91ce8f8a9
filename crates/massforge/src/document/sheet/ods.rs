//! The cells of an `.ods` file.
//!
//! calamine would make a dense grid of every tab, so one stray cell far from a table costs gigabytes.

use std::borrow::Cow;
use std::ops::Range;

use calamine::{Data, Sheet, SheetType, SheetVisible};
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use rustc_hash::FxHashSet;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Cells of one row that have one value. An `.ods` file writes a run of equal rows or cells once.
pub(super) struct Block {
    pub(super) columns: Range<usize>,
    pub(super) value: Data,
}

/// Each tab of `content.xml`, with the text of its rows.
pub(super) fn tabs(content: &str) -> Result<Vec<(Sheet, &str)>> {
    let (mut reader, mut tabs) = (reader(content), Vec::new());
    let (mut style, mut hidden_styles) = (None, FxHashSet::default());
    while let Some(element) = next_element(&mut reader)? {
        let owned = |key| attribute(&element, key).map(|value| value.map(Cow::into_owned));
        match element.name().0 {
            "style:style" => style = owned("style:name")?,
            "style:table-properties" if owned("table:display")?.as_deref() == Some("false") => {
                hidden_styles.extend(style.take());
            }
            "table:table" => {
                let is_hidden =
                    owned("table:style-name")?.is_some_and(|it| hidden_styles.contains(&it));
                let visible = if is_hidden { SheetVisible::Hidden } else { SheetVisible::Visible };
                let name = owned("table:name")?.unwrap_or_default();
                let span = reader.read_to_end(element.name())?;
                let rows = content.get(span.start as usize..span.end as usize).unwrap_or_default();
                tabs.push((Sheet { name, typ: SheetType::WorkSheet, visible }, rows));
            }
            _ => {}
        }
    }
    Ok(tabs)
}

/// The rows of a tab that hold something, each run of equal ones with its cells.
pub(super) struct Rows<'a> {
    reader: Reader<&'a [u8]>,
    next_row: usize,
}

impl<'a> Rows<'a> {
    pub(super) fn of(tab: &'a str) -> Self {
        Self { reader: reader(tab), next_row: 0 }
    }

    pub(super) fn read(&mut self) -> Result<Option<(Range<usize>, Vec<Block>)>> {
        while let Some(element) = next_element(&mut self.reader)? {
            if element.name().0 == "table:table-row" {
                let rows = run(&mut self.next_row, &element, "table:number-rows-repeated")?;
                let blocks = self.cells()?;
                if !blocks.is_empty() {
                    return Ok(Some((rows, blocks)));
                }
            }
        }
        Ok(None)
    }

    /// Reads to the end of a row.
    fn cells(&mut self) -> Result<Vec<Block>> {
        let (mut blocks, mut next_column) = (Vec::new(), 0);
        loop {
            let cell = match self.reader.read_event()? {
                Event::Start(cell) => cell,
                Event::End(_) | Event::Eof => return Ok(blocks),
                _ => continue,
            };
            let columns = run(&mut next_column, &cell, "table:number-columns-repeated")?;
            let shown = self.text()?;
            let value = match attribute(&cell, "office:value")? {
                Some(_) if attribute(&cell, "calcext:value-type")?.as_deref() == Some("error") => {
                    Data::String(shown)
                }
                Some(number) => Data::Float(number.parse()?),
                // What is shown of a date can look like a number.
                None => match attribute(&cell, "office:value-type")?.as_deref() {
                    Some("date" | "time") => Data::DateTimeIso(shown),
                    _ if shown.trim().is_empty() => {
                        match attribute(&cell, "office:string-value")? {
                            Some(text) if !text.trim().is_empty() => {
                                Data::String(text.into_owned())
                            }
                            _ => continue,
                        }
                    }
                    _ => Data::String(shown),
                },
            };
            blocks.push(Block { columns, value });
        }
    }

    /// Reads to the end of a cell. Its comment, and any picture in it, are no part of its text.
    fn text(&mut self) -> Result<String> {
        let (mut text, mut depth) = (String::new(), 0);
        loop {
            match self.reader.read_event()? {
                Event::Start(element) => match element.name().0 {
                    name if !name.starts_with("text:") => {
                        _ = self.reader.read_to_end(element.name())?
                    }
                    name => {
                        text += match name {
                            "text:p" | "text:line-break" => "\n",
                            "text:s" | "text:tab" => " ",
                            _ => "",
                        };
                        depth += 1;
                    }
                },
                Event::Text(part) if depth > 0 => text += &part.xml10_content(),
                Event::GeneralRef(name) => match name.resolve_char_ref()? {
                    Some(character) => text.push(character),
                    None => text += resolve_predefined_entity(&name).ok_or("an unknown entity")?,
                },
                Event::End(_) if depth > 0 => depth -= 1,
                Event::End(_) | Event::Eof => return Ok(text),
                _ => {}
            }
        }
    }
}

fn reader(xml: &str) -> Reader<&[u8]> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    reader
}

fn next_element<'a>(reader: &mut Reader<&'a [u8]>) -> Result<Option<BytesStart<'a>>> {
    loop {
        match reader.read_event()? {
            Event::Start(element) => return Ok(Some(element)),
            Event::Eof => return Ok(None),
            _ => {}
        }
    }
}

fn attribute<'a>(element: &'a BytesStart, key: &str) -> Result<Option<Cow<'a, str>>> {
    let found = element.try_get_attribute(key)?;
    Ok(found.map(|it| it.normalized_value(XmlVersion::Implicit1_0)).transpose()?)
}

/// The rows or columns that an element stands for, from `next` on.
fn run(next: &mut usize, element: &BytesStart, key: &str) -> Result<Range<usize>> {
    let count: usize = attribute(element, key)?.map_or(Ok(1), |count| count.parse())?;
    let start = std::mem::replace(next, next.saturating_add(count));
    Ok(start..*next)
}
