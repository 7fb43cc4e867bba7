// One roll, as callers see it.

import { type Draw, seedOf } from './dice.js';
import type { Diagnostic, Die, Range, Result, Value } from './results.js';
import type { Trace } from './tape.js';

/** A roll as plain data, to store or to post to another thread. */
export type RollData = Omit<Roll, 'toJSON'>;

export class Roll {
  /** The first result, with a comparison as 1 or 0. It is NaN for text, and with an unknown. */
  readonly total: number;
  /** The first result as it is. With an unknown there is none. */
  readonly value: Value | undefined;
  readonly results: Result[];
  /** Every die, dropped ones included. */
  readonly dice: Die[];
  /** The last value of each name that the roll wrote, to pass as inputs to the next. */
  readonly effects: Record<string, number>;
  /** The input that was swept. Its `ranges` then stand in for results, dice and effects. */
  readonly unknown: string | undefined;
  readonly ranges: Range[];
  readonly warnings: readonly Diagnostic[];
  readonly #draw: Draw;
  #markdown: string | (() => string);

  /** @internal */
  constructor(trace: Trace, warnings: readonly Diagnostic[], draw: Draw, markdown: () => string) {
    const value = trace.results[0]?.value;
    this.total = typeof value === 'string' ? Number.NaN : Number(value);
    this.value = value;
    this.results = trace.results;
    this.dice = trace.dice;
    this.effects = trace.effects;
    this.unknown = trace.unknown;
    this.ranges = trace.ranges;
    this.warnings = warnings;
    this.#draw = draw;
    this.#markdown = markdown;
  }

  /** A reply for a chat, of at most 2,000 characters, in which users' text stays text. */
  get markdown(): string {
    if (typeof this.#markdown !== 'string') this.#markdown = this.#markdown();
    return this.#markdown;
  }

  /** The seed that makes this roll again, unless its dice came from a generator or were given. */
  get seed(): string | undefined {
    return seedOf(this.#draw);
  }

  toJSON(): RollData {
    return { ...this, markdown: this.markdown, seed: this.seed };
  }
}
