import type { JSX } from 'preact';
import { copy } from '../parts/browser.ts';
import type { Entry } from '../store/format.ts';
import { changeStore, store } from '../store/store.ts';
import { HISTORY_DICE, rollInstead } from './actions.ts';
import { Dice } from './Dice.tsx';

export function History(): JSX.Element {
  const { history } = store.value;
  if (history.length === 0) return <p class="hint">Your rolls will be listed here.</p>;
  return (
    <div class="history">
      <ol>
        {history.map((entry) => (
          <li key={entry}>
            <div class="row">
              <strong>{entry.outcome}</strong>
              <code>{entry.formula}</code>
              <time>
                {new Date(entry.time).toLocaleTimeString([], { hour: 'numeric', minute: '2-digit' })}
              </time>
            </div>
            <div class="row">
              <Dice dice={entry.dice} most={HISTORY_DICE} isPart />
              <button type="button" class="small quiet" onClick={() => again(entry)}>
                Roll again
              </button>
              <button
                type="button"
                class="small quiet"
                onClick={() => copy(entry.markdown, 'The reply is copied, as Markdown.')}
              >
                Copy
              </button>
            </div>
          </li>
        ))}
      </ol>
      <button
        type="button"
        class="small"
        onClick={() => confirm('Clear the whole history?') && changeStore({ history: [] })}
      >
        Clear history
      </button>
    </div>
  );
}

/** The same name may be another roll on another sheet. */
function again({ sheet, formula }: Entry): void {
  if (store.value.sheets.some(({ id }) => id === sheet)) changeStore({ current: sheet });
  rollInstead(formula);
}
