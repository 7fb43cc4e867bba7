// The tarball, installed in another project.

import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { build } from 'vite';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launch, serve } from './browser.ts';
import { examplesIn } from './helpers.ts';

const root = mkdtempSync(join(tmpdir(), 'rollvm-'));
const write = (name: string, text: string) => writeFileSync(join(root, name), text);
const run = (command: string, ...args: string[]) =>
  execFileSync(command, args, { cwd: root, encoding: 'utf8' }).trim();
const ROLL = `roll('4d6kh3 + 2', { seed: 42 }).total`;

beforeAll(() => {
  write('package.json', '{ "type": "module" }');
  run('npm', 'install', '--offline', '--no-audit', `./${run('npm', 'pack', '--silent', resolve('.'))}`);
});
afterAll(() => rmSync(root, { recursive: true }));

test('Node needs no call to start it, even in a worker', () => {
  write('thread.js', `import { roll } from 'rollvm'; console.log(${ROLL});`);
  write(
    'node.js',
    `import './thread.js'; import { Worker } from 'node:worker_threads'; new Worker('./thread.js');`,
  );
  expect(run(process.execPath, 'node.js')).toBe('18\n18');
});

test('its types are whole, and fit the examples in the manual', () => {
  const examples = ['../docs/web.md', 'README.md'].flatMap(examplesIn).map((code, at) => {
    write(`example${at}.ts`, code);
    return `example${at}.ts`;
  });
  write(
    'typed.ts',
    `import { roll } from 'rollvm';\nconst total: number = ${ROLL};\n// @ts-expect-error\nroll('1', { seed: [total] });`,
  );
  expect(
    run(
      process.execPath,
      resolve('node_modules/typescript/bin/tsc'),
      '--strict',
      '--noEmit',
      '--module',
      'nodenext',
      'typed.ts',
      ...examples,
    ),
  ).toBe('');
});

test('a bundler takes it to a page and to a worker', async () => {
  write('worker.js', `import { init, roll } from 'rollvm'; init().then(() => postMessage(${ROLL}));`);
  write(
    'index.html',
    `<script type="module">
    import { init, roll } from 'rollvm';
    let early;
    try { ${ROLL} } catch (error) { early = error.code }
    await init();
    new Worker(new URL('./worker.js', import.meta.url), { type: 'module' }).onmessage = ({ data }) => (document.title = [early, ${ROLL}, data].join());
  </script>`,
  );
  await build({ root, configFile: false, logLevel: 'silent' });
  const [site, browser] = [await serve(join(root, 'dist')), await launch()];
  try {
    const page = await browser.newPage();
    await page.goto(site.url);
    await expect.poll(() => page.title()).toBe('not-started,18,18');
  } finally {
    await Promise.all([browser.close(), site.close()]);
  }
});
