// The verifier's page: takes the files and the key, and audits again whenever one of them changes.

import { fill, h } from "../lib/dom.js";
import { audit } from "./audit.js";
import { keyIn, looksLikeRecord, parseDocument, receiptsIn, recordIn } from "./input.js";
import { checksPanel, roundPanel, verdictPanel } from "./report.js";
import { BadInput, textOf } from "./text.js";
import { count } from "./words.js";

const [form, chosen, problems, progress, verdict, details] = [
  "form",
  "#chosen",
  "#problems",
  "progress",
  "#verdict",
  "#details",
].map((selector) => document.querySelector(selector));

/** Each is `{ name, text }` with its `record`, its `receipts`, or its `problem` and intended `kind`. */
let files = [];
let running = new AbortController();
let reading = Promise.resolve();

async function read(file, kind) {
  const { name } = file;
  try {
    const text = await textOf(file);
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

/**
 * With no `kind`, what each file holds decides. A file that could not be read stays, and holds back
 * the verdict, until it is removed or replaced: by one of its name, or as the record.
 */
function add(list, kind) {
  const taken = [...list];
  if (!taken.length) return;
  reading = reading
    .then(async () => {
      clear();
      const added = await Promise.all(taken.map((file) => read(file, kind)));
      const newRecord = kind === "record" || added.some((file) => file.record);
      const isReplaced = (old) =>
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
  const { key, complaints } = inspect();
  const record = files.find((file) => file.record)?.record;
  if (complaints.length) complain(complaints);
  else if (record) check(record, key).catch(giveUp);
  else if (files.length) fill(verdict, h("p.panel", "Now add the game's record."));
}

function inspect() {
  const complaints = files.flatMap((file) => file.problem ?? []);
  const records = files.filter((file) => file.record);
  if (records.length > 1) complaints.push("There is more than one record. Remove all but one.");
  if (files.some((file) => file.receipts && file.text === records[0]?.text)) {
    complaints.push("A record cannot vouch for itself. Give a receipt that a player kept.");
  }
  try {
    return { key: keyIn(form.elements.key.value), complaints };
  } catch (error) {
    return { complaints: [...complaints, `The key cannot be read: ${error.message}.`] };
  }
}

async function check(record, key) {
  running = new AbortController();
  const { signal } = running;
  async function rest(done) {
    signal.throwIfAborted();
    Object.assign(progress, { hidden: false, value: done });
    await new Promise((resolve) => setTimeout(resolve));
  }
  const receipts = files.flatMap((file) => file.receipts ?? []);
  const report = await audit(record, { receipts, key, rest });
  signal.throwIfAborted();
  progress.hidden = true;
  fill(verdict, verdictPanel(report));
  fill(details, checksPanel(report, record.game), roundPanel(report));
  if (document.activeElement !== form.elements.key) verdict.scrollIntoView({ block: "nearest" });
}

function listing(file) {
  const { name, record, receipts } = file;
  const holds = record
    ? "the record"
    : receipts
      ? count(receipts.length, "receipt")
      : "not readable";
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

for (const kind of ["record", "receipts"]) {
  form.elements[kind].addEventListener("change", ({ target }) => {
    add(target.files, kind);
    target.value = "";
  });
}
form.elements.key.addEventListener("input", refresh);
form.addEventListener("submit", (event) => event.preventDefault());

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dragging", type === "dragover");
    if (type === "drop") add(event.dataTransfer.files);
  });
}
