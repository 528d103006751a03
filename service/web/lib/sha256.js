// SHA-256, as FIPS 180-4 defines it. Browsers have no crypto.subtle on plain HTTP.

const PRIMES = [];
for (let n = 2; PRIMES.length < 64; n++) if (PRIMES.every((prime) => n % prime)) PRIMES.push(n);

const fractionBits = (root) => (root % 1) * 2 ** 32;
const START = Int32Array.from(PRIMES.slice(0, 8), (prime) => fractionBits(Math.sqrt(prime)));
const CONSTANTS = Int32Array.from(PRIMES, (prime) => fractionBits(Math.cbrt(prime)));

const encoder = new TextEncoder();
const words = new Int32Array(64);
const rotate = (word, bits) => (word >>> bits) | (word << (32 - bits));

/** The digest of the text's UTF-8, as hex. */
export function sha256(text) {
  const hex = (word) => (word >>> 0).toString(16).padStart(8, "0");
  return Array.from(digest(encoder.encode(text)), hex).join("");
}

/** The digest of bytes, as bytes. */
export function sha256Bytes(bytes) {
  const state = digest(bytes);
  return new Uint8Array(32).map((_, i) => state[i >> 2] >>> (24 - 8 * (i % 4)));
}

function digest(bytes) {
  const message = padded(bytes);
  const state = START.slice();
  for (let offset = 0; offset < message.byteLength; offset += 64) {
    expand(message, offset);
    compress(state);
  }
  return state;
}

function padded(bytes) {
  const blocks = new Uint8Array(Math.ceil((bytes.length + 9) / 64) * 64);
  blocks.set(bytes);
  blocks[bytes.length] = 0x80;
  const message = new DataView(blocks.buffer);
  message.setBigUint64(blocks.length - 8, BigInt(bytes.length * 8));
  return message;
}

function expand(message, offset) {
  for (let i = 0; i < 16; i++) words[i] = message.getInt32(offset + 4 * i);
  for (let i = 16; i < 64; i++) {
    const far = words[i - 15];
    const near = words[i - 2];
    const sigma0 = rotate(far, 7) ^ rotate(far, 18) ^ (far >>> 3);
    const sigma1 = rotate(near, 17) ^ rotate(near, 19) ^ (near >>> 10);
    words[i] = words[i - 16] + sigma0 + words[i - 7] + sigma1;
  }
}

function compress(state) {
  let [a, b, c, d, e, f, g, h] = state;
  for (let i = 0; i < 64; i++) {
    const choice = (e & f) ^ (~e & g);
    const majority = (a & b) ^ (a & c) ^ (b & c);
    const first =
      h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + choice + CONSTANTS[i] + words[i];
    const second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + majority;
    h = g;
    g = f;
    f = e;
    e = (d + first) | 0;
    d = c;
    c = b;
    b = a;
    a = (first + second) | 0;
  }
  [a, b, c, d, e, f, g, h].forEach((word, i) => (state[i] += word));
}
