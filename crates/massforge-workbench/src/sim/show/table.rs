//! A table, apart from how it is drawn.

/// What a page draws in a cell. Places run from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mark {
    #[default]
    None,
    /// In its team's colour, or in the one at this place in the palette.
    Bar { share: f64, colour: Option<usize> },
    /// From the lowest of a heat map to the highest.
    Heat(f64),
    /// A mean and its interval, beside zero.
    Whisker { zero: f64, mean: f64, ends: [f64; 2] },
}

#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub text: String,
    /// What a page has room for below it.
    pub detail: String,
    pub mark: Mark,
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Mark {
    pub fn cell(self) -> Cell {
        Cell { mark: self, ..Cell::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Notable,
    /// Its one cell runs over the columns, and the rows up to the next are under it.
    Heading,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub tone: Tone,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub title: String,
    /// What to know before reading it.
    pub lead: Vec<String>,
    pub head: Vec<String>,
    pub rows: Vec<Row>,
    heading: Option<String>,
}

impl Table {
    pub fn new<T: Into<String>>(
        title: impl Into<String>,
        head: impl IntoIterator<Item = T>,
    ) -> Self {
        Self {
            title: title.into(),
            head: head.into_iter().map(T::into).collect(),
            ..Self::default()
        }
    }

    /// Begins a group of rows, unless it is the present one.
    pub fn under(&mut self, heading: &str) -> &mut Self {
        if self.heading.as_deref() != Some(heading) {
            self.heading = Some(heading.to_owned());
            self.rows.push(Row { tone: Tone::Heading, cells: vec![heading.into()] });
        }
        self
    }

    pub fn row<T: Into<Cell>>(&mut self, is_notable: bool, cells: impl IntoIterator<Item = T>) {
        let tone = if is_notable { Tone::Notable } else { Tone::Plain };
        self.rows.push(Row { tone, cells: cells.into_iter().map(T::into).collect() });
        debug_assert_eq!(self.rows[self.rows.len() - 1].cells.len(), self.head.len());
    }

    pub fn body(&self) -> impl Iterator<Item = &Row> + Clone {
        self.rows.iter().filter(|row| row.tone != Tone::Heading)
    }

    /// Those in which some cell is worth showing.
    pub fn columns(&self, is_shown: impl Fn(&Cell) -> bool) -> Vec<usize> {
        let all = 0..self.head.len();
        all.filter(|&column| self.body().any(|row| is_shown(&row.cells[column]))).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.lead.is_empty()
    }
}
