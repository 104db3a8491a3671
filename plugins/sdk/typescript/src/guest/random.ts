// The engine seeds Math.random once, before the snapshot, so it would repeat in every call.
// This is the generator sfc32, seeded by the host on first use.
let seeded = false;
let a = 0;
let b = 0;
let c = 0;
let counter = 0;

function next32(): number {
  const result = (a + b + counter) | 0;
  counter = (counter + 1) | 0;
  a = b ^ (b >>> 9);
  b = (c + (c << 3)) | 0;
  c = (((c << 21) | (c >>> 11)) + result) | 0;
  return result;
}

export function random(): number {
  if (!seeded) {
    [a = 0, b = 0, c = 0, counter = 0] = crypto.getRandomValues(new Int32Array(4));
    seeded = true;
  }
  return ((next32() >>> 5) * 2 ** 26 + (next32() >>> 6)) / 2 ** 53;
}

export function resetRandom(): void {
  seeded = false;
  a = b = c = counter = 0;
}
