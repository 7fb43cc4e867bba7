// A character sheet: buttons and fields, and the macros and files that they come from.

import type { JSX } from 'preact';
import { DIALECTS } from '../../src/options.ts';
import { outline } from '../engine/findings.ts';
import { download } from '../parts/browser.ts';
import { Editor } from '../parts/Editor.tsx';
import { Fields } from '../parts/Fields.tsx';
import { FindingList } from '../parts/FindingList.tsx';
import { rollInstead } from '../roll/actions.ts';
import { newSheet, type Sheet } from '../store/format.ts';
import {
  addSheet,
  changeSheet,
  changeStore,
  exported,
  isVisiting,
  removeSheet,
  sheet,
  store,
} from '../store/store.ts';
import { addFiles, refusals } from './files.ts';
import { GAMES } from './games.ts';

const change = (to: Partial<Sheet>): void => changeSheet(sheet.value.id, () => to);

export function SheetPanel(): JSX.Element {
  const { id, macros } = sheet.value;
  const { buttons, more } = outline.value;
  return (
    <div class="sheet">
      <div class="row">
        <select
          aria-label="Sheet"
          value={id}
          onChange={(event) => changeStore({ current: event.currentTarget.value })}
        >
          {store.value.sheets.map((it) => (
            <option key={it.id} value={it.id}>
              {it.name}
            </option>
          ))}
        </select>
        <button type="button" onClick={() => addSheet(newSheet('New sheet'))}>
          New
        </button>
      </div>
      {buttons.length > 0 && (
        <div class="row macros">
          {buttons.map((name) => (
            <button key={name} type="button" onClick={() => rollInstead(name)}>
              {name}
            </button>
          ))}
          {more > 0 && <span class="hint">Type the name of any of {more} more.</span>}
        </div>
      )}
      <Values />
      <h2>Macros</h2>
      <Editor
        key={id}
        kind="file"
        label="Macros"
        hint="attack = 1d20 + 5"
        text={macros}
        checked={outline.value}
        onChange={(macros) => change({ macros })}
      />
      <Files />
      <h2>Start from a game</h2>
      <div class="row">
        {GAMES.map(({ title, open }) => (
          <button key={title} type="button" class="small" onClick={open}>
            {title}
          </button>
        ))}
      </div>
      <Settings />
    </div>
  );
}

function Values(): JSX.Element | null {
  const { values, overrides } = sheet.value;
  const { fields } = outline.value;
  const others = Object.keys(values)
    .filter((name) => !fields.some((it) => it.name === name))
    .sort();
  const inputs = [...fields, ...others.map((name) => ({ name, default: null }))];
  if (inputs.length === 0) return null;
  const isChanged = Object.keys({ ...values, ...overrides }).length > 0;
  return (
    <>
      <div class="row heading">
        <h2>Values</h2>
        {isChanged && (
          <button type="button" class="small quiet" onClick={() => change({ values: {}, overrides: {} })}>
            Reset
          </button>
        )}
      </div>
      <Fields inputs={inputs} />
    </>
  );
}

function Files(): JSX.Element {
  const { files } = sheet.value;
  const remove = (name: string): void =>
    change({ files: Object.fromEntries(Object.entries(files).filter(([it]) => it !== name)) });
  return (
    <>
      <h2>Files</h2>
      <ul class="files">
        {Object.keys(files).map((name) => (
          <li key={name} class="row">
            <code>{name}</code>
            <button
              type="button"
              class="small quiet"
              aria-label={`Remove ${name}`}
              onClick={() => remove(name)}
            >
              Remove
            </button>
          </li>
        ))}
      </ul>
      <label class="drop">
        <strong>Choose or drop files</strong>
        <span class="hint">
          Formulas, random tables in Markdown, CSV or Foundry’s JSON, or an export of this page
        </span>
        <input
          type="file"
          multiple
          onChange={({ currentTarget: input }) => {
            void addFiles([...(input.files ?? [])]);
            input.value = '';
          }}
        />
      </label>
      <FindingList findings={refusals.value} />
    </>
  );
}

function Settings(): JSX.Element {
  const { id, name, dialect } = sheet.value;
  return (
    <>
      <h2>This sheet</h2>
      <div class="row settings">
        <label class="field">
          <span>Name</span>
          <input value={name} onInput={(event) => change({ name: event.currentTarget.value })} />
        </label>
        <label class="field">
          <span>Dialect</span>
          <select
            value={dialect}
            onChange={({ currentTarget }) => change({ dialect: DIALECTS[currentTarget.selectedIndex] })}
          >
            {DIALECTS.map((it) => (
              <option key={it}>{it}</option>
            ))}
          </select>
        </label>
      </div>
      {!isVisiting.value && (
        <div class="row">
          <button
            type="button"
            class="small"
            onClick={() => download('rollvm-sheets.json', 'application/json', exported())}
          >
            Export everything
          </button>
          <button
            type="button"
            class="small"
            onClick={() => confirm(`Delete “${name}” for good?`) && removeSheet(id)}
          >
            Delete sheet
          </button>
        </div>
      )}
    </>
  );
}
