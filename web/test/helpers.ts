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
