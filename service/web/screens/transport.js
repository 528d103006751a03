// The replay's slider, buttons and keys.

import { h, svg } from "../lib/dom.js";

const ICONS = {
  "Previous war": "M11 5 3 12l8 7zM21 5l-8 7 8 7z",
  "Previous event": "M5 5h3v14H5zM19 5l-10 7 10 7z",
  "Next event": "M16 5h3v14h-3zM5 5l10 7-10 7z",
  "Next war": "M13 5l8 7-8 7zM3 5l8 7-8 7z",
};

export function transport(pacer) {
  const { timeline, signal } = pacer;
  const now = () => pacer.table.version;
  const slider = h("input", {
    type: "range",
    min: 1,
    "aria-label": "Event",
    oninput: () => seek(slider.valueAsNumber),
  });
  const play = h("button.primary", { onclick: () => (playback ? stop() : start()) }, "Play");
  let playback = null;

  function seek(version) {
    stop();
    pacer.jumpTo(Math.min(Math.max(version, 1), timeline.length));
  }

  function stop() {
    playback = null;
    play.textContent = "Play";
  }

  async function start() {
    // A jump also cuts short any step that an earlier playback left unfinished.
    pacer.jumpTo(now() === timeline.length ? 1 : now());
    const own = (playback = Symbol("playback"));
    play.textContent = "Pause";
    while (playback === own && now() < timeline.length) await pacer.step();
    if (playback === own) stop();
  }

  function onKey(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const typing = event.target.matches("input, textarea");
    if (!step || event.altKey || event.metaKey || event.ctrlKey || typing) return;
    event.preventDefault();
    seek(now() + step);
  }

  function button(label, target) {
    const icon = svg(
      "svg",
      { viewBox: "0 0 24 24", "aria-hidden": "true" },
      svg("path", { d: ICONS[label] }),
    );
    return h(
      "button.icon",
      { "aria-label": label, title: label, onclick: () => seek(target()) },
      icon,
    );
  }

  addEventListener("keydown", onKey, { signal });
  const buttons = h(
    "div.buttons",
    button("Previous war", () => timeline.wars.findLast((version) => version < now()) ?? 1),
    button("Previous event", () => now() - 1),
    play,
    button("Next event", () => now() + 1),
    button("Next war", () => timeline.wars.find((version) => version > now()) ?? timeline.length),
  );
  return {
    element: h("div.transport", buttons, slider),
    seek,
    update(description) {
      slider.max = timeline.length;
      slider.value = now();
      slider.setAttribute("aria-valuetext", description);
    },
  };
}
