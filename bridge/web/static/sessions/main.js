// Keeps the list of sessions fresh, and the chosen one fresher.

import { byId, element, setText } from "../shared/dom.js";
import { clock } from "../shared/format.js";
import { connect } from "../shared/link.js";
import { showDetail, showMissing } from "./detail.js";
import { SessionList } from "./list.js";

const LIST_EVERY_MS = 1000;

let listedAt = -Infinity;
const list = new SessionList(() => (listedAt = -Infinity));

connect({ path: "/sessions/live", every: 150, question, onAnswer, onLost: () => list.forget() });

function question() {
  if (performance.now() - listedAt < LIST_EVERY_MS) return { session: list.chosen };
  listedAt = performance.now();
  return { session: list.chosen, ...list.query() };
}

function onAnswer(answer) {
  if (answer.list) {
    list.show(answer.list);
    showRefusals(answer.list.refusals);
    byId("board").hidden = !answer.list.total;
    byId("empty").hidden = Boolean(answer.list.total);
    setText(byId("example"), `tickbridge engine mock --real-time --connect ${answer.daemon}`);
  }
  if (answer.detail) showDetail(...answer.detail);
  else if (answer.asked !== null) showMissing(answer.asked);
}

function showRefusals(refusals) {
  const items = byId("refused");
  byId("refusals").hidden = !refusals.length;
  while (items.children.length > refusals.length) items.lastElementChild.remove();
  refusals.forEach(([age, code, reason], index) => {
    const item =
      items.children[index] ??
      items.appendChild(element("li", "", element("span", "note"), element("b"), element("span")));
    [`${clock(age)} ago`, code, reason].forEach((text, part) => setText(item.children[part], text));
  });
}
