//! Sheets that nobody laid out for us: the keys of a sheet's table, JSON and workbooks.

use massforge::spec::RulesSpec;
use massforge::{Document, KeyPath, RulesError, Sources};

const UNITS: &str = "attributes = { health = {}, move_speed = {} }";
const WEAPON: &str = "abilities.weapon = { abstract = true, params.every = 1, cooldown = 'param.every', cast = 'param.aim' }";

fn open(rules: &str, files: &[(&str, &[u8])]) -> Result<Document, RulesError> {
    let mut sources = Sources::new("main.toml", rules);
    files.iter().for_each(|(name, bytes)| sources.insert(name, *bytes));
    Document::from_sources(&sources)
}

fn read(rules: &str, files: &[(&str, &[u8])]) -> Result<RulesSpec, RulesError> {
    let document = open(rules, files)?;
    document.rules().and_then(|_| document.spec())
}

fn sheet(
    key: &str,
    keys: &str,
    rest: &str,
    table: impl AsRef<[u8]>,
) -> Result<RulesSpec, RulesError> {
    read(&format!("{key} = [{{ file = 't', {keys} }}]\n{rest}"), &[("t", table.as_ref())])
}

fn units(keys: &str, table: impl AsRef<[u8]>) -> Result<RulesSpec, RulesError> {
    sheet("template_tables", keys, UNITS, table)
}

fn curves(keys: &str, table: &str) -> Result<RulesSpec, RulesError> {
    sheet("curve_tables", keys, "", table)
}

fn toml(text: &str) -> Result<RulesSpec, RulesError> {
    Ok(read(text, &[]).unwrap())
}

fn grub_and_moth() -> Result<RulesSpec, RulesError> {
    toml(&format!(
        "{UNITS}\ntemplates = {{ grub.attributes = {{ health = 1250, move_speed = 2 }}, moth.attributes.move_speed = 3.5 }}"
    ))
}

#[track_caller]
fn assert_one(result: Result<RulesSpec, RulesError>, words: &str) {
    let error = result.unwrap_err();
    assert!(
        matches!(error.diagnostics(), [only] if super::brief(only).contains(words)),
        "wanted {words}{error:?}"
    );
}

#[test]
fn any_layout_gives_the_same_templates() {
    for (keys, table) in [
        ("", "Unit,health,move_speed\ngrub,1250,2\nmoth,,3.5"),
        ("", "Unit,HEALTH,Move Speed,unused\ngrub,1250,2\nmoth,,3.5"),
        ("", "Exported,2024\n\n,,Unit,health,move_speed\n,,grub,1250,2\n,,moth,,3.5"),
        ("", "Unit,health,move_speed,Notes\ngrub,1250,2,slow; 3\nmoth,,3.5,fast; 4"),
        ("", "Werte, neu\nUnit;health;move_speed\ngrub;1.250;2\nmoth;;3,5"),
        ("", "Unit; short,health,move_speed\ngrub,1250,2\nmoth,,3.5"),
        ("decimal = ','", "Unit,health,move_speed\ngrub,1.250,2\nmoth,,\"3,500\""),
        ("decimal = '.'", "Unit;health;move_speed\ngrub;1,250;2\nmoth;;3.500"),
        ("id = 'Name', ignore = ['#']", "#,Name,health,move_speed\n1,grub,1250,2\n2,moth,,3.5\n3"),
        ("columns = { HP = 'health', Larva = 'grub' }", ",HP,move_speed\nLarva,1250,2\nmoth,,3.5"),
        (
            "columns.Art = 'x', ignore = ['x', 'Total']",
            ",health,Art,move_speed,Art\ngrub,1250,a,2,b\nmoth,,c,3.5\nTotal,1250,,5.5",
        ),
        (
            "ignore = ['*']",
            ",Health,art,width,move_speed\ngrub,1250,a,\"1,5\",2,stray\nmoth,,b,9,3.5",
        ),
        ("ignore = ['*']", ",Health,health,move_speed\ngrub,full,1250,2\nmoth,low,,3.5"),
        (
            "names = 'across'",
            "Stats\n,grub,moth,Notes\nhealth,1250,,big\nMovement\nmove_speed,2,3.5",
        ),
        (
            "names = 'across', id = 'Name', ignore = ['*', 'Why']",
            "ID,1,2,\nName,grub,moth,Why\nhealth,1250,,big\nmove_speed,2,3.5\nart,a,b",
        ),
    ] {
        assert_eq!(units(keys, table), grub_and_moth(), "{keys}\n{table}");
    }
}

#[test]
fn a_sheet_that_cannot_be_read_as_it_is_gets_one_error_with_the_key_to_add() {
    for (keys, table, words) in [
        ("", "Stat,grub,moth\nhealth,1,2\nmove_speed,3,4", "give the sheet `names = \"across\"`"),
        ("ignore = ['*']", "Stat,grub\nhealth,1", "names = \"across\""),
        ("names = 'across'", "Unit,health\ngrub,1", "names = \"down\""),
        ("", "Unit,health,art,sound\ngrub,1,a,b\nmoth,2,c,d", "ignore = [\"art\", \"sound\"]"),
        ("", "ID,Name,health,art\n1,grub,1,a", "id = \"Name\", ignore = [\"ID\", \"art\"]"),
        ("", "health,Unit\n5,grub", "give the sheet `id = \"Unit\"`"),
        ("names = 'across'", ",grub,Why\nhealth,1,because", "ignore = [\"Why\"]"),
        ("", "move_speed,health\n5,1800\n1,80", "the first column must hold names"),
        (
            "",
            "Unit,health\ngrub,1.250\nmoth,2.500",
            "cell B2 (`1.250`): it could mean 1.25 (`decimal = \".\"`) or 1250",
        ),
        ("", "Unit,health,move_speed\ngrub,1.250,0.5", "cell B2"),
        ("", "Unit,health\ngrub,\"1,000\"", "1000 (`decimal = \".\"`) or 1 (`decimal = \",\"`)"),
        ("decimal = ','", "Unit,health\ngrub,0.5", "`decimal` mark"),
        ("", "Unit,health,Health\ngrub,1,2", "unknown attribute `Health`"),
        ("columns.HP = 'health'", "Unit,health,HP\ngrub,1,2", "the same heading"),
        (
            "columns.Hits = 'health', ignore = ['*']",
            "Unit,Hit\ngrub,1",
            "no heading `Hits` | did you mean `Hit`?",
        ),
        ("id = 'Nam'", "Name,health\ngrub,1", "1:39 `t` has no heading `Nam`"),
        ("", "Unit,health\ngrub,1\nGrub,2", "cell A3 (`Grub`): an earlier row"),
        ("names = 'across'", ",grub,moth\nhealth,1,2\nmove_speed,3,4%", "cell C3 (`4%`)"),
        ("extends = 'unt'", "Unit,health\ngrub,1\nmoth,2", "1:44 unknown template `unt`"),
        ("", "Unit,extends\ngrub,unt", "2:6 unknown template `unt`"),
        ("colums = {}", "", "did you mean `columns`?"),
        ("names = 'acros'", "", "did you mean `across`?"),
        ("encoding = 'ansi'", "", "unknown encoding `ansi`"),
        ("sheet = 'Units'", "", "only for `.xlsx`"),
        ("interpolation = 'step'", "", "only for `curve_tables`"),
    ] {
        assert_one(units(keys, table), words);
    }
    assert_one(curves("", "Level,a,b\n1,5,6\n2,7,8"), "names = \"across\"");
    let by_name = read("curve_tables = ['t']", &[("t", b",1\nc,1.250")]);
    assert_one(by_name, "name the sheet as `{ file = \"t\", decimal = \".\" }`");
}

#[test]
fn a_decimal_in_the_same_column_settles_the_point() {
    let expected = toml(&format!(
        "{UNITS}\ntemplates = {{ a.attributes.health = 1.125, b.attributes.health = 0.5 }}"
    ));
    assert_eq!(units("", ",health\na,1.125\nb,0.5"), expected);
    assert_eq!(curves("", ",1,2\nc,1.125,1.5"), toml("curves.c = [[1, 1.125], [2, 1.5]]"));
}

#[test]
fn each_unknown_heading_is_one_mistake_however_many_rows_there_are() {
    let rows = String::from_iter((0..2000).map(|n| format!("u{n},1,1,1,1\n")));
    let rules = format!("template_tables = ['t']\n{UNITS}\ntemplates.z.effects = ['oops']");
    let error = read(&rules, &[("t", format!(",health,a,b,c\n{rows}").as_bytes())]).unwrap_err();
    assert_eq!(error.diagnostics().len(), 4, "{error}");
}

#[test]
fn a_name_in_another_case_is_the_same_unless_the_rules_tell_them_apart() {
    let names = |keys: &str, rest: &str, name: &str| {
        let spec = sheet(
            "template_tables",
            keys,
            &format!("{UNITS}\n{rest}"),
            format!(",health\n{name},5"),
        );
        let given = spec
            .unwrap()
            .templates
            .into_iter()
            .map(|(name, it)| format!("{name}:{}", it.attributes.len()));
        Vec::from_iter(given).join(" ")
    };
    assert_eq!(names("", "templates.dark_elf = {}", "Dark Elf"), "dark_elf:1");
    assert_eq!(names("", "templates.w_1_11 = {}", "w_11_1"), "w_1_11:0 w_11_1:1");
    assert_eq!(names("", "templates = { elf = {}, Elf = {} }", "Elf"), "elf:0 Elf:1");
    assert_eq!(names("", "templates.elf.extends = 'Elf'", "Elf"), "elf:1 Elf:1");
    assert_eq!(names("extends = 'elf'", "templates.elf = {}", "Elf"), "elf:0 Elf:1");
    assert_eq!(names("columns.Elf = 'Elf'", "templates.elf = {}", "Elf"), "elf:0 Elf:1");
    let doubtful = sheet(
        "template_tables",
        "",
        &format!("{UNITS}\ntemplates.elf.abstract = true"),
        ",health\nElf,5",
    );
    assert_one(doubtful, "may be meant for `elf`");
}

#[test]
fn rows_make_heirs_or_fill_in_params() {
    let rest =
        format!("{WEAPON}\nabilities.own.cast = 'param.aim'\nabilities.heir.extends = 'bow'");
    let table = "Name,extends,aim,every\nbow,,2,\nlongbow,bow,,3\nown,,4,";
    assert_eq!(
        sheet("ability_tables", "extends = 'weapon'", &rest, table),
        toml(
            "abilities = { own.cast = 4, heir = { cast = 2, cooldown = 1 }, bow = { cast = 2, cooldown = 1 }, longbow = { cast = 2, cooldown = 3 } }"
        )
    );
    assert_one(
        sheet("ability_tables", "extends = 'weapon'", WEAPON, ",aim,evry\nbow,1,2"),
        "1:6 unknown param `evry` | did you mean `every`?",
    );
    assert_eq!(
        sheet("effect_tables", "", "effects.burn.duration = 'param.time'", ",time\nburn,4"),
        toml("effects.burn.duration = 4")
    );
    let sized = format!("{UNITS}\ntemplates.bear.attributes.health = 'param.size * 10'");
    assert_eq!(
        sheet("template_tables", "ignore = ['*']", &sized, ",size\nbear,3"),
        toml(&format!("{UNITS}\ntemplates.bear.attributes.health = 30"))
    );
    let own_name = "attributes.extends = {}";
    assert_eq!(
        sheet("template_tables", "", own_name, ",extends\nt,3"),
        toml(&format!("{own_name}\ntemplates.t.attributes.extends = 3"))
    );
}

#[test]
fn one_file_can_serve_twice_and_its_values_can_be_set() {
    let rules = format!(
        "template_tables = [{{ file = 't', ignore = ['*'] }}, {{ file = './t', ignore = ['*'] }}]
        ability_tables = [{{ file = 't', extends = 'weapon', ignore = ['*'] }}]\n{UNITS}\n{WEAPON}"
    );
    let mut document = open(&rules, &[("t", b",health,aim\nbow,5,2")]).unwrap();
    assert_eq!(Vec::from_iter(document.files()), ["main.toml", "t"]);
    document.set(&KeyPath::root().key("abilities").key("bow").key("params").key("aim"), 7).unwrap();
    assert_eq!(
        document.spec(),
        toml(&format!(
            "{UNITS}\ntemplates.bow.attributes.health = 5\nabilities.bow = {{ cast = 7, cooldown = 1 }}"
        ))
    );
}

#[test]
fn a_new_name_that_the_star_skips_is_a_warning() {
    let rules = format!(
        "template_tables = [{{ file = 't', columns.HP = 'helth', ignore = ['*'] }}]\n{UNITS}"
    );
    let warnings = open(&rules, &[("t", b",HP\ngrub,5")]).unwrap().warnings().unwrap();
    assert!(
        warnings.iter().any(|it| it.message().contains("no attribute `helth`")),
        "{warnings:?}"
    );
}

#[test]
fn a_row_that_misses_the_sheets_parent_is_a_warning() {
    let rules = format!(
        "ability_tables = [{{ file = 't', extends = 'weapon' }}]\n{WEAPON}\nabilities.bow = {{}}\nhost.uses = ['bow', 'axe']"
    );
    let warnings = open(&rules, &[("t", b",aim\nbow,5\naxe,6")]).unwrap().warnings().unwrap();
    assert!(
        matches!(&warnings[..], [only] if super::brief(only).starts_with("3:11 this reads none")),
        "{warnings:?}"
    );
}

#[test]
fn bytes_that_are_not_utf_8_matter_only_where_they_are_used() {
    assert_eq!(
        units("", b"Einheit \xe4,health,move_speed,Notes\ngrub,1250,2,caf\xe9\nmoth,,3.5"),
        grub_and_moth()
    );
    assert_one(units("", b",health\nb\xe4r,5\nl\xf6we,6"), "encoding = \"windows-1252\"");
    assert!(
        units("encoding = 'windows-1252'", b",health\nb\xe4r,5")
            .unwrap()
            .templates
            .contains_key("bär")
    );
    assert_one(
        sheet("template_tables", "ignore = ['*']", "attributes.'größe' = {}", b",gr\xf6\xdfe\na,5"),
        "cell B1",
    );

    let wide = Vec::from_iter(
        ",health,move_speed\ngrub,1250,2\nmoth,,3.5".encode_utf16().flat_map(u16::to_le_bytes),
    );
    assert_one(units("", &wide), "encoding = \"utf-16le\"");
    assert_eq!(units("encoding = 'utf-16le'", &wide), grub_and_moth());
}

#[test]
fn curves_run_either_way_and_can_step() {
    let expected = toml("curves = { a = [[1, 5], [2.5, 7]], b = [[1, 6], [2.5, 8]] }");
    assert_eq!(curves("names = 'across'", "Level;a;b\n1;5;6\n2,5;7;8\nNew in spring"), expected);
    assert_eq!(
        curves("columns.Start = '1', ignore = ['*']", ",Kind,Start,2.5\na,x,5,7\nb,y,6,8"),
        expected
    );

    let spec = curves("interpolation = 'step'", ",1,5,6\nc,0,1,0").unwrap();
    let mut world = massforge::World::new(&massforge::Rules::from_spec(&spec).unwrap(), 0);
    for (x, y) in
        [("0", 0), ("3", 0), ("4.999999", 0), ("5", 1), ("5.999999", 1), ("6", 0), ("9", 0)]
    {
        let formula = world.compile_formula(&format!("curve(c, {x})"), &mut ()).unwrap();
        assert_eq!(formula.as_constant(), Some(y.into()), "{x}");
    }
}

#[test]
fn json_exports_load_as_their_csv_does() {
    let json = |keys: &str, text: &str| {
        read(
            &format!("curve_tables = [{{ file = 'c.JSON', {keys} }}]"),
            &[("c.JSON", text.as_bytes())],
        )
    };
    assert_eq!(
        json(
            "",
            r#"[{ "1": 1.250, "10": 2e1, "5": 3, "Name": "a" }, { "Name": "b", "1.125": -1, "5": null }]"#
        ),
        toml("curves = { a = [[1, 1.25], [5, 3], [10, 20]], b = [[1.125, -1]] }")
    );
    assert_eq!(
        json("id = 'Row', ignore = ['Mode']", r#"[{ "Row": "a", "Mode": [], "1": 2 }]"#),
        toml("curves.a = [[1, 2]]")
    );
    for (text, words) in [
        ("[{ \"Name\": \"a\",\n \"1\": \"high\" }]", "2:7 `high`: this is not a plain number"),
        (r#"[{ "Name": "a", "1": 2, "1": 3 }]"#, "1:25 `1` is defined twice"),
        (r#"[{ "Name": "a", "1": 2, "1.0": 3 }]"#, "must rise"),
        (r#"[{ "Name": "a", "1": 2, "Mode": "Cubic" }]"#, "ignore = [\"Mode\"]"),
        (r#"[{ "Name": "a", "1": 2 }, { "1": 2 }]"#, "needs a name"),
        (r#"[{ "1": 2 }]"#, "no object has a `Name`"),
        (r#"{ "Name": "a" }"#, "a list of objects"),
        ("[{ \"Name\": \"é\",\n}]", "2:1 invalid JSON"),
        ("[]", "no table here"),
    ] {
        assert_one(json("", text), words);
    }
}

#[test]
fn a_curve_is_never_taken_for_the_header() {
    for table in ["Stat,\nhero,100\norc,50", "---,,\nhero,100,200\norc,50,60", "Name\nhero,100"] {
        let error = curves("", table).unwrap_err();
        assert!(
            error.to_string().contains("cell B2 (`100`): its column has no heading"),
            "{error}"
        );
    }
    let hero = toml("curves.hero = [[1, 100]]");
    for table in
        ["Balance\n---,1\nhero,100", "Balance\n\nStat,1\nhero,100", "Balance\n,1\nhero,100"]
    {
        assert_eq!(curves("", table), hero, "{table}");
    }
}

#[cfg(feature = "workbooks")]
mod workbooks {
    use std::io::{Cursor, Write};

    use super::*;

    fn archive(parts: &[(&str, &str)]) -> Vec<u8> {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, text) in parts {
            archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(text.as_bytes()).unwrap();
        }
        archive.finish().unwrap().into_inner()
    }

    /// A tab `Units` with these cells, after a cover. That may have a table too.
    fn xlsx(cells: &[(&str, &str)], has_two_tables: bool) -> Vec<u8> {
        let cells = cells.iter().map(|(name, value)| {
            let cell = match value.parse::<f64>() {
                Ok(_) => format!("<c r='{name}'><v>{value}</v></c>"),
                _ if value.starts_with('=') => format!("<c r='{name}'><f>{}</f></c>", &value[1..]),
                _ => format!("<c r='{name}' t='inlineStr'><is><t>{value}</t></is></c>"),
            };
            format!("<row r='{}'>{cell}</row>", name.trim_start_matches(char::is_alphabetic))
        });
        let cover = "<sheet name='Cover' sheetId='2' r:id='b'/>";
        let second = if has_two_tables { "<c r='B1'><v>2</v></c>" } else { "" };
        let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
        let link = |id, what, target| {
            format!("<Relationship Id='{id}' Type='{kind}/{what}' Target='{target}'/>")
        };
        let tabs = link("a", "worksheet", "worksheets/a.xml")
            + &link("b", "worksheet", "worksheets/b.xml");
        archive(&[
            (
                "_rels/.rels",
                &format!(
                    "<Relationships>{}</Relationships>",
                    link("w", "officeDocument", "xl/workbook.xml")
                ),
            ),
            (
                "xl/workbook.xml",
                &format!(
                    "<workbook xmlns:r='{kind}'><sheets>{cover}<sheet name='Units' sheetId='1' r:id='a'/></sheets></workbook>"
                ),
            ),
            ("xl/_rels/workbook.xml.rels", &format!("<Relationships>{tabs}</Relationships>")),
            (
                "xl/worksheets/a.xml",
                &format!(
                    "<worksheet><sheetData>{}</sheetData></worksheet>",
                    String::from_iter(cells)
                ),
            ),
            (
                "xl/worksheets/b.xml",
                &format!(
                    "<worksheet><sheetData><row r='1'><c r='A1'><v>1</v></c>{second}</row></sheetData></worksheet>"
                ),
            ),
        ])
    }

    fn units(file: &str, keys: &str, bytes: &[u8]) -> Result<RulesSpec, RulesError> {
        read(
            &format!("template_tables = [{{ file = '{file}', {keys} }}]\n{UNITS}"),
            &[(file, bytes)],
        )
    }

    const CELLS: [(&str, &str); 7] = [
        ("C2", "health"),
        ("D2", "move_speed"),
        ("B3", "grub"),
        ("C3", "1250"),
        ("D3", "2"),
        ("B5", "moth"),
        ("D5", "3.4999999999999996"),
    ];

    #[test]
    fn an_xlsx_tab_loads_as_its_csv_does() {
        assert_eq!(units("u.xlsx", "", &xlsx(&CELLS, false)), grub_and_moth());
        assert_eq!(units("u.xlsx", "sheet = 'Units'", &xlsx(&CELLS, true)), grub_and_moth());
        let typed =
            xlsx(&[("B1", "health"), ("A2", "a"), ("B2", "1.125"), ("XFD1048576", "far")], false);
        assert_eq!(
            units("u.xlsx", "ignore = ['*']", &typed),
            toml(&format!("{UNITS}\ntemplates.a.attributes.health = 1.125"))
        );
    }

    #[test]
    fn a_workbooks_mistakes_name_the_tab_or_the_cell() {
        assert_one(units("u.xlsx", "", &xlsx(&CELLS, true)), "pick `Cover` or `Units`");
        assert_one(units("u.xlsx", "sheet = 'Unit'", &xlsx(&CELLS, true)), "no tab `Unit`");
        assert_one(units("u.xlsx", "", b"Unit,health\na,1"), "not a workbook");
        for value in ["n/a", "=C3*2"] {
            let cells = [&CELLS[..], &[("B7", "wasp"), ("C7", value)]].concat();
            assert_one(units("u.xlsx", "", &xlsx(&cells, false)), "7:8 cell C7");
        }
    }

    #[test]
    fn an_ods_tab_loads_as_its_csv_does() {
        let cell = |text: &&str| match text.parse::<f64>() {
            Ok(_) => format!("<table:table-cell office:value-type='float' office:value='{text}'/>"),
            _ => format!(
                "<table:table-cell office:value-type='string'><text:p>{text}</text:p></table:table-cell>"
            ),
        };
        let rows =
            [["", "health", "move_speed"], ["grub", "1250", "2"], ["moth", "", "3.5"]].map(|row| {
                format!(
                    "<table:table-row>{}</table:table-row>",
                    String::from_iter(row.iter().map(cell))
                )
            });
        let ods = archive(&[
            ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
            ("META-INF/manifest.xml", "<manifest:manifest/>"),
            (
                "content.xml",
                &format!(
                    "<office:spreadsheet><table:table table:name='Units'>{}</table:table></office:spreadsheet>",
                    rows.concat()
                ),
            ),
        ]);
        assert_eq!(units("u.ods", "", &ods), grub_and_moth());
    }

    /// A tab of two units, with runs, a comment, styled text and a hidden tab, as LibreOffice writes them.
    fn ods(more_rows: &str) -> Vec<u8> {
        let content = format!(
            "<style:style style:name='ta2'><style:table-properties table:display='false'/></style:style>
            <table:table table:name='Old' table:style-name='ta2'><ROW><CELL table:number-columns-repeated='2'>
              <text:p>x</text:p></CELL></ROW></table:table>
            <table:table table:name='Units'>
              <ROW table:number-rows-repeated='3'><CELL table:number-columns-repeated='16384'/></ROW>
              <ROW><CELL/><CELL><text:p>health</text:p></CELL><CELL><text:p>move<text:s/>speed</text:p></CELL></ROW>
              <ROW><CELL><office:annotation><text:p>Check</text:p></office:annotation>
                <text:p>g<text:span>r&#117;</text:span>b</text:p></CELL>
                <CELL office:value='1250'><text:p>1.250</text:p></CELL><CELL office:value='2'/></ROW>
              <ROW><CELL><text:p>moth</text:p></CELL><table:covered-table-cell/><CELL office:value='3.5'/></ROW>
              {more_rows}
            </table:table>"
        );
        let content = content.replace("ROW", "table:table-row").replace("CELL", "table:table-cell");
        archive(&[("content.xml", &content)])
    }

    #[test]
    fn an_ods_tab_costs_what_its_cells_do() {
        assert_eq!(units("u.ods", "", &ods("")), grub_and_moth());
        let stray = ods("<ROW table:number-rows-repeated='999993'><CELL/></ROW>
            <ROW><CELL table:number-columns-repeated='16383'/><CELL office:value='1'/></ROW>");
        let memory = allocation_counter::measure(|| {
            assert!(
                units("u.ods", "", &stray)
                    .unwrap_err()
                    .to_string()
                    .contains("cell A1000000 is empty")
            );
        });
        assert!(memory.bytes_max < 64 << 20, "{memory:?}");
        let date = "<ROW><CELL><text:p>bat</text:p></CELL><CELL office:value-type='date'><text:p>1.5</text:p></CELL></ROW>";
        assert_one(units("u.ods", "", &ods(date)), "date or time");
        let filled = "<ROW table:number-rows-repeated='999999999'><CELL table:number-columns-repeated='9999' office:value='1'/></ROW>";
        assert_one(units("u.ods", "", &ods(filled)), "at most 1000000 cells");
    }

    #[test]
    fn a_workbook_that_unpacks_past_the_limit_is_refused() {
        // Copies of one packed part, since packing them all would take long.
        let packed = archive(&[("part", &" ".repeat(1 << 20))]);
        let mut part = zip::ZipArchive::new(Cursor::new(packed)).unwrap();
        let mut book = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for copy in 0..129 {
            book.raw_copy_file_rename(part.by_index(0).unwrap(), copy.to_string()).unwrap();
        }
        assert_one(units("u.xlsx", "", &book.finish().unwrap().into_inner()), "limit of 128 MiB");
    }
}
