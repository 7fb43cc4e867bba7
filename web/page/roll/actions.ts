// Making a roll, and all that follows from it.

import { batch, signal } from '@preact/signals';
import type { RollData, Value } from '../../src/index.ts';
import { contents, quick } from '../engine/client.ts';
import type { Answer } from '../engine/worker.ts';
import { say } from '../parts/browser.ts';
import { changeSheet, formula, remember, sheet } from '../store/store.ts';

/** How much of a roll the history keeps. */
export const HISTORY_DICE = 12;
const LONGEST_TEXT = 300;

export const latest = signal<({ formula: string; count: number } & Answer<RollData>) | undefined>(undefined);

let rolling = Promise.resolve();

/** Each roll waits for the one before, whose effects it must see. */
export function roll(): void {
  const text = formula.value;
  if (text.trim()) rolling = rolling.then(() => make(text));
}

export function rollInstead(text: string): void {
  formula.value = text;
  roll();
}

async function make(text: string): Promise<void> {
  const { id, values } = sheet.value;
  const answer = await quick.ask(contents.value, (api) => api.roll(text, values));
  if (!answer) return;
  const made = { formula: text, count: (latest.value?.count ?? 0) + 1 };
  if (answer.faults) {
    latest.value = { ...made, faults: answer.faults };
    return announce(answer.faults[0]?.message ?? '');
  }
  const { roll, values: effects, overrides } = answer.value;
  const dice = roll.dice
    .slice(0, HISTORY_DICE + 1)
    .map(({ value, sides, flags }) => ({ value: short(value), sides, flags: [...flags] }));
  const outcome = String(short(outcomeOf(roll)));
  batch(() => {
    latest.value = { ...made, value: roll };
    changeSheet(id, (it) => ({
      values: Object.keys(effects).length > 0 ? { ...it.values, ...effects } : it.values,
      overrides: Object.keys(overrides).length > 0 ? { ...it.overrides, ...overrides } : it.overrides,
    }));
    remember({ time: Date.now(), sheet: id, formula: text, outcome, dice, markdown: roll.markdown });
  });
  announce(`${outcome} ← ${short(text)}`);
}

function short(value: Value): Value {
  return typeof value === 'string' && value.length > LONGEST_TEXT
    ? `${value.slice(0, LONGEST_TEXT)}…`
    : value;
}

function outcomeOf({ results, ranges, unknown }: RollData): string {
  if (unknown === undefined) return results.map(({ value }) => value).join(', ');
  return ranges.map(({ min, max, values }) => `${unknown} ${min}–${max}: ${values.join(', ')}`).join('; ');
}

/** On a small screen, a button may be far below the dice that it rolls. */
function announce(message: string): void {
  if ((document.getElementById('tray')?.getBoundingClientRect().top ?? 0) < 0) say(message);
}
