// QuickJS has these methods, and Node.js 20 does not.
type Bytes = Uint8Array<ArrayBuffer>;
const Bytes: typeof Uint8Array & { fromBase64?(text: string): Bytes } = Uint8Array;

export function toBase64(bytes: Uint8Array & { toBase64?(): string }): string {
  return (
    bytes.toBase64?.() ?? btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))
  );
}

export function fromBase64(text: string): Bytes {
  return Bytes.fromBase64?.(text) ?? Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
}
