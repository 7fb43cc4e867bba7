// Macros and files that are loaded once, for many formulas.

import { Formula } from './formula.js';
import { checkSetup } from './known.js';
import type { Inputs, OddsOptions, RollOptions, Setup } from './options.js';
import type { Completion, Diagnostic, Token } from './results.js';
import type { Roll } from './roll.js';
import { Sources } from './sources.js';
import type { Engine } from './wasm/engine.js';

const MOST_REMEMBERED = 2048;
const LONGEST_REMEMBERED = 1024;

export class Session {
  readonly #sources: Sources;
  /** The formulas that have been rolled by their text. Many never come again, so one is kept from its second time. */
  readonly #met = new Map<string, Formula | null>();

  /** Loads a setup. Later changes to its objects make no difference. */
  constructor(setup: Setup = {}) {
    checkSetup(setup);
    this.#sources = new Sources(setup);
  }

  /** Every name that is defined, in the order written. */
  get names(): string[] {
    return this.#ask((engine) => engine.names());
  }

  /** What was found in loading. A definition's own warnings come with the formulas that use it. */
  get warnings(): readonly Diagnostic[] {
    return this.#sources.warnings;
  }

  /** Compiles a formula. Any `inputs` hold for every call that does not give others. */
  compile(formula: string, options: { inputs?: Inputs } = {}): Formula {
    return new Formula(this.#sources, formula, options, options.inputs);
  }

  roll(formula: string, options: RollOptions = {}): Roll {
    let known = this.#met.get(formula);
    if (known === undefined) {
      if (this.#met.size === MOST_REMEMBERED) this.#met.clear();
      if (formula?.length <= LONGEST_REMEMBERED) this.#met.set(formula, null);
      return this.once(formula, options, (it) => it.roll(options));
    }
    if (known === null) {
      known = new Formula(this.#sources, formula, options);
      this.#met.set(formula, known);
    }
    return known.roll(options);
  }

  /** Compiles every definition, used or not, and returns their warnings. */
  check(): Diagnostic[] {
    return this.#sources.read(this.#ask((engine) => engine.check()));
  }

  /** Every definition as an `.rbc` file, which this package and the Rust library both load. */
  toBytecode(): Uint8Array {
    return this.#ask((engine) => engine.bytecode());
  }

  /** What each part of a formula or a `.roll` file is, for an editor to colour. */
  highlight(text: string, kind: 'formula' | 'file' = 'formula'): Token[] {
    return JSON.parse(this.#ask((engine) => engine.highlight(text, kind === 'file')));
  }

  /** The names that an editor can offer. */
  completions(): Completion[] {
    return JSON.parse(this.#ask((engine) => engine.completions()));
  }

  /** @internal */
  once<T>(formula: string, options: OddsOptions, use: (formula: Formula) => T): T {
    return new Formula(this.#sources, formula, options).once(use);
  }

  #ask<T>(ask: (engine: Engine) => T): T {
    try {
      return ask(this.#sources.engine.get());
    } catch (thrown) {
      throw this.#sources.error(thrown);
    }
  }
}
