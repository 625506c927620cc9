//! Compares code sizes with a baseline: totals, helped and hurt, and the size ratio.

use std::collections::BTreeMap;

use base::source::Stage;
use driver::Target;

use super::row::{FIGURES, Row};
use crate::cli::Error;
use crate::cli::output::cell;

const WORST_SHOWN: usize = 10;
const RATIO_OF_A_FAILURE: f64 = 2.0;

/// A shader that the baseline compiles.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub old: &'a Row,
    pub new: &'a Row,
}

impl Pair<'_> {
    fn ratio(&self) -> f64 {
        if self.new.failure.is_some() {
            return RATIO_OF_A_FAILURE;
        }
        let ratio = f64::from(self.new.size().max(1)) / f64::from(self.old.size().max(1));
        // A loop that is not unrolled is shorter without being better.
        let [old, new] = self.loops();
        if new > old { ratio.max(1.0) } else { ratio }
    }

    fn loops(&self) -> [u32; 2] {
        [self.old, self.new].map(|row| row.figure("loops").unwrap_or(0))
    }
}

pub fn pairs<'a>(rows: &'a [Row], baseline: &'a [Row]) -> Vec<Pair<'a>> {
    let pairs = pair_up(rows, baseline, None);
    if pairs.is_empty() { pair_up_folders(rows, baseline) } else { pairs }
}

pub fn report(target: Target, rows: &[Row], baseline: &[Row]) -> Result<String, Error> {
    let pairs = pairs(rows, baseline);
    if pairs.is_empty() {
        let target = target.name();
        return Err(Error::input(format!(
            "the baseline has no compiled {target} shader whose path ends like one of these"
        )));
    }
    let shared = pairs.iter().filter(|pair| pair.new.failure.is_none()).count();
    // As in shader-db's report, a driver's figures mean nothing once it unrolls other loops.
    let (set_aside, pairs): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|it| {
        it.new.is_logged && it.new.failure.is_none() && it.loops()[0] != it.loops()[1]
    });
    let mut text = String::new();
    let mut ratios = String::new();
    for stage in Stage::ALL {
        let of_stage: Vec<_> =
            pairs.iter().copied().filter(|pair| pair.old.stage == Some(stage)).collect();
        if !of_stage.is_empty() {
            let title = format!("{} {}", target.name(), stage.short_name());
            text += &format!("\n{title}\n{}{}", totals(&of_stage), worst(of_stage.clone()));
            ratios += &size_ratio(&title, &of_stage);
        }
    }
    let compiled = |row: &Row| row.failure.is_none();

    let gained = rows.iter().filter(|row| compiled(row)).count().saturating_sub(shared);
    text += &format!("\nGAINED (failed or absent in the baseline): {gained}\n");
    if !set_aside.is_empty() {
        text += &format!("SET ASIDE (the number of loops changed): {}\n", set_aside.len());
    }
    for pair in set_aside {
        let ([old, new], stage) = (pair.loops(), pair.new.stage.map_or("", Stage::short_name));
        text += &format!("  {old} -> {new} loops  {} {stage}\n", cell(&pair.new.path));
    }
    if !pairs.is_empty() {
        ratios += &size_ratio(&format!("{} all", target.name()), &pairs);
    }
    Ok(format!("{text}\n{ratios}"))
}

fn components(path: &str) -> Vec<&str> {
    path.rsplit(['/', '\\']).filter(|part| !part.is_empty() && *part != ".").collect()
}

/// Matches the tables of two folders, such as `before` and `after`, by the paths within them.
fn pair_up_folders<'a>(rows: &'a [Row], baseline: &'a [Row]) -> Vec<Pair<'a>> {
    let depth = |rows: &[Row]| {
        let folders = Vec::from_iter(
            rows.iter().map(|row| Vec::from_iter(components(&row.path).into_iter().skip(1).rev())),
        );
        let is_shared = |&depth: &usize| {
            folders.iter().all(|it| it.len() > depth && it[depth] == folders[0][depth])
        };
        (0..folders.first().map_or(0, Vec::len)).take_while(is_shared).count()
    };
    pair_up(rows, baseline, Some([depth(rows), depth(baseline)]))
}

/// Paths match when one ends with the whole of the other. The longest match wins. With `depths`, that
/// many folders are left off the start of each table's paths, and the rest must be equal.
fn pair_up<'a>(rows: &'a [Row], baseline: &'a [Row], depths: Option<[usize; 2]>) -> Vec<Pair<'a>> {
    let (is_exact, depths) = (depths.is_some(), depths.unwrap_or_default());
    let within = |row: &'a Row, depth| {
        let mut path = components(&row.path);
        path.truncate(path.len() - depth);
        path
    };
    let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for old in baseline {
        let path = within(old, depths[1]);
        by_name.entry(path.first().copied()).or_default().push((path, old));
    }
    let mut pairs = Vec::new();
    for new in rows {
        let path = within(new, depths[0]);
        let candidates = by_name.get(&path.first().copied()).into_iter().flatten();
        let matches =
            candidates.filter(|(other, _)| path.starts_with(other) || other.starts_with(&path));
        let matches = matches.filter(|(other, _)| !is_exact || other.len() == path.len());
        let closeness = |other: &[&str]| (other.len().min(path.len()), usize::MAX - other.len());
        let Some((best, _)) = matches.clone().max_by_key(|(other, _)| closeness(other)) else {
            continue;
        };
        let olds = matches.filter(|(other, _)| other == best).map(|&(_, old)| old);
        let olds = olds
            .filter(|old| old.failure.is_none() && (new.stage.is_none() || new.stage == old.stage));
        pairs.extend(olds.filter(|old| old.defines == new.defines).map(|old| Pair { old, new }));
    }
    pairs
}

fn totals(pairs: &[Pair]) -> String {
    let change = |figures: &[(u64, u64)]| {
        let (old, new) = figures.iter().fold((0, 0), |sum, (old, new)| (sum.0 + old, sum.1 + new));
        match old {
            0 => format!("{old} -> {new}"),
            _ => format!("{old} -> {new} ({:+.2}%)", 100.0 * (new as f64 / old as f64 - 1.0)),
        }
    };
    let mut text = String::new();
    for name in FIGURES {
        let compiled = pairs.iter().filter(|pair| pair.new.failure.is_none());
        let figures = compiled.filter_map(|pair| {
            Some((pair.old.figure(name)?.into(), pair.new.figure(name)?.into()))
        });
        let figures: Vec<(u64, u64)> = figures.collect();
        if figures.is_empty() {
            continue;
        }
        text += &format!("total {name} in shared programs: {}\n", change(&figures));
        let affected: Vec<_> = figures.into_iter().filter(|(old, new)| old != new).collect();
        let helped = affected.iter().filter(|(old, new)| new < old).count();
        let hurt = affected.len() - helped;
        text += &format!(
            "  {name} in affected programs: {}; helped: {helped}, HURT: {hurt}\n",
            change(&affected)
        );
    }
    let lost = pairs.iter().filter(|pair| pair.new.failure.is_some()).count();
    text + &format!("LOST: {lost}\n")
}

fn worst(mut pairs: Vec<Pair>) -> String {
    pairs.sort_by(|a, b| b.ratio().total_cmp(&a.ratio()));
    let line = |pair: &Pair| {
        let new = if pair.new.failure.is_some() {
            "failed".to_owned()
        } else {
            pair.new.size().to_string()
        };
        let path = cell(format!("{} {}", pair.new.path, pair.new.defines).trim_end());
        format!("  {:.2}  {:>4} -> {new:<6} {path}\n", pair.ratio(), pair.old.size())
    };
    format!("worst:\n{}", pairs.iter().take(WORST_SHOWN).map(line).collect::<String>())
}

fn size_ratio(title: &str, pairs: &[Pair]) -> String {
    let mean_logarithm =
        pairs.iter().map(|pair| libm::log(pair.ratio())).sum::<f64>() / pairs.len() as f64;
    let failed = pairs.iter().filter(|pair| pair.new.failure.is_some()).count();
    let larger = pairs.iter().filter(|pair| pair.ratio() > 1.0).count() - failed;
    let (ratio, count) = (libm::exp(mean_logarithm), pairs.len());
    format!(
        "size ratio {title}: {ratio:.4} over {count} shaders ({larger} larger, {failed} failed)\n"
    )
}

#[cfg(test)]
mod tests {
    use slotscope::targets::MALI400;

    use super::super::row::parse_table;
    use super::*;

    fn table(rows: &str) -> Vec<Row> {
        let text = format!("path target stage status words loops\n{rows}");
        parse_table(&text.replace(' ', "\t")).unwrap()
    }

    #[test]
    fn the_ratio_counts_failures_as_two_kept_loops_as_one_and_nothing_as_one_word() {
        let baseline = table(
            "a/halved mali400 fs ok 8\nb/halved mali400 fs ok 99\nlost mali400 fs ok 1\n\
             loop mali400 fs ok 50\nempty mali400 fs ok 0\ngained mali400 fs failed",
        );
        let rows = table(
            "x/a/halved mali400 fs ok 4\nlost mali400 fs failed\nloop mali400 fs ok 5 1\n\
             empty mali400 fs ok 16\ngained mali400 fs ok 7\nalmost mali400 fs ok 7",
        );
        let text = report(MALI400, &rows, &baseline).unwrap();
        assert!(text.contains("mali400 fs: 2.0000 over 4 shaders (1 larger, 1 failed)"), "{text}");
        assert!(text.contains("total words in shared programs: 58 -> 25"), "{text}");
        assert!(text.contains("helped: 2, HURT: 1"), "{text}");
    }
}
