// The engine's objects, without anyone having to free them.
//
// Finalizers never run during a synchronous loop, which could fill the engine's memory first. So only
// the newest objects are kept, and an older one is made again if it is wanted.

interface Owned {
  weight(): number;
  free(): void;
}

interface Shelved {
  free(): void;
}

export class Shelf {
  /** It stands apart because most are freed before the next is made, and a set is slow to empty. */
  #newest: Shelved | undefined;
  readonly #older = new Set<Shelved>();
  #room: number;

  constructor(bytes: number) {
    this.#room = bytes;
  }

  add(item: Shelved, weight: number): void {
    if (this.#newest) this.#older.add(this.#newest);
    this.#newest = item;
    this.#room -= weight;
    if (this.#room >= 0) return;
    for (const oldest of this.#older) {
      oldest.free();
      if (this.#room >= 0) break;
    }
  }

  remove(item: Shelved, weight: number): void {
    this.#room += weight;
    if (item === this.#newest) this.#newest = undefined;
    else this.#older.delete(item);
  }
}

export class Kept<T extends Owned> {
  readonly #shelf: Shelf;
  readonly #make: () => T;
  #made: T | undefined;
  #weight = 0;

  constructor(shelf: Shelf, make: () => T) {
    this.#shelf = shelf;
    this.#make = make;
  }

  /** The object, which is good until another is made for its shelf. */
  get(): T {
    if (!this.#made) {
      this.#made = this.#make();
      this.#weight = this.#made.weight();
      this.#shelf.add(this, this.#weight);
    }
    return this.#made;
  }

  free(): void {
    if (!this.#made) return;
    this.#made.free();
    this.#made = undefined;
    this.#shelf.remove(this, this.#weight);
  }
}
