// The page's side of its workers.

import { computed } from '@preact/signals';
import { type Remote, wrap } from 'comlink';
import wholeUrl from '../../src/wasm/engine_bg.wasm?url';
import { sheet, trouble } from '../store/store.ts';
import smallUrl from '../wasm/small.wasm?url';
import type { Api, Contents } from './worker.ts';

const [macros, files, overrides, dialect] = [
  computed(() => sheet.value.macros),
  computed(() => sheet.value.files),
  computed(() => sheet.value.overrides),
  computed(() => sheet.value.dialect),
];

/** What the engine must load. It stays the same object while only the sheet's values change. */
export const contents = computed(
  (): Contents => ({
    macros: macros.value,
    files: files.value,
    overrides: overrides.value,
    dialect: dialect.value,
  }),
);

const modules = new Map<string, Promise<WebAssembly.Module>>();

/** Each engine is fetched and compiled once, however often a worker is replaced. */
function moduleAt(url: string): Promise<WebAssembly.Module> {
  const module =
    modules.get(url) ??
    fetch(url).then(async (response) => WebAssembly.compile(await response.arrayBuffer()));
  modules.set(url, module);
  module.catch(() => modules.delete(url));
  return module;
}

interface Running {
  worker: Worker;
  api: Remote<Api>;
  url: string;
  contents?: Contents;
}

export class Engine {
  #running: Running | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #calls = new Set<(answer: undefined) => void>();

  /** Asks about a sheet, after any earlier calls. There is no answer if the call is cancelled or the engine fails. */
  ask<T>(about: Contents, question: (api: Remote<Api>) => T): Promise<Awaited<T> | undefined> {
    const { promise, resolve } = withResolvers<Awaited<T> | undefined>();
    const calls = this.#calls.add(resolve);
    const work = async (): Promise<void> => {
      const url = Object.keys(about.files).length > 0 || modules.has(wholeUrl) ? wholeUrl : smallUrl;
      const module = await moduleAt(url);
      if (!calls.has(resolve)) return;
      const running = this.#running?.url === url ? this.#running : await this.#start(url, module);
      if (running.contents !== about) await running.api.open(about);
      running.contents = about;
      resolve(await question(running.api));
      calls.delete(resolve);
    };
    this.#queue = this.#queue.then(work).catch((cause: unknown) => {
      this.cancel();
      trouble.value ??= { message: `The dice engine stopped: ${String(cause)}` };
    });
    return promise;
  }

  /** Stops whatever is being worked on. WebAssembly cannot be interrupted, so its worker is ended. */
  cancel(): void {
    if (this.#calls.size === 0) return;
    this.#running?.worker.terminate();
    for (const resolve of this.#calls) resolve(undefined);
    this.#calls.clear();
    [this.#running, this.#queue] = [undefined, Promise.resolve()];
  }

  async #start(url: string, module: WebAssembly.Module): Promise<Running> {
    this.#running?.worker.terminate();
    const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
    const running = { worker, api: wrap<Api>(worker), url };
    this.#running = running;
    await running.api.start(module);
    return running;
  }
}

function withResolvers<T>(): { promise: Promise<T>; resolve: (value: T) => void } {
  let resolve = (_: T): void => {};
  const promise = new Promise<T>((it) => {
    resolve = it;
  });
  return { promise, resolve };
}

/** For whatever a key or a click waits on. Odds have workers of their own, so that they never hold this up. */
export const quick = new Engine();
