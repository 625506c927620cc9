//! Sorts failures by their cause, and keeps a folder with a reduced example for each.
//!
//! Files are written as soon as there is something to put in them, so stopping a run loses nothing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use driver::Request;
use driver::exec::invoke::Assignments;
use verify::{FuzzResult, without_numbers};

use crate::cli::output::cell;
use crate::cli::{Error, batch, files, output, reduce};

/// A fault that needs a long program must not hold up the others, so the candidates of one reduction
/// may have only this many lines in all.
const REDUCTION_LINES: u64 = 80_000;

pub struct Groups<'a> {
    folder: &'a Path,
    /// The address for the reports' links.
    base: Option<&'a str>,
    groups: Vec<Group>,
    /// The group of each cause. A large program can show another cause than its reduction does.
    by_cause: BTreeMap<String, usize>,
}

struct Group {
    cause: String,
    folder: PathBuf,
    seeds: Vec<u64>,
}

fn cause(result: &FuzzResult) -> Option<String> {
    match result {
        FuzzResult::Mismatch { cause, .. } | FuzzResult::Failed(cause) => Some(cause.clone()),
        FuzzResult::Agreed | FuzzResult::Inconclusive(_) => None,
    }
}

impl<'a> Groups<'a> {
    pub fn new(folder: &'a Path, base: Option<&'a str>) -> Self {
        Self { folder, base, groups: Vec::new(), by_cause: BTreeMap::new() }
    }

    pub fn add(&mut self, seed: u64, request: &Request, result: &FuzzResult) -> Result<(), Error> {
        let Some(cause) = cause(result) else { return Ok(()) };
        let index = match self.by_cause.get(&without_numbers(&cause)) {
            Some(&index) => index,
            None => self.investigate(seed, request, cause)?,
        };
        let Group { folder, seeds, .. } = &mut self.groups[index];
        seeds.push(seed);
        files::write(
            &folder.join("seeds.txt"),
            String::from_iter(seeds.iter().map(|it| format!("{it}\n"))).as_bytes(),
        )
    }

    /// Reduces the first program of a cause, and returns its group.
    fn investigate(
        &mut self,
        seed: u64,
        request: &Request,
        first_cause: String,
    ) -> Result<usize, Error> {
        let folder = self.folder.join(format!("{}-{seed}", request.target.name()));
        let original = folder.join("generated.shader_test");
        files::make_folder(&folder)?;
        files::write(&original, reduce::source(request).as_bytes())?;
        output::remark(&format!(
            "reducing {}, which shows {}\n",
            files::name(&original),
            cell(&first_cause)
        ));
        let reduced =
            batch::catch_panic(|| reduce::reduce(request, Assignments::default(), REDUCTION_LINES));
        let reduced = reduced.unwrap_or_else(|error| {
            error.report();
            request.clone()
        });
        let shown = batch::catch_panic(|| Ok(verify::try_program(&reduced))).ok();
        let reduced_cause = shown.as_ref().and_then(cause).unwrap_or_else(|| first_cause.clone());
        let index =
            *self.by_cause.entry(without_numbers(&reduced_cause)).or_insert(self.groups.len());
        self.by_cause.insert(without_numbers(&first_cause), index);
        if index < self.groups.len() {
            // The folder stays if the user has put anything into it.
            let _ = std::fs::remove_file(&original).and_then(|()| std::fs::remove_dir(&folder));
            return Ok(index);
        }
        if let Err(error) = batch::catch_panic(|| self.write_example(&reduced, &folder)) {
            error.report();
        }
        self.groups.push(Group { cause: reduced_cause, folder, seeds: Vec::new() });
        Ok(index)
    }

    fn write_example(&self, reduced: &Request, folder: &Path) -> Result<(), Error> {
        let mut example = reduced.clone();
        let mut text = reduce::source(reduced);
        match verify::export_shader_test(reduced, Assignments::default()) {
            Ok(test) => (text, example.files[0].text) = (test.clone(), test),
            Err(why) => text = format!("# This has no probe, as {}.\n{text}", cell(&why)),
        }
        files::write(&folder.join("reduced.shader_test"), text.as_bytes())?;
        let compilation = driver::compile(&example);
        let own_log = || {
            compilation
                .stages
                .iter()
                .filter_map(|it| driver::log::write(&compilation, example.target, it.stage))
                .collect()
        };
        let log: String =
            compilation.external.as_ref().map_or_else(own_log, |it| it.log.text.clone());
        files::write(&folder.join("reduced.log"), log.as_bytes())?;
        files::write(
            &folder.join("report.md"),
            reduce::report(&example, &[], self.base)?.as_bytes(),
        )
    }

    /// A line for each group, with its folder, its size and its cause.
    pub fn lines(&self) -> String {
        let line = |Group { cause, folder, seeds }: &Group| {
            format!(
                "group\t{}\t{}\t{}\n",
                cell(&files::name(folder)),
                view::counted(seeds.len() as u32, "program"),
                cell(cause)
            )
        };
        self.groups.iter().map(line).collect()
    }
}
