//! The progress of a bulk load. Throttling reduces its rate, and it ends when all rows are written.

use super::is_over_limit;

/// A row count below this is rounding error.
const ROW_TOLERANCE: f64 = 1e-6;

#[derive(Clone, Copy, Debug)]
pub struct BulkLoad {
    row_count: f64,
    written_rows: f64,
    is_final_second: bool,
}

impl BulkLoad {
    pub fn new(row_count: f64) -> Self {
        Self {
            row_count,
            written_rows: 0.0,
            is_final_second: false,
        }
    }

    fn get_remaining_rows(&self) -> f64 {
        self.row_count - self.written_rows
    }

    pub fn is_finished(&self) -> bool {
        self.get_remaining_rows() < ROW_TOLERANCE
    }

    /// Returns the position of the next row, for `KeyStream::find_epoch_index`.
    pub fn get_position(&self) -> f64 {
        self.written_rows + ROW_TOLERANCE
    }

    /// Starts a step in which `served` rows are written per second. If that writes all remaining
    /// rows, the step is the final second, and this returns its rate.
    pub fn start_step(&mut self, served: f64) -> Option<f64> {
        let remaining_rows = self.get_remaining_rows();
        self.is_final_second = served > 0.0 && !is_over_limit(remaining_rows, served);
        self.is_final_second.then_some(remaining_rows)
    }

    /// Returns the seconds until the row at `epoch_end` is written or the final second starts.
    pub fn compute_seconds_to_event(&self, served: f64, epoch_end: f64) -> f64 {
        if self.is_final_second {
            return 0.0;
        }
        let seconds_to_epoch_end = ((epoch_end - self.written_rows) / served).ceil();
        seconds_to_epoch_end.min((self.get_remaining_rows() / served).floor())
    }

    pub fn finish_step(&mut self, written_rows: f64) {
        self.written_rows = match self.is_final_second {
            true => self.row_count,
            false => self.written_rows + written_rows,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn final_second_writes_only_remaining_rows() {
        let mut load = BulkLoad::new(2500.0);
        assert_eq!(load.start_step(1000.0), None);
        assert_eq!(load.compute_seconds_to_event(1000.0, f64::INFINITY), 2.0);
        load.finish_step(2000.0);
        assert_eq!(load.start_step(1000.0), Some(500.0));
        load.finish_step(499.999);
        assert!(load.is_finished());
    }
}
