/** Numbers from 0 up to 1, the same for the same seed. It is a counter put through a 32-bit hash. */
export function seededRandom(seed: number): () => number {
  const hash = (input: number): number => {
    let bits = Math.imul(input ^ (input >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (bits ^ (bits >>> 16)) >>> 0;
  };
  const stream = hash(seed + 1);
  let counter = 0;
  return () => hash(hash(++counter) ^ stream) / 2 ** 32;
}
