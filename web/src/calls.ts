// The calls that need no session of the caller's own.

import type { Formula } from './formula.js';
import { divide } from './known.js';
import type { Inputs, OddsOptions, RollOptions, SampleOptions, Setup } from './options.js';
import type { Odds } from './results.js';
import type { Roll } from './roll.js';
import { Session } from './session.js';

const MOST_SESSIONS = 64;
/** Callers tend to pass the same setup again and again. */
const sessions = new Map<string, Session>();

function sessionFor(setup: Setup | undefined): Session {
  if (setup?.files) return new Session(setup);
  const key = setup ? JSON.stringify(setup) : '';
  let session = sessions.get(key);
  if (!session) {
    session = new Session(setup);
    if (sessions.size === MOST_SESSIONS) sessions.clear();
    sessions.set(key, session);
  }
  return session;
}

/**
 * Rolls a formula once.
 * @example roll('4d6kh3 + bonus', { inputs: { bonus: 2 }, seed: 42 }).total // 18
 * @throws {RollError}
 */
export function roll(formula: string, options: Setup & RollOptions = {}): Roll {
  const [setup, rest] = divide(options);
  return sessionFor(setup).roll(formula, rest);
}

/** Compiles a formula to roll often. */
export function compile(formula: string, options: Setup & { inputs?: Inputs } = {}): Formula {
  const [setup, rest] = divide(options);
  return sessionFor(setup).compile(formula, rest);
}

/** The distribution of each of a formula's results. */
export function odds(formula: string, options: Setup & OddsOptions = {}): Odds {
  const [setup, rest] = divide(options);
  return sessionFor(setup).once(formula, rest, (it) => it.odds(rest));
}

/** Many totals at once, in a new array of this length or else in the one given. */
export function sample(
  formula: string,
  into: number | Float64Array,
  options: Setup & SampleOptions = {},
): Float64Array {
  const [setup, rest] = divide(options);
  return sessionFor(setup).once(formula, rest, (it) => it.sample(into, rest));
}
