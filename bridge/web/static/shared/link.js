// The connection to the daemon. It asks, shows the answer, and only then asks again.

import { byId, setText } from "./dom.js";

const RETRY_MS = 1000;
const SILENCE_MS = 4000;

/**
 * Sends `question()` at most once in `every` milliseconds while the tab is visible, and hands
 * each answer to `onAnswer`. Returns a function that sends a message which needs no answer.
 */
export function connect({ path, every, question, onAnswer, onLost = () => {} }) {
  let socket, timer, askedAt;

  function after(milliseconds, action) {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  }

  function send(message) {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
  }

  function ask() {
    if (document.hidden) return after(200, ask);
    askedAt = performance.now();
    send(question());
    after(SILENCE_MS, lost);
  }

  function lost() {
    showLink("down", "Disconnected");
    onLost();
  }

  function open() {
    socket = new WebSocket(`ws://${location.host}${path}`);
    socket.onopen = ask;
    socket.onmessage = ({ data }) => {
      after(askedAt + every - performance.now(), ask);
      showLink("up", "Live");
      onAnswer(JSON.parse(data));
    };
    socket.onclose = () => {
      lost();
      after(RETRY_MS, open);
    };
  }

  open();
  return send;
}

function showLink(state, label) {
  if (document.body.dataset.link !== state) document.body.dataset.link = state;
  setText(byId("status"), label);
}
