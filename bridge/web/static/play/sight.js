// Where the player aims, by mouse, touch or keys.

import { clamp } from "../shared/paint.js";

const KEY_SPEED = 130; // game units a second
const KEYS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  KeyA: [-1, 0],
  KeyD: [1, 0],
  KeyW: [0, -1],
  KeyS: [0, 1],
};

export class Sight {
  #pointer = null;
  /** Without a pointer, the sight stays with the bot, this many game units from its chest. */
  #offset = { x: 0, y: 0 };
  #held = new Set();

  constructor(stage, onTrigger) {
    const point = ({ clientX, clientY }) => {
      const { left, top } = stage.querySelector("canvas").getBoundingClientRect();
      this.#pointer = { x: clientX - left, y: clientY - top };
    };
    stage.addEventListener("pointermove", point);
    stage.addEventListener("pointerleave", () => (this.#pointer = null));
    // A finger covers what it touches, so it may slide into place and fires as it lifts.
    stage.addEventListener("pointerdown", (event) => {
      point(event);
      if (event.pointerType !== "touch" && event.button === 0) onTrigger();
    });
    stage.addEventListener("pointerup", (event) => {
      if (event.pointerType === "touch") onTrigger();
    });

    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const presses = event.target.matches("button")
        ? event.code === "Space" || event.code === "Enter"
        : event.target.matches("select") && event.code === "Enter";
      if (presses) return;
      if (event.code in KEYS) {
        this.#held.add(event.code);
        this.#pointer = null;
      } else if (event.code === "Space" || event.code === "Enter") {
        onTrigger();
      } else {
        return;
      }
      event.preventDefault();
    });
    addEventListener("keyup", ({ code }) => this.#held.delete(code));
    addEventListener("blur", () => this.#held.clear());
  }

  move(seconds) {
    for (const code of this.#held) {
      const [right, down] = KEYS[code];
      this.#offset.x = clamp(this.#offset.x + right * KEY_SPEED * seconds, -240, 240);
      this.#offset.y = clamp(this.#offset.y + down * KEY_SPEED * seconds, -100, 130);
    }
  }

  /** Its place on the screen, given that of the bot's chest. */
  spot({ x, y, scale }) {
    return this.#pointer ?? { x: x + this.#offset.x * scale, y: y + this.#offset.y * scale };
  }
}
