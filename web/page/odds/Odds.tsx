// The odds of the formula: its statistics, a chart and a table.

import { signal } from '@preact/signals';
import type { JSX } from 'preact';
import type { View } from '../../src/index.ts';
import { checked, inputs } from '../engine/findings.ts';
import type { Found } from '../engine/worker.ts';
import { download } from '../parts/browser.ts';
import { FindingList, quoting } from '../parts/FindingList.tsx';
import { decimal, percent } from './numbers.ts';
import { colourOf, Plot } from './Plot.tsx';
import { cancel, downloadCsv, shown, status, sweep, tryAgain, wantedSweep } from './state.ts';
import { Table } from './Table.tsx';

const VIEWS: [View, string][] = [
  ['exactly', 'Exactly'],
  ['atLeast', 'At least'],
  ['atMost', 'At most'],
];
const MOST_SWEPT = 200;
const MOST_SUMMARIES = 12;

const view = signal<View>('exactly');

export function Odds(): JSX.Element {
  const found = status.value === 'done' || status.value === 'working' ? shown.value?.found : undefined;
  const hasViews = found?.exactly.charts.some(({ isNamed }) => found.summaries.length > 0 && !isNamed);
  return (
    <div class="odds" aria-busy={status.value === 'working'}>
      <div class="row controls">
        <h2>Odds</h2>
        <fieldset class="segments" aria-label="Chance of" disabled={!hasViews}>
          {VIEWS.map(([it, name]) => (
            <button
              key={it}
              type="button"
              aria-pressed={(hasViews ? view.value : 'exactly') === it}
              onClick={() => {
                view.value = it;
              }}
            >
              {name}
            </button>
          ))}
        </fieldset>
        <SweepControls />
      </div>
      <Status />
      {found && <Results found={found} />}
    </div>
  );
}

function Status(): JSX.Element | null {
  const now = status.value;
  if (now === 'done') return null;
  if (now === 'empty')
    return <p class="hint">The odds appear as you type. To compare rolls, put commas between them.</p>;
  if (now === 'working') {
    return (
      <p class="row working">
        Working…{' '}
        <button type="button" class="small" onClick={cancel}>
          Cancel
        </button>
      </p>
    );
  }
  if (now === 'cancelled') {
    return (
      <p class="row">
        Cancelled.{' '}
        <button type="button" class="small" onClick={() => tryAgain(false)}>
          Try again
        </button>
      </p>
    );
  }
  if (checked.value.findings.some(({ isError }) => isError))
    return <p class="hint">The odds will appear once the formula is whole.</p>;
  return <p class="hint">There are no odds, because {quoting(now.message)}.</p>;
}

function Results({ found }: { found: Found }): JSX.Element {
  const { charts, svg } = found[view.value];
  const isSampled = found.options.samples !== undefined;
  const known = new Set(checked.value.findings.map(({ code }) => code));
  const warnings = found.warnings.filter(({ code, span }) => !span && !known.has(code));
  const isStale = status.value !== 'done';
  return (
    <div class="found">
      {isSampled && (
        <p class="row finding warning">
          <span>
            <strong>Sampled, not exact.</strong> Exact odds would take too long, so the dice were rolled{' '}
            {found.options.samples?.toLocaleString('en')} times.
          </span>
          {!shown.value?.question.isPatient && (
            <button type="button" class="small" onClick={() => tryAgain(true)}>
              Try for exact odds
            </button>
          )}
        </p>
      )}
      <FindingList findings={warnings.map((it) => ({ ...it, isError: false }))} />
      <Summaries found={found} />
      {charts.map((chart) => (
        <div key={`${chart.isNamed} ${chart.inPercent}`} class={chart.isNamed ? 'chart' : 'chart plotted'}>
          {!chart.isNamed && <Plot chart={chart} />}
          <Table chart={chart} />
          {chart.leftOut > 0 && <p class="hint">{chart.leftOut} more are only in the CSV.</p>}
        </div>
      ))}
      <div class="row foot">
        <span class="hint">{found.note}</span>
        <button
          type="button"
          class="small quiet"
          disabled={isStale}
          onClick={() => download('odds.svg', 'image/svg+xml', svg)}
        >
          Download SVG
        </button>
        <button type="button" class="small quiet" disabled={isStale} onClick={downloadCsv}>
          Download CSV
        </button>
      </div>
    </div>
  );
}

function Summaries({ found: { summaries, exactly, options } }: { found: Found }): JSX.Element {
  const [isPlotted, isSampled] = [
    exactly.charts.some(({ isNamed }) => !isNamed),
    options.samples !== undefined,
  ];
  const numeric = isPlotted ? summaries.filter(({ mean }) => mean !== null) : [];
  const given = summaries.find((it) => it.given !== null)?.given;
  return (
    <ul class="summaries">
      {numeric.slice(0, MOST_SUMMARIES).map(({ clause, mean, stddev, median, min, max, isOpen }, index) => (
        <li key={index} style={{ '--colour': `var(${colourOf(index)})` }}>
          <code>
            <span class="swatch" />
            {clause}
          </code>
          <span>
            mean <strong>{decimal(mean ?? 0)}</strong>
          </span>
          <span>
            sd <strong>{decimal(stddev ?? 0)}</strong>
          </span>
          <span>
            median <strong>{decimal(median ?? 0)}</strong>
          </span>
          <span>
            {isOpen || isSampled ? 'listed range' : 'range'}{' '}
            <strong>
              {decimal(min ?? 0)} to {decimal(max ?? 0)}
            </strong>
          </span>
        </li>
      ))}
      {typeof given === 'number' && <li>The condition holds in {percent(given)} of rolls.</li>}
    </ul>
  );
}

function SweepControls(): JSX.Element | null {
  if (inputs.value.length === 0) return null;
  const now = sweep.value;
  const choose = (name: string): void => {
    const middle = Math.round(inputs.value.find((it) => it.name === name)?.default ?? 5);
    const from = middle < 0 ? middle - 5 : Math.max(0, middle - 5);
    wantedSweep.value = name ? { name, from, to: from + 10 } : undefined;
  };
  // Whichever end is moved takes the other with it, if need be.
  const move = (end: 'from' | 'to', value: number): void => {
    if (!now || !Number.isSafeInteger(value)) return;
    wantedSweep.value =
      end === 'from'
        ? { ...now, from: value, to: Math.min(Math.max(now.to, value), value + MOST_SWEPT) }
        : { ...now, to: value, from: Math.max(Math.min(now.from, value), value - MOST_SWEPT) };
  };
  return (
    <div class="row sweep">
      <label>
        Sweep
        <select value={now?.name ?? ''} onChange={(event) => choose(event.currentTarget.value)}>
          <option value="">nothing</option>
          {inputs.value.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
      {now &&
        (['from', 'to'] as const).map((end) => (
          <label key={end}>
            {end}
            <input
              key={now.name}
              type="number"
              defaultValue={now[end]}
              ref={(input) => {
                if (input && input !== document.activeElement) input.value = String(now[end]);
              }}
              onChange={(event) => move(end, event.currentTarget.valueAsNumber)}
            />
          </label>
        ))}
    </div>
  );
}
