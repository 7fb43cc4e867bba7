// A session's setup, as the files and settings that the engine takes.

import { started } from './engine.js';
import { badOption, fromEngine } from './error.js';
import { Kept, Shelf } from './kept.js';
import type { Limits, Macros, Setup } from './options.js';
import type { Diagnostic } from './results.js';
import { Engine, limitsForStrangers } from './wasm/engine.js';

interface File {
  path: string;
  bytes: Uint8Array;
  collection?: string | undefined;
}

const ENGINES = new Shelf(128 << 20);
const encoder = new TextEncoder();

/** A copy of a setup, from which an engine can be made at any time. */
export class Sources {
  readonly engine: Kept<Engine>;
  /** From loading the files. */
  warnings: Diagnostic[] = [];
  readonly #files: File[] = [];
  /** The lines of each file that was written from an object of macros. */
  readonly #objects = new Map<string, { names: string[]; lines: string[] }>();

  constructor({
    macros,
    collections = {},
    files = {},
    overrides = {},
    dialect,
    encoding,
    limits = {},
    chat = false,
  }: Setup) {
    started();
    for (const [path, content] of Object.entries(files))
      this.#files.push({ path, bytes: copy(path, content) });
    if (macros !== undefined) this.#add(macros);
    for (const [name, macros] of Object.entries(collections)) this.#add(macros, name);
    const settings = JSON.stringify({ dialect, encoding, chat, limits: forEngine(limits) });
    const replaced = Object.entries(overrides);
    this.engine = new Kept(ENGINES, () => this.#load(settings, replaced));
    this.engine.get();
  }

  #add(macros: Macros, collection?: string): void {
    const stem = collection === undefined ? 'macros' : `macros@${collection}`;
    if (typeof macros === 'string') {
      this.#files.push({ path: `${stem}.roll`, bytes: encoder.encode(macros), collection });
      return;
    }
    // With a macro on each line, a diagnostic's line says which it is about.
    const entries = Object.entries(macros);
    const members = entries.map(([name, formula]) => `${JSON.stringify(name)}:${JSON.stringify(formula)}`);
    const text = `{${members.join(',\n')}}`;
    this.#objects.set(`${stem}.json`, { names: entries.map(([name]) => name), lines: text.split('\n') });
    this.#files.push({ path: `${stem}.json`, bytes: encoder.encode(text), collection });
  }

  #load(settings: string, overrides: [string, number][]): Engine {
    let engine: Engine | undefined;
    try {
      engine = new Engine(settings);
      for (const { path, bytes } of this.#files) engine.offer(path, bytes);
      this.warnings = [];
      for (const { path, collection } of this.#files)
        this.warnings.push(...this.read(engine.load(path, collection)));
      for (const [name, value] of overrides) engine.replace(name, value);
      return engine;
    } catch (thrown) {
      engine?.free();
      throw this.error(thrown);
    }
  }

  read(diagnostics: string): Diagnostic[] {
    return (JSON.parse(diagnostics) as Diagnostic[]).map(this.place);
  }

  error(thrown: unknown): unknown {
    return fromEngine(thrown, this.place);
  }

  /** Points a diagnostic at the macro that the caller wrote, and not at the JSON made of it. */
  readonly place = (found: Diagnostic): Diagnostic => {
    const { file = '', line = 0, span, ...rest } = found;
    const { names = [], lines = [] } = this.#objects.get(file) ?? {};
    const [macro, written] = [names[line - 1], lines[line - 1]];
    if (macro === undefined || written === undefined || !span) return found;
    const before = lines.slice(0, line - 1).reduce((length, it) => length + it.length + 1, 0);
    const start = written.indexOf(':', JSON.stringify(macro).length + (line === 1 ? 1 : 0)) + 2;
    if (written[start - 1] !== '"' || span[0] - before < start) return { ...rest, macro };
    const index = (at: number): number =>
      written.slice(start, at - before).replace(/\\u.{4}|\\./g, '_').length;
    return { ...rest, macro, span: [index(span[0]), index(span[1])] };
  };
}

function copy(path: string, content: string | Uint8Array | ArrayBuffer): Uint8Array {
  if (typeof content === 'string') return encoder.encode(content);
  if (content instanceof ArrayBuffer) return new Uint8Array(content.slice(0));
  if (ArrayBuffer.isView(content)) return new Uint8Array(content);
  throw badOption(`the file ${JSON.stringify(path)} is neither text nor bytes`);
}

function forEngine(limits: Partial<Limits> | 'strangers'): unknown {
  if (limits === 'strangers') return JSON.parse(limitsForStrangers());
  if (typeof limits !== 'object') throw badOption('`limits` is an object, or `strangers`');
  const snake = (name: string): string => name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  return Object.fromEntries(Object.entries(limits).map(([name, most]) => [snake(name), most]));
}
