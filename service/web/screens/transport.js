// The replay's slider, buttons and keys.

import { h, svg } from "../lib/dom.js";
import { roundPicker } from "./round-picker.js";

const ICONS = {
  "Previous war": "M11 5 3 12l8 7zM21 5l-8 7 8 7z",
  "Previous event": "M5 5h3v14H5zM19 5l-10 7 10 7z",
  "Next event": "M16 5h3v14h-3zM5 5l10 7-10 7z",
  "Next war": "M13 5l8 7-8 7zM3 5l8 7-8 7z",
};

/** `onMove` is called with the moment, in the form in which the viewer chose it. */
export function transport(game, pacer, onMove) {
  const { timeline, signal } = game;
  const now = () => pacer.table.version;
  const isRunning = () => !timeline.latest.result;
  const slider = h("input", {
    type: "range",
    min: 1,
    "aria-label": "Event",
    oninput: () => seek(slider.valueAsNumber),
  });
  const play = h("button.primary", { onclick: () => (playback ? stop() : start()) }, "Play");
  const follow = h(
    "button.follow",
    { onclick: () => (playback?.isLive ? stop() : seek(timeline.length)) },
    "Follow live",
  );
  const rounds = roundPicker(timeline, seek);
  let playback = null;
  let chosen = {};

  /** At the newest event of a running game it follows what comes, unless a `round` was asked for. */
  function seek(wanted, round) {
    const version = Math.min(Math.max(wanted, 1), timeline.length);
    chosen = { version, round };
    playback = null;
    pacer.jumpTo(version);
    if (version === timeline.length && isRunning() && round === undefined) start();
  }

  function stop() {
    playback = null;
    showPlayback();
  }

  async function start() {
    // A jump also cuts short any step that an earlier playback left unfinished.
    pacer.jumpTo(now() === timeline.length && !isRunning() ? 1 : now());
    const own = (playback = { isLive: false });
    while (playback === own && (now() < timeline.length || isRunning())) {
      own.isLive ||= now() === timeline.length;
      showPlayback();
      if (now() === timeline.length) await game.until(() => now() < timeline.length);
      else await (own.isLive ? pacer.advance() : pacer.step());
    }
    if (playback === own) stop();
  }

  function showPlayback() {
    const label = playback ? "Pause" : "Play";
    // Safari drops a press whose text is replaced while it lasts.
    if (play.textContent !== label) play.textContent = label;
    follow.hidden = !isRunning();
    follow.setAttribute("aria-pressed", String(Boolean(playback?.isLive)));
    onMove(moment());
  }

  function moment() {
    if (playback?.isLive) return { live: true };
    const byRound = chosen.version === now() && chosen.round !== undefined;
    return byRound ? { round: chosen.round } : { version: now() };
  }

  function onKey(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const typing = event.target.matches("input, textarea, select");
    if (!step || event.altKey || event.metaKey || event.ctrlKey || typing) return;
    event.preventDefault();
    if (event.shiftKey) rounds.step(step);
    else seek(now() + step);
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
    element: h("div.transport", h("div.steppers", rounds.element, buttons, follow), slider),
    seek,
    goToRound: rounds.goTo,
    update(description) {
      showPlayback();
      rounds.update(now());
      slider.max = timeline.length;
      slider.value = now();
      slider.setAttribute("aria-valuetext", description);
    },
  };
}
