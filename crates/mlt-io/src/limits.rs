//! Sizes past which a file is refused, besides those of [`mlt_core::limits`]. Each lies well above real use.

/// Bytes in one row of a table, and so in one field.
pub const ROW_BYTES: usize = 64 << 20;
/// Bytes of empty rows above a table.
pub const BLANK_BYTES: usize = 16 << 20;
/// Bytes that a gzipped file may expand to, besides [`EXPANSION`] for each of its own.
pub const EXPANDED_BYTES: u64 = 256 << 20;
/// Bytes that each byte of a gzipped file may expand to. Tables expand about 3 to 30 times.
pub const EXPANSION: u64 = 200;
/// Cells that a table from JSON Lines may have, besides [`CELLS_PER_KEY`] for each key of each line.
pub const KEYED_CELLS: usize = 1 << 24;
/// Cells that each key of each line may stand for. It is 1 if all lines have the same keys.
pub const CELLS_PER_KEY: usize = 64;
/// Cells that a table from Parquet or xlsx may have, besides [`PARQUET_CELLS_PER_BYTE`] for each byte of the one, or
/// [`CELLS_PER_KEY`] for each filled cell of the other. They take 1 GiB.
pub const PACKED_CELLS: usize = 1 << 27;
/// Cells that each byte of a Parquet file may stand for. Measurements have under 1, and rare indicators about 30.
pub const PARQUET_CELLS_PER_BYTE: usize = 128;
/// Structs within each other in a Parquet file.
pub const PARQUET_DEPTH: usize = 32;
/// Bytes that each byte of a workbook may expand to, besides [`EXPANDED_BYTES`]. Sheets expand about 3 to 20 times.
pub const WORKBOOK_EXPANSION: u64 = 50;
/// Columns of a LIBSVM file, and so its largest index. One coefficient for each takes 512 MiB.
pub const SPARSE_COLUMNS: usize = 1 << 26;
/// Objects within each other in a line of JSON.
pub const JSON_DEPTH: usize = 32;
/// Bytes in the header of an NPY file.
pub const NPY_HEADER_BYTES: usize = 1 << 16;

/// Refuses more rows or columns than a data set may have.
pub(crate) fn check_shape(rows: usize, columns: usize) -> mlt_core::Result<()> {
    for (what, found, limit) in
        [("rows", rows, mlt_core::limits::ROWS), ("columns", columns, mlt_core::limits::COLUMNS)]
    {
        if found > limit {
            return Err(mlt_core::Error::Limit { what, found, limit });
        }
    }
    Ok(())
}
