// The row under the arena. A control shows what the daemon says, not what was last asked for.

import { byId, element } from "../shared/dom.js";

const TOGGLES = ["pause", "heal", "automatic"];
const BROWSER_KEYS = /^(Tab|F\d+)$/;

export class Controls {
  #root = byId("controls");
  #choice = byId("opponent");
  #opponent = null;
  #labels = "";

  constructor(send) {
    for (const id of TOGGLES) {
      const button = byId(id);
      button.onclick = () => send({ do: id, on: button.getAttribute("aria-pressed") !== "true" });
      addEventListener("keydown", (event) => {
        const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
        const matches = event.key.toUpperCase() === button.getAttribute("aria-keyshortcuts");
        if (plain && matches) button.click();
      });
    }
    // A closed list would take letters and arrows as a choice. They belong to the game.
    this.#choice.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || BROWSER_KEYS.test(event.key)) return;
      event.preventDefault();
      if (event.key === "Enter") this.#choice.showPicker();
    };
    byId("reset").onclick = () => send({ do: "reset" });
    this.#choice.onchange = () => {
      send({ do: "switch", opponent: this.#choice.selectedIndex });
      byId("stage").focus();
    };
    // After a click with the mouse, the space bar should fire, not press the button again.
    this.#root.onclick = ({ target, detail }) => {
      if (detail && target.closest("button")) byId("stage").focus();
    };
  }

  offer(opponents) {
    const labels = opponents.map(({ label }) => label);
    if (this.#labels === labels.join()) return;
    this.#labels = labels.join();
    this.#choice.replaceChildren(...labels.map((label) => element("option", "", label)));
    this.#opponent = null;
  }

  show({ phase, opponent, scene }) {
    this.#root.disabled = phase === "starting";
    if (this.#opponent !== opponent) this.#choice.selectedIndex = this.#opponent = opponent;
    const states = { pause: phase === "paused", heal: scene?.healing, automatic: scene?.automatic };
    for (const id of TOGGLES) {
      byId(id).setAttribute("aria-pressed", Boolean(states[id]));
      byId(id).disabled = !scene;
    }
  }

  disable() {
    this.#root.disabled = true;
  }
}
