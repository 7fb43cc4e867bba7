// Installs whichever of the engine's build tools are missing.

import { join } from 'node:path';
import { BINDGEN, hasBindgen, hasTarget, needRust, run, stop, TARGET, TOOLS } from './tools.mjs';

/** A target's library fits only the compiler that it came with, so conda-forge must supply both. */
const CONDA_RUST = ['rust=1.96.0', `rust-std-${TARGET}=1.96.0`];

needRust();
const gotTarget =
  hasTarget() ||
  (run('rustup', 'target', 'add', TARGET) && hasTarget()) ||
  run('micromamba', 'create', '-qy', '-p', join(TOOLS, 'rust'), '-c', 'conda-forge', ...CONDA_RUST);
if (!gotTarget) stop(`Neither rustup nor micromamba could install Rust's ${TARGET} target.`);

// Unoptimised, it builds in half the time and is still quick enough.
const flags = ['--debug', '--no-default-features', '--bin', 'wasm-bindgen', '--root', TOOLS];
if (!hasBindgen() && !run('cargo', 'install', `wasm-bindgen-cli@${BINDGEN}`, ...flags)) {
  stop('wasm-bindgen could not be installed.');
}
