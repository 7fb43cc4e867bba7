// The games in `examples/`, each of which opens as a new sheet.

import { toBase64 } from '../store/base64.ts';
import { newSheet } from '../store/format.ts';
import { addSheet } from '../store/store.ts';

const FILES = import.meta.glob<string>('../../../examples/*.{roll,md}', { query: '?raw', import: 'default' });

/** Where a file's name does not spell its title. */
const TITLES: Record<string, string> = {
  blades: 'Blades in the Dark',
  cthulhu: 'Call of Cthulhu',
  dnd5e: 'D&D 5e',
  omens: 'Symbol dice',
  pathfinder2e: 'Pathfinder 2e',
  treasure: 'Treasure tables',
  vampire5: 'Vampire 5',
};

export const GAMES = Object.entries(FILES)
  .map(([path, read]) => {
    const file = path.slice(path.lastIndexOf('/') + 1);
    const stem = file.slice(0, file.lastIndexOf('.'));
    const title = TITLES[stem] ?? stem.replaceAll('-', ' ').replace(/\b./g, (first) => first.toUpperCase());
    const open = async (): Promise<void> => {
      const text = await read();
      addSheet(
        newSheet(
          title,
          file.endsWith('.roll')
            ? { macros: text }
            : { files: { [file]: toBase64(new TextEncoder().encode(text)) } },
        ),
      );
    };
    return { title, open };
  })
  .sort((a, b) => a.title.localeCompare(b.title));
