//! Which sheet of a workbook is meant.

use calamine::{Reader, SheetType, SheetVisible};

use super::layout::Layout;
use super::rows::{Rows, Workbook};
use crate::Problem;
use crate::delimited::sniff::Judge;
use crate::error::shown;

/// Returns the name of the sheet that the options name; or else of the only visible one with cells; or else of the only
/// one whose header has the columns that the caller wants.
pub fn choose(workbook: &mut Workbook<'_>, judge: &Judge<'_>) -> Result<String, Problem> {
    let (options, sheets) = (judge.options, workbook.sheets_metadata().to_vec());
    if let Some(wanted) = &options.sheet {
        let names: Vec<String> = sheets.into_iter().map(|sheet| sheet.name).collect();
        let named = names.iter().find(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase());
        let numbered = || names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
        let unknown = || undecided(format!("there is no sheet `{}`", shown(wanted)), &names);
        return named.or_else(numbered).cloned().ok_or_else(unknown);
    }
    let tables = sheets.into_iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let visible: Vec<String> =
        tables.filter(|sheet| sheet.visible == SheetVisible::Visible).map(|sheet| sheet.name).collect();
    if let [only] = &visible[..] {
        return Ok(only.clone());
    }

    let wanted =
        [&options.used, &options.only].into_iter().find(|names| !names.is_empty()).unwrap_or(&options.expected);
    let wanted = wanted.iter().filter(|name| name.parse::<usize>().is_err()).map(|name| name.trim().to_lowercase());
    let wanted: Vec<String> = wanted.collect();
    let (mut filled, mut fitting) = (Vec::new(), Vec::new());
    for name in visible {
        let Some(layout) = Layout::take(&mut Rows::new(workbook, &name, options.skip, false)?, judge)? else {
            continue;
        };
        let names: foldhash::HashSet<String> =
            layout.columns.values().flatten().map(|name| name.to_lowercase()).collect();
        fitting.extend(wanted.iter().all(|name| names.contains(name)).then(|| name.clone()));
        filled.push(name);
    }
    match (&filled[..], &fitting[..]) {
        ([only], _) | (_, [only]) => Ok(only.clone()),
        ([], _) => Err(super::emptiness(options.skip)),
        _ if wanted.is_empty() => Err(undecided("several sheets have cells".into(), &filled)),
        (_, []) => Err(undecided("several sheets have cells, and none has all the wanted columns".into(), &filled)),
        _ => Err(undecided("several sheets have the wanted columns".into(), &fitting)),
    }
}

fn undecided(reason: String, sheets: &[String]) -> Problem {
    const LISTED: usize = 30;
    let mut names: Vec<String> = sheets.iter().take(LISTED).map(|name| format!("`{}`", shown(name))).collect();
    names.extend((sheets.len() > LISTED).then(|| format!("{} more", sheets.len() - LISTED)));
    Problem::Sheet { reason, sheets: names.join(", ") }
}
