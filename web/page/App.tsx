import type { JSX } from 'preact';
import { checked, inputs } from './engine/findings.ts';
import { Guide } from './guide/Guide.tsx';
import icon from './icon.svg';
import { Odds } from './odds/Odds.tsx';
import { copy, download, matches, toast } from './parts/browser.ts';
import { Editor } from './parts/Editor.tsx';
import { Fields } from './parts/Fields.tsx';
import { Tabs } from './parts/Tabs.tsx';
import { isDark } from './parts/theme.ts';
import { roll } from './roll/actions.ts';
import { History } from './roll/History.tsx';
import { Tray } from './roll/Tray.tsx';
import { SheetPanel } from './sheet/SheetPanel.tsx';
import { linkTo } from './store/link.ts';
import { addSheet, formula, isVisiting, leaveLink, setTheme, sheet, trouble } from './store/store.ts';

const isWide = matches('(min-width: 60rem)');
const PANELS = { Sheet: SheetPanel, History, Guide };

export function App(): JSX.Element {
  return (
    <>
      <header class="row">
        <h1>
          <img src={icon} alt="" width="28" height="28" /> rollvm
        </h1>
        <span class="hint motto">Roll any dice, and see their exact odds.</span>
        <button type="button" class="small quiet" onClick={share}>
          Copy link
        </button>
        <button type="button" class="small quiet" onClick={() => setTheme(isDark.value ? 'light' : 'dark')}>
          {isDark.value ? 'Light' : 'Dark'} theme
        </button>
      </header>
      <main>
        <Notices />
        <div class="column">
          <section class="card" aria-label="Roll">
            <Editor
              kind="formula"
              label="Formula"
              hint="2d20kh1 + 5"
              text={formula.value}
              checked={checked.value}
              onChange={(text) => {
                formula.value = text;
              }}
              onEnter={roll}
            >
              <button type="button" class="primary" onClick={roll}>
                Roll
              </button>
            </Editor>
            <Fields inputs={inputs.value} onEnter={roll} />
            <Tray />
          </section>
          {isWide.value && (
            <section class="card" aria-label="Odds">
              <Odds />
            </section>
          )}
        </div>
        <Tabs panels={isWide.value ? PANELS : { Odds, ...PANELS }} />
        <div class="toast" role="status">
          {toast.value && <p>{toast.value}</p>}
        </div>
      </main>
    </>
  );
}

function share(): void {
  const hasFiles = Object.keys(sheet.value.files).length > 0;
  void copy(
    linkTo(formula.value, sheet.value),
    `The link is copied, with your macros and values${hasFiles ? ', but not your files' : ''}.`,
  );
}

function Notices(): JSX.Element {
  const { message, unread } = trouble.value ?? {};
  return (
    <>
      {message && (
        <p class="notice row finding error" role="alert">
          <span>{message}</span>
          {unread !== undefined && (
            <button
              type="button"
              class="small"
              onClick={() => download('rollvm-stored.json', 'application/json', unread)}
            >
              Download them
            </button>
          )}
        </p>
      )}
      {isVisiting.value && (
        <p class="notice row finding">
          <span>This sheet came from a link. Your own sheets are untouched, and nothing here is saved.</span>
          <button type="button" class="small" onClick={() => addSheet(sheet.value)}>
            Keep as a new sheet
          </button>
          <button type="button" class="small" onClick={leaveLink}>
            Back to my sheets
          </button>
        </p>
      )}
    </>
  );
}
