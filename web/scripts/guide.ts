// The page's guide, made at build time from the manual, whose examples the Rust tests run.

import { readFileSync } from 'node:fs';
import { marked, type Token, type Tokens } from 'marked';
import type { Plugin } from 'vite';
import type { Block, Section, Words } from '../page/guide/types.ts';

const MODULE = 'virtual:guide';

const manual = (page: string): Token[] =>
  marked.lexer(readFileSync(new URL(`../../docs/${page}`, import.meta.url), 'utf8'));

function words(tokens: Token[] = []): Words {
  return tokens.flatMap((token): Words => {
    if (token.type === 'codespan') return [{ code: token.text }];
    return 'tokens' in token && token.tokens ? words(token.tokens) : ['text' in token ? token.text : ''];
  });
}

const plain = (tokens: Token[] | undefined): string =>
  words(tokens)
    .map((part) => (typeof part === 'string' ? part : part.code))
    .join('');

function examples({ rows }: Tokens.Table): Block {
  const example = ([formula, faces, result, note]: Tokens.TableCell[]) => ({
    formula: plain(formula?.tokens),
    faces: plain(faces?.tokens),
    result: plain(result?.tokens),
    note: words(note?.tokens),
  });
  return { examples: rows.map(example) };
}

/** Each section that has a table of examples, with the paragraphs that lead up to one. */
function language(): Section[] {
  const sections: Section[] = [];
  let waiting: Block[] = [];
  for (const token of manual('language.md')) {
    if (token.type === 'heading') {
      sections.push({ title: token.text, blocks: [] });
      waiting = [];
    } else if (token.type === 'paragraph') {
      waiting.push({ words: words(token.tokens) });
    } else if (token.type === 'table' && token.header[0].text === 'Formula') {
      sections.at(-1)?.blocks.push(...waiting.splice(0), examples(token as Tokens.Table));
    }
  }
  return sections.filter(({ blocks }) => blocks.length > 0);
}

/** Each question is a bold paragraph, and then its formula. */
function questions(): Section {
  const tokens = manual('odds.md').filter(({ type }) => type !== 'space');
  const asked = tokens.flatMap((token, at) => {
    const question = tokens[at - 1];
    if (token.type !== 'code' || token.lang !== 'text' || question?.type !== 'paragraph') return [];
    return [{ formula: token.text, faces: '', result: '', note: words(question.tokens) }];
  });
  return { title: 'Designers’ questions', blocks: [{ examples: asked }] };
}

/** Players come for the dice, so those come before the arithmetic. */
export function sections(): Section[] {
  const [numbers, ...rest] = language();
  return [...rest, ...(numbers ? [numbers] : []), questions()];
}

export function guide(): Plugin {
  return {
    name: 'guide',
    resolveId: (id) => (id === MODULE ? `\0${MODULE}` : null),
    load: (id) => (id === `\0${MODULE}` ? `export default ${JSON.stringify(sections())}` : null),
  };
}
