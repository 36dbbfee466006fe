//! The shapes that pictures are made of, and an axis on which nothing is too small to see.

use std::ops::Range;

use askama::Template;

use super::Prose;

/// Where drawing starts and ends across a picture, which is 440 units wide.
pub const ACROSS: Range<f64> = 10.0..430.0;
/// The least length of a stretch between two stops.
const VISIBLE: f64 = 8.0;
/// With narrower cells, their lines would be a grey smear.
const NARROWEST_CELL: f64 = 5.0;

#[derive(Template)]
#[template(path = "picture.html")]
pub struct Picture {
    pub subject: &'static str,
    pub title: Prose,
    pub height: f64,
    pub shapes: Vec<Shape>,
    pub caption: Prose,
}

/// Classes are those of the style sheet.
pub enum Shape {
    Area { class: &'static str, x: Range<f64>, y: Range<f64> },
    Line { class: &'static str, x: Range<f64>, y: Range<f64> },
    Dot { class: &'static str, x: f64, y: f64 },
    Text { class: &'static str, x: f64, y: f64, text: String },
}

impl Shape {
    /// Text that starts or ends with `x`, whichever leaves it more room.
    pub fn label(x: Range<f64>, y: f64, text: String) -> Self {
        match ACROSS.end - x.start >= x.end - ACROSS.start {
            true => Self::Text { class: "start", x: x.start, y, text },
            false => Self::Text { class: "end", x: x.end, y, text },
        }
    }
}

/// Four stray bytes must show beside a gigabyte, so the scale may change at each stop.
pub struct Axis {
    stops: Vec<(i128, f64)>,
}

impl Axis {
    /// No stretch between two stops is drawn as longer than `longest`.
    pub fn new(stops: impl Into<Vec<i128>>, longest: i128, onto: Range<f64>) -> Self {
        let mut stops = stops.into();
        stops.sort_unstable();
        stops.dedup();
        let weight = |pair: &[i128]| (pair[1] - pair[0]).min(longest.max(1)) as f64;
        let (room, total) = (onto.end - onto.start, stops.windows(2).map(weight).sum::<f64>());
        let lengths: Vec<_> =
            stops.windows(2).map(|pair| (weight(pair) / total * room).max(VISIBLE)).collect();
        let shrink = room / lengths.iter().sum::<f64>();
        let mut places = vec![onto.start];
        for length in lengths {
            places.push(places[places.len() - 1] + length * shrink);
        }
        Self { stops: stops.into_iter().zip(places).collect() }
    }

    pub fn at(&self, value: i128) -> f64 {
        let next = self.stops.partition_point(|&(stop, _)| stop < value).min(self.stops.len() - 1);
        let ((low, start), (high, end)) = (self.stops[next.saturating_sub(1)], self.stops[next]);
        let part = (value.clamp(low, high) - low) as f64 / (high - low).max(1) as f64;
        start + part * (end - start)
    }

    pub fn span(&self, values: &Range<i128>) -> Range<f64> {
        self.at(values.start)..self.at(values.end)
    }

    pub fn middle_of(&self, value: i128) -> f64 {
        self.at(value).midpoint(self.at(value + 1))
    }

    /// The borders between cells of size `each` in `whole`, if they are few enough to draw.
    pub fn borders(&self, whole: &Range<i128>, each: i128) -> Vec<f64> {
        let room = self.at(whole.end) - self.at(whole.start);
        if each <= 0 || ((whole.end - whole.start) / each) as f64 > room / NARROWEST_CELL {
            return Vec::new();
        }
        let borders = (1..).map(|cell| whole.start + cell * each);
        borders.take_while(|&border| border < whole.end).map(|border| self.at(border)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_is_to_scale_until_something_would_vanish() {
        let small = Axis::new([0, 30, 40], 30, 0.0..400.0);
        assert_eq!([0, 15, 30, 40].map(|value| small.at(value)), [0.0, 150.0, 300.0, 400.0]);

        let (size, far) = (1 << 30, 1 << 60);
        let large = Axis::new([0, size, far, far + 4], size, 0.0..400.0);
        let (object, stray) = (large.span(&(0..size)), large.span(&(far..far + 4)));
        assert!(object.end > 150.0 && stray.end - stray.start > 7.0, "{object:?} {stray:?}");
    }
}
