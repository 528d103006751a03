// The bars at the top of the page: the state of the connection, what went wrong, and news of a game
// that is not on the screen.

import { fill, h } from "./dom.js";

const connection = document.getElementById("connection");
const problem = document.getElementById("problem");
const elsewhere = document.getElementById("elsewhere");
const troubled = new Set();

export function report(text) {
  fill(problem, h("p", text), h("button", { onclick: clearProblem }, "Dismiss"));
}

export function clearProblem() {
  fill(problem);
}

/** The news stays until it is dismissed, or until the user is at the address that it leads to. */
export function announce(text, href, label) {
  const dismiss = h("button.quiet", { onclick: () => fill(elsewhere) }, "Dismiss");
  fill(elsewhere, h("p", text, " ", h("a", { href }, label)), dismiss);
}

export function clearNewsOf(href) {
  if (elsewhere.querySelector("a")?.hash === href) fill(elsewhere);
}

export const isConnectionLost = () => troubled.size > 0;

/** The bar stays for as long as any request or stream, each its own `caller`, is in trouble. */
export function setTrouble(caller, inTrouble) {
  if (inTrouble) troubled.add(caller);
  else troubled.delete(caller);
  const text = troubled.size ? "The connection is lost. Trying again…" : "";
  if (connection.textContent !== text) connection.textContent = text;
}
