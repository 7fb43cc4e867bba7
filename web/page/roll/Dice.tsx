// Dice, shaped by their sides. Whatever has happened to one shows by a mark as well as a colour.

import type { JSX } from 'preact';
import type { StoredDie } from '../store/format.ts';

type Shown = Omit<StoredDie, 'flags'> & {
  flags: readonly string[];
  chain?: readonly number[];
  replaced?: readonly number[];
};

/** An outline, the edges within it, and where the number sits. */
const SHAPES: Record<number, [outline: string, edges: string, y: number]> = {
  4: ['M24 3l22 39H2z', '', 31],
  6: ['M12 5h24q7 0 7 7v24q0 7-7 7H12q-7 0-7-7V12q0-7 7-7z', '', 24],
  8: ['M24 1l22 23-22 23L2 24z', 'M2 24l6 6h32l6-6', 22],
  10: ['M24 2l21 18v9L24 46 3 29v-9z', 'M24 2L10 31l14 7 14-7zM24 38v8M3 29l7 2M45 29l-7 2', 25],
  12: [
    'M24 2l22 16-8 27H10L2 18z',
    'M24 9l15 11-6 18H15L9 20zM24 2v7M46 18l-7 2M38 45l-5-7M10 45l5-7M2 18l7 2',
    26,
  ],
  20: ['M24 1l20 12v22L24 47 4 35V13z', 'M24 8l16 27H8zM24 1v7M44 13L24 8 4 13l4 22 16 12 16-12z', 26],
};
const ROUND: [string, string, number] = ['M24 3a21 21 0 100 42 21 21 0 000-42z', '', 24];

/** In order of which matters most. */
const MARKS = {
  critical: '★',
  fumble: '✗',
  exploded: '!',
  rerolled: '↻',
  success: '✓',
  failure: '✗',
  extra: '+',
  clamped: '±',
};

export function Dice({
  dice,
  most,
  isPart,
}: {
  dice: readonly Shown[];
  most: number;
  isPart?: boolean;
}): JSX.Element {
  return (
    <span class="dice">
      {dice.slice(0, most).map((die) => (
        <Die key={die} die={die} />
      ))}
      {dice.length > most && <span class="hint">and {isPart || dice.length - most} more</span>}
    </span>
  );
}

function Die({ die: { value, sides, flags, chain = [], replaced = [] } }: { die: Shown }): JSX.Element {
  const past = [
    chain.length > 0 && chain.join(' + '),
    replaced.length > 0 && `was ${replaced.join(', ')}`,
  ].filter(Boolean);
  const isNumber = typeof value === 'number' && sides !== undefined;
  const name = [isNumber ? `${value} on a d${sides}` : value, ...flags, ...past].join(', ');
  // Players look for these without having asked for a mark.
  const natural = sides === 20 && flags.length === 0 && (value === 20 ? 'highest' : value === 1 && 'lowest');
  const marks = Object.entries(MARKS)
    .filter(([flag]) => flags.includes(flag))
    .slice(0, 2);
  // A d3 and a Fate die are cubes.
  const [outline, edges, y] = SHAPES[sides === 3 ? 6 : (sides ?? 0)] ?? ROUND;
  const size = Math.min(18, (sides === 4 ? 30 : 44) / Math.max(2, String(value).length * 0.9));
  return (
    <span
      class={['die', ...flags.map((flag) => `is-${flag}`), natural ? `is-${natural}` : ''].join(' ')}
      role="img"
      aria-label={name}
      title={name}
    >
      {isNumber ? (
        <svg viewBox="0 0 48 48" aria-hidden="true">
          <path class="outline" d={outline} />
          <path class="edges" d={edges} />
          <text x="24" y={y} font-size={size}>
            {value}
          </text>
          {flags.includes('dropped') && <path class="strike" d="M7 41L41 7" />}
        </svg>
      ) : (
        <span class="tile">{String(value) || 'blank'}</span>
      )}
      {marks.length > 0 && <span class="mark">{marks.map(([, mark]) => mark)}</span>}
      {past.length > 0 && <span class="past">{past.join('; ')}</span>}
    </span>
  );
}
