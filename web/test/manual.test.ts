// The examples in the manual run, and print what their comments say.

import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { examplesIn } from './helpers.ts';

test.each(['../docs/web.md', 'README.md'])('%s', (path) => {
  const examples = examplesIn(path);
  expect(examples).not.toEqual([]);
  for (const input of examples) {
    const printed = execFileSync(process.execPath, ['--input-type=module'], {
      input,
      encoding: 'utf8',
    }).split('\n');
    const said = [...input.matchAll(/^ *console\.log.*?;(?: \/\/ (.*))?$/gm)].map(
      ([, comment]) => comment ?? expect.any(String),
    );
    expect(printed).toEqual([...said, '']);
  }
});
