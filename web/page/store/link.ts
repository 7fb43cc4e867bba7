// A link holds a formula with its sheet. It is all in the fragment, which no server sees.

import * as v from 'valibot';
import { newSheet, parseJson, Sheet } from './format.ts';

export function linkTo(formula: string, { macros, values, overrides, dialect }: Sheet): string {
  const parts = new URLSearchParams({ formula });
  if (macros) parts.set('macros', macros);
  if (Object.keys(values).length > 0) parts.set('inputs', JSON.stringify(values));
  if (Object.keys(overrides).length > 0) parts.set('overrides', JSON.stringify(overrides));
  if (dialect !== 'standard') parts.set('dialect', dialect);
  // Chats cut links short, and a part of a formula may roll as if it were whole.
  parts.set('end', '1');
  return new URL(`#${parts}`, location.href).href;
}

export function readLink(fragment: string): { formula: string; sheet: Sheet } | 'damaged' | undefined {
  const parts = new URLSearchParams(fragment.slice(1));
  const formula = parts.get('formula');
  if (formula === null) return undefined;
  const sheet = v.safeParse(Sheet, {
    ...newSheet('Shared sheet'),
    macros: parts.get('macros') ?? '',
    values: parseJson(parts.get('inputs') ?? '{}'),
    overrides: parseJson(parts.get('overrides') ?? '{}'),
    dialect: parts.get('dialect') ?? 'standard',
  });
  return sheet.success && parts.has('end') ? { formula, sheet: sheet.output } : 'damaged';
}
