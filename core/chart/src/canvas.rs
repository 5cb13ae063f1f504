//! Draws axes and marks with plotters' SVG backend. Text is never measured, because in a browser
//! that requires the DOM.

use super::{ChartOptions, ChartTable, RenderedChart};
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::element::{Drawable, PointCollection};
use plotters::prelude::*;
use plotters::style::text_anchor::{Pos, VPos};

pub use plotters::style::text_anchor::HPos as Align;

// The page's style sheet overrides these colors in the dark theme, selecting them by RGB value.
pub const FOREGROUND: RGBColor = RGBColor(0x37, 0x41, 0x51);
pub const MUTED: RGBColor = RGBColor(0x5B, 0x64, 0x72);
pub const GRID: RGBColor = RGBColor(0xE8, 0xEB, 0xEF);
pub const NORMAL: RGBColor = RGBColor(0x7C, 0x93, 0xB5);
pub const WARNING: RGBColor = RGBColor(0xF5, 0x9E, 0x0B);
pub const THROTTLED: RGBColor = RGBColor(0xC2, 0x41, 0x0C);
pub const HATCH_BACKGROUND: RGBColor = RGBColor(0xFF, 0xED, 0xD5);
pub const ACCENT: RGBColor = RGBColor(0x1D, 0x4E, 0xD8);
pub const BACKGROUND: RGBColor = RGBColor(0xFF, 0xFF, 0xFF);

/// A chart with a smaller height, in pixels, is a thumbnail and has no labels.
const MIN_LABELLED_HEIGHT: u32 = 110;
/// The plotters font size. The SVG backend divides it by 1.24.
const FONT_SIZE: f64 = 14.0;
const HATCH_STEP: i32 = 7;

pub type PixelPoint = (i32, i32);

/// Maps data values to pixel coordinates.
pub struct AxisScale {
    range: RangedCoordf64,
    pixels: (i32, i32),
}

impl AxisScale {
    fn new(from: f64, to: f64, pixels: (i32, i32)) -> Self {
        Self {
            range: (from..if to > from && to.is_finite() {
                to
            } else {
                from + 1.0
            })
                .into(),
            pixels,
        }
    }

    pub fn to_pixel(&self, value: f64) -> i32 {
        self.range.map(&value, self.pixels)
    }

    pub fn list_ticks(&self, max_count: usize) -> Vec<f64> {
        self.range.key_points(max_count.max(2))
    }
}

pub struct Canvas<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    has_labels: bool,
    pub left: i32,
    pub right: i32,
    pub top: i32,
    pub bottom: i32,
}

/// Renders a chart to SVG. `draw` returns the chart's `hover_ranges`.
pub fn render_chart(
    options: ChartOptions,
    table: ChartTable,
    draw: impl FnOnce(&mut Canvas) -> Vec<(i32, i32)>,
) -> RenderedChart {
    let mut svg = String::new();
    let has_labels = options.height >= MIN_LABELLED_HEIGHT;
    let width = options.width as i32;
    let height = options.height as i32;
    let (left, right, top, bottom) = if has_labels {
        (50, 12, 16, 22)
    } else {
        (0, 0, 2, 2)
    };
    let area =
        SVGBackend::with_string(&mut svg, (options.width, options.height)).into_drawing_area();
    let mut canvas = Canvas {
        area,
        has_labels,
        left,
        right: width - right,
        top,
        bottom: height - bottom,
    };
    canvas.fill_rectangle((0, 0), (width, height), BACKGROUND.into());
    let hover_ranges = draw(&mut canvas);
    let vertical_range = (canvas.top, canvas.bottom);
    drop(canvas);
    RenderedChart {
        svg: super::markup::merge_adjacent_lines(&svg),
        vertical_range,
        hover_ranges,
        table,
    }
}

impl<'a> Canvas<'a> {
    fn draw_element<E: Drawable<SVGBackend<'a>>>(&self, element: E)
    where
        for<'e> &'e E: PointCollection<'e, PixelPoint>,
    {
        // Drawing into a string cannot fail.
        let _ = self.area.draw(&element);
    }

    pub fn create_x_scale(&self, from: f64, to: f64) -> AxisScale {
        AxisScale::new(from, to, (self.left, self.right))
    }

    pub fn create_y_scale(&self, from: f64, to: f64) -> AxisScale {
        AxisScale::new(from, to, (self.bottom, self.top))
    }

    /// Returns the (left, right) pixel bounds of `count` equal-width columns in the plot area.
    pub fn split_columns(&self, count: usize) -> Vec<(i32, i32)> {
        let scale = self.create_x_scale(0.0, count as f64);
        (0..count)
            .map(|index| {
                (
                    scale.to_pixel(index as f64),
                    scale.to_pixel(index as f64 + 1.0),
                )
            })
            .collect()
    }

    pub fn fill_rectangle(&self, from: PixelPoint, to: PixelPoint, colour: RGBAColor) {
        self.draw_element(Rectangle::new([from, to], colour.filled()));
    }

    pub fn draw_line(&self, points: Vec<PixelPoint>, colour: RGBColor, width: u32) {
        self.draw_element(PathElement::new(points, colour.stroke_width(width)));
    }

    /// Draws a horizontal or vertical dashed line as one polygon with zero width between dashes,
    /// because rendering time grows with the SVG element count.
    pub fn draw_dashed_line(&self, from: PixelPoint, to: PixelPoint, colour: RGBColor) {
        let length = (to.0 - from.0).max(to.1 - from.1).max(1);
        let interpolate_point = |step: i32| {
            (
                from.0 + (to.0 - from.0) * step / length,
                from.1 + (to.1 - from.1) * step / length,
            )
        };
        let offset_point = |(x, y): PixelPoint| {
            if from.1 == to.1 {
                (x, y + 1)
            } else {
                (x + 1, y)
            }
        };
        let build_dash = |step: i32| {
            let start = interpolate_point(step);
            let end = interpolate_point((step + 5).min(length));
            [start, offset_point(start), offset_point(end), end]
        };
        self.fill_polygon(
            (0..length).step_by(9).flat_map(build_dash).collect(),
            colour.into(),
        );
    }

    pub fn fill_polygon(&self, outline: Vec<PixelPoint>, colour: RGBAColor) {
        self.draw_element(Polygon::new(outline, colour.filled()));
    }

    pub fn draw_dot(&self, center: PixelPoint, colour: RGBColor) {
        self.draw_element(Circle::new(center, 3, colour.filled()));
    }

    /// Hatching marks throttled load, so that color is not the only indicator. The stripes align
    /// across adjacent rectangles.
    pub fn draw_hatching(&self, (left, top): PixelPoint, (right, bottom): PixelPoint) {
        self.fill_rectangle((left, top), (right, bottom), HATCH_BACKGROUND.into());
        let first = (left + top + HATCH_STEP) / HATCH_STEP * HATCH_STEP;
        for sum in (first..right + bottom).step_by(HATCH_STEP as usize) {
            let from = (sum - bottom).max(left);
            let to = (sum - top).min(right);
            self.draw_line(vec![(from, sum - from), (to, sum - to)], THROTTLED, 1);
        }
    }

    pub fn draw_label(&self, text: &str, position: PixelPoint, align: Align, colour: RGBColor) {
        if self.has_labels {
            let style = ("sans-serif", FONT_SIZE)
                .into_font()
                .color(&colour)
                .pos(Pos::new(align, VPos::Center));
            // XML cannot represent control characters.
            self.draw_element(Text::new(
                text.replace(char::is_control, "\u{fffd}"),
                position,
                style,
            ));
        }
    }

    pub fn draw_y_label(&self, text: &str, y: i32) {
        self.draw_label(text, (self.left - 6, y), Align::Right, MUTED);
    }

    pub fn draw_x_label(&self, text: &str, x: i32) {
        let half_width = 3 * text.chars().count() as i32;
        self.draw_label(
            text,
            (x.min(self.right + 10 - half_width), self.bottom + 13),
            Align::Center,
            MUTED,
        );
    }

    pub fn draw_grid(
        &self,
        scale: &AxisScale,
        ticks: impl IntoIterator<Item = f64>,
        format_tick: impl Fn(f64) -> String,
    ) {
        for tick in ticks.into_iter().filter(|_| self.has_labels) {
            self.draw_line(
                vec![
                    (self.left, scale.to_pixel(tick)),
                    (self.right, scale.to_pixel(tick)),
                ],
                GRID,
                1,
            );
            self.draw_y_label(&format_tick(tick), scale.to_pixel(tick));
        }
    }

    /// Draws a horizontal dashed line at `y`, labelled with `name` at its left or right end.
    pub fn draw_limit_line(&self, y: i32, name: &str, on_right: bool) {
        self.draw_dashed_line((self.left, y), (self.right, y), FOREGROUND);
        let (x, align) = if on_right {
            (self.right - 2, Align::Right)
        } else {
            (self.left + 4, Align::Left)
        };
        self.draw_label(name, (x, y - 9), align, FOREGROUND);
    }
}

/// Truncates `text` to `max_length` characters by removing the middle, because keys often differ
/// only in their suffix.
pub fn truncate_middle(text: &str, max_length: usize) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= max_length {
        return text.to_owned();
    }
    let suffix_length = max_length / 3;
    characters[..max_length - suffix_length - 1]
        .iter()
        .chain(&['…'])
        .chain(&characters[characters.len() - suffix_length..])
        .collect()
}
