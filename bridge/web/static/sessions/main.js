// Keeps the list of sessions fresh, and the chosen one fresher.

import { byId, setText } from "../shared/dom.js";
import { connect } from "../shared/link.js";
import { showDetail } from "./detail.js";
import { SessionList } from "./list.js";

const LIST_EVERY_MS = 1000;

let listedAt = -Infinity;
const list = new SessionList(() => (listedAt = -Infinity));

connect({ path: "/sessions/live", every: 150, question, onAnswer });

function question() {
  if (performance.now() - listedAt < LIST_EVERY_MS) return { session: list.chosen };
  listedAt = performance.now();
  return { session: list.chosen, first_row: list.first };
}

function onAnswer(answer) {
  if (answer.list) {
    list.show(answer.list);
    byId("board").hidden = !answer.list.total;
    byId("empty").hidden = Boolean(answer.list.total);
    setText(byId("example"), `tickbridge engine mock --real-time --connect ${answer.daemon}`);
  }
  if (answer.detail) showDetail(...answer.detail);
}
