//! The background check: the program on show, and then every other shader of a log.

use std::collections::BTreeMap;

use protocol::debug::{CheckReport, Finding};
use protocol::log::{LogInfo, LogShader};
use protocol::message::Verdict;
use protocol::request::Check;
use protocol::{Mode, Options, Program};

use super::Session;
use crate::action::Action;
use crate::debug;
use crate::query::Query;

#[derive(Default)]
pub struct Checks {
    /// The last program that was compiled. The fields below are about it.
    program: Option<Program>,
    /// Its log, if its code was read from one.
    log: Option<LogInfo>,
    report: Option<CheckReport>,
    /// The verdicts on a log's shaders, by number. They outlast the choice of another shader.
    shaders: BTreeMap<u32, Verdict>,
    /// The page is to go to the first mismatch that is found.
    pub seeks_failure: bool,
}

fn is_same_log(a: &Program, b: &Program) -> bool {
    let unpicked = |it: &Program| Options { log_shader: None, ..it.options.clone() };
    a.has_texts_of(b) && a.target == b.target && unpicked(a) == unpicked(b)
}

impl Checks {
    pub fn set_compiled(&mut self, program: &Program, log: Option<&LogInfo>) {
        if self.program.as_ref() == Some(program) {
            return;
        }
        if !self.program.as_ref().is_some_and(|old| is_same_log(old, program)) {
            self.shaders.clear();
        }
        (self.program, self.report) = (Some(program.clone()), None);
        self.log = log.filter(|log| !log.imported.is_empty()).cloned();
    }
}

impl Session {
    fn checks(&self) -> Option<&Checks> {
        Some(&self.checks).filter(|it| it.program.as_ref() == Some(&self.state.program))
    }

    /// The result for the stages on show, once the program as it now stands has been checked.
    pub fn check_report(&self) -> Option<&CheckReport> {
        self.checks()?.report.as_ref()
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        let stages = self.check_report().into_iter().flat_map(|it| it.stages.iter().flatten());
        stages.filter_map(|check| check.finding.as_ref())
    }

    /// The verdicts so far on the shaders of a log, by number.
    pub fn shader_verdicts(&self) -> Option<&BTreeMap<u32, Verdict>> {
        is_same_log(self.checks.program.as_ref()?, &self.state.program)
            .then_some(&self.checks.shaders)
    }

    /// The application's shaders in a log, but for those that the report covers. One that has no
    /// verdict is still to be checked.
    pub fn other_shaders(&self) -> Vec<(&LogShader, Option<&Verdict>)> {
        let Some(log) = self.checks().and_then(|it| it.log.as_ref()) else { return Vec::new() };
        let is_shown = |number| log.imported.iter().any(|it| it.number == Some(number));
        let others = log.shaders.iter().filter(|it| it.is_applications && !is_shown(it.number));
        others.map(|shader| (shader, self.checks.shaders.get(&shader.number))).collect()
    }

    /// The verdict on the whole text: a mismatch as soon as there is one, and otherwise the worst
    /// once everything has been checked.
    pub fn verdict(&self) -> Option<Verdict> {
        let (shown, others) = (&self.check_report()?.verdict, self.other_shaders());
        if others.is_empty() || matches!(shown, Verdict::Differs(_)) {
            return Some(shown.clone());
        }
        let about = |shader: &LogShader, text| format!("In the log’s {}: {text}", shader.title);
        let mismatch = others.iter().find_map(|(shader, verdict)| match verdict {
            Some(Verdict::Differs(how)) => Some(Verdict::Differs(about(shader, how))),
            _ => None,
        });
        if mismatch.is_some() || others.iter().any(|(_, verdict)| verdict.is_none()) {
            return mismatch;
        }
        let doubt = others.iter().find_map(|(shader, verdict)| match verdict {
            Some(Verdict::Inconclusive(why)) => Some(Verdict::Inconclusive(about(shader, why))),
            _ => None,
        });
        Some(match (shown, doubt) {
            (Verdict::Agrees(_), Some(doubt)) => doubt,
            (Verdict::Agrees(how), None) => Verdict::Agrees(format!(
                "{how} The application’s other shaders in the log agree too."
            )),
            _ => shown.clone(),
        })
    }

    /// The number of the shader of a log that is to be checked next.
    fn unchecked_shader(&self) -> Option<u32> {
        self.other_shaders().iter().find(|it| it.1.is_none()).map(|it| it.0.number)
    }

    pub fn check_job(&self) -> Option<Query> {
        let checks = self.checks().filter(|_| !self.is_typing)?;
        let number = if checks.report.is_some() { Some(self.unchecked_shader()?) } else { None };
        let mut program = self.state.program.clone();
        program.options.log_shader = number.or(program.options.log_shader);
        Some(Query::new(Check { program }, Session::keep_report))
    }

    pub fn check_failed(&mut self, cause: String) {
        let verdict = Verdict::Inconclusive(format!("While checking, {cause}."));
        self.keep_report(CheckReport { verdict, stages: Err(cause) });
    }

    /// Takes the result of [`Session::check_job`].
    fn keep_report(&mut self, report: CheckReport) {
        let (number, checks) = (self.unchecked_shader(), &mut self.checks);
        if checks.report.is_some() {
            checks.shaders.extend(number.map(|number| (number, report.verdict)));
        } else {
            for imported in checks.log.iter().flat_map(|log| &log.imported) {
                let own = report.stages.iter().flatten().find(|it| it.stage == imported.stage);
                let verdict = own.map_or(&report.verdict, |it| &it.verdict).clone();
                checks.shaders.extend(imported.number.map(|number| (number, verdict)));
            }
            checks.report = Some(report);
        }
        self.follow_check();
    }

    /// Goes to a mismatch, if the document is new or the mode is about mismatches.
    pub fn follow_check(&mut self) {
        if self.check_report().is_none() {
            return;
        }
        let is_wrong = |it: &(_, Option<&Verdict>)| matches!(it.1, Some(Verdict::Differs(_)));
        let wrong_shader = self.other_shaders().into_iter().find(is_wrong).map(|it| it.0.number);
        if self.checks.seeks_failure && self.findings().next().is_some() {
            self.checks.seeks_failure = false;
            debug::show_first_finding(self);
        } else if self.checks.seeks_failure && wrong_shader.is_some() {
            self.act(Action::PickShader(wrong_shader));
        } else if self.mode() == Mode::Debug {
            debug::follow_report(self);
        }
    }
}
