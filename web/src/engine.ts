// Starting the WebAssembly module, and looking into its memory.

import { fault } from './error.js';
import load, { initSync } from './wasm/engine.js';

let memory: WebAssembly.Memory | undefined;
let bytes = new Uint8Array();
let doubles = new Float64Array();

/**
 * Starts the engine. A browser or a worker must await this once, and Node never has to.
 * @param source Where `rollvm/engine.wasm` is, or its bytes, if a bundler has not put it beside this file.
 */
export async function init(
  source?: string | URL | Response | BufferSource | WebAssembly.Module,
): Promise<void> {
  memory ??= (await load(source === undefined ? undefined : { module_or_path: source })).memory;
}

export function initNow(module: BufferSource): void {
  memory ??= initSync({ module }).memory;
}

export function started(): WebAssembly.Memory {
  if (memory) return memory;
  throw fault('not-started', 'the engine has not been started', 'call `await init()` first');
}

/** A view is emptied when the memory grows, so none may be kept across a call of the engine. */
export function memoryBytes(): Uint8Array {
  if (bytes.length === 0) bytes = new Uint8Array(started().buffer);
  return bytes;
}

export function memoryDoubles(): Float64Array {
  if (doubles.length === 0) doubles = new Float64Array(started().buffer);
  return doubles;
}
