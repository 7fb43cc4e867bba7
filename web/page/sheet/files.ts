// Files that are chosen or dropped: formulas and tables for the sheet, or an export of the whole store.

import { signal } from '@preact/signals';
import { contents, quick } from '../engine/client.ts';
import type { Findings } from '../engine/worker.ts';
import { say } from '../parts/browser.ts';
import { toBase64 } from '../store/base64.ts';
import { readStore } from '../store/format.ts';
import { changeSheet, merge, sheet } from '../store/store.ts';

/** Browsers store about five million characters in all. */
const MOST_BYTES = 3 << 20;
const MOST_EXPORTED = 64 << 20;

/** Why the last files were not added. */
export const refusals = signal<Findings>([]);

function refuse(file: string, message: string): void {
  refusals.value = [...refusals.value, { code: 'refused-file', file, message, rewrites: [], isError: true }];
}

/** Returns whether it is an export, whole or not. */
async function importStore(file: File): Promise<boolean> {
  const read = file.size > MOST_EXPORTED ? 'foreign' : readStore(await file.text());
  if (read === 'newer') refuse(file.name, 'this export is from a newer version of the page');
  else if (read === 'damaged') refuse(file.name, 'this export is damaged');
  else if (read !== 'foreign') say(`Sheets imported: ${merge(read)}.`);
  return read !== 'foreign';
}

/** Files are added together or not at all, since one may import another. */
export async function addFiles(chosen: File[]): Promise<void> {
  refusals.value = [];
  const added: [string, string][] = [];
  for (const file of chosen) {
    try {
      if (await importStore(file)) continue;
      if (file.size > MOST_BYTES)
        refuse(file.name, 'this file is over 3 MiB, which is more than a browser stores');
      else added.push([file.name, toBase64(new Uint8Array(await file.arrayBuffer()))]);
    } catch {
      refuse(file.name, 'this could not be read; if it is a folder, drop the files in it');
    }
  }
  if (added.length > 0 && refusals.value.length === 0) {
    const { id } = sheet.value;
    const files = { ...sheet.value.files, ...Object.fromEntries(added) };
    const faults = await quick.ask({ ...contents.value, macros: '', files }, (api) => api.faults());
    refusals.value = (faults ?? []).map((it) => ({ ...it, isError: true }));
    if (faults?.length === 0) {
      changeSheet(id, () => ({ files }));
      say(`Added to the sheet: ${added.map(([name]) => name).join(', ')}.`);
    }
  }
  const [first] = refusals.value;
  if (first) say(`Not added: ${first.message}.`);
}

addEventListener('dragover', (event) => {
  if (event.dataTransfer?.types.includes('Files')) event.preventDefault();
});
// This comes before the editors, which would take a file's text for typing.
addEventListener(
  'drop',
  (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    event.stopPropagation();
    void addFiles([...event.dataTransfer.files]);
  },
  { capture: true },
);
