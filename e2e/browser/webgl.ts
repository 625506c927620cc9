// Draws a shader with the browser's own WebGL, as the site that it was written for would.

import type { Page } from "@playwright/test";

export interface Drawing {
  text: string;
  side: number;
  uniforms: Record<string, number[]>;
  /** A square of RGBA bytes, from the top row down. */
  texture: number[];
}

const QUAD = "attribute vec4 VertexCoord; void main() { gl_Position = VertexCoord; }";

function stagesOf(text: string): [vertex: string, fragment: string] {
  if (text.includes("defined(VERTEX)")) {
    const code = text.replaceAll(/^#pragma parameter.*$/gm, "");
    return [`#define VERTEX\n${code}`, `#define FRAGMENT\n${code}`];
  }
  if (!text.includes("mainImage")) return [QUAD, text];
  return [
    `#version 300 es\n${QUAD.replace("attribute", "in")}`,
    `#version 300 es
    precision highp float;
    uniform vec3 iResolution; uniform float iTime; uniform sampler2D iChannel0;
    ${text}
    out vec4 result;
    void main() { mainImage(result, gl_FragCoord.xy); }`,
  ];
}

/** RGBA bytes, from the top row down. */
export async function drawWithWebGl(page: Page, drawing: Drawing): Promise<number[]> {
  const isLibretro = drawing.text.includes("defined(VERTEX)");
  return page.evaluate(
    ({ side, uniforms, texture, stages, isLibretro }) => {
      const gl = new OffscreenCanvas(side, side).getContext("webgl2", { antialias: false });
      if (!gl) throw new Error("this browser has no WebGL 2");
      const program = gl.createProgram();
      [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((type, index) => {
        const shader = gl.createShader(type);
        if (!shader) throw new Error("WebGL made no shader");
        gl.shaderSource(shader, stages[index] ?? "");
        gl.compileShader(shader);
        const log = gl.getShaderInfoLog(shader);
        if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(log ?? "");
        gl.attachShader(program, shader);
      });
      gl.linkProgram(program);
      gl.useProgram(program);

      for (const [name, low] of Object.entries({ VertexCoord: -1, TexCoord: 0 })) {
        const location = gl.getAttribLocation(program, name);
        if (location < 0) continue;
        const corners = new Float32Array([low, low, 1, low, low, 1, 1, 1]);
        gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
        gl.bufferData(gl.ARRAY_BUFFER, corners, gl.STATIC_DRAW);
        gl.vertexAttribPointer(location, 2, gl.FLOAT, false, 0, 0);
        gl.enableVertexAttribArray(location);
      }
      for (const [name, values] of Object.entries(uniforms)) {
        const location = gl.getUniformLocation(program, name);
        const setters = ["uniform1fv", "uniform2fv", "uniform3fv", "uniform4fv"] as const;
        const setter = setters[values.length - 1];
        if (setter) gl[setter](location, values);
        else gl.uniformMatrix4fv(location, false, values);
      }

      const [width, bytes] = [Math.sqrt(texture.length / 4), new Uint8Array(texture)];
      gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
      gl.pixelStorei(gl.UNPACK_FLIP_Y_WEBGL, true);
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, width, width, 0, gl.RGBA, gl.UNSIGNED_BYTE, bytes);
      for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) {
        gl.texParameteri(gl.TEXTURE_2D, filter, isLibretro ? gl.NEAREST : gl.LINEAR);
      }
      for (const wrap of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) {
        gl.texParameteri(gl.TEXTURE_2D, wrap, isLibretro ? gl.CLAMP_TO_EDGE : gl.REPEAT);
      }

      gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
      const pixels = new Uint8Array(4 * side * side);
      gl.readPixels(0, 0, side, side, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
      const row = (fromTop: number) => pixels.subarray(4 * side * (side - 1 - fromTop));
      return Array.from({ length: side }, (_, y) => [...row(y).subarray(0, 4 * side)]).flat();
    },
    { ...drawing, stages: stagesOf(drawing.text), isLibretro },
  );
}
