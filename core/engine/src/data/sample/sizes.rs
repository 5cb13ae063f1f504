//! The declared or measured sizes of a sample's rows.

use super::Sample;
use keyheat_units::Bytes;
use std::rc::Rc;

impl Sample {
    /// The size in bytes of each row's attributes, computed on first use.
    pub(crate) fn row_sizes(&self) -> &Rc<Vec<u32>> {
        match (self.row_sizes.get(), &self.table.sizes, self.weight_column) {
            (None, Some(table_sizes), None) => table_sizes,
            _ => self
                .row_sizes
                .get_or_init(|| self.table.compute_row_sizes(self.weight_column).into()),
        }
    }

    /// Returns the declared size of `row` in bytes, or else its measured size. Unlike `row_sizes`,
    /// it does not saturate at 4 GB.
    pub(crate) fn get_row_bytes(&self, row: usize) -> Bytes {
        if let Some(range) = self.size_range {
            let draw_sizes = || {
                range
                    .draw_row_sizes(self.table.row_count, self.count.0, &self.name)
                    .into()
            };
            return Bytes(self.drawn_sizes.get_or_init(draw_sizes)[row]);
        }
        Bytes(
            self.declared_size
                .map(f64::from)
                .unwrap_or_else(|| match self.row_sizes()[row] {
                    u32::MAX => self.read_size_column(row).unwrap_or(f64::from(u32::MAX)),
                    bytes => f64::from(bytes),
                }),
        )
    }

    /// Returns an object's size from the `size` column of a listing, inventory or log.
    fn read_size_column(&self, row: usize) -> Option<f64> {
        self.table.columns[self.table.find_column("size")?]
            .get_text(row)?
            .parse()
            .ok()
    }

    pub fn compute_mean_size(&self) -> Bytes {
        Bytes(self.declared_size.map(f64::from).unwrap_or_else(|| {
            let sizes = self.row_sizes();
            let bytes = match keyheat_columns::find_max(sizes) {
                u32::MAX => (0..sizes.len())
                    .map(|row| self.get_weight(row) * self.get_row_bytes(row).0)
                    .sum(),
                _ => self.compute_weighted_sum(sizes),
            };
            bytes / self.compute_total_weight()
        }))
    }
}
