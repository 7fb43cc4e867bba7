// The latest roll, with every die.

import type { JSX } from 'preact';
import type { Range, Result, RollData } from '../../src/index.ts';
import { checked } from '../engine/findings.ts';
import { copy } from '../parts/browser.ts';
import { FindingList } from '../parts/FindingList.tsx';
import { formula } from '../store/store.ts';
import { latest, rollInstead } from './actions.ts';
import { Dice } from './Dice.tsx';

const [MOST_POOLS, MOST_DICE] = [24, 100];
const STARTERS = ['1d20 + 5', '2d20kh1', '8d6!', '6d10>=8', '4dF', '2d6, 1d12'];

export function Tray(): JSX.Element {
  const made = latest.value;
  // What will not compile is already explained beside the formula.
  const isExplained =
    made?.formula !== formula.value || checked.value.findings.some(({ isError }) => isError);
  const faults = isExplained ? undefined : made?.faults;
  return (
    <div id="tray" class="tray" aria-live="polite">
      {made?.value ? (
        <Rolled key={made.count} roll={made.value} />
      ) : faults ? (
        <FindingList findings={faults.map((it) => ({ ...it, isError: true }))} />
      ) : (
        <div class="empty">
          <p class="hint">Type a formula and press Enter, or try one of these.</p>
          <div class="row">
            {STARTERS.map((text) => (
              <button key={text} type="button" class="example" onClick={() => rollInstead(text)}>
                {text}
              </button>
            ))}
          </div>
        </div>
      )}
    </div>
  );
}

function Rolled({ roll }: { roll: RollData }): JSX.Element {
  return (
    <div class={roll.results.length > 2 ? 'rolled many' : 'rolled'}>
      {roll.results.map((result) => (
        <Outcome key={result} result={result} />
      ))}
      {roll.ranges.map((range) => (
        <Swept key={range} name={roll.unknown ?? ''} range={range} />
      ))}
      <div class="row foot">
        {Object.entries(roll.effects).map(([name, value]) => (
          <span key={name} class="tag">
            {name} is now {value}
          </span>
        ))}
        <button
          type="button"
          class="small quiet"
          onClick={() => copy(roll.markdown, 'The reply is copied, as Markdown.')}
        >
          Copy reply
        </button>
      </div>
    </div>
  );
}

function Outcome({ result: { value, clause, pools, groups, labels } }: { result: Result }): JSX.Element {
  const all = [...pools, ...groups];
  const isBare = all.length === 1 && all[0]?.notation === clause.trim();
  return (
    <div class={typeof value === 'string' ? 'result worded' : 'result'}>
      <div class="total">
        <strong data-testid="total">{String(value)}</strong>
        <code>{clause}</code>
      </div>
      <div class="pools">
        {all.slice(0, MOST_POOLS).map((pool) => (
          <div key={pool} class="pool">
            <Dice dice={pool.dice} most={MOST_DICE} />
            {!isBare && (
              <span class="hint">
                <code>{pool.notation}</code> {pool.label ?? pool.macro}
              </span>
            )}
          </div>
        ))}
        {all.length > MOST_POOLS && <span class="hint">and {all.length - MOST_POOLS} more pools</span>}
        {Object.entries(labels).map(([label, sum]) => (
          <span key={label} class="tag">
            {label} {sum}
          </span>
        ))}
      </div>
    </div>
  );
}

function Swept({ name, range: { min, max, values } }: { name: string; range: Range }): JSX.Element {
  return (
    <p class="swept">
      <span>
        If <code>{name}</code> is {min === max ? min : `${min} to ${max}`}
      </span>{' '}
      <strong>{values.join(', ')}</strong>
    </p>
  );
}
