// A chart, drawn by uPlot. The table beside it has the same numbers for those who cannot see it.

import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import UPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import type { Chart } from '../../src/index.ts';
import { isDark } from '../parts/theme.ts';
import { decimal, height } from './numbers.ts';

const HEIGHT = 240;
const COLOURS = 6;

/** The colour of a series, as the name of a CSS variable. */
export const colourOf = (index: number): string => `--series-${index % COLOURS}`;

function options(
  chart: Chart,
  within: HTMLElement,
  onHover: (at: number | undefined) => void,
): UPlot.Options {
  const style = getComputedStyle(within);
  const colour = (name: string): string => style.getPropertyValue(name);
  const { labels, series, asBars, inPercent } = chart;
  const axis = { stroke: colour('--muted'), font: `12px ${style.fontFamily}`, ticks: { show: false } };
  const widest = Math.max(...labels.map(({ length }) => length));
  const line = (_: unknown, index: number): UPlot.Series => ({
    stroke: colour(colourOf(index)),
    width: 2,
    dash: index >= COLOURS ? [6, 4] : [],
    points: { show: labels.length <= 40, size: 6, fill: colour(colourOf(index)) },
  });
  const bars = (): UPlot.Series => ({
    fill: colour(colourOf(0)),
    width: 0,
    points: { show: false },
    paths: UPlot.paths.bars?.({ size: [0.84, 64], radius: 0.12 }),
  });
  return {
    width: within.clientWidth,
    height: HEIGHT,
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
    hooks: { setCursor: [({ cursor }) => onHover(cursor.idx ?? undefined)] },
    scales: {
      x: { time: false, range: [-0.6, labels.length - 0.4] },
      y: {
        range: (_, low, high) => [
          Math.min(0, low * 1.05),
          inPercent ? Math.min(1, high * 1.08) || 1 : Math.max(0, high * 1.08) || 1,
        ],
      },
    },
    axes: [
      {
        ...axis,
        size: 28,
        grid: { show: false },
        space: 8 * widest + 12,
        incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500],
        values: (_, ticks) => ticks.map((at) => labels[at] ?? ''),
      },
      {
        ...axis,
        size: 48,
        grid: { stroke: colour('--line'), width: 1 },
        values: (_, ticks) =>
          ticks.map((it) =>
            inPercent
              ? `${decimal(it * 100)}%`
              : it.toLocaleString('en', { notation: 'compact', maximumSignificantDigits: 3 }),
          ),
      },
    ],
    series: [{}, ...series.map(asBars ? bars : line)],
  };
}

export function Plot({ chart }: { chart: Chart }): JSX.Element {
  const parent = useRef<HTMLDivElement>(null);
  const [at, hover] = useState<number>();
  const dark = isDark.value;
  useLayoutEffect(() => {
    const within = parent.current;
    if (!within) return;
    const heights = chart.series.map(({ points }) => points.map(({ height }) => height));
    const plot = new UPlot(
      options(chart, within, hover),
      [chart.labels.map((_, at) => at), ...heights],
      within,
    );
    const observer = new ResizeObserver(() => plot.setSize({ width: within.clientWidth, height: HEIGHT }));
    observer.observe(within);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  }, [chart, dark]);
  const label = chart.labels[at ?? -1];
  return (
    <div class="plot">
      <div ref={parent} role="img" aria-label={`A chart of ${chart.title}. The table has its numbers.`} />
      <p class="hint" aria-hidden="true">
        {chart.inPercent ? chart.xTitle : chart.title}
        {label !== undefined && (
          <strong>
            {' '}
            {label}: {chart.series.map(({ points }) => height(chart, points[at ?? 0])).join(' · ')}
          </strong>
        )}
      </p>
    </div>
  );
}
