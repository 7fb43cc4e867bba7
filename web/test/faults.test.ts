import { compile, DiceGenerator, odds, type Rewrite, roll, Session, sample } from 'rollvm';
import { expect, test } from 'vitest';
import { failure } from './helpers.ts';

const apply = (text: string, { span, text: added }: Rewrite) =>
  text.slice(0, span[0]) + added + text.slice(span[1]);

test('a fault is an Error with a code, help, and a span in string indices', () => {
  const formula = '1d6 [🔥é] + flor(2)';
  const error = failure(() => roll(formula));
  expect(error).toBeInstanceOf(Error);
  expect(error).toMatchObject({ code: 'unknown-function', help: 'did you mean `floor`?' });
  expect(formula.slice(...(error.span ?? []))).toBe('flor');
  const chat = '！r 1 [🔥] + 1 / 0 to hit';
  expect(chat.slice(...(failure(() => roll(chat, { chat: true })).span ?? []))).toBe('1 / 0');
  expect(failure(() => compile('1 / (1d1 - 1)').total()).code).toBe('division-by-zero');
});

test('a fault in a macro points into that macro', () => {
  const macros = { 'a:b': '1', hit: '"🔥\n" == "x"', late: '1 [a"b] +\n 2 / 0' };
  const error = failure(() => roll('late', { macros }));
  expect([error.macro, error.file, macros.late.slice(...(error.span ?? []))]).toEqual([
    'late',
    undefined,
    '2 / 0',
  ]);
  expect(failure(() => roll('x', { macros: { x: '1 +* 2' } }))).toMatchObject({ macro: 'x', span: [3, 4] });
  expect(failure(() => new Session({ macros: 'a = 1\nb = (' }))).toMatchObject({
    file: 'macros.roll',
    line: 2,
  });
});

test('rewrites apply to the text as it was typed', () => {
  const rewritten = (text: string) => {
    const found = text.includes('adv') ? failure(() => roll(text)) : roll(text).warnings[0];
    return found?.rewrites.map((it) => apply(text, it));
  };
  expect(rewritten('１ [🔥] + 1d20 adv')).toEqual(['1 [🔥] + 2d20kh1']);
  expect(rewritten('0 [é] + 1d20≥10+5')).toEqual(['0 [é] + 1d20 >= 10+5']);
  expect(rewritten('2 * d66')).toEqual(['2 * (1d6 * 10 + 1d6)', '2 * d(66)']);
  expect(rewritten('1 + 2d20 ++3')).toEqual(['1 + 2d20 + 2 * 3', '1 + 2d20 + 3']);
});

test('limits hold, at their value and one beyond', () => {
  expect(roll('5d1', { limits: { dice: 5 } }).total).toBe(5);
  expect(failure(() => roll('6d1', { limits: { dice: 5 } })).code).toBe('too-many-dice');
  expect(failure(() => roll('10001d6', { limits: 'strangers' })).code).toBe('too-many-dice');
  expect(failure(() => odds('50d50kh25', { limits: { oddsSteps: 1000 } })).code).toBe('odds-too-costly');
  for (const [open, close] of ['()', '{}', ['floor(', ')']]) {
    const nested = (depth: number) => `${open?.repeat(depth)}1d1${close?.repeat(depth)}`;
    expect([roll(nested(256)).total, odds(nested(256)).results[0]?.mean]).toEqual([1, 1]);
    expect(failure(() => roll(nested(257))).code).toBe('too-nested');
  }
  expect(odds('g(n) = n > 0 -> 1d1 + g(n - 1), g(1000)').results[0]?.mean).toBe(1000);
  expect(roll('1000000d1').dice).toHaveLength(1e6);
});

test('a bad option is refused by name', () => {
  const wrong: [string, object][] = [
    ['bad-option', { seed: -1 }],
    ['bad-option', { seed: 2 ** 53 }],
    ['bad-option', { seed: 1, generator: new DiceGenerator() }],
    ['bad-option', { inputs: { x: '1d6' } }],
    ['bad-option', { limits: { die: 5 } }],
    ['bad-option', { limits: { dice: -1 } }],
    ['bad-option', { sweep: { name: 'x', from: 2, to: 1 } }],
    ['bad-option', { dialekt: 'roll20' }],
    ['bad-option', { x: 5 }],
    ['unknown-dialect', { dialect: 'klingon' }],
    ['not-a-real-number', { inputs: { x: Number.NaN } }],
    ['bad-json', { macros: { x: null } }],
  ];
  for (const [code, options] of wrong)
    expect(failure(() => roll('1d6 + ^x', options)).code, JSON.stringify(options)).toBe(code);
  expect(failure(() => roll('1d6', { faces: [1, 2] })).message).toMatch(/1 die of the 2 given/);
  const [formula, inputs] = [compile('1d6 + ^x'), { x: 5 } as object];
  for (const misplaced of [
    () => formula.roll(inputs),
    () => formula.total(inputs),
    () => formula.odds(inputs),
    () => formula.sample(1, inputs),
    () => new Session(inputs),
    () => new Session().compile('1d6', inputs),
  ])
    expect(failure(misplaced).message).toMatch(/"x" is not among/);
  expect(failure(() => new Session().roll('1d6', { dialect: 'avrae' } as object)).code).toBe('bad-option');
  expect(failure(() => sample('1d6', 1.5)).code).toBe('bad-option');
  expect(failure(() => sample('1d6', 2 ** 24 + 1)).code).toBe('too-many-samples');
});
