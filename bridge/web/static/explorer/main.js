// Shows each new view of the run, and tells the learner how fast to go.

import { byId, element, setText, showFigures } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { connect } from "../shared/link.js";
import { Surface } from "../shared/paint.js";
import { drawMap } from "./map.js";
import { TILES, drawTile } from "./tiles.js";

const GONE = byId("gone").textContent;

const map = new Surface(byId("map"));
const paceButtons = [...byId("paces").children];
let pace = "brisk";
let edition;

for (const button of paceButtons) {
  button.onclick = () => {
    pace = button.dataset.pace;
    for (const other of paceButtons) other.setAttribute("aria-pressed", other === button);
  };
}

for (const [symbol, { name }] of Object.entries(TILES)) {
  const swatch = element("canvas");
  byId("key").append(element("li", "", swatch, name));
  new Surface(swatch).paint((context, size) =>
    drawTile(context, symbol, { x: size / 2, y: size / 2 }, size),
  );
}

connect({
  path: "/explorer/live",
  every: 45,
  question: () => ({ pace, edition }),
  onAnswer(view) {
    edition = view.edition;
    if (view.chart) show(view);
  },
  onLost: () => (edition = undefined),
});

function show(view) {
  const { finished, collected } = view;
  const planned = view.planned_trials ? ` of ${count(view.planned_trials)}` : "";
  setText(
    byId("title"),
    `${view.learner} ${collected ? "explores by its senses" : `in ${view.world}`}`,
  );
  setText(byId("stage"), finished ? "finished" : "learning");
  setText(byId("gone"), finished ? "The run has finished, and this is what it learned." : GONE);
  document.body.classList.toggle("finished", finished);
  showFigures(byId("figures"), {
    [`trials${planned}`]: count(view.trials),
    steps: count(view.steps),
    ...(collected
      ? { states: count(view.states), cliffs: count(view.cliffs) }
      : { "RMS error": view.rms_error?.toFixed(3) ?? "–" }),
  });
  byId("bag").hidden = !collected;
  if (collected) setText(byId("collected"), tally(collected) || "nothing yet");
  map.paint((...canvas) => drawMap(...canvas, view.chart));
}

function tally(names) {
  const times = (name) => names.filter((other) => other === name).length;
  return [...new Set(names)].map((name) => `${times(name)} × ${name}`).join(", ");
}
