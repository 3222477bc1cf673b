// What has happened in a session, and a clock that runs smoothly just behind the daemon's.

import { clamp, mix } from "../shared/paint.js";

const DELAY = 0.06; // seconds behind the newest scene, so that there is always one ahead
const FASTER_THAN_A_RUN = 1000; // game units a second
const SCENES_KEPT = 20;
const SHOTS_KEPT = 200;

export class Timeline {
  shots = [];
  totals = { hit: 0, splash: 0, heal: 0, dodge: 0, miss: 0 };
  /** Every shot up to this number has its verdict. */
  settled = 0;
  #scenes = [];
  #time = 0;

  constructor(session) {
    this.session = session;
  }

  add(scene) {
    if (scene.time === this.#scenes.at(-1)?.time) this.#scenes.pop();
    this.#scenes = [...this.#scenes.slice(-SCENES_KEPT), scene];
    this.totals = scene.totals;
    const older = this.shots.filter(({ number }) => number <= this.settled);
    this.shots = [...older, ...scene.shots].slice(-SHOTS_KEPT);
    const open = this.shots.find(({ verdict }) => !verdict);
    this.settled = open ? open.number - 1 : (this.shots.at(-1)?.number ?? 0);
  }

  /** Moves the clock on, and gives the scene at its time; null before the first. */
  advance(seconds) {
    const newest = this.#scenes.at(-1);
    if (!newest) return null;
    const behind = newest.time - DELAY - this.#time;
    const pace = clamp(1 + 4 * behind, 0.5, 2);
    this.#time = clamp(this.#time + pace * seconds, newest.time - 0.3, newest.time);

    const time = this.#time;
    const after = this.#scenes.find((scene) => scene.time >= time);
    const before = this.#scenes.findLast((scene) => scene.time < time) ?? after;
    const bot = between(before, after, time);
    return { ...after, time, bot, shots: this.shots, ahead: after.time - time };
  }
}

/** The bot at a time between two scenes, with its `speed` towards the attacker's right. */
function between(before, after, time) {
  const [from, to, span] = [before.bot, after.bot, after.time - before.time];
  const putBack = Math.hypot(to.x - from.x, to.y - from.y) > span * FASTER_THAN_A_RUN;
  if (!span || putBack) return { ...to, speed: 0 };
  const at = (key) => mix(from[key], to[key], (time - before.time) / span);
  const speed = (from.y * to.x - from.x * to.y) / Math.hypot(to.x, to.y) / span;
  return { ...to, x: at("x"), y: at("y"), feet: at("feet"), speed };
}
