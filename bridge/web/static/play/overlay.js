// The words over the arena: who the opponent is, a hint, and why the game stands still.

import { byId, setText } from "../shared/dom.js";
import { clock } from "../shared/format.js";

const CURTAINS = {
  starting: ["Waking the learner", "A controller's first start takes some seconds."],
  paused: ["Paused", "Click the arena or press P to go on."],
  waiting: ["Waiting for you", "The game rests while nobody shoots. Click to go on."],
  failed: ["This opponent cannot play", "Click to try again, press Reset, or choose another."],
  gone: ["Disconnected", ""],
};
const STREAK = 3;

export function showOverlay(setup, { phase, opponent, scene, notes, failure }, shots) {
  const { label, summary } = setup.opponents[opponent];
  setText(byId("opponent-name"), label);
  setText(byId("opponent-summary"), summary);
  setText(byId("opponent-note"), notes.now);
  setText(byId("clock"), scene ? clock(scene.time) : "");
  setText(byId("hint"), scene ? hint(scene, shots) : "");
  showCurtain(phase, failure);
}

export function showCurtain(phase, detail) {
  const [title, text] = CURTAINS[phase] ?? ["", ""];
  byId("curtain").hidden = !title;
  setText(byId("curtain-title"), title);
  setText(byId("curtain-detail"), detail ?? "");
  setText(byId("curtain-text"), text);
}

function hint({ healing, automatic }, shots) {
  if (healing) return "Rockets heal now. Will it learn to catch them?";
  if (automatic) return "The automatic attacker has the launcher. You may still join in.";
  if (!shots.length)
    return "Click or tap to fire. Or aim with the arrow keys, and fire with Space.";
  const recent = shots.filter(({ verdict }) => verdict).slice(-STREAK);
  if (recent.length === STREAK && recent.every(({ verdict }) => verdict === "dodge")) {
    return "It dodges. Aim where it will be, or at the floor by its feet.";
  }
  return "";
}
