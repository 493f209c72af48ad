/** STAND-INS for a shop's order system and payment provider. They hold sample data and move no money. */

export interface ReturnedItem {
  readonly name: string;
  readonly price: number;
  readonly damagedByCustomer?: boolean;
}

const SAMPLE_RETURN: readonly ReturnedItem[] = [
  { name: "Rain jacket", price: 129 },
  { name: "Wool socks", price: 14.5 },
  { name: "Water bottle", price: 22, damagedByCustomer: true },
];

const OTHER_RETURNS = new Map<string, readonly ReturnedItem[]>([
  ["A-2002", [{ name: "Touring bicycle", price: 1850 }]],
  ["A-3003", [{ name: "Tent", price: 340, damagedByCustomer: true }]],
]);

const PAGE_SIZE = 2;

export const oldestOpenReturn = async (): Promise<string> => "A-1001";

/** One page of what came back. An order that is not listed above has the sample return. */
export async function returnedItems(order: string, from: number): Promise<{ items: ReturnedItem[]; next?: number }> {
  const all = OTHER_RETURNS.get(order) ?? SAMPLE_RETURN;
  const end = from + PAGE_SIZE;
  return { items: all.slice(from, end), next: end < all.length ? end : undefined };
}

/** Like a real provider, it answers a repeated key with the first payment. */
export async function payOut(payment: { order: string; amount: number; idempotencyKey: string }): Promise<string> {
  return `stand-in-${payment.idempotencyKey}`;
}
