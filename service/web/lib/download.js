// Links that save what this browser holds as a file, with no request to the service.

import { h } from "./dom.js";

export function textDownload(label, file, text, type = "text/plain;charset=utf-8") {
  return h("a.button", { href: `data:${type},${encodeURIComponent(text)}`, download: file }, label);
}

export const jsonDownload = (label, file, value) =>
  textDownload(label, file, JSON.stringify(value, null, 2), "application/json");
