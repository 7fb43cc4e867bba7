// Faults, from the engine and from options that it could never be given.

import type { Diagnostic, Rewrite, Span } from './results.js';

/** A fault in compiling or rolling. Its own fields are those of the first of its `errors`. */
export class RollError extends Error implements Diagnostic {
  override readonly name = 'RollError';
  declare readonly code: string;
  declare readonly help?: string;
  declare readonly span?: Span;
  declare readonly macro?: string;
  declare readonly file?: string;
  declare readonly line?: number;
  declare readonly rewrites: Rewrite[];

  constructor(
    readonly errors: [Diagnostic, ...Diagnostic[]],
    readonly warnings: Diagnostic[] = [],
  ) {
    const { message, ...rest } = errors[0];
    super(message);
    Object.assign(this, rest);
  }
}

export function fault(code: string, message: string, help?: string): RollError {
  return new RollError([{ code, message, ...(help && { help }), rewrites: [] }]);
}

export function badOption(said: string): RollError {
  return fault('bad-option', `an option is wrong: ${said}`);
}

/** The engine throws its faults as JSON. Anything else is passed on as it is. */
export function fromEngine(thrown: unknown, place = (found: Diagnostic) => found): unknown {
  if (typeof thrown !== 'string') return thrown;
  const { errors, warnings }: Pick<RollError, 'errors' | 'warnings'> = JSON.parse(thrown);
  const [first, ...rest] = errors;
  return new RollError([place(first), ...rest.map(place)], warnings.map(place));
}
