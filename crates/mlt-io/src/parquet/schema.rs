//! The footer of a file: its columns, what they hold, and its rows.

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashMap;
use jiff::tz::TimeZone;
use parquet::basic::{ConvertedType, LogicalType, Repetition};
use parquet::file::metadata::{
    ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};
use parquet::schema::types::Type;

use super::arrow::Node;
use super::pages::Store;
use super::values::Kind;
use super::{claims, damaged, zones};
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
    /// The zone of its timestamps, unless that is UTC.
    pub zone: Option<TimeZone>,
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

        let pairs = metadata.file_metadata().key_value_metadata().into_iter().flatten();
        let [pandas, arrow] =
            ["pandas", "ARROW:schema"].map(|key| pairs.clone().find(|pair| pair.key == key)?.value.as_deref());
        let (by_pandas, by_arrow, zones) = (pandas.is_some(), arrow.is_some(), zones::of_pandas(pandas));
        let arrow = arrow.and_then(|text| BASE64_STANDARD.decode(text).ok()).unwrap_or_default();
        let mut walk = Walk { fields: Vec::new(), leaves: 0, by_pandas, by_arrow, zones };
        walk.visit_group(metadata.file_metadata().schema(), "", Node::schema(&arrow));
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
    by_arrow: bool,
    /// The zones that pandas names.
    zones: HashMap<String, String>,
}

impl Walk {
    /// Visits the fields of a `group`, which is `arrow` in Arrow's schema.
    fn visit_group(&mut self, group: &Type, prefix: &str, arrow: Option<Node<'_>>) {
        for (index, field) in group.get_fields().iter().enumerate() {
            self.visit(field, prefix, arrow.and_then(|arrow| arrow.child(index, field.name())));
        }
    }

    fn visit(&mut self, node: &Type, prefix: &str, arrow: Option<Node<'_>>) {
        let (name, info) = (format!("{prefix}{}", tidy(node.name())), node.get_basic_info());
        let kind = match info.converted_type() {
            ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE => Err("maps"),
            ConvertedType::LIST => Err("lists"),
            _ if info.repetition() == Repetition::REPEATED => Err("lists"),
            _ if node.is_primitive() => Kind::of(node, self.by_pandas),
            _ => return self.visit_group(node, &format!("{name}."), arrow),
        };
        let zone = if let Ok(Kind::Timestamp(_)) = kind { self.zone(node, prefix, arrow) } else { Ok(None) };
        let (kind, zone) = zone.map_or_else(|holds| (Err(holds), None), |zone| (kind, zone));
        self.fields.push(Field { name: Some(name).filter(|name| !name.is_empty()), leaf: self.leaves, kind, zone });
        self.leaves += leaves(node);
    }

    /// Returns the zone of a column of timestamps, or else what it holds.
    fn zone(&self, node: &Type, prefix: &str, arrow: Option<Node<'_>>) -> Result<Option<TimeZone>, &'static str> {
        let logical = node.get_basic_info().logical_type_ref();
        let are_instants = matches!(logical, Some(LogicalType::Timestamp(time)) if time.is_adjusted_to_u_t_c);
        let of_pandas = || self.zones.get(node.name()).filter(|_| prefix.is_empty()).map(String::as_bytes);
        match arrow.and_then(Node::zone).or_else(of_pandas) {
            None if are_instants && self.by_arrow && arrow.is_none() => Err("times whose zone is in damaged metadata"),
            None | Some(b"UTC") => Ok(None),
            Some(name) => zones::find(name).map(Some),
        }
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
