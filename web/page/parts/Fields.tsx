// Inputs as fields, whose values belong to the sheet.

import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Input } from '../../src/index.ts';
import { changeSheet, sheet } from '../store/store.ts';

const MOST_FIELDS = 200;

export function Fields({ inputs, onEnter }: { inputs: Input[]; onEnter?(): void }): JSX.Element | null {
  if (inputs.length === 0) return null;
  return (
    <div class="fields">
      {inputs.slice(0, MOST_FIELDS).map((input) => (
        <Field key={input.name} input={input} onEnter={onEnter} />
      ))}
    </div>
  );
}

function Field({
  input: { name, default: fallback },
  onEnter,
}: {
  input: Input;
  onEnter?(): void;
}): JSX.Element {
  const { id, values } = sheet.value;
  const set = Object.hasOwn(values, name) ? values[name] : undefined;
  // What is being typed, such as `-` or `1.`, stays until the value is changed from elsewhere.
  const [typed, setTyped] = useState<{ text: string; value: number | undefined }>();
  const change = ({ value: text, valueAsNumber }: HTMLInputElement): void => {
    const value = Number.isFinite(valueAsNumber) ? valueAsNumber : undefined;
    setTyped({ text, value });
    changeSheet(id, ({ values: { [name]: _, ...others } }) => ({
      values: value === undefined ? others : { ...others, [name]: value },
    }));
  };
  return (
    <label class={set === undefined || set === fallback ? 'field' : 'field changed'}>
      <span title={name}>{name}</span>
      <input
        type="number"
        step="any"
        value={typed && typed.value === set ? typed.text : (set ?? fallback ?? '')}
        placeholder={String(fallback ?? '?')}
        onInput={(event) => change(event.currentTarget)}
        onBlur={() => setTyped(undefined)}
        onKeyDown={(event) => event.key === 'Enter' && onEnter?.()}
      />
    </label>
  );
}
