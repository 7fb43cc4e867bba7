// What is stored in the browser, and exported. Every version must go on being read.

import * as v from 'valibot';
import { DIALECTS } from '../../src/options.ts';

const Numbers = v.record(v.string(), v.pipe(v.number(), v.finite()));
const Value = v.union([v.number(), v.boolean(), v.string()]);

export const Sheet = v.object({
  id: v.string(),
  name: v.string(),
  dialect: v.picklist(DIALECTS),
  /** The text of a `.roll` file. */
  macros: v.string(),
  /** The bytes of each dropped file, in Base64. */
  files: v.record(v.string(), v.pipe(v.string(), v.check(isBase64))),
  values: Numbers,
  /** What effects have put in place of macros. */
  overrides: Numbers,
});

const Die = v.object({ value: Value, sides: v.optional(v.number()), flags: v.array(v.string()) });

const Entry = v.object({
  time: v.number(),
  sheet: v.string(),
  formula: v.string(),
  outcome: v.string(),
  dice: v.array(Die),
  markdown: v.string(),
});

const Version1 = v.object({
  format: v.literal('rollvm-page'),
  version: v.literal(1),
  sheets: v.tupleWithRest([Sheet], Sheet),
  current: v.string(),
  /** The latest comes first. */
  history: v.array(Entry),
  theme: v.picklist(['system', 'light', 'dark']),
});

export type Sheet = v.InferOutput<typeof Sheet>;
export type StoredDie = v.InferOutput<typeof Die>;
export type Entry = v.InferOutput<typeof Entry>;
export type Store = v.InferOutput<typeof Version1>;

function isBase64(text: string): boolean {
  return text.length % 4 === 0 && /^[\w+/]*={0,2}$/.test(text) && !text.includes('_');
}

export function newSheet(name: string, contents: Partial<Sheet> = {}): Sheet {
  const id = crypto.getRandomValues(new Uint32Array(2)).join('-');
  return { name, dialect: 'standard', macros: '', files: {}, values: {}, overrides: {}, ...contents, id };
}

export function newStore(sheet: Sheet): Store {
  return {
    format: 'rollvm-page',
    version: 1,
    sheets: [sheet],
    current: sheet.id,
    history: [],
    theme: 'system',
  };
}

/** The store that some text holds, or else why it holds none. */
export function readStore(text: string): Store | 'foreign' | 'newer' | 'damaged' {
  const data = parseJson(text);
  if (!v.is(v.object({ format: v.literal('rollvm-page') }), data))
    return /^\W*format\W+rollvm-page/.test(text) ? 'damaged' : 'foreign';
  if (v.is(v.object({ version: v.pipe(v.number(), v.minValue(2)) }), data)) return 'newer';
  const read = v.safeParse(Version1, data);
  return read.success ? read.output : 'damaged';
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
