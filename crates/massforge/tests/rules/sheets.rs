//! CSV files give the clean file's result, or an error that names the cell.

use massforge::spec::RulesSpec;
use massforge::{Document, RulesError, Sources};

const CLEAN: &str = "---,0,1.5,10\nHero.MaxHealth,100,110.25,1200\nregen,-0.5,0,0.001\n";

fn read(rules: &str, table: impl Into<Vec<u8>>) -> Result<RulesSpec, RulesError> {
    let mut sources = Sources::new("main.toml", rules);
    sources.insert("t.csv", table);
    let document = Document::from_sources(&sources)?;
    document.rules().and_then(|_| document.spec())
}

fn curves(table: impl Into<Vec<u8>>) -> Result<RulesSpec, RulesError> {
    read("curve_tables = ['t.csv']\nattributes.a.max = 'curve(Hero.MaxHealth, 2)'", table)
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let text = "attributes.a.max = 'curve(Hero.MaxHealth, 2)'\n[curves]
        'Hero.MaxHealth' = [[0, 100], [1.5, 110.25], [10, 1200]]\nregen = [[0, -0.5], [1.5, 0], [10, 0.001]]";
    let expected = read(text, "").unwrap();
    let tabs = CLEAN.replace(',', "\t");
    for table in [
        CLEAN,
        CLEAN.trim_end(),
        &CLEAN.replace("---", ""),
        &CLEAN.replace("---", "Name"),
        &format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        &CLEAN.replace(',', ";"),
        &CLEAN.replace(',', " , "),
        &CLEAN.replace('\n', ",,\n\n,,,\n  \n"),
        &format!("Balance; spring,,,\n\n{CLEAN}Bosses\n# checked,yes\n"),
        &format!("sep=|\n{}", CLEAN.replace(',', "|")),
        &tabs,
        "Werte, neu\n;0;1,5;10\nHero.MaxHealth;100;110,25;1.200\nregen;−0,5;0;0,001",
        ",\"0\",\"1,5\",\"10\"\n\"Hero.MaxHealth\",100,\"110,25\",1 200\nregen,\"-0,5\",0, \"1E-3\"",
        ",0,1.5,10,Notes\nHero.MaxHealth,1e2,110.25,\"1,200\",\"two\nlines\"\nregen,-.5,+0,0.0010",
    ] {
        assert_eq!(curves(table).unwrap(), expected, "{table}");
    }
    let wide: Vec<_> =
        format!("\u{feff}{tabs}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(curves(wide).unwrap(), expected);
}

#[test]
fn a_doubtful_cell_is_named() {
    for (table, words) in [
        (";1\nc;1.250", "cell B2 (`1.250`): it could mean 1.25"),
        (",1\nc,\"1,250\"", "cell B2 (`1,250`): it could mean"),
        (",1,2\n\n\nc,5,n/a", "cell C4 (`n/a`)"),
        (",1,2\nc,5%,6", "cell B2 (`5%`)"),
        (",1,2\nc,,6", "cell B2 is empty"),
        (",1,2\nc,1,5,6", "cell D2 (`6`): its column has no heading"),
        (",1,two\nc,5,6\nd,7,8", "cell C1 (`two`)"),
        (",2,1\nc,5,6", "cell C1 (`1`): the levels"),
        (",1\n,5", "cell A2 is empty"),
        (",1\nc,5\nc,6", "cell A3 (`c`): an earlier row"),
        (",1\nc,5\nTotal,5", "row of totals"),
        (",1\n\"c,5\nd,6", "is a quote unclosed?"),
        (",1,Notes\nc,5,\"steep\nd,6", "is a quote unclosed?"),
        (",1\nc,1e300", "beyond"),
        (",1,2", "nothing below it"),
        ("", "no table here"),
    ] {
        let error = curves(table).unwrap_err();
        assert!(
            matches!(error.diagnostics(), [only] if only.message().contains(words)),
            "{table}{error:?}"
        );
    }
}

#[test]
fn a_sheet_adds_values_to_templates() {
    let rules = "template_tables = ['t.csv']\nattributes = { health = {}, mana = {} }
        templates.orc = { tags = ['green'], attributes.mana = 1 }";
    let spec = read(rules, "Units\nName,health,mana\norc,120,\nmage,80,200").unwrap();
    let values = |name: &str| {
        spec.templates[name]
            .attributes
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (values("orc"), values("mage")),
        (
            vec!["mana=1".into(), "health=120".into()],
            vec!["health=80".to_owned(), "mana=200".into()]
        )
    );
    assert_eq!(spec.templates["orc"].tags, ["green"]);

    let typo = read(rules, ",helth\na,1\nb,2").unwrap_err();
    assert_eq!(
        typo.diagnostics().iter().map(super::brief).collect::<Vec<_>>(),
        ["1:2 unknown attribute `helth` | did you mean `health`?"]
    );
    assert!(
        read(rules, ",mana\norc,5")
            .unwrap_err()
            .to_string()
            .contains("`templates.orc.attributes.mana` is defined twice")
    );
}

#[test]
fn a_column_of_text_is_one_mistake_at_its_heading() {
    let rules = "template_tables = ['t.csv']\nattributes.health = {}";
    let skipped = "`ignore` can skip it";
    for (found, start, end) in [
        (
            read(rules, ",health,Remarks\na,1,tank\nb,2,7\nc,3,2nd boss"),
            "cell C1 (`Remarks`)",
            skipped,
        ),
        (curves(",1,Remarks\nc,5,steep\nd,6,flat"), "cell C1 (`Remarks`)", skipped),
        (read(rules, ",health\na,1\nb,n/a"), "cell B3 (`n/a`)", "not a plain number"),
    ] {
        let error = found.unwrap_err();
        let [only] = error.diagnostics() else { panic!("{error}") };
        assert!(only.message().starts_with(start) && only.message().ends_with(end), "{error}");
    }
}
