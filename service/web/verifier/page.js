// The verifier's page: takes the files and the key, and audits again whenever one of them changes.

import { fill, h } from "../lib/dom.js";
import { looksLikeProof } from "../log/notes.js";
import { checkProof, logKeyIn, proofIn } from "../log/offline.js";
import { audit } from "./audit.js";
import { keyIn, looksLikeRecord, parseDocument, receiptsIn, recordIn, refuseProblem } from "./input.js";
import { checksPanel, roundPanel, verdictPanel } from "./report.js";
import { BadInput, textOf } from "./text.js";
import { count } from "./words.js";

const [form, forProof, chosen, problems, progress, verdict, details] = [
  "form",
  "#for-proof",
  "#chosen",
  "#problems",
  "progress",
  "#verdict",
  "#details",
].map((selector) => document.querySelector(selector));

/** Each is `{ name, text }` with its `record`, `receipts` or `proof`, or its `problem` and intended `kind`. */
let files = [];
let running = new AbortController();
let reading = Promise.resolve();

async function read(file, kind) {
  const { name } = file;
  try {
    const text = await textOf(file);
    if (looksLikeProof(text)) return { name, text, proof: proofIn(text) };
    if (kind === "proof") refuseAsProof(text);
    const value = parseDocument(text);
    const isRecord = kind ? kind === "record" : looksLikeRecord(value);
    return {
      name,
      text,
      ...(isRecord ? { record: recordIn(value) } : { receipts: receiptsIn(value) }),
    };
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    return { name, kind, problem: `${name} cannot be read: ${error.message}.` };
  }
}

/** The likeliest mistake is to have saved the service's word that there is no proof yet. */
function refuseAsProof(text) {
  if (text.startsWith("{")) refuseProblem(parseDocument(text));
  throw new BadInput("it is not a proof, which begins with the line c2sp.org/tlog-proof@v1");
}

/**
 * With no `kind`, what each file holds decides. A file that could not be read stays, and holds back
 * the verdict, until it is removed or replaced: by one of its name, or as the record or the proof.
 */
function add(list, kind) {
  const taken = [...list];
  if (!taken.length) return;
  reading = reading
    .then(async () => {
      clear();
      const added = await Promise.all(taken.map((file) => read(file, kind)));
      const newRecord = kind === "record" || added.some((file) => file.record);
      const newProof = kind === "proof" || added.some((file) => file.proof);
      const isReplaced = (old) =>
        (newProof && (old.proof || old.kind === "proof")) ||
        (newRecord && (old.record || old.kind === "record")) ||
        added.some((file) =>
          old.problem ? file.name === old.name : old.receipts && file.receipts && file.text === old.text,
        );
      files = [...files.filter((old) => !isReplaced(old)), ...added];
      refresh();
    })
    .catch(giveUp);
}

function remove(file) {
  files = files.filter((other) => other !== file);
  form.elements.record.focus();
  refresh();
}

function clear() {
  running.abort();
  progress.hidden = true;
  for (const part of [problems, verdict, details]) fill(part);
}

function refresh() {
  clear();
  fill(chosen, files.map(listing));
  const { key, logKey, complaints } = inspect();
  const proof = files.find((file) => file.proof)?.proof;
  forProof.hidden = !proof;
  const record = files.find((file) => file.record)?.record;
  if (complaints.length) complain(complaints);
  else if (record && proof && !logKey) fill(verdict, h("p.panel", "Now give the log's key."));
  else if (record) check(record, key, proof, logKey).catch(giveUp);
  else if (files.length) fill(verdict, h("p.panel", "Now add the game's record."));
}

function inspect() {
  const complaints = files.flatMap((file) => file.problem ?? []);
  const records = files.filter((file) => file.record);
  if (records.length > 1) complaints.push("There is more than one record. Remove all but one.");
  if (files.some((file) => file.receipts && file.text === records[0]?.text)) {
    complaints.push("A record cannot vouch for itself. Give a receipt that a player kept.");
  }
  const proofs = files.filter((file) => file.proof);
  if (proofs.length > 1) complaints.push("There is more than one proof. Remove all but one.");
  function typed(field, parse, what) {
    try {
      return parse(form.elements[field].value);
    } catch (error) {
      complaints.push(`${what} cannot be read: ${error.message}.`);
    }
  }
  const key = typed("key", keyIn, "The key");
  return { key, logKey: proofs.length && typed("logKey", logKeyIn, "The log's key"), complaints };
}

async function check(record, key, proof, logKey) {
  running = new AbortController();
  const { signal } = running;
  async function rest(done) {
    signal.throwIfAborted();
    Object.assign(progress, { hidden: false, value: done });
    await new Promise((resolve) => setTimeout(resolve));
  }
  const receipts = files.flatMap((file) => file.receipts ?? []);
  const report = await audit(record, { receipts, key, rest });
  if (proof) report.log = await checkProof(report, record.events, proof, logKey);
  signal.throwIfAborted();
  progress.hidden = true;
  fill(verdict, verdictPanel(report));
  fill(details, checksPanel(report, record.game), roundPanel(report));
  if (!document.activeElement.matches("#key, #log-key")) verdict.scrollIntoView({ block: "nearest" });
}

function listing(file) {
  const { name, record, receipts, proof } = file;
  const holds =
    (record && "the record") ??
    (receipts && count(receipts.length, "receipt")) ??
    (proof ? "the proof" : "not readable");
  const button = { type: "button", "aria-label": `Remove ${name}`, onclick: () => remove(file) };
  return h(
    "li",
    h("span", h("bdi", name), " ", h("span.hint", holds)),
    h("button", button, "Remove"),
  );
}

function complain(complaints) {
  const lines = complaints.map((complaint) => h("p", complaint));
  fill(problems, h("div.panel.verdict.open", h("h2", "No verdict"), lines));
}

function giveUp(error) {
  if (error.name === "AbortError") return;
  clear();
  complain([`The verifier could not finish: ${error.message}`]);
}

for (const kind of ["record", "receipts", "proof"]) {
  form.elements[kind].addEventListener("change", ({ target }) => {
    add(target.files, kind);
    target.value = "";
  });
}
for (const field of ["key", "logKey"]) form.elements[field].addEventListener("input", refresh);
form.addEventListener("submit", (event) => event.preventDefault());

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dragging", type === "dragover");
    if (type === "drop") add(event.dataTransfer.files);
  });
}
