// What the engine makes of the formula and the sheet, kept up to date as they change.

import { effect, signal } from '@preact/signals';
import type { Input } from '../../src/index.ts';
import { formula } from '../store/store.ts';
import { contents, quick } from './client.ts';
import type { Findings, Outline } from './worker.ts';

/** Findings, with the text whose spans they count. */
export interface Checked {
  text: string;
  findings: Findings;
}

/** Long enough that a formula is not faulted for being half typed. */
const PAUSE_MS = 250;

export const checked = signal<Checked>({ text: '', findings: [] });
/** Those of the last formula that compiled, so that fields do not flicker. */
export const inputs = signal<Input[]>([]);
export const outline = signal<Outline & Checked>({
  text: '',
  findings: [],
  buttons: [],
  more: 0,
  fields: [],
  completions: [],
});

/** Runs some work after a pause, and again whenever the signals that `read` reads have changed. */
export function afterPause<T>(
  pause: number,
  read: () => T,
  work: (read: T, isCurrent: () => boolean) => Promise<void>,
): void {
  effect(() => {
    let isCurrent = true;
    const timer = setTimeout(work, pause, read(), () => isCurrent);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  });
}

afterPause(
  PAUSE_MS,
  () => ({ text: formula.value, about: contents.value }),
  async ({ text, about }, isCurrent) => {
    const found = text.trim()
      ? await quick.ask(about, (api) => api.inspect(text))
      : { findings: [], inputs: [] };
    if (!found || !isCurrent()) return;
    checked.value = { text, findings: found.findings };
    if (found.inputs) inputs.value = found.inputs;
  },
);

afterPause(
  PAUSE_MS,
  () => contents.value,
  async (about, isCurrent) => {
    const found = await quick.ask(about, (api) => api.outline());
    if (found && isCurrent()) outline.value = { ...found, text: about.macros };
  },
);
