import type { Services } from "./graph.ts";

export interface Books {
  readonly reserved: Map<string, string>;
  readonly charged: Map<string, number>;
  readonly shipping: Set<string>;
}

/** STAND-INS for a warehouse and a payment provider. They keep their books in memory, and decline 5,000 or more. */
export function standInServices(): Services & Books {
  const books: Books = { reserved: new Map(), charged: new Map(), shipping: new Set() };
  return {
    ...books,
    reserve: async (reference, sku) => void books.reserved.set(reference, sku),
    release: async (reference) => void books.reserved.delete(reference),
    async charge(reference, amount) {
      if (amount >= 5000) return "declined";
      books.charged.set(reference, amount);
      return "charged";
    },
    refund: async (reference) => void books.charged.delete(reference),
    ship: async (reference) => void books.shipping.add(reference),
    recall: async (reference) => void books.shipping.delete(reference),
  };
}
