// The user's sheets and history. While a link is open, its sheet stands in for them and nothing is saved.

import { batch, computed, effect, signal } from '@preact/signals';
import { type Entry, newSheet, newStore, readStore, type Sheet, type Store } from './format.ts';
import { readLink } from './link.ts';

const KEY = 'rollvm';
/** The formula changes at every key, so it is kept apart from the rest. */
const DRAFT_KEY = 'rollvm.formula';
const MOST_HISTORY = 200;

const FIRST_MACROS = `// A plain number becomes a field, and anything else a button.
Str = 3
attack = 1d20 + Str + 2
damage = 1d8 + Str
stats = 6#4d6kh3
`;

/** A lasting problem, and any stored text that could not be read. */
export const trouble = signal<{ message: string; unread?: string } | undefined>(undefined);

function stored(key: string): string | null {
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

function load(): Store | undefined {
  const text = stored(KEY);
  if (text === null) return undefined;
  const read = readStore(text);
  if (typeof read !== 'string') return read;
  const cause = read === 'newer' ? 'were saved by a newer version of this page' : 'are damaged';
  trouble.value = {
    message: `Your stored sheets ${cause}. They are left as they are, and nothing new is saved.`,
    unread: text,
  };
  return undefined;
}

function save(key: string, text: string): void {
  if (trouble.peek()?.unread !== undefined) return;
  try {
    localStorage.setItem(key, text);
    if (key === KEY) trouble.value = undefined;
  } catch {
    trouble.value = {
      message: 'This browser would not store your latest changes. Export them, or remove a large file.',
    };
  }
}

const own = signal(load() ?? newStore(newSheet('My sheet', { macros: FIRST_MACROS })));
const visited = signal<Store | undefined>(undefined);

export const formula = signal(stored(DRAFT_KEY) ?? '4d6kh3');
export const isVisiting = computed(() => visited.value !== undefined);
export const store = computed(() => visited.value ?? own.value);
export const theme = computed(() => own.value.theme);
export const sheet = computed(
  () => store.value.sheets.find(({ id }) => id === store.value.current) ?? store.value.sheets[0],
);

function changeOwn(change: Partial<Store>): void {
  own.value = { ...own.value, ...change };
  save(KEY, JSON.stringify(own.value));
}

export function changeStore(change: Partial<Store>): void {
  if (visited.value) visited.value = { ...visited.value, ...change };
  else changeOwn(change);
}

export function setTheme(theme: Store['theme']): void {
  changeOwn({ theme });
}

export function changeSheet(id: string, change: (sheet: Sheet) => Partial<Sheet>): void {
  const changed = (it: Sheet): Sheet => (it.id === id ? { ...it, ...change(it) } : it);
  const [first, ...rest] = store.value.sheets;
  changeStore({ sheets: [changed(first), ...rest.map(changed)] });
}

/** Adds to the user's own sheets, and leaves any link. */
export function addSheet(added: Sheet): void {
  batch(() => {
    endVisit();
    changeOwn({ sheets: [...own.value.sheets, added], current: added.id });
  });
}

export function removeSheet(id: string): void {
  const [first = newSheet('My sheet'), ...rest] = store.value.sheets.filter((it) => it.id !== id);
  changeStore({ sheets: [first, ...rest], current: first.id });
}

export function remember(entry: Entry): void {
  changeStore({ history: [entry, ...store.value.history].slice(0, MOST_HISTORY) });
}

export function exported(): string {
  return JSON.stringify(own.value);
}

/** Adds what another store has, and replaces nothing. Returns how many sheets were new. */
export function merge({ sheets, history }: Store): number {
  const contents = ({ id, ...rest }: Sheet): string => JSON.stringify(rest);
  const known = new Map(own.value.sheets.map((it) => [contents(it), it.id]));
  const added = sheets.filter((it) => !known.has(contents(it))).map((it) => newSheet(it.name, it));
  for (const it of added) known.set(contents(it), it.id);
  const ids = new Map(sheets.map((it) => [it.id, known.get(contents(it))]));
  const times = new Set(own.value.history.map(({ time }) => time));
  const rolls = history
    .filter(({ time }) => !times.has(time))
    .map((it) => ({ ...it, sheet: ids.get(it.sheet) ?? it.sheet }));
  batch(() => {
    endVisit();
    changeOwn({
      sheets: [...own.value.sheets, ...added],
      current: added[0]?.id ?? own.value.current,
      history: [...own.value.history, ...rolls].slice(0, MOST_HISTORY).sort((a, b) => b.time - a.time),
    });
  });
  return added.length;
}

function endVisit(): void {
  visited.value = undefined;
  if (location.hash) history.replaceState(null, '', location.pathname + location.search);
}

export function leaveLink(): void {
  batch(() => {
    endVisit();
    formula.value = stored(DRAFT_KEY) ?? '';
  });
}

function followLink(): void {
  const link = readLink(location.hash);
  if (link === 'damaged') {
    trouble.value ??= { message: 'This link is damaged or was cut short, so it was not opened.' };
  } else if (link) {
    batch(() => {
      visited.value = newStore(link.sheet);
      formula.value = link.formula;
    });
  } else if (visited.value) {
    leaveLink();
  }
}

followLink();
addEventListener('hashchange', followLink);
// Without this, two tabs would each write over the other's changes.
addEventListener('storage', ({ key }) => {
  const theirs = key === KEY ? load() : undefined;
  if (theirs) own.value = { ...theirs, current: own.value.current };
});
effect(() => {
  if (!isVisiting.value) save(DRAFT_KEY, formula.value);
});
