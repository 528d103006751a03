// Records, receipts and keys, as people save and paste them.

import { isObject, quote } from "./json.js";
import { FORMATS, isHash, isReceipt } from "./shapes.js";
import { BadInput, parseJson } from "./text.js";

/** One JSON value, or a list of those that stand one on each line. */
export function parseDocument(text) {
  try {
    return parseJson(text);
  } catch (whole) {
    try {
      return text.split(/\s*[\r\n]\s*/).map(parseJson);
    } catch {
      throw whole;
    }
  }
}

/** A reply to an action has events and a receipt too, but no format. */
export const looksLikeRecord = (value) => isObject(value) && "format" in value;

export const isUnknownFormat = (format) => Number.isInteger(format) && !FORMATS.includes(format);

/** Only the outline is checked here. What the events say is for the audit to judge. */
export function recordIn(value) {
  refuseProblem(value);
  if (!looksLikeRecord(value)) {
    throw new BadInput("it is not a game's record, which has a format, events and a receipt");
  }
  const { format, events, receipt } = value;
  if (!Number.isInteger(format)) throw new BadInput(`its format, ${quote(format)}, is no number`);
  if (events?.[0]?.tournament) {
    throw new BadInput("it is a tournament's record. This page checks games, so use `war verify`");
  }
  if (isUnknownFormat(format)) {
    throw new BadInput(`its format is ${format}, so a newer verifier is needed to read it`);
  }
  if (!Array.isArray(events) || !events.length) throw new BadInput("it has no events");
  const odd = events.findIndex((event) => !isObject(event));
  if (odd >= 0) throw new BadInput(`its event ${odd + 1} is not an event`);
  if (!isReceipt(receipt) || /[^ -~]/.test(receipt.game)) {
    throw new BadInput("it lacks the signed receipt that a record ends with");
  }
  return { game: receipt.game, events, receipt };
}

/** A receipt, a list of them, or replies that hold them. */
export function receiptsIn(value) {
  const found = gather(value);
  if (!found.length) throw new BadInput("it holds no receipt");
  return found;
}

function gather(value) {
  if (Array.isArray(value)) return value.flatMap(gather);
  refuseProblem(value);
  const inner = value?.receipts ?? value?.receipt;
  if (inner) return gather(inner);
  if (isReceipt(value)) return [value];
  throw new BadInput("it holds something that is neither a record nor a receipt");
}

export function refuseProblem(value) {
  if (isObject(value) && "code" in value && "detail" in value) {
    throw new BadInput(`it holds a refusal by the service, ${quote(value.code)}`);
  }
}

/** The key in lower case, or null for none. Spaces and quotes around it are dropped. */
export function keyIn(text) {
  const key = text.replace(/[\s"',]/g, "").toLowerCase();
  if (key && !isHash(key)) throw new BadInput("it must be 64 digits and letters from a to f");
  return key || null;
}
