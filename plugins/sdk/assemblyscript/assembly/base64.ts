const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const PADDING = 0x3d;

export function toBase64(bytes: Uint8Array): string {
  const digits = new Uint8Array(((bytes.length + 2) / 3) * 4).fill(PADDING);
  for (let bit = 0; bit < bytes.length * 8; bit += 6) {
    const at = bit / 8;
    const pair = ((<i32>bytes[at]) << 8) | (at + 1 < bytes.length ? <i32>bytes[at + 1] : 0);
    digits[bit / 6] = ALPHABET.charCodeAt((pair >> (10 - (bit % 8))) & 63);
  }
  return String.UTF8.decode(digits.buffer);
}

export function fromBase64(text: string): Uint8Array {
  let digits = text.length;
  while (text.charCodeAt(digits - 1) == PADDING) digits--;
  const values = new Uint8Array(128);
  for (let i = 0; i < ALPHABET.length; i++) values[ALPHABET.charCodeAt(i)] = i;
  const bytes = new Uint8Array((digits * 6) / 8);
  for (let i = 0; i < bytes.length; i++) {
    const at = (i * 8) / 6;
    const pair = ((<i32>values[text.charCodeAt(at)]) << 6) | values[text.charCodeAt(at + 1)];
    bytes[i] = pair >> (4 - ((i * 8) % 6));
  }
  return bytes;
}
