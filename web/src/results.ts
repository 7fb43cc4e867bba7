// What callers get back.

export type Value = number | boolean | string;

/** A start and an end, in JavaScript's string indices. */
export type Span = [start: number, end: number];

/** An edit that a diagnostic's help suggests. */
export interface Rewrite {
  span: Span;
  /** What replaces the span. */
  text: string;
  /** The rewritten part as the help quotes it, which suits a button. */
  shown: string;
}

/** An error or a warning. Its span is in its `macro`, or else its `file`, or else the formula. */
export interface Diagnostic {
  code: string;
  message: string;
  help?: string;
  span?: Span;
  macro?: string;
  file?: string;
  line?: number;
  rewrites: Rewrite[];
}

/** Something that can happen to a die. */
export type Flag =
  | 'dropped'
  | 'exploded'
  | 'extra'
  | 'rerolled'
  | 'clamped'
  | 'success'
  | 'failure'
  | 'critical'
  | 'fumble'
  | 'cancelled'
  | 'set';

export interface Die {
  value: Value;
  flags: readonly Flag[];
  /** Its sides, or the total weight of its listed faces. A group's total has none. */
  sides: number | undefined;
  /** The faces that compounding added into it. */
  chain: readonly number[];
  /** What it showed before each reroll, latest first. */
  replaced: readonly number[];
}

export interface Pool {
  notation: string;
  total: Value;
  dice: Die[];
  /** The macro that it is written in. */
  macro: string | undefined;
  label: string | undefined;
}

export interface Result {
  value: Value;
  /** The part of the formula that gave it. */
  clause: string;
  /** The sum of each label's terms. */
  labels: Record<string, number>;
  pools: Pool[];
  /** Pools whose "dice" come from the others, such as the totals of `{2d6, 1d8}kh1`. */
  groups: Pool[];
}

/** Neighbouring values of an unknown for which a roll comes out the same. */
export interface Range {
  min: number;
  max: number;
  values: Value[];
  effects: Record<string, number>;
}

export interface Input {
  name: string;
  default: number | null;
}

export interface Outcome {
  value: Value;
  probability: number;
  /** How often it was rolled, if samples were asked for. */
  count?: number;
}

/** The chances of one result. Text has no statistics, and a comparison counts as 0 or 1. */
export interface Distribution {
  clause: string;
  mean: number | null;
  stddev: number | null;
  min: number | null;
  max: number | null;
  quantiles: [share: number, value: number][] | null;
  outcomes: Outcome[];
  /** The chance of its `given` condition. */
  given?: number;
  /** For exact odds: the chance of all the outcomes that are too rare to list. */
  tail?: number;
  /** For samples: the standard error of the mean. */
  stderr?: number | null;
  /** For samples with too many outcomes: how much each one spans. */
  binWidth?: number;
}

export interface Odds {
  /** One for each result. With an unknown or a sweep, see `sweep` instead. */
  results: Distribution[];
  sweep?: { inputs: Record<string, number>; results: Distribution[] }[];
  warnings: Diagnostic[];
}

/** Results that share their axes, with outcomes gathered into at most a few hundred positions. */
export interface Chart {
  title: string;
  xTitle: string;
  labels: string[];
  /** A point for each label. A margin is half a 95% interval, for samples. */
  series: { title: string; points: { height: number; margin: number | null }[] }[];
  /** How many more series there would be. */
  leftOut: number;
  asBars: boolean;
  /** Whether the labels are names, which have no order. */
  isNamed: boolean;
  /** Whether heights are chances, and not means. */
  inPercent: boolean;
}

export type View = 'exactly' | 'atLeast' | 'atMost';

export interface Summary extends Pick<Distribution, 'clause' | 'mean' | 'stddev' | 'min' | 'max'> {
  median: number | null;
  /** Whether some outcomes are too rare to list. */
  isOpen: boolean;
  given: number | null;
}

/** Odds that are ready to draw, in each view. */
export interface Charts extends Record<View, { charts: Chart[]; svg: string }> {
  summaries: Summary[];
  /** How they were found. */
  note: string;
  warnings: Diagnostic[];
}

export type Syntax = 'dice' | 'number' | 'text' | 'label' | 'comment' | 'keyword' | 'name' | 'operator';

export interface Token {
  span: Span;
  syntax: Syntax;
}

/** A macro, or a built-in function with its parameters. */
export interface Completion {
  name: string;
  /** The name as a formula must write it. */
  text: string;
  params?: string[];
}
