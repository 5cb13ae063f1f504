//! Formats Parquet values as text.

use base64::Engine;
use keyheat_engine::data::{CellType, StringPool, times};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{DataType, Int96};
use parquet::errors::Result as ParquetResult;
use parquet::schema::types::ColumnDescriptor;

const DAY_MS: i64 = 86_400_000;

/// The logical type of a column's physical values.
#[derive(Clone, Copy, PartialEq)]
pub enum ParquetValueType {
    Plain,
    Unsigned,
    Date,
    /// A timestamp, with its ticks per millisecond.
    Time(i64),
    /// A decimal, with its scale.
    Decimal(usize),
    Uuid,
}

impl ParquetValueType {
    pub fn from_column(column: &ColumnDescriptor) -> Self {
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(time)), _) if time.unit == TimeUnit::NANOS => {
                Self::Time(1_000_000)
            }
            (Some(LogicalType::Timestamp(time)), _) if time.unit == TimeUnit::MICROS => {
                Self::Time(1000)
            }
            (Some(LogicalType::Timestamp(_)), _) | (_, ConvertedType::TIMESTAMP_MILLIS) => {
                Self::Time(1)
            }
            (_, ConvertedType::TIMESTAMP_MICROS) => Self::Time(1000),
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (_, ConvertedType::DATE) => Self::Date,
            (_, ConvertedType::DECIMAL) => {
                Self::Decimal(column.type_scale().clamp(0, 100) as usize)
            }
            (_, ConvertedType::UINT_32 | ConvertedType::UINT_64) => Self::Unsigned,
            _ => Self::Plain,
        }
    }

    pub fn to_cell_type(self, physical: Type) -> CellType {
        match (self, physical) {
            (Self::Decimal(_), _)
            | (
                Self::Plain | Self::Unsigned,
                Type::INT32 | Type::INT64 | Type::FLOAT | Type::DOUBLE,
            ) => CellType::Number,
            _ => CellType::Text,
        }
    }

    fn format_integer(self, signed: i128, unsigned: u64) -> String {
        match self {
            Self::Unsigned => unsigned.to_string(),
            Self::Date => {
                times::format_utc_timestamp((signed as i64).saturating_mul(DAY_MS), "%Y-%m-%d")
            }
            // Preserve sub-millisecond digits, because two keys may differ only in them.
            Self::Time(ticks_per_ms) => {
                match (
                    times::format_iso_timestamp((signed as i64).div_euclid(ticks_per_ms)),
                    (signed as i64).rem_euclid(ticks_per_ms),
                ) {
                    (iso, 0) => iso,
                    (iso, remainder) => {
                        format!(
                            "{}{remainder:0width$}Z",
                            iso.trim_end_matches('Z'),
                            width = ticks_per_ms.ilog10() as usize
                        )
                    }
                }
            }
            Self::Decimal(scale) if scale > 0 => {
                let digits = format!("{:0width$}", signed.unsigned_abs(), width = scale + 1);
                let (integer, fraction) = digits.split_at(digits.len() - scale);
                format!("{}{integer}.{fraction}", if signed < 0 { "-" } else { "" })
            }
            _ => signed.to_string(),
        }
    }

    fn push_integer(self, signed: i64, unsigned: u64, texts: &mut StringPool) -> u32 {
        match self {
            Self::Plain => texts.push(itoa::Buffer::new().format(signed)),
            _ => texts.push(&self.format_integer(signed.into(), unsigned)),
        }
    }

    #[inline]
    pub fn push_bytes(self, bytes: &[u8], texts: &mut StringPool) -> u32 {
        match (self, str::from_utf8(bytes)) {
            (Self::Plain, Ok(text)) => texts.push(text),
            _ => texts.push(&self.format_bytes(bytes)),
        }
    }

    fn format_bytes(self, bytes: &[u8]) -> String {
        let integer = |start: i128| {
            bytes
                .iter()
                .fold(start, |integer, byte| integer << 8 | i128::from(*byte))
        };
        match (self, str::from_utf8(bytes)) {
            (Self::Decimal(_), _) => self.format_integer(
                integer(-i128::from(bytes.first().is_some_and(|first| *first > 127))),
                0,
            ),
            (Self::Uuid, _) => {
                let hex = format!("{:032x}", integer(0));
                [
                    &hex[..8],
                    &hex[8..12],
                    &hex[12..16],
                    &hex[16..20],
                    &hex[20..],
                ]
                .join("-")
            }
            (_, Ok(text)) => text.to_owned(),
            (_, Err(_)) => base64::engine::general_purpose::STANDARD.encode(bytes),
        }
    }
}

fn read_typed_values<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    count: usize,
    push_value: impl FnMut(&T::T) -> u32,
) -> ParquetResult<Vec<u32>> {
    let mut values = Vec::new();
    reader.read_records(count, None, None, &mut values)?;
    Ok(values.iter().map(push_value).collect())
}

/// Pushes up to `count` values of `reader`, which has no nulls, to `texts`, and returns their codes.
/// NaN and the infinities are missing values.
pub fn read_values(
    reader: &mut ColumnReader,
    value_type: ParquetValueType,
    count: usize,
    texts: &mut StringPool,
) -> ParquetResult<Vec<u32>> {
    match reader {
        ColumnReader::BoolColumnReader(reader) => read_typed_values(reader, count, |flag| {
            texts.push(if *flag { "true" } else { "false" })
        }),
        ColumnReader::Int32ColumnReader(reader) => read_typed_values(reader, count, |integer| {
            value_type.push_integer((*integer).into(), (*integer as u32).into(), texts)
        }),
        ColumnReader::Int64ColumnReader(reader) => read_typed_values(reader, count, |integer| {
            value_type.push_integer(*integer, *integer as u64, texts)
        }),
        ColumnReader::Int96ColumnReader(reader) => {
            read_typed_values(reader, count, |time: &Int96| {
                ParquetValueType::Time(1000).push_integer(time.to_micros(), 0, texts)
            })
        }
        ColumnReader::FloatColumnReader(reader) => read_typed_values(reader, count, |number| {
            if number.is_finite() {
                texts.push(&number.to_string())
            } else {
                0
            }
        }),
        ColumnReader::DoubleColumnReader(reader) => read_typed_values(reader, count, |number| {
            if number.is_finite() {
                texts.push(&number.to_string())
            } else {
                0
            }
        }),
        ColumnReader::ByteArrayColumnReader(reader) => read_typed_values(reader, count, |bytes| {
            value_type.push_bytes(bytes.data(), texts)
        }),
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            read_typed_values(reader, count, |bytes| {
                value_type.push_bytes(bytes.data(), texts)
            })
        }
    }
}
