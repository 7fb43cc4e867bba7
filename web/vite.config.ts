import { defineConfig } from 'vitest/config';
import { guide } from './scripts/guide.ts';

export default defineConfig({
  root: 'page',
  base: './',
  plugins: [guide()],
  worker: { format: 'es' },
  build: {
    outDir: '../site',
    emptyOutDir: true,
    modulePreload: { polyfill: false },
    chunkSizeWarningLimit: 600,
  },
  test: {
    root: '.',
    include: ['test/*.test.ts'],
    fileParallelism: false,
    testTimeout: 60_000,
    hookTimeout: 900_000,
    expect: { poll: { timeout: 20_000 } },
  },
});
