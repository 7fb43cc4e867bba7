// The one call of the roll-a-d6 library, for code that was written against it.

import { roll } from './calls.js';
import type { Macros } from './options.js';
import type { Value } from './results.js';

/** The results for some values of an unknown. The last range has no `maxValue`. */
export interface ResultRange extends Array<Value> {
  minValue: number;
  maxValue?: number;
  variable: string;
  result: Value[];
  sideEffects: Record<string, number>;
}

export interface FormulaResult<T = Value | ResultRange> {
  result: T[];
  sideEffects: Record<string, number>;
}

/**
 * Rolls in the `roll-a-d6` dialect. `result` has a value for each clause, or with an unknown such as
 * `ac=?`, a range for each run of its values from 0 to 39.
 */
export function rollFormula<T extends Value | ResultRange = Value | ResultRange>(
  formula: string,
  macros: Macros = {},
  collections: Readonly<Record<string, Macros>> = {},
): FormulaResult<T> {
  const { results, effects, unknown, ranges } = roll(formula, { macros, collections, dialect: 'roll-a-d6' });
  if (unknown === undefined) return { result: results.map(({ value }) => value as T), sideEffects: effects };
  const result = ranges.map(({ min, max, values, effects }, index): ResultRange => {
    const end = index < ranges.length - 1 && { maxValue: max };
    return Object.assign([...values], {
      minValue: min,
      ...end,
      variable: unknown,
      result: values,
      sideEffects: effects,
    });
  });
  return { result: result as T[], sideEffects: effects };
}
