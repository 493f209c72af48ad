import { seededRandom } from "../../shared/testing/random.ts";

export class Dice {
  readonly #random: () => number;

  constructor(seed: number) {
    this.#random = seededRandom(seed);
  }

  chance = (probability: number): boolean => probability > 0 && this.#random() < probability;
  between = (low: number, high: number): number => low + Math.floor(this.#random() * (high - low + 1));
  pick = <Item>(items: readonly Item[]): Item => items[this.between(0, items.length - 1)] as Item;
  /** Up to `most`, with each order of magnitude as likely as the next, so that races happen at every scale. */
  span = (most: number): number => Math.floor(most ** this.#random());
}
