// Builds the package into `dist`. With `--page`, it also builds the smaller engine that the page starts with.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { shrink } from './shrink.mjs';
import { ask, BINDGEN, hasBindgen, hasTarget, needRust, run, stop, TARGET, WEB } from './tools.mjs';

needRust();
const missing = [hasTarget() || `Rust's ${TARGET} target`, hasBindgen() || `wasm-bindgen ${BINDGEN}`];
const lacks = missing.filter((it) => it !== true).join(' and ');
if (lacks) stop(`The build needs ${lacks}. To install what is missing, run:\n\n    npm run tools\n`);

const built = JSON.parse(ask('cargo', 'metadata', '--no-deps', '--format-version=1')).target_directory;

/**
 * Builds an engine with its bindings, and returns the names by which those two call each other.
 * @param {string} profile
 * @param {string} folder
 * @param {string} rustFlags
 * @param {...string} options
 */
async function engine(profile, folder, rustFlags, ...options) {
  const env = { ...process.env, CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS: rustFlags };
  const args = [
    'build',
    '--locked',
    '--package=rollvm-wasm',
    `--profile=${profile}`,
    `--target=${TARGET}`,
    ...options,
  ];
  const [status] = await once(spawn('cargo', args, { cwd: WEB, env, stdio: 'inherit' }), 'exit');
  const bind = ['--target=web', '--out-name=engine', `--out-dir=${folder}`];
  if (profile === 'wasm') bind.push('--remove-name-section');
  if (status !== 0 || !run('wasm-bindgen', ...bind, join(built, TARGET, profile, 'rollvm_wasm.wasm'))) {
    stop('The engine could not be built.');
  }
  const module = new WebAssembly.Module(readFileSync(join(WEB, folder, 'engine_bg.wasm')));
  return [...WebAssembly.Module.imports(module), ...WebAssembly.Module.exports(module)]
    .map((it) => it.name)
    .sort()
    .join();
}

// Vectors make sampling two to three times as fast.
const VECTORS = '-C target-feature=+simd128';
const [whole, small] = await Promise.all([
  engine('wasm', 'src/wasm', VECTORS),
  process.argv.includes('--page') &&
    engine('wasm-small', 'page/wasm', `${VECTORS} --cfg rollvm_small`, '--no-default-features'),
]);
if (small && small !== whole) stop('The two engines no longer fit the same bindings.');

if (small) await shrink('page/wasm/engine_bg.wasm', 'page/wasm/small.wasm');

const dist = join(WEB, 'dist');
rmSync(dist, { recursive: true, force: true });
if (!run(process.execPath, join(WEB, 'node_modules/typescript/bin/tsc'), '-p', 'src'))
  stop('The package has type errors.');
cpSync(join(WEB, 'src/wasm'), join(dist, 'wasm'), { recursive: true });
for (const licence of ['LICENSE-MIT', 'LICENSE-APACHE'])
  cpSync(join(WEB, '..', licence), join(dist, licence));
