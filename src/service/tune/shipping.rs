//! Says whether the driver that ships with a chip would take a program at all.

use backend::Driver;
use base::machine::sampler::SamplerState;
use base::source::{Span, Stage, lines};
use driver::{Compilation, InputKind, Request};
use glsl::Version;
use protocol::tune::DriverVerdict;
use view::capitalised;

/// There is a verdict only on GLSL that Slotscope has compiled for a chip with such a driver.
pub fn driver_verdict(
    request: &Request,
    compilation: &Compilation,
    stage: Stage,
) -> Option<DriverVerdict> {
    let driver = request.target.backend(stage)?.driver()?;
    compilation.program.as_ref().filter(|_| compilation.succeeded())?;
    let mut like_mesa = Request { patches: Vec::new(), ..request.clone() };
    let settings = &mut like_mesa.settings;
    (settings.like_mesa, settings.record, settings.observe, settings.validate) =
        (true, false, false, false);
    let like_mesa = driver::compile(&like_mesa);
    let error = like_mesa.diagnostics.iter().find(|it| it.is_error());
    let refusal = compilation.stages.iter().find_map(|it| refusal(driver, compilation, it.stage));
    let refusal = refusal
        .or_else(|| error.map(|it| (it.span, format!("with its data layout, {}", it.message))));
    let text = match &refusal {
        Some((Some(span), cause)) => {
            let place = capitalised(&compilation.sources.line_name(*span));
            format!("{place}: {} would refuse this program: {cause}.", driver.name)
        }
        Some((None, cause)) => format!("{} would refuse this program: {cause}.", driver.name),
        None => format!(
            "{} has all that this program uses. Its own code is usually longer.",
            driver.name
        ),
    };
    let code = like_mesa.stage(stage).and_then(|it| it.code());
    Some(DriverVerdict {
        is_accepted: refusal.is_none(),
        text,
        size_like_mesa: code.and_then(|it| it.stats().size()),
    })
}

fn refusal(
    driver: Driver,
    compilation: &Compilation,
    stage: Stage,
) -> Option<(Option<Span>, String)> {
    let program = compilation.program.as_ref()?;
    let is_from = |kind| compilation.detected.iter().any(|it| it.kind == kind);
    let (version, start) = program.version(stage)?;
    let latest = Version { number: driver.versions[usize::from(version.es)], ..version };
    if is_from(InputKind::Vulkan) {
        return Some((None, "it takes OpenGL’s GLSL, and this is Vulkan’s".to_owned()));
    }
    // RetroArch translates a .slang file for the driver.
    if version.number > latest.number && !is_from(InputKind::Slang) {
        let text = &compilation.sources[start.file].text[start.start as usize..];
        let line = lines(&text[..glsl::syntax::after_version(text)]).last();
        let line = line.map(|it| Span { start: start.start + it.start as u32, ..start });
        return Some((line, format!("it is {version}, and the driver has only {latest}")));
    }
    // A lookup whose result is not used is gone before a driver meets it.
    let executor = compilation.stage(stage)?.executor()?;
    let mut hidden = executor.interface().uniforms.uniforms.iter().filter_map(SamplerState::of);
    let compares = !driver.has_shadow_lookups && hidden.any(|it| it.0 == SamplerState::IfLess);
    compares.then(|| {
        (
            program.shadow_lookup(stage),
            "it has no shadow lookups, which Slotscope emulates".to_owned(),
        )
    })
}
