// The table of sessions. Rows are kept and updated, so that focus and scrolling stay put.

import { byId, element, setText } from "../shared/dom.js";
import { count, decimal, milliseconds } from "../shared/format.js";

const SVG = "http://www.w3.org/2000/svg";
const SPARK = { width: 120, height: 26 };

export class SessionList {
  /** The name of the session that is shown in full. */
  chosen = null;
  first = 0;
  #picked = false;
  #size = 0;
  #rows = new Map();

  constructor(onTurn) {
    const turn = (pages) => () => {
      this.first = Math.max(0, this.first + pages * this.#size);
      onTurn();
    };
    byId("previous").onclick = turn(-1);
    byId("next").onclick = turn(1);
  }

  show({ rows: sessions, live, total, first, size }) {
    [this.first, this.#size] = [first, size];
    const ended = total > live ? `, ${count(total - live)} ended` : "";
    setText(byId("total"), `${count(live)} live${ended}`);
    setText(byId("range"), `${first + 1}–${first + sessions.length} of ${count(total)}`);
    byId("pager").hidden = total <= size;
    byId("previous").disabled = first === 0;
    byId("next").disabled = first + size >= total;

    this.#rows = new Map(
      sessions.map(({ name }) => [name, this.#rows.get(name) ?? this.#build(name)]),
    );
    const [body, rows] = [byId("rows"), [...this.#rows.values()]];
    sessions.forEach((session, index) => {
      fillRow(rows[index], session);
      if (body.children[index] !== rows[index])
        body.insertBefore(rows[index], body.children[index] ?? null);
    });
    while (body.children.length > rows.length) body.lastElementChild.remove();

    this.#picked &&= this.#rows.has(this.chosen);
    this.#choose(this.#picked ? this.chosen : (sessions[0]?.name ?? null));
  }

  #choose(name) {
    this.chosen = name;
    for (const [other, row] of this.#rows) row.setAttribute("aria-current", other === name);
  }

  #build(name) {
    const spark = document.createElementNS(SVG, "svg");
    spark.setAttribute("viewBox", `0 0 ${SPARK.width} ${SPARK.height}`);
    spark.append(document.createElementNS(SVG, "polyline"));
    const row = element(
      "tr",
      "",
      element("td", "", element("p", "clipped", name), element("p", "note clipped")),
      element("td", "controller clipped wide"),
      element("td", "", spark),
      ...["number", "action wide", "number wide", "number"].map((kind) => element("td", kind)),
    );
    row.tabIndex = 0;
    row.onclick = row.onfocus = () => {
      this.#picked = true;
      this.#choose(name);
    };
    return row;
  }
}

export function describe({ live, labels, human, agents }) {
  const traits = [
    !live && "ended",
    ...labels,
    human && "human",
    agents > 1 && `${count(agents)} agents`,
  ];
  return traits.filter(Boolean).join(" · ");
}

function fillRow(row, session) {
  const [title, controller, spark, overall, action, latency, late] = row.cells;
  row.classList.toggle("ended", !session.live);
  setText(title.lastChild, describe(session));
  setText(controller, session.controller);
  spark.querySelector("polyline").setAttribute("points", sparkPoints(session.windows ?? []));
  setText(overall, decimal(session.overall));
  setText(action, session.live ? session.action : "–");
  setText(latency, milliseconds(session.p99));
  setText(late, count(session.late));
  late.classList.toggle("late", session.late > 0);
}

function sparkPoints(windows) {
  const [low, high] = [Math.min(0, ...windows), Math.max(1, ...windows)];
  const step = SPARK.width / Math.max(6, windows.length);
  return windows
    .flatMap((fitness, index) => {
      const y = (SPARK.height * (high - fitness)) / (high - low);
      return fitness === null
        ? []
        : [`${(index + 0.25) * step},${y}`, `${(index + 0.75) * step},${y}`];
    })
    .join(" ");
}
