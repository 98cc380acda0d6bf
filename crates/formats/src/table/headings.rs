//! The lines above a table's first row: which is its header, and whether the others can be ignored.

use super::columns::{self, Header, ID, NAMES};
use super::fields::{Separator, starts_like_number};

/// A line above the first row.
pub(super) struct Heading {
    pub(super) line: usize,
    /// Without its comment mark.
    pub(super) text: String,
    pub(super) is_comment: bool,
}

/// How to read the rows.
pub(super) enum Columns {
    Named(Header, Separator),
    Counted(&'static [usize]),
}

/// A line and what is wrong with it.
type Fault = (usize, String);

impl Heading {
    /// The line as a header, by its own separator and by tabs, each with the rows' separator.
    fn readings(&self, of_rows: Separator) -> [(Header, Separator); 2] {
        [(Separator::of(&self.text), of_rows), (Separator::Tabs, Separator::Tabs)]
            .map(|(own, of_rows)| (Header::parse(&self.text, self.line, own), of_rows))
    }

    /// Whether it names all that a body needs, and is no comment, so that only rows can follow.
    pub(super) fn is_surely_header(&self) -> bool {
        let readings = self.readings(Separator::Blanks);
        !self.is_comment && readings.iter().any(|(header, _)| header.missing().is_empty())
    }

    /// The quantities that its words name, each once and in order.
    fn mentions(&self) -> Vec<usize> {
        let mut mentions = Vec::new();
        for word in self.text.split(|c: char| !c.is_alphanumeric() && c != '_') {
            mentions
                .extend(columns::quantity(word).filter(|quantity| !mentions.contains(quantity)));
        }
        mentions
    }

    /// Whether it may be a row that was damaged.
    pub(super) fn starts_with_number(&self) -> bool {
        !self.is_comment && starts_like_number(&self.text)
    }
}

/// Finds the meaning of the columns from the `headings` and the first `row`, if there is one.
pub(super) fn find_columns(
    headings: &[Heading],
    row: Option<(usize, &str)>,
) -> Result<Option<Columns>, Fault> {
    let separator = row.map_or(Separator::Blanks, |(_, row)| Separator::of(row));
    let fits = |header: &Header, separator: Separator| {
        header.columns.len() >= 5
            && row.is_none_or(|(_, row)| {
                (separator.width(row)..=separator.split(row).count())
                    .contains(&header.columns.len())
            })
    };
    let readings = || {
        headings.iter().rev().flat_map(|heading| heading.readings(separator).map(|r| (heading, r)))
    };
    let is_whole = |(heading, (header, separator)): &(&Heading, (Header, Separator))| {
        header.missing().is_empty() && (fits(header, *separator) || !heading.is_comment)
    };
    let best = readings().filter(is_whole).min_by_key(|(heading, (header, separator))| {
        (heading.is_comment, !fits(header, *separator))
    });
    let Some((line, row)) = row.filter(|_| best.is_none()) else {
        return Ok(best.map(|(_, (header, separator))| Columns::Named(header, separator)));
    };

    // A line with a word for each column is meant as a header, whose faults its reader will name.
    let is_meant = |(heading, (header, separator)): &(&Heading, (Header, Separator))| {
        let starts_with_name =
            header.columns.first().is_some_and(|column| column.quantity.is_some());
        let looks_it = !heading.is_comment
            || starts_with_name
            || 2 * header.known_names() > header.columns.len();
        fits(header, *separator) && looks_it && !heading.starts_with_number()
    };
    if let Some((_, (header, separator))) = readings().find(is_meant) {
        return Ok(Some(Columns::Named(header, separator)));
    }
    let width = separator.width(row);
    let Some(usual) = columns::by_count(width) else {
        let cause = format!(
            "a table without a header has 5 columns (mass x y vx vy), 7 (mass x y z vx vy vz) or 8 \
             (id first), but this row has {width}. If it is a title, start it with #"
        );
        return Err((line, cause));
    };
    if separator == Separator::Blanks
        && row.contains("\t\t")
        && row.split('\t').count() == 8
        && width < 8
    {
        return Err((line, "a column is empty. Fill it, or name the columns in a header".into()));
    }
    let without_id =
        |quantities: &[usize]| quantities.iter().copied().filter(|&q| q != ID).collect::<Vec<_>>();
    for heading in headings {
        let mentions = without_id(&heading.mentions());
        let has_units = heading.readings(separator)[0].0.has_units();
        if mentions.len() > 3 && (mentions != without_id(usual) || has_units) {
            let cause = format!(
                "this line seems to name columns, but not one for each of the table's {width}. Make \
                 it a header of names alone, such as {}, or remove it",
                NAMES.join(" ")
            );
            return Err((heading.line, cause));
        }
    }
    Ok(Some(Columns::Counted(usual)))
}
