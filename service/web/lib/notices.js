// The two bars at the top of the page: the state of the connection, and what went wrong.

import { fill, h } from "./dom.js";

const connection = document.getElementById("connection");
const problem = document.getElementById("problem");
const troubled = new Set();

export function report(text) {
  fill(problem, h("p", text), h("button", { onclick: clearProblem }, "Dismiss"));
}

export function clearProblem() {
  fill(problem);
}

/** The bar stays for as long as any request or stream, each its own `caller`, is in trouble. */
export function setTrouble(caller, inTrouble) {
  if (inTrouble) troubled.add(caller);
  else troubled.delete(caller);
  const text = troubled.size ? "The connection is lost. Trying again…" : "";
  if (connection.textContent !== text) connection.textContent = text;
}
