// Finding what builds the engine: Rust's WebAssembly target, and wasm-bindgen.

import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const WEB = fileURLToPath(new URL('..', import.meta.url));
export const TOOLS = join(WEB, '.tools');
export const TARGET = 'wasm32-unknown-unknown';

const manifest = readFileSync(join(WEB, 'wasm/Cargo.toml'), 'utf8');
export const BINDGEN = manifest.match(/^wasm-bindgen = "=(.+)"/m)?.[1] ?? '';

// What `npm run tools` installed comes before anything else on the path.
process.env.PATH = [join(TOOLS, 'rust/bin'), join(TOOLS, 'bin'), process.env.PATH].join(delimiter);

/**
 * What a command prints, or nothing if it fails or is missing.
 * @param {string} command
 * @param {...string} args
 */
export function ask(command, ...args) {
  const { status, stdout } = spawnSync(command, args, { cwd: WEB, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : '';
}

/**
 * Runs a command in view, and returns whether it succeeded.
 * @param {string} command
 * @param {...string} args
 */
export function run(command, ...args) {
  return spawnSync(command, args, { cwd: WEB, stdio: 'inherit' }).status === 0;
}

/**
 * @param {string} message
 * @returns {never}
 */
export function stop(message) {
  console.error(message);
  process.exit(1);
}

export function needRust() {
  if (!ask('cargo', '--version')) stop('Rust is missing. Install it from https://rustup.rs');
}

export const hasTarget = () => existsSync(ask('rustc', '--print', 'target-libdir', '--target', TARGET));
export const hasBindgen = () => ask('wasm-bindgen', '--version').split(' ')[1] === BINDGEN;
