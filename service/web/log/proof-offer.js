// On the audit's screen: the proof that a game is in the log, to save beside its record.

import { linkToCopy } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { textDownload } from "../lib/download.js";

/** The operator chose the origin in the key, so a shell must take it as plain text. */
const forShell = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function proofOffer(id, proof, key) {
  const file = `war-${id}.tlog-proof`;
  return [
    h("p", "With the proof and the log's key, both also show that this game is in the results log."),
    textDownload("Download the proof", file, proof.text),
    linkToCopy("The log's key", key.text).element,
    h("code.command", `war verify war-${id}.json --proof ${file} --log-key ${forShell(key.text)}`),
  ];
}
