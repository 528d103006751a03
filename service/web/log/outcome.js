// How a check of the log ended: one quiet sentence if all is well, and an alarm if not.

import { confirmed } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { dateText } from "../lib/time.js";
import { evidenceLink, findingOf, forgetFinding, keepFinding, keptFindings } from "./evidence.js";
import { Fault, Unchecked } from "./faults.js";
import { forgetSeen } from "./history.js";

export const UNSIGNED = "this browser cannot check the log's signature here.";

export class OutcomeView {
  #status = h("div.stack", { role: "status" });
  #alarm = h("div.stack", { role: "alert" });
  #earlier = h("div.stack");
  #subject;
  #uncheckedLead;
  #again;
  element = h("div.stack.log-check", this.#alarm, this.#status, this.#earlier);

  /** `subject` is what is checked, for the evidence. `again` starts the check anew. */
  constructor(subject, uncheckedLead, again) {
    [this.#subject, this.#uncheckedLead, this.#again] = [subject, uncheckedLead, again];
  }

  wait(content) {
    this.#fill({ status: content });
  }

  /** `work` gives `{ sentence, isComplete }`, or throws a Fault or Unchecked. */
  async show(work) {
    try {
      const { sentence, isComplete } = await work();
      this.#fill({ status: line(isComplete ? "passed" : "open", sentence) });
    } catch (error) {
      if (error instanceof Fault) return this.#showFault(error);
      if (error.name === "AbortError") return;
      const sentence = `${this.#uncheckedLead} ${error.message}`;
      this.#fill({ status: [line("open", sentence), this.#againButton()] });
      if (!(error instanceof Unchecked)) throw error;
    }
  }

  #showFault(fault) {
    const finding = findingOf(fault, this.#subject);
    // A missing result needs no kept evidence: the next check finds it again, unless it was only late.
    if (!fault.isHarmless && fault.check !== "missing") keepFinding(finding);
    const accept = fault.evidence.seen && h("button", { onclick: () => this.#accept(fault) }, "Go on with this log");
    const alarm = h(
      `div.stack.alarm.${fault.isHarmless ? "open" : "failed"}`,
      h("p", h("b", fault.message)),
      fault.details.map((detail) => h("p", detail)),
      h("div.buttons", evidenceLink(finding), this.#againButton(), accept),
    );
    this.#fill({ alarm }, finding.id);
  }

  async #accept(fault) {
    const question = "This browser will trust the log as it is now, and hold later checks to that. It keeps the evidence.";
    if (!fault.isHarmless && !(await confirmed(question, "Trust it"))) return;
    forgetSeen(fault);
    await this.#again();
  }

  #againButton() {
    return h("button.again", { onclick: this.#again }, "Check again");
  }

  #fill({ status, alarm }, shownId) {
    // The button that was pressed is about to go, and a keyboard should not have to start over.
    const hadFocus = this.element.contains(document.activeElement);
    fill(this.#status, status);
    fill(this.#alarm, alarm);
    const earlier = keptFindings(this.#subject).filter(({ id }) => id !== shownId);
    fill(this.#earlier, earlier.map(earlierFinding));
    if (!hadFocus) return;
    this.element.tabIndex = -1;
    this.element.focus({ preventScroll: true });
  }
}

function line(state, sentence) {
  const [mark, label] = state === "passed" ? ["✓", "passed"] : ["…", "not fully checked"];
  return h(`p.line.${state}`, h("span.mark", { role: "img", "aria-label": label }, mark), h("span", sentence));
}

function earlierFinding(finding) {
  async function forget() {
    if (!(await confirmed("This browser will delete the evidence. Save it first if you need it.", "Delete it"))) return;
    forgetFinding(finding);
    element.remove();
  }
  const element = h(
    "div.stack.alarm.open",
    h("p", `Found on ${dateText(finding.time)}: ${finding.finding}`),
    h("div.buttons", evidenceLink(finding), h("button", { onclick: forget }, "Forget this")),
  );
  return element;
}
