//! The module's public interface, for use from JavaScript without the page.

use js_sys::{Object, Reflect, Uint32Array};
use protocol::Program;
use slotscope::Shader;
use slotscope::targets::TARGETS;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
export type Target = "mali400" | "evergreen" | "cayman" | "vliw" | "metal" | "nir";
export type Stage = "vs" | "tcs" | "tes" | "gs" | "fs";

/** A program, as a link holds it. A source may be a whole `.shader_test`, or IR. */
export interface Program {
  target: Target;
  sources: { stage: Stage; text: string }[];
  /** The files that `#include` can name. */
  includes?: { name: string; text: string }[];
  options?: {
    defines?: string[];
    disabled?: string[];
    register_limit?: number;
    heuristic?: string;
    unroll?: number;
    machine?: string;
  };
}

/** Each stage's machine code. Throws an `Error` with a line for each error in the program. */
export function compile(program: Program): Partial<Record<Stage, Uint32Array>>;

/** Each stage's disassembly, its Metal Shading Language or its NIR. Throws as `compile` does. */
export function assembly(program: Program): Partial<Record<Stage, string>>;
"#;

#[wasm_bindgen(skip_typescript)]
pub fn compile(program: JsValue) -> Result<Object, JsValue> {
    by_stage(program, |shader| Uint32Array::from(shader.dwords()).into())
}

#[wasm_bindgen(skip_typescript)]
pub fn assembly(program: JsValue) -> Result<Object, JsValue> {
    by_stage(program, |shader| shader.assembly().into())
}

fn by_stage(program: JsValue, part: fn(&Shader) -> JsValue) -> Result<Object, JsValue> {
    // `Program` drops a source that it cannot read, as a link must. A script gets an error instead.
    let sources = serde_wasm_bindgen::from_value(Reflect::get(&program, &"sources".into())?)?;
    let program = Program { sources, ..serde_wasm_bindgen::from_value(program)? };
    let stages = Object::new();
    let request = service::request(&program, TARGETS).map_err(|message| JsError::new(&message))?;
    for shader in slotscope::compile_request(&request).map_err(JsError::from)? {
        Reflect::set(&stages, &shader.stage().into(), &part(&shader))?;
    }
    Ok(stages)
}
