import { execFileSync } from 'node:child_process';
import { compile, DiceGenerator, type ResultRange, roll, rollFormula, Session } from 'rollvm';
import { expect, test } from 'vitest';
import { sections } from '../scripts/guide.ts';
import { failure } from './helpers.ts';

/** Runs the command line: the one that `ROLLVM` names, or else one built now. */
function rollvm(input: string, ...args: string[]) {
  const [command = '', ...first] = process.env.ROLLVM
    ? [process.env.ROLLVM]
    : ['cargo', 'run', '-qp', 'rollvm-cli', '--'];
  const printed = execFileSync(command, [...first, ...args, '--json'], { input, encoding: 'utf8' });
  return printed
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

const FORMULAS = [
  '4d6kh3 + 2',
  '3d6!!r1 [fire], 1d20cs>=10',
  '{2d6, 1d8}kh1',
  '4dF / 3',
  '6d10>=8f=1',
  'd{"é", "b"} & 1d4',
  'nth(sets(8d6), 1)',
  'r = 1d20, $x := r[0] ... x > 10',
];

test('a seed gives the rolls of the command line, die for die', { timeout: 900_000 }, () => {
  for (const seed of [0, 42, 2n ** 64n - 1n]) {
    const [generator, formulas] = [new DiceGenerator(seed), [...FORMULAS, ...FORMULAS, ...FORMULAS]];
    const theirs = rollvm(formulas.join('\n'), 'roll', '-', '--chat', `--seed=${seed}`);
    expect(theirs).toHaveLength(formulas.length);
    expect(roll(formulas[0] ?? '', { seed }).total).toBe(theirs[0].results[0].value);
    formulas.forEach((formula, at) => {
      const ours = roll(formula, { generator });
      const { results, effects, markdown } = JSON.parse(JSON.stringify(theirs[at]), (key, it) =>
        key === 'text' || key === 'span' ? undefined : it,
      );
      expect(ours).toMatchObject({ results, effects });
      expect(ours.markdown).toBe(markdown);
    });
  }
});

test('every example in the guide gives what the manual says', () => {
  const examples = sections().flatMap(({ blocks }) =>
    blocks.flatMap((it) => ('examples' in it ? it.examples : [])),
  );
  const stated = examples.filter(({ result }) => result);
  expect(stated.length).toBeGreaterThan(170);
  expect(examples.length - stated.length).toBeGreaterThan(10);
  for (const { formula, faces, result } of stated) {
    const rolled = () => roll(formula, { faces: faces.split(', ').filter(Boolean) });
    const said = () =>
      [
        rolled()
          .results.map(({ value }) => value)
          .join(', '),
        ...rolled().warnings.map(({ code }) => `warning ${code}`),
      ].join('; ');
    expect(result.startsWith('error') ? `error ${failure(rolled).code}` : said(), formula).toBe(result);
  }
});

test('a roll has its total, dice and reply', () => {
  const rolled = roll('4d6kh3 + bonus', { seed: 42, inputs: { bonus: 2, unused: 1 } });
  expect([rolled.total, rolled.seed, rolled.markdown]).toEqual([
    18,
    '42',
    '4d6kh3 (5, ~~2~~, **6**, 5) + bonus = 18',
  ]);
  expect(rolled.dice.map(({ value, flags }) => [value, ...flags])).toEqual([[5], [2, 'dropped'], [6], [5]]);
  expect(JSON.parse(JSON.stringify(rolled))).toMatchObject({ total: 18, markdown: rolled.markdown });
  expect(roll('1 > 0')).toMatchObject({ total: 1, value: true });
  expect(roll('"7"')).toMatchObject({ total: Number.NaN, value: '7' });
});

test('without a seed the rolls differ, and each can be made again', () => {
  const rolls = Array.from({ length: 3000 }, () => roll('1d1000000000'));
  expect(new Set(rolls.map(({ seed }) => seed)).size).toBe(3000);
  for (const { seed, total } of rolls.slice(0, 20)) expect(roll('1d1000000000', { seed }).total).toBe(total);
});

test('a reply that is read late is still that of its own roll', () => {
  const [formula, generator, inputs] = [compile('1d1000 + x'), new DiceGenerator(1), { x: 0 }];
  const rolls = [1, 2, 3].map((x) => formula.roll({ generator, inputs: Object.assign(inputs, { x }) }));
  const state = generator.save();
  for (const { markdown, total } of rolls) expect(markdown).toMatch(new RegExp(`= ${total}$`));
  expect(generator.save()).toEqual(state);
});

test('inputs last for one call, unless they were compiled in', () => {
  const formula = compile('a = 1, b = 10, a + b + ^c', { inputs: { c: 100 } });
  const totals = [{ a: 2 }, undefined, { b: 20, a: true }, { c: 0 }, { a: undefined }].map((inputs) =>
    formula.total({ inputs }),
  );
  expect(totals).toEqual([112, 111, 121, 11, 111]);
  expect(formula.inputs).toEqual([
    { name: 'a', default: 1 },
    { name: 'b', default: 10 },
    { name: 'c', default: 0 },
  ]);
  expect([1, 2, 3].map((x) => roll('^x', x < 3 ? { inputs: { x } } : {}).total)).toEqual([1, 2, 0]);
  expect([roll('f', { inputs: { f: 9 } }).total, roll('f').dice.length]).toEqual([9, 4]);
});

test('a generator is saved and restored, and a total draws what a roll does', () => {
  const [formula, generator] = [compile('3d6! + 1d100'), new DiceGenerator(7)];
  formula.total({ generator });
  const restored = DiceGenerator.restore(JSON.parse(JSON.stringify(generator.save())));
  for (let turn = 0; turn < 50; turn++)
    expect(formula.roll({ generator: restored }).total).toBe(formula.total({ generator }));
  for (const state of [[1, 2], Array(32).fill(0)])
    expect(failure(() => DiceGenerator.restore(state)).code).toBe('bad-state');
});

test('an unknown gives ranges', () => {
  const { ranges, unknown, total } = roll('ac = ?, 1d20 + 5 >= ac', { faces: [10] });
  expect([unknown, total]).toEqual(['ac', Number.NaN]);
  expect(ranges).toMatchObject([
    { min: 0, max: 15, values: [true] },
    { min: 16, max: 39, values: [false] },
  ]);
  expect(
    roll('x * 2', { sweep: { name: 'x', from: 3, to: 4 } }).ranges.map(({ values }) => values[0]),
  ).toEqual([6, 8]);
});

test('formulas and sessions work however many others have been made', () => {
  const first = new Session({ macros: { hit: '1d1 + 4' } }).compile('hit');
  const long = ` + 0 * (${'1d6 + '.repeat(300)}1)`;
  for (let made = 0; made < 2200; made++) new Session().compile(made % 2 ? '1' : `${made}${long}`);
  expect(first.roll().total).toBe(5);
});

test('roll-a-d6 code runs as it is', () => {
  expect(rollFormula('1d1+Strength,7/2', { Strength: '5' }).result.join(', ')).toBe('6, 3');
  expect(rollFormula('ammo=2,2#+shot', { shot: 'ammo>0->$ammo-=1...3;0' })).toEqual({
    result: [6],
    sideEffects: { ammo: 0 },
  });
  expect(rollFormula('ac@Foe', {}, { Foe: { ac: '13' } }).result).toEqual([13]);
  const { result } = rollFormula<ResultRange>('ac@Defender=?,hit', { hit: '1d1+14>=ac@Defender->8;0' });
  const at = (ac: number) =>
    result.find(({ minValue, maxValue = Infinity }) => minValue <= ac && ac <= maxValue);
  expect([at(15)?.[0], at(16)?.result, result.length]).toEqual([8, [0], 2]);
});

test('a platform’s formula rolls in its dialect, with inputs and notation', () => {
  const setup = { dialect: 'foundry', macros: { 'scale.monk.die': 'd1' }, inputs: { mod: 3 } } as const;
  expect(roll('2@scale.monk.die + @mod + @unset', setup).total).toBe(5);
  expect(roll('{3d1+@{str}}>3', { dialect: 'roll20', inputs: { str: 2 } }).total).toBe(3);
  expect(roll('7d1 // 2 words', { dialect: 'avrae' }).total).toBe(3);
});

test('a name is the same however its accents are typed', () => {
  expect(roll('e\u0301lan + 1', { macros: { élan: 2 } }).total).toBe(3);
});
