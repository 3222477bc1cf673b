// One session in full.

import { drawChart } from "../shared/chart.js";
import { byId, setText, showFigures } from "../shared/dom.js";
import { count, decimal, milliseconds, percent } from "../shared/format.js";
import { MindView } from "../shared/mind.js";
import { Surface, colours } from "../shared/paint.js";
import { describe } from "./list.js";

const LEAST_WINDOWS = 6;

const fitness = new Surface(byId("fitness"));
const mindView = new MindView(byId("mind"));

export function showDetail(session, mind) {
  const dodges = "windows" in session;
  setText(byId("name"), session.name);
  setText(byId("about"), [session.controller, describe(session)].filter(Boolean).join(" · "));
  showFigures(byId("figures"), {
    ...(dodges ? dodgeFigures(session) : { "mean reward": decimal(session.reward) }),
    ticks: count(session.ticks),
    "median reply": milliseconds(session.median),
    "99% within": milliseconds(session.p99),
    "late ticks": count(session.late),
    refused: count(session.errors),
  });
  byId("progress").hidden = !dodges;
  if (dodges) showFitness(session);
  setText(byId("whose"), session.agents > 1 ? "the first agent" : "");
  mindView.show(mind);
}

function dodgeFigures({ overall, final, stillness }) {
  return {
    fitness: decimal(overall),
    "last 20 s": decimal(final),
    "idle lately": percent(stillness),
  };
}

function showFitness({ windows, windows_from: from, window }) {
  const points = windows
    .map((value, index) => ({ time: from + (index + 0.5) * window, value }))
    .filter(({ value }) => value !== null);
  const until = from + window * Math.max(LEAST_WINDOWS, windows.length);
  const empty = "No shot has landed yet";
  drawChart(fitness, points, { from, until, colour: colours.learner, format: decimal, empty });
}
