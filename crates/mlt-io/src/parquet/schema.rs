//! The footer of a file: its columns, what they hold, and its rows.

use parquet::basic::{ConvertedType, Repetition};
use parquet::file::metadata::{
    ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};
use parquet::schema::types::Type;

use super::pages::Store;
use super::values::Kind;
use super::{claims, damaged};
use crate::delimited::dialect::tidy;
use crate::error::shown;
use crate::{Problem, limits};

pub struct Schema {
    pub metadata: ParquetMetaData,
    pub fields: Vec<Field>,
    pub rows: usize,
    pub notices: Vec<String>,
}

/// A column of the table.
pub struct Field {
    pub name: Option<String>,
    /// Its index among the file's columns, where a list may take several.
    pub leaf: usize,
    /// How its values are read, or else what it holds.
    pub kind: Result<Kind, &'static str>,
}

impl Field {
    /// Returns the problem that the column `holds` something that is no cell.
    pub fn refusal(&self, holds: &'static str) -> Problem {
        let column = format!("`{}`", shown(self.name.as_deref().unwrap_or_default()));
        Problem::ColumnType { column, holds }
    }
}

impl Schema {
    pub fn read(store: &Store) -> Result<Self, Problem> {
        let metadata = footer(store)?;
        let rows = |sum: usize, rows: i64| sum.checked_add(usize::try_from(rows).ok()?);
        let rows = metadata.row_groups().iter().map(|group| group.num_rows()).try_fold(0, rows);
        let rows = rows.filter(|&rows| i64::try_from(rows) == Ok(metadata.file_metadata().num_rows()));
        let rows = rows.ok_or_else(|| damaged("the counts of rows do not add up"))?;

        let mut pairs = metadata.file_metadata().key_value_metadata().into_iter().flatten();
        let pandas = pairs.find(|pair| pair.key == "pandas").and_then(|pair| pair.value.as_deref());
        let mut walk = Walk { fields: Vec::new(), leaves: 0, by_pandas: pandas.is_some() };
        metadata.file_metadata().schema().get_fields().iter().for_each(|field| walk.visit(field, ""));
        let mut fields = walk.fields;
        let notices = place_index(&mut fields, pandas);
        Ok(Self { metadata, fields, rows, notices })
    }
}

fn footer(store: &Store) -> Result<ParquetMetaData, Problem> {
    let end = store.len.saturating_sub(8);
    let length = match store.bytes(end, (store.len - end) as usize).map_err(Problem::Read)?[..] {
        [a, b, c, d, b'P', b'A', b'R', b'1'] => u32::from_le_bytes([a, b, c, d]),
        [.., b'P', b'A', b'R', b'E'] => return Err(Problem::Foreign { looks_like: "encrypted Parquet" }),
        _ => return Err(damaged("it does not end as Parquet files do")),
    };
    let start = end.checked_sub(length.into()).ok_or_else(|| damaged("the footer is longer than the file"))?;
    let footer = store.bytes(start, length as usize).map_err(Problem::Read)?;
    claims::check_footer(&footer).ok_or_else(|| {
        damaged(format_args!("the footer is not valid, or has structs over {} deep", limits::PARQUET_DEPTH))
    })?;
    let options = ParquetMetaDataOptions::new()
        .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
    ParquetMetaDataReader::decode_metadata_with_options(&footer, Some(&options)).map_err(damaged)
}

/// Flattens the schema's tree.
struct Walk {
    fields: Vec<Field>,
    leaves: usize,
    by_pandas: bool,
}

impl Walk {
    fn visit(&mut self, node: &Type, prefix: &str) {
        let (name, info) = (format!("{prefix}{}", tidy(node.name())), node.get_basic_info());
        let kind = match info.converted_type() {
            ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE => Err("maps"),
            ConvertedType::LIST => Err("lists"),
            _ if info.repetition() == Repetition::REPEATED => Err("lists"),
            _ if node.is_primitive() => Kind::of(node, self.by_pandas),
            _ => return node.get_fields().iter().for_each(|field| self.visit(field, &format!("{name}."))),
        };
        self.fields.push(Field { name: Some(name).filter(|name| !name.is_empty()), leaf: self.leaves, kind });
        self.leaves += leaves(node);
    }
}

fn leaves(node: &Type) -> usize {
    if node.is_primitive() { 1 } else { node.get_fields().iter().map(|field| leaves(field)).sum() }
}

/// Moves the index, which pandas stores last, to the front as in its CSV files, and drops one of unnamed row numbers.
/// Returns the notices.
fn place_index(fields: &mut Vec<Field>, pandas: Option<&str>) -> Vec<String> {
    #[derive(Default, serde::Deserialize)]
    struct Pandas {
        index_columns: Vec<serde_json::Value>,
    }
    let index = pandas.and_then(|json| serde_json::from_str::<Pandas>(json).ok()).unwrap_or_default().index_columns;
    let index: foldhash::HashSet<&str> = index.iter().filter_map(|name| name.as_str()).collect();
    let is_unnamed = |field: &Field| field.name.as_deref().is_some_and(|name| name.starts_with("__index_level_"));
    let numbers = fields.extract_if(.., |field| is_unnamed(field) && field.kind == Ok(Kind::Signed));
    let notices =
        numbers.flat_map(|field| field.name).map(|name| format!("left out `{}`, pandas' row numbers", shown(&name)));
    let notices = notices.collect();
    fields.sort_by_key(|field| !field.name.as_deref().is_some_and(|name| index.contains(name)));
    fields.iter_mut().filter(|field| is_unnamed(field)).for_each(|field| field.name = None);
    notices
}
