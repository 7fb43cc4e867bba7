// rollvm beside @dice-roller/rpg-dice-roller, in one run. Each figure is a median over interleaved rounds.

import { DiceRoll } from '@dice-roller/rpg-dice-roller';
import { compile, odds, roll } from 'rollvm';

/** Both libraries read these alike. */
const FORMULAS = [
  '1d20+5',
  '2d20kh1+7',
  '4d6kh3',
  '8d6',
  '2d6+1d8+3',
  '10d10>=8',
  '3d6!',
  '4d6r<2',
  '4dF+2',
  '1d100',
];
const ROUNDS = 7;
const ROUND_MS = 40;

let unseen = 0;
/** A formula that no cache has met, with a term to take off again. @param {string} formula */
const fresh = (formula) => `${formula}+${++unseen}`;

/** The rival's dice, read as a caller would. @param {DiceRoll} rolled */
function theirDice(rolled) {
  let sum = 0;
  for (const part of /** @type {{ rolls?: { value: number }[] }[]} */ (rolled.rolls)) {
    for (const die of part.rolls ?? []) sum += die.value;
  }
  return sum;
}

/** @param {import('rollvm').Roll} rolled */
function ourDice(rolled) {
  let sum = 0;
  for (const die of rolled.dice) sum += Number(die.value);
  return sum;
}

let sink = 0;
/** @type {Record<string, (formula: string) => [() => number, () => number]>} */
const JOBS = {
  'parse a new formula, roll, read every die': (formula) => [
    () => {
      const rolled = roll(fresh(formula));
      sink += ourDice(rolled);
      return rolled.total - unseen;
    },
    () => {
      const rolled = new DiceRoll(fresh(formula));
      sink += theirDice(rolled);
      return rolled.total - unseen;
    },
  ],
  'the same from a formula seen before': (formula) => [
    () => {
      const rolled = roll(formula);
      sink += ourDice(rolled);
      return rolled.total;
    },
    () => {
      const rolled = new DiceRoll(formula);
      sink += theirDice(rolled);
      return rolled.total;
    },
  ],
  'roll again, read every die': (formula) => {
    const [ours, theirs] = [compile(formula), new DiceRoll(formula)];
    return [
      () => {
        const rolled = ours.roll();
        sink += ourDice(rolled);
        return rolled.total;
      },
      () => {
        theirs.roll();
        sink += theirDice(theirs);
        return theirs.total;
      },
    ];
  },
  'roll again, read the total': (formula) => {
    const [ours, theirs] = [compile(formula), new DiceRoll(formula)];
    return [
      () => ours.total(),
      () => {
        theirs.roll();
        return theirs.total;
      },
    ];
  },
};

/**
 * Nanoseconds for one call. The totals must have the formula's mean, or the time means nothing.
 * @param {() => number} work
 * @param {string} formula
 */
function time(work, formula) {
  const { mean, stddev } = odds(formula).results[0] ?? {};
  const start = performance.now();
  let [calls, sum] = [0, 0];
  for (; performance.now() - start < ROUND_MS; calls += 100) {
    for (let call = 0; call < 100; call++) sum += work();
  }
  const taken = performance.now() - start;
  if (!(Math.abs(sum / calls - Number(mean)) < (7 * Number(stddev)) / Math.sqrt(calls))) {
    throw new Error(`${formula} averaged ${sum / calls}, not ${mean}`);
  }
  return (taken * 1e6) / calls;
}

/** @param {number[]} numbers */
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1] ?? Number.NaN;
/** @param {number[]} numbers */
const geometric = (numbers) => Math.exp(numbers.reduce((sum, it) => sum + Math.log(it), 0) / numbers.length);

console.log(
  `Node ${process.version}\n\n| Job | rollvm, ns | rival, ns | As fast | Worst |\n|---|--:|--:|--:|--:|`,
);
for (const [name, prepare] of Object.entries(JOBS)) {
  const times = FORMULAS.map((formula) => {
    const sides = prepare(formula);
    const rounds = Array.from({ length: ROUNDS }, () => sides.map((work) => time(work, formula)));
    const side = (/** @type {number} */ at) => median(rounds.map((round) => round[at] ?? Number.NaN));
    return { ours: side(0), theirs: side(1) };
  });
  const ratios = times.map(({ ours, theirs }) => theirs / ours);
  const nanoseconds = [times.map((it) => it.ours), times.map((it) => it.theirs)].map((it) =>
    geometric(it).toFixed(0),
  );
  const factors = [geometric(ratios), Math.min(...ratios)].map((it) => `${it.toFixed(1)}×`);
  console.log(`| ${[name, ...nanoseconds, ...factors].join(' | ')} |`);
}
if (Number.isNaN(sink)) throw new Error('a die was not a number');
