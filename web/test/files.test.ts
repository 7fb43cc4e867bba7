import { readFileSync } from 'node:fs';
import { roll, Session } from 'rollvm';
import { expect, test } from 'vitest';
import { failure } from './helpers.ts';

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url));

test('files import one another, and nothing else', () => {
  const files = { 'game/a.roll': 'import "b.roll"\nhit = 1d1 + Str', 'game/b.roll': 'Str = 3' };
  expect(roll('hit', { files }).total).toBe(4);
  expect(failure(() => roll('1', { files: { 'a.roll': 'import "../package.json"' } })).code).toBe(
    'unreadable-file',
  );
});

test('tables load in any encoding', () => {
  expect(
    roll('hoard', { files: { 'treasure.md': read('examples/treasure.md') }, faces: [15, 5, 2, 6, 3, 4, 3] })
      .value,
  ).toBe('11 silver and a moonstone');
  const files = { 'menu.csv': Buffer.from('d1;Dish\r\n1;crème brûlée\r\n', 'latin1') };
  expect(roll('menu', { files, encoding: 'windows-1252' }).value).toBe('crème brûlée');
  expect(new Session({ files }).warnings.map(({ code }) => code)).toEqual(['guessed-encoding']);
});

test('bytecode rolls as its source does, under the limits given', () => {
  const source = new Session({ files: { 'dnd5e.roll': read('examples/dnd5e.roll') } });
  const [files, options] = [
    { 'dnd5e.rbc': source.toBytecode() },
    { seed: 3, inputs: { advantage: 1, sneak_dice: 3 } },
  ];
  expect(roll('attack', { files, ...options })).toMatchObject({
    total: 23,
    effects: source.roll('attack', options).effects,
  });
  expect(failure(() => roll('fireball', { files, limits: { dice: 7 } })).code).toBe('too-many-dice');
  expect(
    new Session({ files: { 'v1.rbc': read('compiler/tests/formulas/fixtures/v1.rbc') } }).names.length,
  ).toBeGreaterThan(5);
});

test('an override takes the place of a macro', () => {
  expect(roll('hp + 1', { macros: { hp: '2d6' }, overrides: { hp: 40 } }).total).toBe(41);
});

test('an editor is told what each part of the text is', () => {
  const session = new Session({ macros: { 'Frost Ray': '1d8' } });
  const parts = (text: string, kind?: 'file') =>
    session.highlight(text, kind).map(({ span, syntax }) => `${text.slice(...span)}:${syntax}`);
  expect(parts('2#4d6kh3>=5 [🔥] + floor(dex) // x')).toEqual([
    '2:number',
    '#:operator',
    '4d6kh3>=5:dice',
    '[🔥]:label',
    '+:operator',
    'floor:keyword',
    '(:operator',
    'dex:name',
    '):operator',
    '// x:comment',
  ]);
  expect(parts('a = (\nb = d8', 'file').slice(0, 3)).toEqual(['a:name', '=:operator', '(:operator']);
  expect(session.completions()).toEqual(
    expect.arrayContaining([
      { name: 'Frost Ray', text: '`Frost Ray`' },
      { name: 'nth', text: 'nth', params: ['dice', 'rank'] },
    ]),
  );
});
