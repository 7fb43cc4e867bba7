export type Words = (string | { code: string })[];

export interface Example {
  formula: string;
  /** The faces with which the manual gets its result. */
  faces: string;
  result: string;
  note: Words;
}

export type Block = { words: Words } | { examples: Example[] };

export interface Section {
  title: string;
  blocks: Block[];
}
