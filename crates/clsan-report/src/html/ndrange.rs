//! A picture of a launch's NDRange, and of the part that was at fault.
//!
//! One dimension is a bar and two are a plane. The third is a bar under that plane.

use std::ops::Range;

use super::Prose;
use super::picture::{ACROSS, Axis, Picture, Shape};
use crate::{Finding, NdRange, wording};

const NAMES: [char; 3] = ['x', 'y', 'z'];
const TOP: f64 = 26.0;
const BAR_HEIGHT: f64 = 36.0;
const PLANE_HEIGHT: f64 = 130.0;
/// For the numbers of the y axis.
const PLANE_MARGIN: f64 = 56.0;

/// One dimension of the launch, in global ids.
struct Dimension {
    name: char,
    whole: Range<i128>,
    faulty: Option<Range<i128>>,
    group: i128,
    /// The work-item that the finding names, and the others of a race.
    marked: Vec<(&'static str, i128)>,
}

pub fn picture(finding: &Finding) -> Option<Picture> {
    let range = finding.range?;
    let count = (range.dimensions as usize).clamp(1, 3);
    let dimensions: Vec<_> = (0..count).map(|axis| Dimension::of(finding, range, axis)).collect();
    let mut shapes = Vec::new();
    let bottom = match &dimensions[..] {
        [x, y, z] => {
            let top = plane(x, y, &mut shapes) + 2.0 * TOP;
            bar(z, top, &mut shapes)
        }
        [x, y] => plane(x, y, &mut shapes),
        _ => bar(&dimensions[0], TOP, &mut shapes),
    };
    let sizes = |sizes: [u64; 3]| sizes.map(|size| size.to_string())[..count].join(" × ");
    let groups =
        range.local.map_or(String::new(), |local| format!(", in groups of {}", sizes(local)));
    Some(Picture {
        subject: "ndrange",
        title: Prose::new(&format!("NDRange of {}{groups}", sizes(range.global))),
        height: bottom + TOP,
        shapes,
        caption: Prose::new(&caption(finding, &dimensions)),
    })
}

impl Dimension {
    fn of(finding: &Finding, range: NdRange, axis: usize) -> Self {
        let id = |ids: [u64; 3]| i128::from(ids[axis]);
        let own = finding.work_item.map(|item| ("own", id(item.global)));
        let rivals =
            finding.rivals().filter_map(|rival| Some(("rival", id(rival.work_item?.global))));
        Self {
            name: NAMES[axis],
            whole: id(range.offset)..id(range.offset) + id(range.global).max(1),
            faulty: finding.extent.map(|extent| id(extent.first)..id(extent.last) + 1),
            group: range.local.map_or(0, id),
            marked: rivals.chain(own).collect(),
        }
    }

    fn axis(&self, onto: Range<f64>) -> Axis {
        let Range { start, end } = self.whole;
        let faulty = self.faulty.iter().flat_map(|faulty| [faulty.start, faulty.end]);
        let stops = faulty.chain([start, end]).map(|stop| stop.clamp(start, end));
        Axis::new(stops.collect::<Vec<_>>(), end - start, onto)
    }

    /// "x = 1000 to 1023"
    fn faulty_ids(&self) -> Option<String> {
        let (name, Range { start, end }) = (self.name, self.faulty.clone()?);
        Some(match end - start {
            1 => format!("{name} = {start}"),
            _ => format!("{name} = {start} to {}", end - 1),
        })
    }

    /// The faulty ids above what is drawn at `x` and `y`, and the first and last id below it.
    fn labels(&self, axis: &Axis, y: &Range<f64>) -> Vec<Shape> {
        let (x, below) = (axis.span(&self.whole), y.end + 18.0);
        let (first, last) = (format!("{} = {}", self.name, self.whole.start), self.whole.end - 1);
        let mut labels = vec![
            Shape::Text { class: "start faint", x: x.start, y: below, text: first },
            Shape::Text { class: "end faint", x: x.end, y: below, text: last.to_string() },
        ];
        let faulty = self.faulty.as_ref().zip(self.faulty_ids());
        labels.extend(faulty.map(|(ids, text)| Shape::label(axis.span(ids), y.start - 8.0, text)));
        labels
    }
}

/// Returns where it ends.
fn bar(dimension: &Dimension, top: f64, shapes: &mut Vec<Shape>) -> f64 {
    let (axis, y) = (dimension.axis(ACROSS), top..top + BAR_HEIGHT);
    let area = |class, ids| Shape::Area { class, x: axis.span(ids), y: y.clone() };
    shapes.push(area("whole", &dimension.whole));
    shapes.extend(dimension.faulty.iter().map(|ids| area("faulty", ids)));
    for x in axis.borders(&dimension.whole, dimension.group) {
        shapes.push(Shape::Line { class: "cell", x: x..x, y: y.clone() });
    }
    // At different heights, since the work-items of a race are often neighbours.
    let step = BAR_HEIGHT / (dimension.marked.len() + 1) as f64;
    for (&(class, id), place) in dimension.marked.iter().zip(1..) {
        shapes.push(Shape::Dot {
            class,
            x: axis.middle_of(id),
            y: y.end - step * f64::from(place),
        });
    }
    shapes.extend(dimension.labels(&axis, &y));
    y.end
}

/// Returns where it ends.
fn plane(x: &Dimension, y: &Dimension, shapes: &mut Vec<Shape>) -> f64 {
    let (width, height) = (ACROSS.start + PLANE_MARGIN..ACROSS.end, TOP..TOP + PLANE_HEIGHT);
    let (across, down) = (x.axis(width.clone()), y.axis(height.clone()));
    let area =
        |class, columns, rows| Shape::Area { class, x: across.span(columns), y: down.span(rows) };
    shapes.push(area("whole", &x.whole, &y.whole));
    if let Some((columns, rows)) = x.faulty.as_ref().zip(y.faulty.as_ref()) {
        shapes.push(area("faulty", columns, rows));
    }
    for at in across.borders(&x.whole, x.group) {
        shapes.push(Shape::Line { class: "cell", x: at..at, y: height.clone() });
    }
    for at in down.borders(&y.whole, y.group) {
        shapes.push(Shape::Line { class: "cell", x: width.clone(), y: at..at });
    }
    for (&(class, column), &(_, row)) in x.marked.iter().zip(&y.marked) {
        shapes.push(Shape::Dot { class, x: across.middle_of(column), y: down.middle_of(row) });
    }
    shapes.extend(x.labels(&across, &height));
    let row = |y, text| Shape::Text { class: "end faint", x: width.start - 8.0, y, text };
    shapes.push(row(height.start + 10.0, format!("y = {}", y.whole.start)));
    shapes.push(row(height.end, (y.whole.end - 1).to_string()));
    height.end
}

fn caption(finding: &Finding, dimensions: &[Dimension]) -> String {
    let ids: Vec<_> = dimensions.iter().filter_map(Dimension::faulty_ids).collect();
    let extent = (!ids.is_empty()).then(|| format!("The faults lie within {}.", ids.join(", ")));
    let dots = finding.work_item.map(|item| match finding.rivals().next() {
        Some(_) => "The dots are the two work-items that race.".to_owned(),
        None => format!("The dot is {}.", wording::work_item(item)),
    });
    extent.into_iter().chain(dots).collect::<Vec<_>>().join(" ")
}
