// The table of sessions. Rows are kept and updated, so that focus and scrolling stay put.

import { byId, element, setText } from "../shared/dom.js";
import { count, milliseconds } from "../shared/format.js";
import { figure, range } from "./scores.js";
import { view } from "./view.js";

const SVG = "http://www.w3.org/2000/svg";
const SPARK = { width: 120, height: 26 };
const WELL = ["playing", "no tick yet", "finished", "stopped", "taken over"];

export class SessionList {
  #first = 0;
  #size = 0;
  #default = null;
  #rows = new Map();
  #headers = [...document.querySelectorAll("th[data-sort]")];

  /** `onChange` is called when another part of the list is wanted. */
  constructor(onChange) {
    const go = (first) => {
      this.#first = Math.max(0, first);
      onChange();
    };
    byId("previous").onclick = () => go(this.#first - this.#size);
    byId("next").onclick = () => go(this.#first + this.#size);
    byId("filter").value = view.get("filter") ?? "";
    byId("filter").oninput = ({ target }) => {
      view.set({ filter: target.value });
      go(0);
    };
    for (const header of this.#headers) {
      header.querySelector("button").onclick = () => {
        const { sort, descending } = this.query();
        const again = sort === header.dataset.sort;
        view.set({ sort: header.dataset.sort, descending: again && !descending && "1" });
        go(0);
      };
    }
  }

  /** The name of the session that is shown in full. Only the user changes it. */
  get chosen() {
    return view.get("session") ?? this.#default;
  }

  /** For another daemon, whose first session is then shown unless the user has chosen one. */
  forget() {
    this.#default = null;
  }

  query() {
    const sort = this.#headers.find(({ dataset }) => dataset.sort === view.get("sort"));
    return {
      first_row: this.#first,
      filter: view.get("filter") ?? "",
      sort: sort?.dataset.sort ?? null,
      descending: Boolean(view.get("descending")),
    };
  }

  show({ rows: sessions, live, total, matching, first, size }) {
    [this.#first, this.#size] = [first, size];
    const ended = total > live ? `, ${count(total - live)} ended` : "";
    setText(byId("total"), `${count(live)} live${ended}`);
    setText(byId("range"), `${first + 1}–${first + sessions.length} of ${count(matching)}`);
    byId("pager").hidden = matching <= size;
    byId("unmatched").hidden = matching > 0;
    byId("previous").disabled = first === 0;
    byId("next").disabled = first + size >= matching;
    const { sort, descending } = this.query();
    for (const header of this.#headers) {
      const order = descending ? "descending" : "ascending";
      header.setAttribute("aria-sort", header.dataset.sort === sort ? order : "none");
    }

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

    this.#default ??= sessions[0]?.name ?? null;
    this.#markChosen();
  }

  #markChosen() {
    for (const [name, row] of this.#rows) row.setAttribute("aria-current", name === this.chosen);
  }

  #build(name) {
    const spark = document.createElementNS(SVG, "svg");
    spark.setAttribute("viewBox", `0 0 ${SPARK.width} ${SPARK.height}`);
    spark.append(document.createElementNS(SVG, "polyline"));
    const row = element(
      "tr",
      "",
      element("td", "", element("p", "", name), element("p", "note")),
      element("td", "controller wide"),
      element("td", "", element("span", "state")),
      element("td", "roomy", spark),
      element("td", "number", element("p"), element("p", "note")),
      ...[1, 2, 3].map(() => element("td", "number wide")),
    );
    row.tabIndex = 0;
    row.onclick = row.onfocus = () => {
      view.set({ session: name });
      this.#markChosen();
    };
    return row;
  }
}

export function describe({ labels, human, agents }) {
  const traits = [...labels, human && "human", agents > 1 && `${count(agents)} agents`];
  return traits.filter(Boolean).join(" · ");
}

export function showState(node, { state }) {
  setText(node, state);
  node.classList.toggle("bad", !WELL.includes(state));
}

function fillRow(row, session) {
  const [title, controller, state, spark, score, ticks, latency, late] = row.cells;
  row.classList.toggle("ended", !session.live);
  setText(title.lastChild, describe(session));
  setText(controller, session.controller);
  showState(state.firstChild, session);
  spark.querySelector("polyline").setAttribute("points", sparkPoints(session));
  setText(score.firstChild, figure(session.overall));
  setText(score.lastChild, session.measure);
  setText(ticks, count(session.ticks));
  setText(latency, milliseconds(session.p99));
  setText(late, count(session.late));
  late.classList.toggle("bad", session.late > 0);
}

function sparkPoints(session) {
  const { curve } = session;
  const values = [...range(session), ...curve.filter((value) => value !== null)];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const step = SPARK.width / Math.max(6, curve.length);
  return curve
    .flatMap((value, index) => {
      const y = (SPARK.height * (high - value)) / (high - low);
      return value === null
        ? []
        : [`${(index + 0.25) * step},${y}`, `${(index + 0.75) * step},${y}`];
    })
    .join(" ");
}
