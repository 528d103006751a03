// The disputes that wait for a ruling, and those that have one.

import { isOpen } from "../game/disputes.js";
import { nameOf } from "../game/words.js";
import { h } from "../lib/dom.js";
import { dateText } from "../lib/time.js";
import { outcomeText, subjectOf } from "../screens/dispute-parts.js";
import { badges } from "../screens/marks.js";
import { supportHeader } from "./frame.js";
import { publicView, seatName } from "./summary.js";
import { pagedList } from "./paged.js";

const QUEUES = {
  open: ["Open disputes", "support", "No dispute is waiting."],
  ruled: ["Ruled disputes", "support/ruled", "No dispute has been ruled on."],
};

export async function queueScreen(signal, status = "open") {
  const [title, route, nothing] = QUEUES[status];
  const row = async (dispute) => disputeRow(dispute, await publicView(dispute.game, signal));
  const rows = ({ disputes }) => Promise.all(disputes.map(row));
  const list = await pagedList("/disputes", { status }, rows, nothing, signal);
  return h("div.narrow", supportHeader(title, route), h("div.panel", list));
}

export function disputeRow(dispute, game) {
  const facts = [subjectOf(dispute), dateText(dispute.opened_at)];
  if (!isOpen(dispute)) facts.push(outcomeText(dispute, game?.voided));
  return h(
    "li",
    h(
      "a",
      { href: `#/support/dispute/${dispute.id}` },
      h("div", badges(game ?? {})),
      h("span.excerpt", { dir: "auto" }, dispute.claim ?? "An erased claim"),
      h("small", nameOf(seatName(game, dispute.seat)), ` · ${facts.join(" · ")}`),
    ),
  );
}
