//! The limits past which `stats` fails.

use std::str::FromStr;

use super::comparison::Pair;
use super::row::{FIGURES, Row};

#[derive(clap::Args)]
pub struct Budgets {
    /// Fail if a shader has more than N in this column
    #[arg(long, value_name = "COLUMN=N", value_delimiter = ',', value_parser = parse_limit)]
    limit: Vec<Budget>,
    /// Fail if a shader has grown by more than this against the baseline, as in 5% or gprs=1 [default column: its size]
    #[arg(long, value_name = "[COLUMN=]N[%]", value_delimiter = ',', requires = "baseline")]
    max_growth: Vec<Budget>,
}

#[derive(Clone)]
struct Budget {
    /// Without one, it is about the words or the ALU groups.
    column: Option<&'static str>,
    amount: f64,
    is_percentage: bool,
}

impl FromStr for Budget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, amount) =
            text.split_once('=').map_or((None, text), |(name, amount)| (Some(name.trim()), amount));
        let unknown = || format!("the columns are {}", FIGURES.join(", "));
        let column = name
            .map(|name| FIGURES.into_iter().find(|it| *it == name).ok_or_else(unknown))
            .transpose()?;
        let number = amount
            .trim()
            .trim_end_matches('%')
            .parse()
            .ok()
            .filter(|it: &f64| it.is_finite() && *it >= 0.0);
        let amount_error = || format!("`{amount}` is not a number from 0 up");
        Ok(Self {
            column,
            amount: number.ok_or_else(amount_error)?,
            is_percentage: amount.trim().ends_with('%'),
        })
    }
}

fn parse_limit(text: &str) -> Result<Budget, String> {
    let budget: Budget = text.parse()?;
    if budget.is_percentage {
        Err("a limit is a count, not a percentage".to_owned())
    } else {
        Ok(budget)
    }
}

impl Budget {
    fn figure(&self, row: &Row) -> Option<u32> {
        self.column.map_or(Some(row.size()).filter(|_| row.failure.is_none()), |it| row.figure(it))
    }

    fn name(&self) -> &'static str {
        self.column.unwrap_or("size")
    }

    /// A budget that no shader has a figure for could never fail, so it is an error.
    fn unused(&self, figures: usize) -> Option<String> {
        (figures == 0).then(|| {
            format!("no shader has a figure for `{}` to hold against its budget", self.name())
        })
    }
}

impl Budgets {
    /// A message for each figure that is over its limit.
    pub fn over_limits(&self, rows: &[Row]) -> Vec<String> {
        let mut messages = Vec::new();
        for budget in &self.limit {
            let figures =
                Vec::from_iter(rows.iter().filter_map(|row| Some((row, budget.figure(row)?))));
            messages.extend(budget.unused(figures.len()));
            for (row, figure) in figures.into_iter().filter(|it| f64::from(it.1) > budget.amount) {
                messages.push(format!(
                    "{}: {} is {figure}, over the limit of {}",
                    row.title(),
                    budget.name(),
                    budget.amount
                ));
            }
        }
        messages
    }

    pub fn over_growth(&self, pairs: &[Pair]) -> Vec<String> {
        let mut messages = Vec::new();
        for budget in &self.max_growth {
            let figures = pairs
                .iter()
                .filter_map(|it| Some((it.new, budget.figure(it.old)?, budget.figure(it.new)?)));
            let figures = Vec::from_iter(figures);
            messages.extend(budget.unused(figures.len()));
            for (row, old, new) in figures {
                let (growth, unit) =
                    (f64::from(new) - f64::from(old), if budget.is_percentage { "%" } else { "" });
                let is_over = match budget.is_percentage {
                    true => 100.0 * growth > budget.amount * f64::from(old),
                    false => growth > budget.amount,
                };
                if is_over {
                    messages.push(format!(
                        "{}: {} grew from {old} to {new}, by more than {}{unit}",
                        row.title(),
                        budget.name(),
                        budget.amount
                    ));
                }
            }
        }
        messages
    }
}
