//! Workbooks: as they are, and as the XML of a tab in a sound archive, which a fuzzer seldom invents.
#![no_main]

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

const KIND: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

fn link(what: &str, target: &str) -> String {
    let link = format!("<Relationship Id='a' Type='{KIND}/{what}' Target='{target}'/>");
    format!("<Relationships>{link}</Relationships>")
}

/// One archive that is both an `.xlsx` and an `.ods` file.
fn archive(tab: &[u8]) -> zip::result::ZipResult<Vec<u8>> {
    let sheets = "<sheets><sheet name='Units' sheetId='1' r:id='a'/></sheets>";
    let parts = [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml").into_bytes()),
        ("xl/workbook.xml", format!("<workbook xmlns:r='{KIND}'>{sheets}</workbook>").into_bytes()),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/a.xml").into_bytes()),
        ("xl/worksheets/a.xml", tab.to_vec()),
        ("content.xml", tab.to_vec()),
    ];
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, contents) in parts {
        zip.start_file(name, stored)?;
        zip.write_all(&contents)?;
    }
    Ok(zip.finish()?.into_inner())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let wrapped = archive(bytes).unwrap();
    for file in ["t.xlsx", "t.ods"] {
        massforge_fuzz::load_sheet(
            file,
            if bytes.starts_with(b"PK") { bytes } else { &wrapped },
            &[""],
        );
    }
});
