//! The header's declarations as data. It reads only what cbindgen writes.

/// A parameter or a field.
pub struct Member {
    pub doc: String,
    /// The crate's pointer type, such as `Out`; `*` for a plain pointer; or empty.
    pub pointer: String,
    pub base: String,
    pub name: String,
}

pub enum Shape {
    Constant { value: String },
    Opaque,
    Struct { fields: Vec<Member> },
    Callback { result: String, parameters: Vec<Member> },
    Function { result: String, parameters: Vec<Member> },
}

pub struct Item {
    pub doc: String,
    pub name: String,
    pub shape: Shape,
}

impl Item {
    pub fn members(&self) -> &[Member] {
        match &self.shape {
            Shape::Struct { fields: members }
            | Shape::Callback { parameters: members, .. }
            | Shape::Function { parameters: members, .. } => members,
            Shape::Constant { .. } | Shape::Opaque => &[],
        }
    }
}

fn member(doc: String, text: &str) -> Member {
    let text = text.replace("const ", "").replace("struct ", "");
    let (spelling, name) = text.trim().trim_end_matches(';').rsplit_once(' ').unwrap();
    let plain = if name.starts_with('*') { "*" } else { "" };
    let (pointer, base) =
        spelling.trim_end_matches('>').split_once('<').unwrap_or((plain, spelling));
    Member { doc, pointer: pointer.into(), base: base.into(), name: name.replace('*', "") }
}

fn parameters(list: &str) -> Vec<Member> {
    let each = list.trim_end_matches([')', ';']).split(',').filter(|&text| text != "void");
    each.map(|text| member(String::new(), text)).collect()
}

/// The next line of code, with the comment that stands right above it.
fn next_code<'a>(lines: &mut impl Iterator<Item = &'a str>) -> Option<(String, &'a str)> {
    let mut doc = Vec::new();
    for line in lines {
        match line.strip_prefix("//") {
            Some("") => {}
            Some(comment) => doc.push(comment.trim()),
            None if line.is_empty() => doc.clear(),
            None => return Some((doc.join("\n"), line)),
        }
    }
    None
}

fn declaration<'a>(
    first: &str,
    lines: &mut impl Iterator<Item = &'a str>,
) -> Option<(String, Shape)> {
    if let Some(definition) = first.strip_prefix("#define ") {
        let (name, value) = definition.split_once(' ').filter(|(name, _)| !name.contains('('))?;
        return Some((name.into(), Shape::Constant { value: value.into() }));
    }
    if let Some((name, rest)) =
        first.strip_prefix("typedef struct ").and_then(|it| it.split_once(' '))
    {
        if rest != "{" {
            return Some((name.into(), Shape::Opaque));
        }
        let body =
            std::iter::from_fn(|| next_code(lines)).take_while(|(_, line)| !line.starts_with('}'));
        let fields = body.map(|(doc, line)| member(doc, line)).collect();
        return Some((name.into(), Shape::Struct { fields }));
    }
    let mut text = Some(first).filter(|it| it.contains('(') && !it.starts_with('#'))?.to_owned();
    while !text.ends_with(';') {
        text += lines.next()?;
    }
    if let Some(callback) = text.strip_prefix("typedef ") {
        let (result, rest) = callback.split_once(" (*")?;
        let (name, list) = rest.split_once(")(")?;
        let shape = Shape::Callback { result: result.into(), parameters: parameters(list) };
        return Some((name.into(), shape));
    }
    let (head, list) = text.split_once('(')?;
    let Member { base, name, .. } = member(String::new(), head);
    Some((name, Shape::Function { result: base, parameters: parameters(list) }))
}

pub fn items(header: &str) -> Vec<Item> {
    let (mut lines, mut items) = (header.lines().map(str::trim), Vec::new());
    while let Some((doc, first)) = next_code(&mut lines) {
        items.extend(declaration(first, &mut lines).map(|(name, shape)| Item { doc, name, shape }));
    }
    items
}
