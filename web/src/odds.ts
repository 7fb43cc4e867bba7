// Asking the engine for distributions, and reading its answers.

import { seeded } from './dice.js';
import { badOption } from './error.js';
import type { OddsOptions } from './options.js';
import type { Diagnostic, Distribution, Odds, Outcome, Value } from './results.js';

/** The command line's JSON, in which an outcome's share is a count or a probability. */
interface Answer {
  inputs?: Record<string, number>;
  n?: number;
  results: (Omit<Distribution, 'outcomes'> & { outcomes: [Value, number][]; bin_width?: number })[];
}

export function checkCount(count: number): number {
  if (Number.isSafeInteger(count) && count >= 0) return count;
  throw badOption(`${String(count)} is no number of samples`);
}

export function request({ samples, seed }: OddsOptions): string {
  const { low, high } = seeded(seed);
  return JSON.stringify({ samples: samples === undefined ? null : checkCount(samples), low, high });
}

export function readOdds(json: string): Odds {
  const { answers, warnings }: { answers: Answer[]; warnings: Diagnostic[] } = JSON.parse(json);
  if (answers[0] && !answers[0].inputs) return { results: distributions(answers[0]), warnings };
  const sweep = answers.map((answer) => ({ inputs: answer.inputs ?? {}, results: distributions(answer) }));
  return { results: [], sweep, warnings };
}

function distributions({ results, n }: Answer): Distribution[] {
  const outcome = ([value, share]: [Value, number]): Outcome => {
    return n === undefined ? { value, probability: share } : { value, probability: share / n, count: share };
  };
  return results.map(({ outcomes, bin_width, ...rest }) => ({
    ...rest,
    ...(bin_width !== undefined && { binWidth: bin_width }),
    outcomes: outcomes.map(outcome),
  }));
}
