// Node can read the engine at once, so there it needs no call to start.

import { readFileSync } from 'node:fs';
import { initNow } from './engine.js';

initNow(readFileSync(new URL('./wasm/engine_bg.wasm', import.meta.url)));

export * from './index.js';
