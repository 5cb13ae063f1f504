//! Parquet files that the `parquet` crate writes, in each encoding and page format.

use super::*;
use crate::property_runner::check_property;
use parquet::basic::{Compression, Encoding};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::file::properties::{WriterProperties, WriterVersion};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use proptest::prelude::*;
use proptest::sample::Index;

/// The values of the columns `user`, `n` and `score`.
type Row = (Option<String>, Option<i64>, Option<f64>);

fn write_column<T: DataType>(
    group: &mut SerializedRowGroupWriter<Vec<u8>>,
    cells: impl Iterator<Item = Option<T::T>> + Clone,
) {
    let levels: Vec<i16> = cells.clone().map(|cell| cell.is_some().into()).collect();
    let values: Vec<T::T> = cells.flatten().collect();
    let mut column = group.next_column().unwrap().unwrap();
    column
        .typed::<T>()
        .write_batch(&values, Some(&levels), None)
        .unwrap();
    column.close().unwrap();
}

fn write_file(groups: &[&[Row]], properties: WriterProperties) -> TestFile {
    let schema =
        "message m { optional binary user (UTF8); optional int64 n; optional double score; }";
    let schema = parquet::schema::parser::parse_message_type(schema).unwrap();
    let mut writer =
        SerializedFileWriter::new(Vec::new(), schema.into(), properties.into()).unwrap();
    for rows in groups {
        let mut group = writer.next_row_group().unwrap();
        write_column::<ByteArrayType>(
            &mut group,
            rows.iter().map(|row| row.0.as_deref().map(ByteArray::from)),
        );
        write_column::<Int64Type>(&mut group, rows.iter().map(|row| row.1));
        write_column::<DoubleType>(&mut group, rows.iter().map(|row| row.2));
        group.close().unwrap();
    }
    ("a.parquet", writer.into_inner().unwrap())
}

fn create_rows(row_count: usize) -> Vec<Row> {
    let create_row = |row: usize| {
        (
            (!row.is_multiple_of(7)).then(|| format!("u{}", row * 31 % 900)),
            (!(200..500).contains(&row) || row.is_multiple_of(7)).then_some(row as i64 / 20 - 3),
            Some([0.5, f64::NAN, 2.25][row % 3]),
        )
    };
    (0..row_count).map(create_row).collect()
}

fn list_writer_properties() -> Vec<WriterProperties> {
    let mut properties = Vec::new();
    for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
        let builder = WriterProperties::builder()
            .set_writer_version(version)
            .set_write_batch_size(100)
            .set_data_page_row_count_limit(300);
        let variants = [
            builder.clone().set_compression(Compression::SNAPPY),
            // The dictionary overflows, and the later pages are not dictionary-encoded.
            builder.clone().set_dictionary_page_size_limit(1000),
            builder
                .set_dictionary_enabled(false)
                .set_column_encoding("score".into(), Encoding::BYTE_STREAM_SPLIT),
        ];
        properties.extend(variants.map(|variant| variant.build()));
    }
    properties
}

#[test]
fn every_encoding_gives_the_values_and_sizes_of_the_csv() {
    let rows = create_rows(3000);
    let format_row = |(user, n, score): &Row| {
        let score = score
            .filter(|score| score.is_finite())
            .map(|score| score.to_string());
        let cells = [user.clone(), n.map(|n| n.to_string()), score];
        cells.map(Option::unwrap_or_default).join(",") + "\n"
    };
    let csv: String = rows.iter().map(format_row).collect();
    let expected = import_rows(&[create_file("a.csv", format!("user,n,score\n{csv}"))]);
    for properties in list_writer_properties() {
        let files = [write_file(&[&rows[..1700], &rows[1700..]], properties)];
        let table = import_rows(&files);
        for field in ["user", "n", "score"] {
            assert!(
                get_values(&table, field) == get_values(&expected, field),
                "{field}"
            );
            let projected = import_projected_rows(&files, field);
            assert_eq!(projected.iter_names().collect::<Vec<_>>(), [field]);
            assert!(get_values(&projected, field) == get_values(&expected, field));
            assert!(projected.compute_row_sizes(None) == expected.compute_row_sizes(None));
        }
    }
}

#[test]
fn a_dictionary_cannot_expand_without_limit() {
    // 1,100 references to one value of 1 MiB exceed the limit of 1 GiB.
    let value = ByteArray::from(vec![b'x'; 1 << 20]);
    let schema =
        parquet::schema::parser::parse_message_type("message m { optional binary id; }").unwrap();
    let properties = WriterProperties::builder()
        .set_dictionary_page_size_limit(2 << 20)
        .set_statistics_enabled(parquet::file::properties::EnabledStatistics::None)
        .set_compression(Compression::SNAPPY);
    let mut writer =
        SerializedFileWriter::new(Vec::new(), schema.into(), properties.build().into()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    write_column::<ByteArrayType>(&mut group, std::iter::repeat_n(Some(value), 1100));
    group.close().unwrap();
    let error = expect_error(&[("a.parquet", writer.into_inner().unwrap())]);
    assert!(error.contains("Once decompressed"), "{error}");
}

#[test]
fn fuzz_corrupt_pages_give_rows_or_an_error() {
    let rows = create_rows(400);
    let files = list_writer_properties()
        .into_iter()
        .map(|properties| write_file(&[&rows], properties));
    let files: Vec<TestFile> = files.collect();
    check_property(
        600,
        (any::<Index>(), any::<Index>(), any::<u8>()),
        |(file, offset, byte)| {
            let (name, mut bytes) = file.get(&files).clone();
            *offset.get_mut(&mut bytes) = byte;
            let files = [(name, bytes)];
            if let Ok(Ok(rows)) = keyheat_import::read_rows(&create_inputs(&files), None, &|_| true)
            {
                assert!(
                    rows.table
                        .columns
                        .iter()
                        .all(|column| column.codes.len() == rows.table.row_count)
                );
            }
        },
    );
}
