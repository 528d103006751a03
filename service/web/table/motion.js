// How cards move. The page is already in its final state, and these only show how it got there.

const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

/** From a pile to where the card now lies, turning over on the way if it is face up. */
export function flyFrom(pile, card, duration, delay = 0) {
  const turn = card.classList.contains("up") ? 180 : 0;
  const frames = [
    { transform: `${onto(pile, card)} rotateY(${turn}deg)` },
    { transform: "translate(0, 0) scale(1) rotateY(0deg)" },
  ];
  animate(card, frames, { duration, delay, easing: "ease-out", fill: "backwards" });
}

export function flyTo(pile, card, duration) {
  const frames = [{ transform: "none" }, { transform: onto(pile, card) }];
  animate(card, frames, { duration, easing: "ease-in-out", fill: "forwards" });
}

export function slam(element, duration) {
  const frames = [
    { transform: "scale(2.6)", opacity: 0 },
    { transform: "none", opacity: 1 },
  ];
  animate(element, frames, { duration, easing: "cubic-bezier(.3, 1.4, .6, 1)" });
}

function animate(element, frames, timing) {
  if (timing.duration && !reducedMotion.matches) element.animate(frames, timing);
}

function onto(target, element) {
  const [to, from] = [target, element].map((each) => each.getBoundingClientRect());
  const x = to.x + to.width / 2 - (from.x + from.width / 2);
  const y = to.y + to.height / 2 - (from.y + from.height / 2);
  return `translate(${x}px, ${y}px) scale(${target.offsetWidth / (element.offsetWidth || 1)})`;
}
