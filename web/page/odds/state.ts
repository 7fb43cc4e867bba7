// The odds of whatever is typed. A newer question cancels the one being worked on.

import { computed, effect, signal } from '@preact/signals';
import type { Diagnostic, Sweep } from '../../src/index.ts';
import { contents, Engine } from '../engine/client.ts';
import { afterPause, inputs } from '../engine/findings.ts';
import type { Contents, Found, Question } from '../engine/worker.ts';
import { download, say } from '../parts/browser.ts';
import { formula, sheet } from '../store/store.ts';

const PAUSE_MS = 120;

const engine = new Engine();
const values = computed(() => sheet.value.values);
const isPatient = signal(false);
const tries = signal(0);

export const wantedSweep = signal<Sweep | undefined>(undefined);
export const sweep = computed(() =>
  inputs.value.some(({ name }) => name === wantedSweep.value?.name) ? wantedSweep.value : undefined,
);
export const status = signal<'empty' | 'working' | 'done' | 'cancelled' | Diagnostic>('working');
/** The last odds that were found. They are those of the formula only while the status is `done`. */
export const shown = signal<{ found: Found; question: Question; about: Contents } | undefined>(undefined);

effect(() => {
  void formula.value;
  isPatient.value = false;
});

afterPause(
  PAUSE_MS,
  () => {
    void tries.value;
    status.value = formula.value.trim() ? 'working' : 'empty';
    return {
      about: contents.value,
      question: {
        formula: formula.value,
        values: values.value,
        sweep: sweep.value,
        isPatient: isPatient.value,
      },
    };
  },
  async ({ about, question }, isCurrent) => {
    engine.cancel();
    if (!question.formula.trim()) return;
    const answer = await engine.ask(about, (api) => api.odds(question));
    if (!isCurrent()) return;
    if (answer?.value) shown.value = { found: answer.value, question, about };
    status.value = answer ? (answer.faults?.[0] ?? 'done') : 'cancelled';
  },
);

export const cancel = (): void => engine.cancel();

export function tryAgain(patiently: boolean): void {
  isPatient.value = patiently;
  tries.value++;
}

export async function downloadCsv(): Promise<void> {
  if (!shown.value) return;
  const { about, question, found } = shown.value;
  const answer = await engine.ask(about, (api) => api.csv(question, found.options));
  if (answer?.faults) say(answer.faults[0]?.message ?? '');
  else if (answer) download('odds.csv', 'text/csv', answer.value);
}
