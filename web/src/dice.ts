// Where a roll's dice come from: a seed, a generator, given faces, or the platform.

import { memoryBytes, started } from './engine.js';
import { badOption, fromEngine } from './error.js';
import { checkState, giveFaces, Source, stateAddress, stateOf } from './wasm/engine.js';

/** A whole number below 2⁶⁴, perhaps as its digits. */
export type Seed = number | bigint | string;

/** Give at most one of `seed`, `generator` and `faces`. With none, the platform supplies a seed. */
export interface DiceOptions {
  seed?: Seed;
  generator?: DiceGenerator;
  /** The faces that were thrown at the table, in the order drawn. */
  faces?: readonly (number | string)[];
}

/**
 * All that it takes to make one roll's dice, as often as need be.
 * @internal
 */
export interface Draw {
  source: Source;
  /** The halves of a seed. */
  low: number;
  high: number;
  state?: Uint8Array;
  faces?: string[];
}

const STATE_BYTES = 32;
const HALF = 2 ** 32;

/** Asking the platform takes far longer than a roll, so it is asked for many seeds at once. */
const entropy = new Uint32Array(2048);
let used = entropy.length;

/** @internal */
export function seeded(seed: Seed | undefined): Draw {
  if (seed === undefined) {
    if (used === entropy.length) {
      crypto.getRandomValues(entropy);
      used = 0;
    }
    return { source: Source.Seed, low: entropy[used++] as number, high: entropy[used++] as number };
  }
  if (typeof seed === 'number' && Number.isSafeInteger(seed) && seed >= 0) {
    return { source: Source.Seed, low: seed % HALF, high: Math.floor(seed / HALF) };
  }
  const whole = typeof seed === 'string' && /^\d{1,20}$/.test(seed) ? BigInt(seed) : seed;
  if (typeof whole !== 'bigint' || BigInt.asUintN(64, whole) !== whole) {
    throw badOption('a seed is a whole number from 0 to 2⁶⁴ − 1, and above 2⁵³ a bigint or its digits');
  }
  return { source: Source.Seed, low: Number(whole % BigInt(HALF)), high: Number(whole / BigInt(HALF)) };
}

/** @internal */
export function seedOf({ source, low, high }: Draw): string | undefined {
  return source === Source.Seed ? String(BigInt(high) * BigInt(HALF) + BigInt(low)) : undefined;
}

/** Each generator's state. A roll replaces the array, and never writes into it. */
const states = new WeakMap<DiceGenerator, Uint8Array>();

/** A stream of dice that goes on from roll to roll, and can be saved with a game. */
export class DiceGenerator {
  /** Its rolls are those of `rollvm roll --seed`, and of the Rust library, in every release. */
  constructor(seed?: Seed) {
    started();
    const { low, high } = seeded(seed);
    states.set(this, stateOf(low, high));
  }

  /** A generator that carries on from what `save` gave, or from a state that Rust saved. */
  static restore(state: ArrayLike<number>): DiceGenerator {
    const [generator, bytes] = [new DiceGenerator(0), Uint8Array.from(state)];
    if (bytes.some((byte, at) => byte !== state[at]))
      throw badOption("a generator's state is a list of bytes");
    try {
      checkState(bytes);
    } catch (thrown) {
      throw fromEngine(thrown);
    }
    states.set(generator, bytes);
    return generator;
  }

  /** Its state as 32 bytes, in a plain array so that it can go into JSON. */
  save(): number[] {
    return Array.from(states.get(this) ?? []);
  }
}

/** @internal */
export function drawFor({ seed, generator, faces }: DiceOptions): Draw {
  if (generator === undefined && faces === undefined) return seeded(seed);
  if (seed !== undefined || (generator && faces))
    throw badOption('give only one of `seed`, `generator` and `faces`');
  if (faces) return { source: Source.Faces, low: 0, high: 0, faces: faces.map(String) };
  const state = generator && states.get(generator);
  if (!state) throw badOption('`generator` is not a DiceGenerator');
  return { source: Source.State, low: 0, high: 0, state };
}

/**
 * Readies the engine to make these dice.
 * @internal
 */
export function deal({ state, faces }: Draw): void {
  if (state) {
    const address = stateAddress();
    memoryBytes().set(state, address);
  } else if (faces) {
    giveFaces(faces);
  }
}

/** Moves a generator on past the roll that has just been made with it. */
export function advance(generator: DiceGenerator | undefined): void {
  if (!generator) return;
  const address = stateAddress();
  states.set(generator, memoryBytes().slice(address, address + STATE_BYTES));
}
