// What callers pass in.

import type { DiceOptions, Seed } from './dice.js';

/** Which reading of the formula language to use. */
export type Dialect = (typeof DIALECTS)[number];

/** The name of every dialect. */
export const DIALECTS = ['standard', 'roll-a-d6', 'avrae', 'foundry', 'roll20'] as const;

/** How much a formula may ask for. Every limit is on by default. */
export interface Limits {
  /** Bytes in one formula. Default: 256 KiB. */
  formulaBytes: number;
  /** Bytes in one file. Default: 4 MiB. */
  fileBytes: number;
  /** Brackets inside one another. Default, and most: 256. */
  nesting: number;
  /** Macros in progress at once. Default: 1,024. */
  callDepth: number;
  /** Dice in one roll. Default: 1,000,000. */
  dice: number;
  /** Sides of one die. Default: 2³² − 1. */
  sides: number;
  /** Instructions in one roll. Default: 10,000,000. */
  steps: number;
  /** Bytes of all the texts that a roll or a simulation joins. Default: 64 MiB. */
  memoryBytes: number;
  /** Bytes in one joined text. Default: 64 KiB. */
  textBytes: number;
  /** Work for exact odds. Default: 3,000,000,000. */
  oddsSteps: number;
  /** Distinct outcomes in a simulation before they are binned. Default: 1,000,000. */
  outcomes: number;
}

/** Formulas by name, or the text of a `.roll` file. */
export type Macros = Readonly<Record<string, string | number>> | string;

/** What formulas are compiled against. */
export interface Setup {
  macros?: Macros;
  /** Macros that formulas reach as `name@collection`. */
  collections?: Readonly<Record<string, Macros>>;
  /** Formula, table and `.rbc` files by path. They can import only one another. */
  files?: Readonly<Record<string, string | Uint8Array | ArrayBuffer>>;
  /** Numbers that take the place of macros, as effects on those macros do. */
  overrides?: Readonly<Record<string, number>>;
  dialect?: Dialect;
  /** The encoding of files that are not UTF-8, such as `windows-1252`. Without it, that is guessed. */
  encoding?: string;
  /** Changes to the default limits, or `strangers` for tight ones that suit a public bot. */
  limits?: Partial<Limits> | 'strangers';
  /** Reads each formula as a chat message, such as `/r 1d20+5 stealth`. */
  chat?: boolean;
}

/** Values by name. Any that a formula has no use for are ignored. */
export type Inputs = Readonly<Record<string, number | boolean | undefined>>;

/** An input that goes through each whole value of a range, both ends included. */
export interface Sweep {
  name: string;
  from: number;
  to: number;
}

export interface TotalOptions extends DiceOptions {
  inputs?: Inputs;
}

export interface RollOptions extends TotalOptions {
  sweep?: Sweep;
}

export interface SampleOptions {
  inputs?: Inputs;
  seed?: Seed;
}

export interface OddsOptions extends SampleOptions {
  sweep?: Sweep;
  /** Rolls this many times, in place of working the odds out exactly. */
  samples?: number;
}
