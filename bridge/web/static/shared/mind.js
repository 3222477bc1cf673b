// A row for each of the learner's actions: how active it is now, and its weights.

import { element, setText } from "./dom.js";
import { colours, faded } from "./paint.js";

export class MindView {
  #root;
  #rows = [];
  #actions = "";
  #weightsTitle = element("span", "note");
  #legend = element("p", "note legend");

  constructor(root) {
    this.#root = root;
  }

  show({ actions, chosen, activities, weights, columns }) {
    if (this.#actions !== actions.join()) this.#build(actions);
    const lengths = activities
      ? barLengths(activities)
      : actions.map((_, i) => Number(i === chosen));
    const leanings = weights && leaningsOf(weights);
    this.#rows.forEach(({ row, bar, strip }, action) => {
      row.classList.toggle("chosen", action === chosen);
      bar.style.width = `${100 * lengths[action]}%`;
      paintStrip(strip, leanings ? leanings[action] : []);
    });
    setText(this.#weightsTitle, weights ? `${columns} weights each` : "shows no weights");
    this.#legend.style.visibility = weights ? "" : "hidden";
  }

  #build(actions) {
    this.#actions = actions.join();
    this.#rows = actions.map((name) => {
      const [bar, strip] = [element("div", "bar"), element("canvas")];
      const cells = [element("span", "", name), element("div", "track", bar), strip];
      return { row: element("div", "action", ...cells), bar, strip };
    });
    this.#legend.replaceChildren(
      "Weights ",
      element("span", "for", "above"),
      " or ",
      element("span", "against", "below"),
      " their column's mean.",
    );
    this.#root.classList.toggle("many", actions.length > 4);
    this.#root.replaceChildren(
      element("span", "note first", "activity"),
      this.#weightsTitle,
      ...this.#rows.map(({ row }) => row),
      this.#legend,
    );
  }
}

/** Only the differences between actions decide anything, so the bars span those. */
function barLengths(activities) {
  const [low, high] = [Math.min(...activities), Math.max(...activities)];
  return activities.map((value) => (high > low ? 0.1 + (0.9 * (value - low)) / (high - low) : 0.5));
}

/** How far each weight lies above its column's mean, from -1 to 1. */
function leaningsOf(weights) {
  const mean = (column) => weights.reduce((sum, row) => sum + row[column], 0) / weights.length;
  const means = weights[0].map((_, column) => mean(column));
  const offsets = weights.map((row) => row.map((weight, column) => weight - means[column]));
  const largest = Math.max(0.02, ...offsets.flat().map(Math.abs));
  return offsets.map((row) => row.map((offset) => offset / largest));
}

function paintStrip(canvas, leanings) {
  [canvas.width, canvas.height] = [Math.max(1, leanings.length), 1];
  const context = canvas.getContext("2d");
  leanings.forEach((leaning, column) => {
    const colour = leaning > 0 ? colours.learner : colours.against;
    context.fillStyle = faded(colour, Math.abs(leaning) ** 0.7);
    context.fillRect(column, 0, 1, 1);
  });
}
