//! The time zones of timestamps. Parquet stores instants, and a writer's own metadata names the clock that showed them.

use foldhash::HashMap;
use jiff::civil::DateTime;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};
use serde_json::Value;

/// Returns the zone of each column to which the metadata of pandas gives one.
pub fn of_pandas(json: Option<&str>) -> HashMap<String, String> {
    let pandas: Value = json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    let zone = |column: &Value| {
        let name = column["field_name"].as_str().or(column["name"].as_str())?;
        Some((name.into(), column["metadata"]["timezone"].as_str()?.into()))
    };
    pandas["columns"].as_array().into_iter().flatten().filter_map(zone).collect()
}

/// Finds a zone such as `Europe/Paris` or `+05:30`. The rules are built in, so that every machine reads a file alike.
pub fn find(name: &[u8]) -> Result<TimeZone, &'static str> {
    let offset = name.strip_prefix(b"UTC").filter(|rest| !rest.is_empty());
    DateTimeParser::new()
        .parse_time_zone_with(&TimeZoneDatabase::bundled(), offset.unwrap_or(name))
        .map_err(|_| "times in a time zone that is not known")
}

/// Returns what the clock of a `zone` shows at a time in `utc`, and the whole minutes that it is ahead.
pub fn clock(utc: DateTime, zone: &TimeZone) -> Option<(DateTime, i32)> {
    let instant = Offset::UTC.to_timestamp(utc).ok()?;
    let offset = zone.to_offset(instant);
    Some((offset.to_datetime(instant), offset.seconds() / 60)).filter(|(clock, _)| clock.year() >= 0)
}
