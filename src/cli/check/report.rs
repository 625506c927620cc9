//! The verdicts of `check`, as text and as JSON.

use base::source::Stage;
use serde_json::{Value, json};
use verify::{Mismatch, Proof, Verdict};

use crate::cli::Status;
use crate::cli::output::cell;

/// The verdicts, from the best to the worst. The last is that of a program without code to check.
const WORDS: [&str; 4] = ["agree", "inconclusive", "mismatch", "error"];
const MISMATCH: usize = 2;
const ERROR: usize = 3;

pub struct StageReport {
    pub stage: Stage,
    /// Whose code it is, if it was not compiled here.
    pub author: Option<String>,
    pub verdict: Verdict,
    /// The name of each of the stage's pass records.
    pub passes: Vec<&'static str>,
}

#[derive(Default)]
pub struct ProgramReport {
    pub stages: Vec<StageReport>,
    pub diagnostics: String,
    /// How reading and compiling ended.
    pub status: Status,
    /// Why there is no code to check, unless it is that Slotscope does not compile the program.
    pub failure: Option<String>,
}

/// The number of stages and of programs with each verdict.
#[derive(Default)]
pub struct Summary {
    stages: [u32; 4],
    programs: [u32; 4],
}

impl StageReport {
    fn rank(&self) -> usize {
        match self.verdict {
            Verdict::Agree { .. } => 0,
            Verdict::Inconclusive { .. } => 1,
            Verdict::Mismatch(_) => MISMATCH,
        }
    }

    fn detail(&self) -> String {
        let detail = match &self.verdict {
            Verdict::Agree { trials, coverage, proof, against_glsl } => {
                format!(
                    "on {}; {proof}",
                    verify::describe_agreement(*trials, *coverage, against_glsl)
                )
            }
            Verdict::Inconclusive { reason, proof } => format!("{reason}; {proof}"),
            Verdict::Mismatch(mismatch) => mismatch.summary.clone(),
        };
        self.author.iter().map(|author| format!("{author}: ")).chain([detail]).collect()
    }

    fn json(&self) -> Value {
        let proof = self.verdict.proof();
        let mut stage = json!({
            "stage": self.stage.short_name(),
            "verdict": WORDS[self.rank()],
            "detail": self.detail(),
            "proof": proof.to_string(),
            "proved_from": if let Proof::From(pass) = proof { Some(pass) } else { None },
        });
        match &self.verdict {
            Verdict::Agree { trials, coverage, .. } => {
                stage["trials"] = json!(trials);
                stage["coverage"] =
                    json!(coverage.map(|it| json!({ "run": it.run, "words": it.words })));
            }
            Verdict::Inconclusive { reason, .. } => stage["reason"] = json!(reason),
            Verdict::Mismatch(it) => {
                stage["pass"] = json!(it.record.map(|record| self.passes[record]));
                stage["output"] = json!(it.output.as_ref().map(verify::scalar_name));
                stage["at_fault"] = json!(it.culprit.as_ref().map(|culprit| &culprit.text));
                stage["driver_says"] = json!(it.complaints);
                stage["inputs"] = json!(it.inputs);
                stage["expected"] = json!(it.expected);
                stage["found"] = json!(it.found);
            }
        }
        stage
    }
}

/// The indented lines that follow a mismatch.
fn evidence(
    Mismatch { inputs, expected, found, culprit, proof, complaints, .. }: &Mismatch,
) -> String {
    let (culprit, proof) =
        (Vec::from_iter(culprit.iter().map(|it| it.text.clone())), vec![proof.to_string()]);
    let parts = [
        ("inputs", inputs),
        ("expected", expected),
        ("found", found),
        ("at fault", &culprit),
        ("the driver says", complaints),
        ("proof", &proof),
    ];
    let mut text = String::new();
    for (title, lines) in parts.into_iter().filter(|(_, lines)| !lines.is_empty()) {
        text += &format!("  {title}:\n");
        text.extend(lines.iter().map(|line| format!("    {}\n", cell(line))));
    }
    text
}

impl ProgramReport {
    fn rank(&self) -> usize {
        let worst = self.stages.iter().map(StageReport::rank).max();
        let is_log = self.failure.is_some();
        // Wrong words are the news, whatever else is amiss with their log.
        worst
            .filter(|&rank| self.status == Status::Done || is_log && rank == MISMATCH)
            .unwrap_or(ERROR)
    }

    pub fn append(&mut self, mut other: ProgramReport) {
        self.stages.append(&mut other.stages);
        self.diagnostics += &other.diagnostics;
        (self.status, self.failure) =
            (self.status.max(other.status), self.failure.take().or(other.failure));
    }

    fn error(&self) -> Option<&str> {
        (self.rank() == ERROR).then_some(match (&self.failure, self.status) {
            (Some(failure), _) => failure,
            (_, Status::Done) => "it has no stage to check",
            _ => "it does not compile",
        })
    }

    pub fn lines(&self, name: &str) -> String {
        let name = cell(name);
        let mut text =
            String::from_iter(self.error().map(|why| format!("error\t{name}\t\t{}\n", cell(why))));
        for report in &self.stages {
            let (word, stage) = (WORDS[report.rank()], report.stage.short_name());
            text += &format!("{word}\t{name}\t{stage}\t{}\n", cell(&report.detail()));
            if let Verdict::Mismatch(mismatch) = &report.verdict {
                text += &evidence(mismatch);
            }
        }
        text
    }

    pub fn json(&self, name: &str) -> Value {
        let stages = Vec::from_iter(self.stages.iter().map(StageReport::json));
        json!({ "path": name, "verdict": WORDS[self.rank()], "error": self.error(), "stages": stages })
    }
}

impl Summary {
    /// Counts a program, and returns the status that it calls for.
    pub fn add(&mut self, report: &ProgramReport) -> Status {
        report.stages.iter().for_each(|stage| self.stages[stage.rank()] += 1);
        self.programs[report.rank()] += 1;
        let statuses = [Status::Done, Status::Inconclusive, Status::Failed, Status::Failed];
        statuses[report.rank()].max(report.status)
    }

    /// The last line counts the stages, and the one before it the programs.
    pub fn lines(&self) -> String {
        let counts = |[agree, inconclusive, mismatch, _]: [u32; 4]| {
            let errors = self.programs[ERROR];
            format!(
                "{agree} agree, {mismatch} mismatch, {inconclusive} inconclusive, {errors} not compiled\n"
            )
        };
        let programs = view::counted(self.programs.iter().sum::<u32>(), "program");
        format!("{programs}: {}{}", counts(self.programs), counts(self.stages))
    }

    pub fn json(&self) -> Value {
        let counts =
            |counts: &[u32]| Value::from_iter(WORDS.into_iter().zip(counts.iter().copied()));
        json!({ "programs": counts(&self.programs), "stages": counts(&self.stages[..ERROR]) })
    }
}
