// The manual's examples, each of which rolls when it is chosen.

import { useSignal } from '@preact/signals';
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { rollInstead } from '../roll/actions.ts';
import type { Example, Section, Words } from './types.ts';

export function Guide(): JSX.Element {
  const sections = useSignal<Section[]>([]);
  useEffect(() => {
    void import('virtual:guide').then((guide) => {
      sections.value = guide.default;
    });
  }, []);
  return (
    <div class="guide">
      <p class="hint">Choose any example to roll it and see its odds.</p>
      {sections.value.map(({ title, blocks }, at) => (
        <details key={title} open={at === 0}>
          <summary>{title}</summary>
          {blocks.map((block) =>
            'words' in block ? (
              <p key={block}>{shown(block.words)}</p>
            ) : (
              <ul key={block}>{block.examples.map(row)}</ul>
            ),
          )}
        </details>
      ))}
    </div>
  );
}

function row({ formula, result, note }: Example): JSX.Element {
  const fault = result.match(/error|warning/)?.[0];
  return (
    <li key={formula}>
      <button type="button" class="example" onClick={() => rollInstead(formula)}>
        {formula}
      </button>
      <span>
        {fault && <span class={`tag ${fault}`}>{fault}</span>} {shown(note)}
      </span>
    </li>
  );
}

function shown(words: Words): (string | JSX.Element)[] {
  return words.map((part) => (typeof part === 'string' ? part : <code key={part}>{part.code}</code>));
}
