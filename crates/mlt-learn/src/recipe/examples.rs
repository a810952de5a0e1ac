//! The rows to learn from, and which of their columns the user has named.

use std::borrow::Cow;

use mlt_core::table::Table;
use mlt_core::{Features, Shape, Values, check};

use super::Recipe;
use crate::prepare::describe;
use crate::prepare::roles::{LeftOut, Role, Wish};
use crate::prepare::schema::Schema;
use crate::prepare::target::TargetColumn;
use crate::{Error, Result};

/// A table with its targets, in one of its columns or beside it, and perhaps a second such table to certify on.
#[derive(Debug, Clone)]
pub struct Examples<'a> {
    pub(crate) table: Table<'a>,
    pub(crate) labels: Option<Table<'a>>,
    pub(crate) groups: Vec<u64>,
    pub(crate) shape: Option<Shape>,
    pub(crate) test: Option<Box<Examples<'a>>>,
}

impl<'a> Examples<'a> {
    /// Takes a table that holds its own target, which [`Recipe::target`] names.
    pub fn new(table: Table<'a>) -> Self {
        Self { table, labels: None, groups: Vec::new(), shape: None, test: None }
    }

    /// Takes features, and a table of one column with each row's target.
    ///
    /// # Errors
    /// If the labels have more columns, or another number of rows.
    pub fn labelled(table: Table<'a>, labels: Table<'a>) -> Result<Self> {
        check::length("column of labels", 1, labels.n_columns())?;
        check::length("labels, one for each row", table.n_rows(), labels.n_rows())?;
        Ok(Self { table, labels: Some(labels), groups: Vec::new(), shape: None, test: None })
    }

    /// Borrows `x`, which holds one row of `columns` numbers after another, and each row's target. NaN in `x` is a
    /// missing value. At most 20 distinct whole numbers in `y` are taken for classes.
    ///
    /// # Errors
    /// If `x` does not hold one row for each target.
    pub fn from_slices(x: impl Into<Values<'a>>, columns: usize, y: &'a [f64]) -> Result<Self> {
        Self::labelled(
            Table::array(Features::dense(x, y.len(), columns)?),
            Table::array(Features::dense(y, y.len(), 1)?),
        )
    }

    /// Says which rows belong together, as the queries of a ranking file do: those with the same number. The recipe's own
    /// `group`, `time` or `independent_rows` overrides this.
    ///
    /// # Errors
    /// If there is not one number for each row.
    pub fn grouped(self, groups: Vec<u64>) -> Result<Self> {
        check::length("groups, one for each row", self.table.n_rows(), groups.len())?;
        Ok(Self { groups, ..self })
    }

    /// Says that each row is an image. The recipe's own `image` overrides this.
    ///
    /// # Errors
    /// If there is not one column for each value of the image.
    pub fn shaped(self, shape: Shape) -> Result<Self> {
        check::length("columns, one for each value of an image", shape.size(), self.table.n_columns())?;
        Ok(Self { shape: Some(shape), ..self })
    }

    /// Trains on all of these examples, and certifies on `test` instead.
    #[must_use]
    pub fn tested_on(self, test: Examples<'a>) -> Self {
        Self { test: Some(Box::new(test)), ..self }
    }
}

/// The target of a table.
#[derive(Debug)]
pub enum Target<'a> {
    /// A table of one column beside it.
    Labels(Table<'a>),
    /// One of its columns, with a copy of the cells, since encoding overwrites them.
    Column(usize, Vec<f64>),
}

impl<'a> Target<'a> {
    pub fn find(table: &Table<'_>, labels: Option<Table<'a>>, column: impl FnOnce() -> Result<usize>) -> Result<Self> {
        let own = || column().map(|column| Self::Column(column, table.cells_of(column).into_owned()));
        labels.map_or_else(own, |labels| Ok(Self::Labels(labels)))
    }

    /// Returns the target's position in its table, if it has one there.
    pub fn position(&self) -> Option<usize> {
        if let Self::Column(column, _) = self { Some(*column) } else { None }
    }

    pub fn cells(&self) -> Cow<'_, [f64]> {
        match self {
            Self::Labels(labels) => labels.cells_of(0),
            Self::Column(_, cells) => cells.into(),
        }
    }

    /// Pairs the target's [`cells`](Self::cells) with the table that can name and place them.
    pub fn of<'t>(&'t self, table: &'t Table<'t>, cells: &'t [f64]) -> TargetColumn<'t> {
        match self {
            Self::Labels(table) => TargetColumn { table, column: 0, cells },
            Self::Column(column, _) => TargetColumn { table, column: *column, cells },
        }
    }
}

/// The columns that a recipe names, by position.
#[derive(Debug)]
pub struct Named {
    pub schema: Schema,
    pub wishes: Vec<Wish>,
    /// Features whose logarithm is taken.
    pub logs: Vec<usize>,
    pub log_target: bool,
}

impl Named {
    pub fn resolve(recipe: &Recipe, table: &Table<'_>, target: Option<usize>) -> Result<Self> {
        let find =
            |names: &[String]| names.iter().map(|name| table.find(name)).collect::<mlt_core::Result<Vec<usize>>>();
        let clash = |column, problem| Err(Error::Settings(format!("{} {problem}", describe(table.columns(), column))));
        let mut wishes = vec![if recipe.features.is_empty() { Wish::Judge } else { Wish::PassOver }; table.n_columns()];
        let (features, mut logs, categories) = (find(&recipe.features)?, find(&recipe.log)?, find(&recipe.category)?);
        for (columns, role) in [
            (Vec::from_iter(target), Role::Target),
            (find(recipe.weights.as_slice())?, Role::Weights),
            (find(recipe.group.as_slice())?, Role::Group),
            (find(recipe.time.as_slice())?, Role::Time),
        ] {
            for column in columns {
                if let Wish::Fixed(other) = std::mem::replace(&mut wishes[column], Wish::Fixed(role)) {
                    return clash(column, format!("cannot be both the {other} and the {role}"));
                }
            }
        }
        for &column in &features {
            if Some(column) == target {
                return clash(column, "is the target, so it cannot be a feature".into());
            }
            wishes[column] = Wish::Use;
        }
        for column in find(&recipe.drop)? {
            match wishes[column] {
                Wish::Use => return clash(column, "is in both --features and --drop".into()),
                Wish::Fixed(Role::Target) => return clash(column, "is the target, so it cannot be dropped".into()),
                Wish::Fixed(_) => {}
                _ => wishes[column] = Wish::Fixed(Role::LeftOut(LeftOut::Asked)),
            }
        }
        for (columns, role) in
            [(&categories, Role::Category), (&find(&recipe.text)?, Role::Text), (&logs, Role::Number)]
        {
            for &column in columns {
                match wishes[column] {
                    Wish::Judge | Wish::Use => wishes[column] = Wish::Fixed(role),
                    Wish::Fixed(other) if other.is_feature() && other != role => {
                        return clash(column, "is in more than one of --category, --text and --log".into());
                    }
                    Wish::Fixed(Role::Target) if role != Role::Number => {
                        return clash(column, "is the target; pass --task classification to read it as classes".into());
                    }
                    _ => {}
                }
            }
        }
        if let Some(shape) = recipe.image {
            take_as_pixels(&mut wishes, shape, table.as_array().is_some())?;
        }
        let log_target = target.is_some_and(|target| logs.contains(&target));
        logs.retain(|&column| wishes[column] == Wish::Fixed(Role::Number));
        Ok(Self { schema: Schema::of(table, target), wishes, logs, log_target })
    }
}

/// Keeps every column that could be a feature, however constant, since each is a place in the image.
fn take_as_pixels(wishes: &mut [Wish], shape: Shape, is_array: bool) -> Result<()> {
    let is_pixel = |wish: &Wish| matches!(wish, Wish::Judge | Wish::Use | Wish::Fixed(Role::Number));
    let pixels = wishes.iter().filter(|wish| is_pixel(wish)).count();
    if wishes.iter().any(|wish| matches!(wish, Wish::Fixed(Role::Category | Role::Text))) {
        return Err(Error::Settings(
            "--image takes every feature for a pixel, so it cannot go with --category or --text".into(),
        ));
    }
    if pixels != shape.size() {
        let advice = if pixels > shape.size() && !is_array { "; --drop those that are no pixels" } else { "" };
        let size = shape.size();
        return Err(Error::Refused(format!(
            "an image of {shape} has {size} values, but the rows have {pixels} features{advice}"
        )));
    }
    if !(is_array && pixels == wishes.len()) {
        wishes.iter_mut().filter(|wish| is_pixel(wish)).for_each(|wish| *wish = Wish::Fixed(Role::Number));
    }
    Ok(())
}
