// Errors and warnings in words, for whoever cannot hover over an underline.

import type { JSX } from 'preact';
import type { Diagnostic, Rewrite } from '../../src/index.ts';
import type { Findings } from '../engine/worker.ts';

interface Props {
  findings: Findings;
  canRewrite?(found: Diagnostic): boolean;
  onRewrite?(rewrite: Rewrite): void;
}

/** The name that the package gives to the text of a sheet's macros. */
export const MACROS_FILE = 'macros.roll';
const MOST_SHOWN = 4;

export function FindingList({ findings, canRewrite, onRewrite }: Props): JSX.Element {
  return (
    <div class="findings" aria-live="polite">
      {findings.slice(0, MOST_SHOWN).map((found) => (
        <div key={found} class={`finding ${found.isError ? 'error' : 'warning'}`}>
          <p>
            <strong>
              {found.isError ? 'Error' : 'Warning'}
              {place(found)}:
            </strong>{' '}
            {quoting(found.message)}
          </p>
          {found.help && <p class="hint">{quoting(found.help)}</p>}
          {canRewrite?.(found) &&
            found.rewrites.map((it) => (
              <button key={it} type="button" class="small" onClick={() => onRewrite?.(it)}>
                Use <code>{it.shown}</code>
              </button>
            ))}
        </div>
      ))}
      {findings.length > MOST_SHOWN && <p class="hint">And {findings.length - MOST_SHOWN} more.</p>}
    </div>
  );
}

function place({ code, file, line }: Diagnostic): string {
  // An empty field is no fault of the macro that reads it.
  if (file === undefined || code === 'missing-input') return '';
  return ` in ${file === MACROS_FILE ? 'the sheet’s macros' : file}${line ? `, line ${line}` : ''}`;
}

/** The engine puts what it quotes between backticks. */
export function quoting(text: string): (string | JSX.Element)[] {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part));
}
