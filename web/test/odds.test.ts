import { compile, odds, sample } from 'rollvm';
import { expect, test } from 'vitest';

test('odds are exact', () => {
  const [advantage] = odds('2d20kh1 + x', { inputs: { x: 1 } }).results;
  expect(advantage?.outcomes.at(-1)).toEqual({ value: 21, probability: expect.closeTo(39 / 400, 15) });
  expect(advantage?.mean).toBeCloseTo(14.825, 12);
  const { sweep } = odds('1d4 >= ac', { sweep: { name: 'ac', from: 2, to: 3 } });
  expect(sweep?.map(({ inputs, results }) => [inputs.ac, results[0]?.mean])).toEqual([
    [2, 0.75],
    [3, 0.5],
  ]);
});

test('samples fill an array, and a seed repeats them', () => {
  const into = new Float64Array(60_000);
  expect(sample('3d6', into, { seed: 1 })).toBe(into);
  expect(into).toEqual(sample('3d6', 60_000, { seed: 1 }));
  expect(into.reduce((sum, it) => sum + it) / into.length).toBeCloseTo(10.5, 1);
  const counted = odds('1d2', { samples: 1000, seed: 1 }).results[0]?.outcomes ?? [];
  expect(counted.reduce((sum, { count = 0 }) => sum + count, 0)).toBe(1000);
});

test('charts come in three views, with text apart from numbers', () => {
  const charts = compile('1d4, d{"<b>", "b"}').charts();
  const heights = (view: 'exactly' | 'atLeast' | 'atMost', at = 0) =>
    charts[view].charts[at]?.series[0]?.points.map(({ height }) => height);
  expect([heights('exactly'), heights('atLeast'), heights('atMost')]).toEqual([
    [0.25, 0.25, 0.25, 0.25],
    [1, 0.75, 0.5, 0.25],
    [0.25, 0.5, 0.75, 1],
  ]);
  expect(heights('atMost', 1)).toEqual([0.5, 0.5]);
  expect(compile('1d4 > 1').charts().exactly.charts[0]?.labels).toEqual(['false', 'true']);
  expect(compile('d{"<b>"}').charts().exactly.svg).not.toContain('<b>');
  expect(compile('d{"=1+1"}').csv()).toContain(`"'=1+1"`);
});
