// A formula that is compiled once and rolled often.

import { advance, type Draw, deal, drawFor, seeded } from './dice.js';
import { badOption } from './error.js';
import { Kept, Shelf } from './kept.js';
import { checkCall } from './known.js';
import { checkCount, readOdds, request } from './odds.js';
import type { Inputs, OddsOptions, RollOptions, SampleOptions, Sweep, TotalOptions } from './options.js';
import type { Charts, Diagnostic, Input, Odds } from './results.js';
import { Roll } from './roll.js';
import type { Sources } from './sources.js';
import { readTape, type Texts } from './tape.js';
import type { Job } from './wasm/engine.js';

class Compiled {
  readonly texts: Texts = new Map();

  constructor(
    readonly job: Job,
    readonly warnings: readonly Diagnostic[],
  ) {}

  weight(): number {
    return this.job.weight();
  }

  free(): void {
    this.job.free();
  }
}

/** The formula as it is compiled for callers who set these inputs, and sweep this one. */
interface Shape {
  names: string[];
  sweep: Sweep | undefined;
  compiled: Kept<Compiled>;
}

const JOBS = new Shelf(64 << 20);
const NO_OPTIONS = Object.freeze({});
const NO_VALUES: readonly number[] = [];
const NO_WARNINGS: readonly Diagnostic[] = Object.freeze([]);

export class Formula {
  readonly #sources: Sources;
  readonly #text: string;
  readonly #inputs: Inputs | undefined;
  /** The shape of the last call, which is nearly always that of the next. */
  #shape: Shape;

  /**
   * @param first The options of its first call, which decide how it is compiled.
   * @param inputs Values for every call.
   * @internal
   */
  constructor(sources: Sources, text: string, first: OddsOptions, inputs?: Inputs) {
    if (typeof text !== 'string') throw badOption('a formula is a string');
    checkCall(first);
    this.#sources = sources;
    this.#text = text;
    this.#inputs = inputs && { ...inputs };
    this.#shape = this.#compile(namesOf(first.inputs), first.sweep);
  }

  /** The names that it takes as inputs, with their defaults. */
  get inputs(): Input[] {
    return JSON.parse(this.#shape.compiled.get().job.inputs());
  }

  /** What is legal in it, but may not be what was meant. */
  get warnings(): readonly Diagnostic[] {
    return this.#shape.compiled.get().warnings;
  }

  /** Rolls it, and records every die. */
  roll(options: RollOptions = NO_OPTIONS): Roll {
    const values = this.#fit(options, options.sweep);
    const draw = drawFor(options);
    const shape = this.#shape;
    try {
      const { job, texts, warnings } = ready(shape, values);
      deal(draw);
      try {
        const trace = readTape(job.roll(draw.source, draw.low, draw.high), texts);
        return new Roll(trace, warnings, draw, () => markdown(shape, values, draw));
      } finally {
        advance(options.generator);
      }
    } catch (thrown) {
      throw this.#sources.error(thrown);
    }
  }

  /** Rolls it for its first result alone, which is quicker. The dice are those that `roll` would draw. */
  total(options: TotalOptions = NO_OPTIONS): number {
    const values = this.#fit(options, undefined);
    const draw = drawFor(options);
    try {
      const { job } = ready(this.#shape, values);
      deal(draw);
      const total = job.total(draw.source, draw.low, draw.high);
      advance(options.generator);
      if (!Number.isNaN(total)) return total;
      deal(draw);
      return job.fault(draw.source, draw.low, draw.high);
    } catch (thrown) {
      throw this.#sources.error(thrown);
    }
  }

  /** Many totals at once, in a new array of this length or else in the one given. */
  sample(into: number | Float64Array, options: SampleOptions = NO_OPTIONS): Float64Array {
    const { low, high } = seeded(options.seed);
    const count = into instanceof Float64Array ? into.length : checkCount(into);
    const samples = this.#ask({ ...options, sweep: undefined }, (job) => job.sample(count, low, high));
    if (typeof into === 'number') return samples;
    into.set(samples);
    return into;
  }

  /** The distribution of each result. */
  odds(options: OddsOptions = NO_OPTIONS): Odds {
    const odds = readOdds(this.#ask(options, (job) => job.odds(request(options))));
    return { ...odds, warnings: odds.warnings.map(this.#sources.place) };
  }

  /** The same, ready to draw or to save as SVG. */
  charts(options: OddsOptions = NO_OPTIONS): Charts {
    const charts: Charts = JSON.parse(this.#ask(options, (job) => job.charts(request(options))));
    return { ...charts, warnings: charts.warnings.map(this.#sources.place) };
  }

  /** The same, as a table that a spreadsheet opens safely. */
  csv(options: OddsOptions = NO_OPTIONS): string {
    return this.#ask(options, (job) => job.csv(request(options)));
  }

  /**
   * Makes one use of it, and then gives its room to formulas that will be used again.
   * @internal
   */
  once<T>(use: (formula: Formula) => T): T {
    try {
      return use(this);
    } finally {
      this.#shape.compiled.free();
    }
  }

  #ask<T>(options: OddsOptions, ask: (job: Job) => T): T {
    const values = this.#fit(options, options.sweep);
    try {
      return ask(ready(this.#shape, values).job);
    } catch (thrown) {
      throw this.#sources.error(thrown);
    }
  }

  /** Takes the shape that a call needs, and returns the values for it. */
  #fit(options: SampleOptions, sweep: Sweep | undefined): readonly number[] {
    if (options !== NO_OPTIONS) checkCall(options);
    const given = options.inputs;
    const inputs = given && this.#inputs ? { ...this.#inputs, ...given } : (given ?? this.#inputs);
    const shape = this.#shape;
    if (!inputs && !sweep && !shape.sweep && shape.names.length === 0) return NO_VALUES;
    const values: number[] = [];
    let fits =
      sweep?.name === shape.sweep?.name && sweep?.from === shape.sweep?.from && sweep?.to === shape.sweep?.to;
    for (const name in inputs) {
      const value = inputs[name];
      if (value === undefined) continue;
      if (typeof value !== 'number' && typeof value !== 'boolean') {
        throw badOption(`the input ${JSON.stringify(name)} is not a number; dice belong in \`macros\``);
      }
      fits &&= shape.names[values.length] === name;
      values.push(Number(value));
    }
    if (!fits || values.length !== shape.names.length) {
      this.#shape = this.#compile(namesOf(inputs), sweep);
      shape.compiled.free();
    }
    return values;
  }

  #compile(names: string[], sweep: Sweep | undefined): Shape {
    const wanted = names.length > 0 || sweep ? JSON.stringify({ inputs: names, sweep }) : undefined;
    const compiled = new Kept(JOBS, (): Compiled => {
      try {
        const job = this.#sources.engine.get().prepare(this.#text, wanted);
        const found = job.warnings();
        return new Compiled(job, found ? this.#sources.read(found) : NO_WARNINGS);
      } catch (thrown) {
        throw this.#sources.error(thrown);
      }
    });
    compiled.get();
    return { names, sweep: sweep && { ...sweep }, compiled };
  }
}

function namesOf(inputs: Inputs | undefined): string[] {
  const names: string[] = [];
  for (const name in inputs) if (inputs[name] !== undefined) names.push(name);
  return names;
}

function ready(shape: Shape, values: readonly number[]): Compiled {
  const compiled = shape.compiled.get();
  for (let index = 0; index < values.length; index++) compiled.job.set(index, values[index] as number);
  return compiled;
}

/** Writing a reply takes longer than a roll, so it waits until it is read, and the roll is then made again. */
function markdown(shape: Shape, values: readonly number[], draw: Draw): string {
  const { job } = ready(shape, values);
  deal(draw);
  return job.markdown(draw.source, draw.low, draw.high);
}
