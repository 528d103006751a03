// The form with which support rules on a dispute.

import { confirmed, oneAtATime } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { randomHex } from "../lib/random.js";
import { Refusal } from "../net/api.js";
import { OUTCOMES, textField } from "../screens/dispute-parts.js";
import { draftOf, saveDraft, staffGet, staffPost } from "./session.js";

const QUESTIONS = {
  stands: ["Rule that the result stands?", "Let it stand"],
  void: ["Void this game? It will count in no standings or statistics.", "Void the game"],
};
const OVERTAKEN = "Somebody else has just ruled on this. Read their ruling before you give yours.";

/** `refresh` shows the dispute anew, with a new form. */
export function rulingForm(dispute, running, refresh, signal) {
  const draft = draftOf(dispute.id);
  const reason = textField("The reason, which the player will read", draft?.reason ?? "");
  const typed = () => ({ outcome: form.elements.outcome.value, reason: reason.box.value.trim() });

  function choice([value, label]) {
    const disabled = value === "void" && running;
    const checked = value === draft?.outcome && !disabled;
    const attributes = { type: "radio", name: "outcome", required: true, value, disabled, checked };
    return h("label.check", h("input", attributes), h("span", label));
  }

  async function wasOvertaken() {
    const { disputes } = await staffGet(`/games/${dispute.game}/disputes`, { signal });
    return disputes.some(
      ({ id, rulings }) => id === dispute.id && rulings.length > dispute.rulings.length,
    );
  }

  async function rule() {
    const ruling = typed();
    const [question, yes] = QUESTIONS[ruling.outcome];
    const replaces = dispute.rulings.length ? " This replaces the earlier ruling." : "";
    if (!(await confirmed(question + replaces, yes))) return;
    if (await wasOvertaken()) {
      await refresh();
      throw new Refusal({ detail: OVERTAKEN });
    }
    await staffPost(`/disputes/${dispute.id}/ruling`, ruling, { key: randomHex(), signal });
    saveDraft(dispute.id, undefined);
    await refresh();
  }

  const form = h(
    "form.panel",
    { onsubmit: oneAtATime(rule), oninput: () => saveDraft(dispute.id, typed()) },
    h("h2", dispute.rulings.length ? "Rule again" : "Your ruling"),
    h("fieldset", h("legend.unseen", "Outcome"), Object.entries(OUTCOMES).map(choice)),
    running && h("p.hint", "A game can be void only once it has ended."),
    reason.element,
    h("button.primary", "Give the ruling"),
  );
  return form;
}
