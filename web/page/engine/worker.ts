// The engine, off the page's thread. Only this file calls the package.

import { expose } from 'comlink';
import {
  type Charts,
  type Completion,
  type Diagnostic,
  type Formula,
  type Input,
  init,
  type OddsOptions,
  type RollData,
  RollError,
  Session,
  type Sweep,
  type Token,
} from '../../src/index.ts';
import { fromBase64 } from '../store/base64.ts';
import type { Sheet } from '../store/format.ts';

export type Contents = Pick<Sheet, 'macros' | 'files' | 'overrides' | 'dialect'>;
export type Answer<T> = { value: T; faults?: never } | { value?: never; faults: Diagnostic[] };
/** Whether each is an error. */
export type Findings = (Diagnostic & { isError: boolean })[];

export interface Outline {
  findings: Findings;
  buttons: string[];
  /** How many more names there are. */
  more: number;
  fields: Input[];
  completions: Completion[];
}

export interface Question {
  formula: string;
  values: Sheet['values'];
  sweep: Sweep | undefined;
  /** Whether exact odds may take a long time. */
  isPatient: boolean;
}

/** Odds, with the options that give the very same ones again. */
export type Found = Charts & { options: OddsOptions };

const MOST_BUTTONS = 300;
const LIMITS = { dice: 10_000, steps: 2_000_000, memoryBytes: 16 << 20, outcomes: 100_000 };
const [QUICK_STEPS, PATIENT_STEPS] = [300e6, 30e9];
const SAMPLING_MS = 1500;
const [FEWEST_SAMPLES, MOST_SAMPLES] = [100, 1e6];

let contents: Contents = { macros: '', files: {}, overrides: {}, dialect: 'standard' };
let sessions = new Map<number, Answer<Session>>();
let bare: Session | undefined;

function attempt<T>(work: () => T): Answer<T> {
  try {
    return { value: work() };
  } catch (thrown) {
    if (thrown instanceof RollError) return { faults: thrown.errors };
    throw thrown;
  }
}

function using<T>(work: (session: Session) => T, oddsSteps = QUICK_STEPS): Answer<T> {
  let opened = sessions.get(oddsSteps);
  if (!opened) {
    const files = Object.fromEntries(
      Object.entries(contents.files).map(([path, it]) => [path, fromBase64(it)]),
    );
    const macros = contents.macros.trim() ? contents.macros : undefined;
    opened = attempt(() => new Session({ ...contents, macros, files, limits: { ...LIMITS, oddsSteps } }));
    sessions.set(oddsSteps, opened);
  }
  const { value, faults } = opened;
  return faults ? { faults } : attempt(() => work(value));
}

/** A sheet has values for all its formulas, and another's `x` may be this one's macro. */
function own(formula: Formula, values: Sheet['values']): Sheet['values'] {
  const names = new Set(formula.inputs.map(({ name }) => name));
  return Object.fromEntries(Object.entries(values).filter(([name]) => names.has(name)));
}

function findings({ value, faults }: Answer<readonly Diagnostic[]>): Findings {
  return (faults ?? value).map((found) => ({ ...found, isError: faults !== undefined }));
}

function sampled(formula: Formula, options: OddsOptions): Found {
  const [seed] = crypto.getRandomValues(new Uint32Array(1));
  for (let samples = FEWEST_SAMPLES; ; samples *= 10) {
    const [start, tried] = [performance.now(), { ...options, samples, seed }];
    const charts = formula.charts(tried);
    if (samples >= MOST_SAMPLES || 5 * (performance.now() - start) > SAMPLING_MS)
      return { ...charts, options: tried };
  }
}

const api = {
  start: (module: WebAssembly.Module): Promise<void> => init(module),

  open(opened: Contents): void {
    [contents, sessions, bare] = [opened, new Map(), undefined];
  },

  /** The faults that keep the sheet from being used at all. */
  faults: (): Diagnostic[] => using(() => undefined).faults ?? [],

  outline(): Outline {
    const names = using((session) => session.names).value ?? [];
    const outline: Outline = {
      findings: findings(using((session) => [...session.warnings, ...session.check()])),
      buttons: [],
      more: Math.max(0, names.length - MOST_BUTTONS),
      fields: [],
      completions: using((session) => session.completions()).value ?? [],
    };
    for (const name of names.slice(0, MOST_BUTTONS)) {
      const inputs = using((session) => session.compile(name).inputs).value;
      const field = inputs?.find((input) => input.name === name);
      if (field) outline.fields.push(field);
      else if (inputs) outline.buttons.push(name);
    }
    return outline;
  },

  inspect(text: string): { findings: Findings; inputs: Input[] | undefined } {
    const { value, faults } = using((session) => session.compile(text));
    return { findings: findings(faults ? { faults } : { value: value.warnings }), inputs: value?.inputs };
  },

  highlight(text: string, kind: 'formula' | 'file'): Token[] {
    bare ??= new Session({ dialect: contents.dialect });
    return bare.highlight(text, kind);
  },

  /** A roll, with its effects divided into those on inputs and those on the sheet's macros. */
  roll: (
    text: string,
    values: Sheet['values'],
  ): Answer<{ roll: RollData } & Pick<Sheet, 'values' | 'overrides'>> =>
    using((session) => {
      const formula = session.compile(text);
      const roll = formula.roll({ inputs: own(formula, values) }).toJSON();
      const [onInputs, effects] = [own(formula, roll.effects), Object.entries(roll.effects)];
      const onMacros = effects.filter(
        ([name]) => !Object.hasOwn(onInputs, name) && session.names.includes(name),
      );
      return { roll, values: onInputs, overrides: Object.fromEntries(onMacros) };
    }),

  odds: ({ formula: text, values, sweep, isPatient }: Question): Answer<Found> =>
    using(
      (session) => {
        const formula = session.compile(text);
        const options = { inputs: own(formula, values), sweep };
        try {
          return { ...formula.charts(options), options };
        } catch (thrown) {
          if (thrown instanceof RollError && thrown.code === 'odds-too-costly')
            return sampled(formula, options);
          throw thrown;
        }
      },
      isPatient ? PATIENT_STEPS : QUICK_STEPS,
    ),

  csv: ({ formula, isPatient }: Question, options: OddsOptions): Answer<string> =>
    using((session) => session.compile(formula).csv(options), isPatient ? PATIENT_STEPS : QUICK_STEPS),
};

export type Api = typeof api;
expose(api);
