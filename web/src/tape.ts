// Reads a roll from the engine's memory, in the order that `wasm/src/tape.rs` wrote it.

import { memoryBytes, memoryDoubles } from './engine.js';
import type { Die, Flag, Pool, Range, Result, Value } from './results.js';
import { flagNames } from './wasm/engine.js';

export interface Trace {
  results: Result[];
  /** Every die of every pool, in the order rolled. */
  dice: Die[];
  effects: Record<string, number>;
  unknown: string | undefined;
  ranges: Range[];
}

/** A program's own texts by address, which is good for as long as the program lasts. */
export type Texts = Map<number, { length: number; text: string }>;

const NONE: readonly never[] = Object.freeze([]);
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
/** The names for each set of bits that has been met. */
const flagLists: (readonly Flag[])[] = [NONE];

let names: Flag[] | undefined;
let tape: Float64Array = new Float64Array();
let at = 0;

const next = (): number => tape[at++] as number;
const decode = (address: number, length: number): string =>
  decoder.decode(memoryBytes().subarray(address, address + length));

export function readTape(address: number, texts: Texts): Trace {
  names ??= flagNames() as Flag[];
  tape = memoryDoubles();
  at = address / Float64Array.BYTES_PER_ELEMENT;
  const trace: Trace = { results: [], dice: [], effects: {}, unknown: name(texts), ranges: [] };
  if (trace.unknown === undefined) {
    for (let left = next(); left > 0; left--) trace.results.push(result(texts, trace.dice));
    trace.effects = named(texts);
  } else {
    trace.ranges = list(() => ({ min: next(), max: next(), values: list(value), effects: named(texts) }));
  }
  return trace;
}

function result(texts: Texts, dice: Die[]): Result {
  const read: Result = {
    value: value(),
    clause: name(texts) ?? '',
    labels: named(texts),
    pools: [],
    groups: [],
  };
  for (let left = next(); left > 0; left--) {
    const isGroup = next() === 1;
    const pool: Pool = {
      notation: name(texts) ?? '',
      total: value(),
      dice: list(die),
      macro: name(texts),
      label: name(texts),
    };
    (isGroup ? read.groups : read.pools).push(pool);
    if (!isGroup) for (const die of pool.dice) dice.push(die);
  }
  return read;
}

function die(): Die {
  return {
    value: value(),
    flags: flags(next()),
    sides: next() || undefined,
    chain: numbers(),
    replaced: numbers(),
  };
}

function flags(bits: number): readonly Flag[] {
  flagLists[bits] ??= Object.freeze((names ?? []).filter((_, bit) => bits & (1 << bit)));
  return flagLists[bits];
}

function numbers(): readonly number[] {
  if (tape[at] !== 0) return list(next);
  at++;
  return NONE;
}

function named(texts: Texts): Record<string, number> {
  if (tape[at] !== 0) return Object.fromEntries(list(() => [name(texts) ?? '', next()]));
  at++;
  return {};
}

function value(): Value {
  const tag = next();
  const number = next();
  if (tag === 0) return number;
  // Joined text lies in space that the next roll reuses, so it is never remembered.
  return tag === 1 ? number === 1 : decode(number, next());
}

function name(texts: Texts): string | undefined {
  const address = next();
  const length = next();
  if (length < 0) return undefined;
  const known = texts.get(address);
  if (known?.length === length) return known.text;
  const text = decode(address, length);
  texts.set(address, { length, text });
  return text;
}

function list<T>(read: () => T): T[] {
  const items: T[] = [];
  for (let left = next(); left > 0; left--) items.push(read());
  return items;
}
