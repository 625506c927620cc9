//! What the back ends' tests share.

use backend::Code;
use base::machine::Executor;
use base::source::Stage;
use base::trace::Settings;
use driver::exec::invoke::{Assignment, Assignments, NamedExecutor, Values, plain_resources};
use driver::log::{Log, LogShader};
use driver::{Compilation, InputFile, Product, Request, Target, compile};

/// Inputs and uniforms, by name.
pub type Given<'a> = &'a [(&'a str, &'a [f64])];

/// Compiles one stage, validating and recording every pass.
pub fn compile_alone(
    target: Target,
    stage: Stage,
    source: &str,
    settings: Settings,
) -> Compilation {
    let file = InputFile { name: "test".to_owned(), text: source.to_owned(), stage: Some(stage) };
    let mut request = Request::new(vec![file], target);
    request.settings = Settings { validate: true, record: true, ..settings };
    compile(&request)
}

#[track_caller]
pub fn clean(compilation: Compilation) -> Compilation {
    let sources: Vec<_> = compilation.sources.iter().map(|(_, file)| &*file.text).collect();
    assert!(compilation.succeeded(), "{:?}\n{}", compilation.diagnostics, sources.concat());
    compilation
}

/// The machine code of the only stage.
pub fn code(compilation: &Compilation) -> &dyn Code {
    compilation.stages[0].code().expect("machine code")
}

/// The outputs of one vertex or pixel, or nothing if it is discarded.
pub fn run_once(executor: Box<dyn Executor + '_>, given: Given) -> Option<Values> {
    let assign = |&(name, values): &(&str, &[f64])| Assignment {
        name: name.to_owned(),
        values: values.to_vec(),
    };
    let assignments: Vec<_> = given.iter().map(assign).collect();
    let subject = NamedExecutor::new(executor);
    let table = &subject.interface().uniforms;
    let (mut resources, mut inputs) =
        (plain_resources(table), subject.plain_inputs(&Values::new()));
    Assignments(&assignments).set_uniforms(table, &mut resources.environment);
    Assignments(&assignments).set_inputs(&mut inputs);
    subject.run(&inputs, &resources).unwrap().swap_remove(0)
}

/// The lanes of a pixel's outputs in order of name, or nothing if it is discarded.
pub fn shade(executor: Box<dyn Executor + '_>, given: Given) -> Option<Vec<f64>> {
    let values = run_once(executor, given)?.into_values();
    Some(values.map(|value| value.expect("a value that was written")).collect())
}

/// The code of each shader of one stage in a log, with the text about it.
pub fn code_in_log(text: &str, target: Target, stage: Stage) -> Vec<(Box<dyn Code>, &str)> {
    let log = Log::of(text, target.known()).unwrap();
    let import = |shader: &LogShader| {
        let text = &text[shader.bytes.clone()];
        let file = InputFile { name: "log".into(), text: text.into(), stage: None };
        match compile(&Request::new(vec![file], log.target)).stages.remove(0).product {
            Some(Product::Code(code)) => (code, text),
            _ => panic!("shader {} has no code", shader.number),
        }
    };
    log.shaders.iter().filter(|shader| shader.stage == stage).map(import).collect()
}
