// The built page, driven in Chromium.

import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import axe from 'axe-core';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { launch, serve } from './browser.ts';

const STORED = readFileSync('test/fixtures/store-v1.json', 'utf8');

let browser: Browser;
let site: Awaited<ReturnType<typeof serve>>;
let page: Page;
let requests: string[];
let errors: string[];

beforeAll(async () => {
  [browser, site] = await Promise.all([launch(), serve(resolve('site'))]);
});
afterAll(() => Promise.all([browser.close(), site.close()]));
afterEach(async () => {
  await page.context().close();
  expect(errors).toEqual([]);
  expect(requests.filter((url) => !url.startsWith(site.url) && !/^(data|blob):/.test(url))).toEqual([]);
});

async function open(options: BrowserContextOptions = {}, stored?: string) {
  const origins = stored
    ? [{ origin: new URL(site.url).origin, localStorage: [{ name: 'rollvm', value: stored }] }]
    : [];
  const permissions = ['clipboard-read', 'clipboard-write'];
  const context = await browser.newContext({
    viewport: { width: 1280, height: 800 },
    reducedMotion: 'reduce',
    permissions,
    storageState: { cookies: [], origins },
    ...options,
  });
  [page, requests, errors] = [await context.newPage(), [], []];
  context.on('request', (request) => requests.push(request.url()));
  page.on('pageerror', (error) => errors.push(String(error)));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  await page.goto(site.url);
}

const formula = () => page.getByRole('textbox', { name: 'Formula' });
const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true }).first();
const tab = (name: string) => page.getByRole('tab', { name }).click();
const field = (name: string) => page.getByRole('spinbutton', { name, exact: true }).first();
const shows = (selector: string) =>
  expect.poll(async () => (await page.locator(selector).allInnerTexts()).join('|').replace(/\s+/g, ' '));
const storage = () => page.evaluate(() => JSON.stringify({ ...localStorage }));
const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
const addFile = (name: string, buffer: Buffer) =>
  page.locator('[type=file]').setInputFiles({ name, mimeType: '', buffer });

async function roll(text: string) {
  await formula().fill(text);
  await formula().press('Enter');
}

async function downloaded(name: string) {
  const [download] = await Promise.all([page.waitForEvent('download'), button(name).click()]);
  return readFileSync(await download.path(), 'utf8');
}

test('the download is under 1 MB, with the guide and a game', async () => {
  await open();
  await button('D&D 5e').click();
  await button('fireball').click();
  await tab('Guide');
  await shows('.guide summary').toContain('Modifiers');
  const paths = new Set(
    requests
      .filter((url) => url.startsWith(site.url))
      .map((url) => url.slice(site.url.length) || 'index.html'),
  );
  const bytes = [...paths].reduce(
    (sum, path) => sum + gzipSync(readFileSync(`site/${path}`), { level: 9 }).length,
    0,
  );
  console.log(`The page is ${bytes} bytes gzipped.`);
  expect([...paths].join()).toContain('.wasm');
  expect(bytes).toBeLessThan(1e6);
});

test('a keyboard alone rolls, and reaches the history', async () => {
  await open();
  await page.keyboard.type('3d1kh2 + 1d1!o + 1d1ro + 1d1cs');
  await page.keyboard.press('Enter');
  await shows('[data-testid=total]').toBe('6');
  for (const flag of ['dropped', 'exploded', 'rerolled', 'critical'])
    expect(await page.locator(`.tray .is-${flag}`).count()).toBe(1);
  const tabTo = async (name: string) => {
    for (let presses = 0; (await page.locator(':focus').innerText()) !== name; presses++) {
      expect(presses).toBeLessThan(30);
      await page.keyboard.press('Tab');
    }
  };
  await tabTo('Sheet');
  await page.keyboard.press('ArrowRight');
  await tabTo('Roll again');
  await page.keyboard.press('Enter');
  await shows('.history li strong').toBe('6|6');
  await button('Copy').click();
  await expect.poll(clipboard).toMatch(/~~.*= 6$/);
});

test('odds follow the typing, in each view, and can be swept and downloaded', async () => {
  await open();
  await formula().fill('1d4, 2d2');
  await shows('.numbers tbody tr').toBe('1 25.00% 0.00%|2 25.00% 25.00%|3 25.00% 50.00%|4 25.00% 25.00%');
  await button('At least').click();
  await shows('.numbers tbody tr').toContain('3 50.00% 75.00%');
  expect(await downloaded('Download SVG')).toMatch(/^<svg.*at least/s);
  expect(await downloaded('Download CSV')).toContain('"2d2",3,0.5,0.75,0.75');
  await formula().fill('1d20 >= ac');
  await page.getByLabel('Sweep').selectOption('ac');
  await shows('.numbers tbody tr').toContain('10 55.00%');
});

test('costly odds are sampled and say so, and a long job neither stalls a roll nor goes on', async () => {
  await open();
  await formula().fill('p = 40d20, max(v in 1..20: count(p[0], v) * v)');
  await shows('.found').toContain('Sampled, not exact');
  await formula().fill('x = 0, 9000d100!kh(4000 + x) * 1d1000');
  await page.getByLabel('Sweep').selectOption('x');
  await page.getByLabel('to', { exact: true }).fill('200');
  await formula().press('Enter');
  await shows('[data-testid=total]').toMatch(/^\d+$/);
  await button('Cancel').click();
  await shows('.odds').toContain('Cancelled');
  await formula().fill('1d2');
  await shows('.numbers tbody tr').toBe('1 50.00%|2 50.00%');
});

test('the editor colours, completes, and applies a rewrite', async () => {
  await open();
  await formula().fill('1d20 adv');
  await shows('.formula .cm-lintRange-error').toBe('adv');
  await button('Use 2d20kh1').click();
  await shows('.formula .is-dice').toBe('2d20kh1');
  await page.keyboard.type(' + dam');
  await shows('.cm-tooltip-autocomplete').toContain('damage');
  await page.getByRole('option', { name: 'damage' }).click();
  await shows('.formula .cm-content').toBe('2d20kh1 + damage');
});

test('a sheet has fields and buttons, carries effects over, and survives a reload', async () => {
  await open();
  await page
    .getByRole('textbox', { name: 'Macros' })
    .fill('ammo = 5\nhp = 1d1\nshot = $ammo -= 1 ... $hp += 10 ... hp');
  await field('ammo').fill('3');
  await button('shot').dblclick();
  await shows('[data-testid=total]').toBe('21');
  await addFile('menu.csv', Buffer.from('d1;Dish\r\n1;crème brûlée, très salée\r\n', 'latin1'));
  await button('menu').waitFor();
  await addFile('broken.roll', Buffer.from('a = ('));
  await shows('.sheet .finding.error').toContain('broken.roll');
  await page.reload();
  await button('menu').click();
  await shows('[data-testid=total]').toBe('crème brûlée, très salée');
  expect(await field('ammo').inputValue()).toBe('1');
  await shows('.files code').toBe('menu.csv');
});

test('every game opens, with buttons and no fault', async () => {
  await open();
  const games = await page.locator('h2:text("Start from a game") + * button').allInnerTexts();
  expect(games.length).toBeGreaterThan(12);
  let before = await page.locator('.macros').innerText();
  for (const game of games) {
    await button(game).click();
    await expect.poll(() => page.locator('.macros').innerText()).not.toBe(before);
    before = await page.locator('.macros').innerText();
    expect(await page.locator('.sheet .finding').count(), game).toBe(0);
  }
});

test('a store of version 1 opens whole, and an export adds to another', async () => {
  await open({}, STORED);
  await button('shot').click();
  await shows('.tray').toMatch(/^41 .*ammo is now 8/);
  await button('omen').waitFor();
  const exported = await downloaded('Export everything');
  await page.context().close();
  await open();
  for (const _ of [1, 2]) await addFile('sheets.json', Buffer.from(exported));
  await shows('.toast').toBe('Sheets imported: 0.');
  await shows('[aria-label=Sheet] option').toBe('My sheet|Archer');
  await tab('History');
  await shows('.history li strong').toBe('41|17');
});

test.each([STORED.replace('"version":1', '"version":2'), STORED.slice(0, 90)])(
  'a store that cannot be read is never written over (%#)',
  async (stored) => {
    await open({}, stored);
    await roll('1d1');
    await shows('[data-testid=total]').toBe('1');
    expect(await downloaded('Download them')).toBe(stored);
    expect(await page.evaluate(() => localStorage.getItem('rollvm'))).toBe(stored);
  },
);

test('a link holds the formula, macros and inputs, and changes nothing that is stored', async () => {
  await open();
  await field('Str').fill('40');
  await formula().fill('maxed(damage)');
  await button('Copy link').click();
  const link = await clipboard();
  await page.context().close();
  await open({}, STORED);
  const before = await storage();
  await page.goto(link);
  await shows('.formula .cm-content').toBe('maxed(damage)');
  await button('Roll').click();
  await shows('[data-testid=total]').toBe('48');
  await field('Str').fill('1');
  expect(await storage()).toBe(before);
  await button('Keep as a new sheet').click();
  await shows('[aria-label=Sheet] option').toBe('Archer|Shared sheet');
  await page.goto(link.slice(0, -9));
  await shows('[role=alert]').toContain('cut short');
});

test('an example in the guide rolls', async () => {
  await open();
  await tab('Guide');
  await button('0d6').click();
  await shows('[data-testid=total]').toBe('0');
});

test("users' text stays text", async () => {
  const markup = '<img src=x onerror=alert(1)>';
  await open();
  await page.getByRole('textbox', { name: 'Macros' }).fill(`\`${markup}\` = d{"${markup}"}`);
  await button(markup).click();
  await shows('[data-testid=total]').toBe(markup);
  await shows('.numbers tbody th').toBe(markup);
  await tab('History');
  expect(await page.locator('img').count()).toBe(1);
});

const LOOKS = [360, 1280].flatMap((width) =>
  (['light', 'dark'] as const).map((colorScheme) => ({ width, colorScheme })),
);

test.each(LOOKS)(
  '$width pixels in $colorScheme: nothing overflows, and axe finds nothing',
  async ({ width, colorScheme }) => {
    await open({ viewport: { width, height: 740 }, colorScheme, bypassCSP: true });
    await page.addScriptTag({ content: axe.source });
    // Dice of one face have the same marks every time, and axe judges only a mark of two signs.
    await roll('2d1!orokh1 + 1d1!ocs + 1d1!ocf + 1d1!omin2 + 6d6 + Str, 1d1cs>=1>=1+1');
    await shows('.numbers').toContain('%');
    await shows('.finding').toContain('Warning');
    for (const name of await page.getByRole('tab').allInnerTexts()) {
      await tab(name);
      await page.locator('#panel button').first().waitFor();
      const found = await page.evaluate(() => (window as unknown as { axe: typeof axe }).axe.run());
      expect(found.violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`)).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
    }
  },
);
