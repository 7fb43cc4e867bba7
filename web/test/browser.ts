// Chromium, and a server on this machine for it to load a built site from.

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { preview } from 'vite';

export function launch() {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const places = ['chromium', 'chromium-browser', 'google-chrome'].flatMap((name) =>
    folders.map((it) => join(it, name)),
  );
  const executablePath = process.env.CHROMIUM ?? places.find(existsSync);
  if (!executablePath)
    throw new Error('These tests need Chromium: put it on the path, or name it in CHROMIUM.');
  return chromium.launch({
    executablePath,
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
}

export async function serve(outDir: string) {
  const server = await preview({
    configFile: false,
    logLevel: 'silent',
    build: { outDir },
    preview: { host: '127.0.0.1', port: 0 },
  });
  return { url: server.resolvedUrls?.local[0] ?? '', close: () => server.close() };
}
