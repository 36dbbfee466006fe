//! Tables in plain text.

use clsan_report::printable;

pub fn aligned<const N: usize>(titles: [&str; N], rows: Vec<[String; N]>) -> String {
    let rows = rows.iter().map(|row| row.each_ref().map(|cell| printable(cell)));
    let rows: Vec<_> = std::iter::once(titles.map(str::to_owned)).chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
