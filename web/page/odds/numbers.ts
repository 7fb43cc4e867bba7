import type { Chart } from '../../src/index.ts';

export const decimal = (number: number): string =>
  number.toLocaleString('en', {
    maximumFractionDigits: 2,
    ...(Math.abs(number) < 0.1 && { maximumSignificantDigits: 2 }),
  });

/** A chance that is rounded must not look impossible or certain. */
export function percent(chance: number): string {
  if (chance > 0 && chance < 0.00005) return '<0.01%';
  if (chance >= 0.99995 && chance < 1 - 1e-12) return '>99.99%';
  return `${(chance * 100).toFixed(2)}%`;
}

export function height(
  { inPercent }: Chart,
  point: Chart['series'][number]['points'][number] | undefined,
): string {
  if (!point) return '';
  const spell = inPercent ? percent : decimal;
  return point.margin ? `${spell(point.height)} ± ${spell(point.margin)}` : spell(point.height);
}
