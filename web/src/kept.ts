// The engine's objects, without anyone having to free them.
//
// Finalizers never run during a synchronous loop, which could fill the engine's memory first. So only
// the newest objects are kept, and an older one is made again if it is wanted.

interface Owned {
  weight(): number;
  free(): void;
}

export class Shelf {
  readonly #weights = new Map<{ free(): void }, number>();
  #room: number;

  constructor(bytes: number) {
    this.#room = bytes;
  }

  add(item: { free(): void }, weight: number): void {
    this.#room -= weight;
    if (this.#room < 0) {
      for (const oldest of this.#weights.keys()) {
        oldest.free();
        if (this.#room >= 0) break;
      }
    }
    this.#weights.set(item, weight);
  }

  remove(item: { free(): void }): void {
    this.#room += this.#weights.get(item) ?? 0;
    this.#weights.delete(item);
  }
}

export class Kept<T extends Owned> {
  readonly #shelf: Shelf;
  readonly #make: () => T;
  #made: T | undefined;

  constructor(shelf: Shelf, make: () => T) {
    this.#shelf = shelf;
    this.#make = make;
  }

  /** The object, which is good until another is made for its shelf. */
  get(): T {
    if (!this.#made) {
      this.#made = this.#make();
      this.#shelf.add(this, this.#made.weight());
    }
    return this.#made;
  }

  free(): void {
    this.#made?.free();
    this.#made = undefined;
    this.#shelf.remove(this);
  }
}
