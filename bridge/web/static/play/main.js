// Joins the daemon's answers to the arena, the panels and the controls.

import { byId } from "../shared/dom.js";
import { connect } from "../shared/link.js";
import { MindView } from "../shared/mind.js";
import { Controls } from "./controls.js";
import { showCurtain, showOverlay } from "./overlay.js";
import { showFitness, showScore } from "./score.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";

const mind = new MindView(byId("mind"));
let setup, phase, ticks, afterStop;
let timeline = new Timeline();

const send = connect({
  path: "/play/live",
  every: 30,
  question: () => ({ do: "look", session: timeline.session, settled: timeline.settled, ticks }),
  onAnswer,
  onLost() {
    showCurtain("gone", afterStop);
    timeline = new Timeline(); // the same session may come back with a new clock and score
    controls.disable();
  },
});
const controls = new Controls(send);
const stage = new Stage(byId("stage"), (shot) =>
  send(shot && phase === "running" ? { do: "fire", ...shot } : { do: "pause", on: false }),
);

function onAnswer(answer) {
  const { scene } = answer;
  phase = answer.phase;
  afterStop = answer.notes.after_stop;
  if (answer.setup) {
    setup = answer.setup;
    timeline = new Timeline(scene?.session);
    controls.offer(setup.opponents);
    stage.show(setup, timeline);
  }
  if (scene) timeline.add(scene);
  if (answer.setup || scene?.shots.length) showScore(timeline);
  showFitness(scene);
  if (answer.mind) {
    ticks = answer.ticks;
    mind.show(answer.mind);
  }
  controls.show(answer);
  showOverlay(setup, answer, timeline.shots);
}
