import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

export function Tabs({ panels }: { panels: Record<string, () => JSX.Element> }): JSX.Element {
  const names = Object.keys(panels);
  const [wanted, choose] = useState('');
  const chosen = names.includes(wanted) ? wanted : (names[0] ?? '');
  const Panel = panels[chosen];
  const move = ({ key }: KeyboardEvent): void => {
    const step = STEPS[key];
    if (!step) return;
    const next = names.at((names.indexOf(chosen) + step) % names.length) ?? chosen;
    choose(next);
    document.getElementById(`tab-${next}`)?.focus();
  };
  return (
    <section class="card side" aria-label="Panels">
      <div role="tablist" aria-label="Panels">
        {names.map((name) => (
          <button
            key={name}
            id={`tab-${name}`}
            type="button"
            role="tab"
            aria-selected={name === chosen}
            aria-controls="panel"
            tabIndex={name === chosen ? 0 : -1}
            onClick={() => choose(name)}
            onKeyDown={move}
          >
            {name}
          </button>
        ))}
      </div>
      <div id="panel" role="tabpanel" aria-labelledby={`tab-${chosen}`}>
        {Panel && <Panel />}
      </div>
    </section>
  );
}
