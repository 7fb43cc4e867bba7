// Makes the page's first engine as small as it can be once it is gzipped.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { WEB } from './tools.mjs';

/** What the package offers, and the page never calls. */
const UNUSED = ['job_total', 'job_fault', 'job_sample', 'job_odds', 'engine_bytecode'];

const PASSES = [
  'remove-unused-module-elements',
  'duplicate-function-elimination',
  'remove-unused-brs',
  'simplify-locals',
  'optimize-instructions',
  'coalesce-locals',
  'reorder-locals',
  'vacuum',
  // Functions with like names have like code, and gzip finds more to share when they lie together.
  'reorder-functions-by-name',
  'strip-debug',
];

/**
 * @param {string} from
 * @param {string} to
 */
export async function shrink(from, to) {
  const { default: binaryen } = await import('binaryen');
  const module = binaryen.readBinary(readFileSync(join(WEB, from)));
  for (const name of UNUSED) module.removeExport(name);
  module.runPasses(PASSES);
  writeFileSync(join(WEB, to), module.emitBinary());
}
