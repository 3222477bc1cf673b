// One session in full.

import { drawChart } from "../shared/chart.js";
import { byId, setText, showFigures } from "../shared/dom.js";
import { clock, count, milliseconds } from "../shared/format.js";
import { MindView } from "../shared/mind.js";
import { Surface, colours } from "../shared/paint.js";
import { describe, showState } from "./list.js";
import { CAPTIONS, figure, range } from "./scores.js";

const LEAST_POINTS = 6;

const chart = new Surface(byId("curve"));
const mindView = new MindView(byId("mind"));

export function showDetail(session, mind) {
  const { measure, metrics, reason, errors } = session;
  const others = Object.entries(metrics).filter(([name]) => name !== measure);
  const refusal = errors ? `The last refused message: ${session.last_error}` : "";
  byId("detail").classList.remove("missing");
  setText(byId("name"), session.name);
  setText(byId("about"), [session.controller, describe(session)].filter(Boolean).join(" · "));
  showState(byId("state"), session);
  setText(byId("trouble"), [reason, refusal].filter(Boolean).join(" "));
  showFigures(byId("figures"), {
    [measure]: figure(session.overall),
    [measure === "fitness" ? "last 20 s" : "lately"]: figure(session.final),
    ...Object.fromEntries(others.map(([name, value]) => [name, metric(value)])),
  });
  showFigures(byId("health"), {
    ticks: count(session.ticks),
    "median reply": milliseconds(session.median),
    "99% within": milliseconds(session.p99),
    "late ticks": count(session.late),
    refused: count(errors),
  });
  showCurve(session);
  setText(byId("whose"), session.agents > 1 ? "the first agent" : "");
  mindView.show(mind);
}

export function showMissing(name) {
  byId("detail").classList.add("missing");
  setText(byId("name"), name);
  setText(byId("about"), "This session is no longer listed. Choose another.");
}

function metric(value) {
  return Number.isInteger(value) ? count(value) : figure(value);
}

function showCurve(session) {
  const { curve, start: from, span, unit } = session;
  const [title, note, empty] = CAPTIONS[session.measure];
  setText(byId("measure"), title);
  setText(byId("meaning"), note);
  const points = curve
    .map((value, index) => ({ time: from + (index + 0.5) * span, value }))
    .filter(({ value }) => value !== null);
  drawChart(chart, points, {
    from,
    until: from + span * Math.max(LEAST_POINTS, curve.length),
    axis: session.measure === "fitness" ? undefined : range(session),
    colour: colours.learner,
    format: (value) => (Math.abs(value) < 10 ? figure(value) : String(+value.toPrecision(3))),
    formatTime: unit === "s" ? clock : (ticks) => `${count(ticks)} ticks`,
    empty,
  });
}
