// The two WebAssembly modules, declared here so that the glue can be checked without building them.

declare module "*/pkg/app.js" {
  export default function load(): Promise<unknown>;
  export function start(): void;
}

declare module "*/pkg/worker.js" {
  export default function load(input: { module_or_path: Response }): Promise<unknown>;
  export function start(onPanic: (message: string) => void): void;
  export function answer(requests: Uint8Array): Uint8Array<ArrayBuffer>;
}
