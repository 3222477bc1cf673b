// The panels that keep score: the totals, the hit rate over time, and where each shot was aimed.

import { drawChart } from "../shared/chart.js";
import { byId, setText } from "../shared/dom.js";
import { decimal, percent } from "../shared/format.js";
import { Surface, clamp, colours, disc, faded, label, ring } from "../shared/paint.js";
import { drawFigure } from "./bot.js";

const RATE_OVER = 10; // shots
const AIMS_SHOWN = 60;
const ABOVE_FLOOR = 112; // game units that the picture of aims covers
const FLOOR_SHARE = 0.24; // of that picture's height
const FLOOR_DEPTH = 320; // game units that this share stands for

const rates = new Surface(byId("rates"));
const aims = new Surface(byId("aims"));

export function showScore({ totals, shots }) {
  for (const [verdict, count] of Object.entries(totals)) setText(byId(`${verdict}-count`), count);
  byId("heal-count").parentElement.hidden = !totals.heal;
  const settled = shots.filter(({ verdict }) => verdict).sort((a, b) => a.settled - b.settled);
  showRates(settled);
  aims.paint((...canvas) => drawAims(...canvas, shots.slice(-AIMS_SHOWN)));
}

export function showFitness(scene) {
  setText(byId("fitness"), decimal(scene?.fitness));
}

function showRates(shots) {
  const points = shots.map((shot, index) => {
    const recent = shots.slice(Math.max(0, index + 1 - RATE_OVER), index + 1);
    const value = recent.filter(({ health }) => health).length / recent.length;
    return { time: shot.settled, value, colour: colours[shot.verdict] };
  });
  const from = 10 * Math.floor((points[0]?.time ?? 0) / 10);
  const until = Math.max(from + 30, 10 * Math.ceil((points.at(-1)?.time ?? 0) / 10));
  setText(byId("rate"), points.length ? percent(points.at(-1).value) : "");
  drawChart(rates, points, {
    from,
    until,
    colour: colours.attacker,
    format: percent,
    empty: "No shots yet",
  });
}

function drawAims(context, width, height, shots) {
  const floor = (1 - FLOOR_SHARE) * height;
  const scale = Math.min(floor / ABOVE_FLOOR, width / 260);
  context.save();
  context.transform(scale, 0, 0, scale, width / 2, floor);
  drawFigure(context);
  context.restore();
  context.fillStyle = faded(colours.card, 0.72); // dims the figure
  context.fillRect(0, 0, width, floor);
  context.fillStyle = colours.raised;
  context.fillRect(0, floor, width, height - floor);
  label(context, "floor", { x: 8, y: (floor + height) / 2 }, { align: "left" });

  shots.forEach(({ aim, verdict }, index) => {
    const onFloor = ((height - floor) * aim.short) / FLOOR_DEPTH;
    const y = floor + (aim.height < 0 ? onFloor : -aim.height * scale);
    const x = width / 2 - aim.right * scale;
    const spot = { x: clamp(x, 5, width - 5), y: clamp(y, 5, height - 5) };
    const freshness = 1 - (shots.length - 1 - index) / AIMS_SHOWN;
    if (verdict) disc(context, spot, 3.5, faded(colours[verdict], 0.3 + 0.7 * freshness));
    else ring(context, spot, 4.5, colours.text, 1.5);
  });
}
