// CodeMirror, with all that it knows of the language coming from the engine.

import {
  autocompletion,
  type CompletionContext,
  type CompletionResult,
  closeCompletion,
} from '@codemirror/autocomplete';
import { history, historyKeymap, standardKeymap } from '@codemirror/commands';
import { type Diagnostic, setDiagnostics } from '@codemirror/lint';
import { StateEffect, StateField } from '@codemirror/state';
import { Decoration, type DecorationSet, EditorView, keymap, placeholder } from '@codemirror/view';
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import type { Rewrite } from '../../src/index.ts';
import { contents, quick } from '../engine/client.ts';
import { type Checked, outline } from '../engine/findings.ts';
import { FindingList, MACROS_FILE } from './FindingList.tsx';

interface Props {
  kind: 'formula' | 'file';
  label: string;
  hint: string;
  text: string;
  checked: Checked;
  onChange(text: string): void;
  onEnter?(): void;
  /** What stands beside it. */
  children?: JSX.Element;
}

const setColours = StateEffect.define<DecorationSet>();
const colours = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (old, { effects, changes }) => effects.find((it) => it.is(setColours))?.value ?? old.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

async function colour(view: EditorView, kind: Props['kind']): Promise<void> {
  const { doc } = view.state;
  const tokens = await quick.ask(contents.peek(), async (api) =>
    view.state.doc === doc ? api.highlight(doc.toString(), kind) : [],
  );
  if (!tokens || view.state.doc !== doc) return;
  const marks = tokens
    .filter(({ span }) => span[0] < span[1])
    .map(({ span, syntax }) => Decoration.mark({ class: `is-${syntax}` }).range(...span));
  view.dispatch({ effects: setColours.of(Decoration.set(marks)) });
}

function complete(context: CompletionContext): CompletionResult | null {
  const word = context.matchBefore(/[\w.\u0080-\uffff]*/);
  if (!word || /^\d/.test(word.text) || (word.text.length < 2 && !context.explicit)) return null;
  const options = outline.peek().completions.map(({ name, text, params }) => ({
    label: name,
    apply: params ? `${text}(` : text,
    detail: params && `(${params.join(', ')})`,
    boost: params ? 0 : 1,
  }));
  return { from: word.from, options };
}

function rewrite(view: EditorView, { span: [from, to], text }: Rewrite): void {
  view.dispatch({ changes: { from, to, insert: text }, selection: { anchor: from + text.length } });
  view.focus();
}

export function Editor(props: Props): JSX.Element {
  const { kind, label, hint, text, checked } = props;
  const [parent, view, latest] = [
    useRef<HTMLDivElement>(null),
    useRef<EditorView | null>(null),
    useRef(props),
  ];
  latest.current = props;

  useLayoutEffect(() => {
    const enter = (view: EditorView): boolean => {
      closeCompletion(view);
      latest.current.onEnter?.();
      return kind === 'formula';
    };
    const made = new EditorView({
      doc: latest.current.text,
      parent: parent.current ?? undefined,
      extensions: [
        // Nothing is chosen until an arrow is pressed, so that Enter rolls what was typed.
        autocompletion({ override: [complete], selectOnOpen: false, icons: false }),
        keymap.of([{ key: 'Enter', run: enter }, ...standardKeymap, ...historyKeymap]),
        history(),
        colours,
        placeholder(hint),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({
          'aria-label': label,
          tabindex: '0',
          enterkeyhint: kind === 'formula' ? 'go' : 'enter',
        }),
        EditorView.updateListener.of(({ docChanged, state, view }) => {
          if (!docChanged) return;
          if (state.doc.toString() !== latest.current.text) latest.current.onChange(state.doc.toString());
          void colour(view, kind);
        }),
      ],
    });
    view.current = made;
    void colour(made, kind);
    if (kind === 'formula' && matchMedia('(pointer: fine)').matches) {
      made.dispatch({ selection: { anchor: 0, head: made.state.doc.length } });
      made.focus();
    }
    return () => made.destroy();
  }, [kind, label, hint]);

  useLayoutEffect(() => {
    const doc = view.current?.state.doc;
    if (doc && doc.toString() !== text)
      view.current?.dispatch({ changes: { from: 0, to: doc.length, insert: text } });
  }, [text]);

  const isCurrent = checked.text === text;
  const isHere = ({ file }: { file?: string }): boolean =>
    isCurrent && file === (kind === 'file' ? MACROS_FILE : undefined);
  useEffect(() => {
    const marks = checked.findings
      .filter(isHere)
      .flatMap(({ span, isError, message, rewrites }): Diagnostic[] => {
        const actions = rewrites.map((it) => ({
          name: it.shown,
          apply: (view: EditorView) => rewrite(view, it),
        }));
        return span
          ? [{ from: span[0], to: span[1], severity: isError ? 'error' : 'warning', message, actions }]
          : [];
      });
    if (view.current)
      view.current.dispatch(
        setDiagnostics(view.current.state, view.current.state.doc.toString() === checked.text ? marks : []),
      );
  }, [checked, isCurrent]);

  return (
    <>
      <div class={`editor ${kind}`}>
        <div ref={parent} />
        {props.children}
      </div>
      <FindingList
        findings={checked.findings}
        canRewrite={isHere}
        onRewrite={(it) => view.current && rewrite(view.current, it)}
      />
    </>
  );
}
