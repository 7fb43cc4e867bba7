import { readFileSync } from 'node:fs';
import { RollError } from 'rollvm';

export function failure(work: () => unknown): RollError {
  try {
    work();
  } catch (thrown) {
    if (thrown instanceof RollError) return thrown;
    throw thrown;
  }
  throw new Error('nothing was thrown');
}

export function examplesIn(path: string): string[] {
  return [...readFileSync(path, 'utf8').matchAll(/```js\n(.*?)```/gs)].map(([, code = '']) => code);
}
