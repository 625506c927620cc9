//! `slotscope grade`.

use std::path::PathBuf;

use base::source::lines;
use protocol::link;
use service::{Grader, Mark};
use slotscope::targets::TARGETS;

use super::{Error, Outcome, Status, files, output};

/// Check students' schedules against an exercise, and print a table
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotscope grade 'http://127.0.0.1:8400/#v1.…' answers.txt")]
pub struct Arguments {
    /// The link that "Set as exercise" gave, or a link to a page of a lesson file
    #[arg(value_name = "EXERCISE_LINK")]
    exercise: String,
    /// The students' links, one on each line, each after an optional name; `-` is standard input
    #[arg(value_name = "FILE")]
    answers: PathBuf,
}

pub fn main(Arguments { exercise, answers }: Arguments) -> Outcome {
    let exercise = link::decode(&exercise).map_err(|error| Error::input(error.to_string()))?;
    let mut grader = Grader::new(&exercise, TARGETS).map_err(Error::input)?;
    let text = files::read_text(&answers)?;
    output::print("line\tstudent\tmark\twords\tgoal\treason\n")?;
    for (number, line) in (1..).zip(lines(&text)).filter(|it| !it.1.text.trim().is_empty()) {
        let (name, link) = split_name(line.text);
        let Mark { student, is_earned, words, reason } = match link::decode(link) {
            Ok(answer) => grader.mark(&answer),
            Err(error) => Mark::refused(view::capitalised(&format!("{error}."))),
        };
        // A name that the lecturer has written outranks the one that the student typed.
        let student = spreadsheet_text(if name.is_empty() { &student } else { name });
        let (mark, goal) = (u8::from(is_earned), grader.goal());
        let (words, reason) =
            (words.map_or("-".to_owned(), |it| it.to_string()), output::cell(&reason));
        output::print(format!("{number}\t{student}\t{mark}\t{words}\t{goal}\t{reason}\n"))?;
    }
    Ok(Status::Done)
}

/// Splits a line such as `Ada, http://…` before its link.
fn split_name(line: &str) -> (&str, &str) {
    let start =
        ["http://", "https://", "file:", "#v"].into_iter().filter_map(|it| line.find(it)).min();
    let (name, link) = line.split_at(start.unwrap_or(0));
    (name.trim_matches(|it: char| it.is_whitespace() || ",;:<\"".contains(it)), link)
}

/// The table is opened in spreadsheets, where a student's name must not become a formula or a quotation.
fn spreadsheet_text(text: &str) -> String {
    let cell = output::cell(text);
    let prefix = if cell.trim_start().starts_with(['=', '+', '-', '@', '"']) { "'" } else { "" };
    format!("{prefix}{}", cell.trim())
}
