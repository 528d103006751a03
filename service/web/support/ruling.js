// The form with which support rules on a dispute.

import { isOpen, outcomeOf } from "../game/disputes.js";
import { confirmed, oneAtATime } from "../lib/controls.js";
import { h, refill } from "../lib/dom.js";
import { randomHex } from "../lib/random.js";
import { Refusal } from "../net/api.js";
import { OUTCOMES, textField } from "../screens/dispute-parts.js";
import { draftOf, saveDraft, staffGet, staffPost } from "./session.js";

const QUESTIONS = {
  stands: ["Rule that the result stands?", "Let it stand"],
  void: ["Void this game? It will count in no standings or statistics.", "Void the game"],
};
const OVERTAKEN =
  "Somebody else has just ruled on this game. Read their ruling before you give yours.";
const STAYS_VOID =
  "The ruling on another dispute keeps this game void, whatever you rule here. " +
  "For the result to count again, rule again on that one too.";
const NO_NOTICE = "There is no notice, so the other players will not learn why.";

const rulingsIn = (disputes) => disputes.flatMap(({ rulings }) => rulings).length;

/**
 * The form is made once, so that nothing disturbs whoever types in it. `update` takes the game's
 * disputes and whether it is running, and `refresh` must read both anew.
 */
export function rulingForm({ id, game }, refresh, signal) {
  const draft = draftOf(id);
  const reason = textField("The reason, which the player will read", draft?.reason ?? "");
  const notice = textField("A notice for everyone with the game's link, if wanted", draft?.notice ?? "", {
    required: false,
    rows: 2,
  });
  const heading = h("h2");
  const advice = h("div.stack.news", { role: "status" });
  const choices = Object.entries(OUTCOMES).map(([value, label]) => {
    const checked = value === draft?.outcome;
    const attributes = { type: "radio", name: "outcome", required: true, value, checked };
    return h("label.check", h("input", attributes), h("span", label));
  });
  let disputes;

  const wasRuled = () => disputes.some((each) => each.id === id && !isOpen(each));
  const staysVoid = () => disputes.some((each) => each.id !== id && outcomeOf(each) === "void");
  const typed = () => ({
    outcome: form.elements.outcome.value,
    reason: reason.box.value.trim(),
    notice: notice.box.value.trim() || undefined,
  });

  function update(shown, running) {
    disputes = shown;
    const voiding = form.querySelector("[value=void]");
    Object.assign(voiding, { disabled: running, checked: voiding.checked && !running });
    refill(heading, wasRuled() ? "Rule again" : "Your ruling");
    refill(
      advice,
      running && h("p.hint", "A game can be void only once it has ended."),
      staysVoid() && h("p.warning", STAYS_VOID),
    );
  }

  async function rule() {
    const ruling = typed();
    const [question, yes] = QUESTIONS[ruling.outcome];
    const effects = [
      wasRuled() && "This replaces the earlier ruling.",
      ruling.outcome === "stands" && staysVoid() && STAYS_VOID,
      ruling.outcome === "void" && !ruling.notice && NO_NOTICE,
    ];
    const seen = rulingsIn(disputes);
    if (!(await confirmed([question, ...effects].filter(Boolean).join(" "), yes))) return;
    if (rulingsIn((await staffGet(`/games/${game}/disputes`, { signal })).disputes) > seen) {
      await refresh();
      throw new Refusal({ detail: OVERTAKEN });
    }
    await staffPost(`/disputes/${id}/ruling`, ruling, { key: randomHex(), signal });
    for (const { control } of choices) control.checked = false;
    for (const text of [reason, notice]) text.clear();
    saveDraft(id, undefined);
    await refresh();
  }

  const form = h(
    "form.panel",
    { onsubmit: oneAtATime(rule), oninput: () => saveDraft(id, typed()) },
    heading,
    h("fieldset", h("legend.unseen", "Outcome"), choices),
    advice,
    reason.element,
    notice.element,
    h("button.primary", "Give the ruling"),
  );
  return { element: form, update };
}
