// The few things that the page asks of the browser around it.

import { type ReadonlySignal, signal } from '@preact/signals';

const TOAST_MS = 4000;

export const toast = signal('');
let timer: ReturnType<typeof setTimeout> | undefined;

export function say(message: string): void {
  toast.value = message;
  clearTimeout(timer);
  timer = setTimeout(() => {
    toast.value = '';
  }, TOAST_MS);
}

export async function copy(text: string, done: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    say(done);
  } catch {
    prompt('The browser would not copy this, so copy it from here:', text);
  }
}

export function download(name: string, type: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function matches(query: string): ReadonlySignal<boolean> {
  const list = matchMedia(query);
  const holds = signal(list.matches);
  list.addEventListener('change', () => {
    holds.value = list.matches;
  });
  return holds;
}
