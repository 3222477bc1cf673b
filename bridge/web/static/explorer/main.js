// Shows each new view of the run, and tells the learner how fast to go.

import { byId, element, setText, showFigures } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { connect } from "../shared/link.js";
import { Surface } from "../shared/paint.js";
import { drawBot, drawMap, drawStart } from "./map.js";
import { TILES, drawTile } from "./tiles.js";

const map = new Surface(byId("map"));
const paceButtons = [...byId("paces").children];
let pace = "auto";
let edition;

for (const button of paceButtons) {
  button.onclick = () => {
    pace = button.dataset.pace;
    for (const other of paceButtons) other.setAttribute("aria-pressed", other === button);
  };
}

addToKey("bot", drawBot);
addToKey("start", drawStart);
for (const [symbol, { name }] of Object.entries(TILES)) {
  addToKey(name, (context, spot, size) => drawTile(context, symbol, spot, size));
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

function addToKey(name, draw) {
  const swatch = element("canvas");
  byId("key").append(element("li", "", swatch, name));
  new Surface(swatch).paint((context, size) => draw(context, { x: size / 2, y: size / 2 }, size));
}

function show(view) {
  const { stage, collected } = view;
  const planned = view.planned_trials ? ` of ${count(view.planned_trials)}` : "";
  setText(
    byId("title"),
    `${view.learner} ${collected ? "explores by its senses" : `in ${view.world}`}`,
  );
  setText(byId("stage"), stage === "cut" ? "cut short" : stage);
  setText(byId("outcome"), outcome(view));
  byId("outcome").hidden = stage === "learning";
  document.body.dataset.stage = stage;
  document.body.classList.toggle("over", stage !== "learning");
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

function outcome({ stage, reason, trials, left_behind: leftBehind }) {
  const unexplored = leftBehind
    ? ` The bot found no way back to ${count(leftBehind)} of the states that it saw.`
    : "";
  return {
    learning: "",
    finished: `The run has finished, and this is what it learned.${unexplored}`,
    cut: `The run was cut short by --trials ${trials}, with more left to explore.`,
    interrupted: "The run was interrupted, and this is what it had learned.",
    failed: `The run failed. ${reason}`,
  }[stage];
}

function tally(names) {
  const times = (name) => names.filter((other) => other === name).length;
  return [...new Set(names)].map((name) => `${times(name)} × ${name}`).join(", ");
}
