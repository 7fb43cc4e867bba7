import type { JSX } from 'preact';
import type { Chart } from '../../src/index.ts';
import { height } from './numbers.ts';
import { colourOf } from './Plot.tsx';

export function Table({ chart }: { chart: Chart }): JSX.Element {
  const top = Math.max(...chart.series.flatMap(({ points }) => points.map(({ height }) => height)));
  return (
    <section
      class={chart.isNamed ? 'numbers named' : 'numbers'}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
      tabIndex={0}
      aria-label={`A table of ${chart.title}`}
    >
      <table>
        <thead>
          <tr>
            <th scope="col">{chart.xTitle}</th>
            {chart.series.map((series, index) => (
              <th key={series} scope="col" style={{ '--colour': `var(${colourOf(index)})` }}>
                <span class="swatch" />
                {series.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {chart.labels.map((label, row) => (
            <tr key={row}>
              <th scope="row">{label || '(blank)'}</th>
              {chart.series.map((series, index) => (
                <td key={series} style={{ '--colour': `var(${colourOf(index)})` }}>
                  <span>{height(chart, series.points[row])}</span>
                  <span
                    class="bar"
                    style={{ width: `${(100 * Math.max(0, series.points[row]?.height ?? 0)) / (top || 1)}%` }}
                  />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
