// What checks of the log have found, kept until the user lets it go. A service that was caught could
// otherwise behave at the next check, and leave no trace.

import { jsonDownload } from "../lib/download.js";
import { load, loadAll, remove, save } from "../lib/storage.js";

const PREFIX = "log:finding:";

/** A fault of the log as a whole is filed under the checkpoint that it breaks with, and shown everywhere. */
export function findingOf({ check, message, evidence }, subject) {
  const id = `${check}:${evidence.seen?.split("\n", 3).join(":") ?? subject}`;
  const time = new Date().toISOString();
  return { id, subject: evidence.seen ? null : subject, time, check, finding: message, ...evidence };
}

/** Of one fault that is found again and again, the first evidence is kept. */
export function keepFinding(finding) {
  if (!load(PREFIX + finding.id)) save(PREFIX + finding.id, finding);
}

export const keptFindings = (subject) =>
  loadAll(PREFIX).filter((finding) => [null, subject].includes(finding.subject));

export const forgetFinding = ({ id }) => remove(PREFIX + id);

export function evidenceLink({ id: _id, subject: _subject, ...evidence }) {
  return jsonDownload("Save the evidence", "war-log-evidence.json", { service: location.origin, ...evidence });
}
