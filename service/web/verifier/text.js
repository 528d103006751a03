// From a saved file to JSON, whatever its encoding, and strictly enough that no other reader could
// find another value in it.

const MOST_MEBIBYTES = 64;
const MOST_LEVELS = 32;
const MOST_CONTAINERS = 1_000_000;
const [QUOTE, BACKSLASH, COLON] = [...'"\\:'].map((mark) => mark.charCodeAt(0));
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [..."[]{}"].map((m) => m.charCodeAt(0));

/** Input that gets no verdict. The message completes "This file cannot be read: …". */
export class BadInput extends Error {}

/** Decodes UTF-8 or UTF-16, with or without a byte-order mark. */
export async function textOf(file) {
  if (file.size > MOST_MEBIBYTES * 2 ** 20) {
    throw new BadInput(`it is larger than ${MOST_MEBIBYTES} MiB`);
  }
  const buffer = await file.arrayBuffer().catch(() => {
    throw new BadInput("it is a folder, or has been moved or changed since it was chosen");
  });
  const [first, second] = new Uint8Array(buffer);
  const big = first === 0 || (first === 0xfe && second === 0xff);
  const little = second === 0 || (first === 0xff && second === 0xfe);
  const encoding = big ? "utf-16be" : little ? "utf-16le" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(buffer).trim();
  } catch {
    throw new BadInput("it is not text in UTF-8 or UTF-16");
  }
}

export function parseJson(text) {
  if (!text) throw new BadInput("it is empty");
  const { keys, unclosed } = outline(text);
  let value;
  try {
    value = JSON.parse(text);
  } catch (error) {
    if (!/^[[{]/.test(text)) throw new BadInput("it is not JSON");
    throw new BadInput(unclosed ? "it is cut short" : `it is not JSON (${error.message})`);
  }
  if (keysIn(value) !== keys) throw new BadInput("an object in it has the same key twice");
  return value;
}

/** Counts the keys as they are written, and refuses text that would exhaust the browser. */
function outline(text) {
  let [keys, depth, containers, inString] = [0, 0, 0, false];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) inString = !inString;
    else if (inString) at += code === BACKSLASH ? 1 : 0;
    else if (code === COLON) keys++;
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) depth--;
    else if (code === OPEN_LIST || code === OPEN_OBJECT) {
      if (++depth > MOST_LEVELS) throw new BadInput("it is nested more deeply than any game");
      if (++containers > MOST_CONTAINERS) throw new BadInput("it holds more values than any game");
    }
  }
  return { keys, unclosed: depth > 0 };
}

function keysIn(value) {
  if (value === null || typeof value !== "object") return 0;
  const members = Object.values(value);
  return members.reduce(
    (sum, member) => sum + keysIn(member),
    Array.isArray(value) ? 0 : members.length,
  );
}
