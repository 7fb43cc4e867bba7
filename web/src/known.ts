// The names of options. JavaScript would pass over a misspelt one, and roll something else.

import { badOption } from './error.js';
import type { OddsOptions, RollOptions, Setup } from './options.js';

const SETUP: Record<keyof Setup, true> = {
  macros: true,
  collections: true,
  files: true,
  overrides: true,
  dialect: true,
  encoding: true,
  limits: true,
  chat: true,
};
const CALL: Record<keyof RollOptions | keyof OddsOptions, true> = {
  inputs: true,
  seed: true,
  generator: true,
  faces: true,
  sweep: true,
  samples: true,
};

/** Divides the options of a call that has no session into its setup, if it has any, and the rest. */
export function divide<T>(options: Setup & T): [Setup | undefined, T] {
  checkIsObject(options);
  let setup: Record<string, unknown> | undefined;
  const rest: Record<string, unknown> = {};
  for (const name in options) {
    const value = options[name as keyof Setup];
    if (Object.hasOwn(CALL, name)) rest[name] = value;
    else if (!Object.hasOwn(SETUP, name)) throw unknown(name, { ...CALL, ...SETUP });
    else if (value !== undefined) setup = { ...setup, [name]: value };
  }
  return [setup, rest as T];
}

export function checkSetup(setup: Setup): void {
  checkIsObject(setup);
  for (const name in setup) if (!Object.hasOwn(SETUP, name)) throw unknown(name, SETUP);
}

export function checkCall(options: object): void {
  checkIsObject(options);
  for (const name in options) if (CALL[name as keyof typeof CALL] !== true) throw unknown(name, CALL);
}

function checkIsObject(options: unknown): void {
  if (typeof options !== 'object' || options === null) throw badOption('the options are an object');
}

function unknown(name: string, known: object): Error {
  return badOption(`${JSON.stringify(name)} is not among ${Object.keys(known).join(', ')}`);
}
