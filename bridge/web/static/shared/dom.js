// Whatever comes from the daemon enters the page through these, and so only ever as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, className = "", ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/** Leaves unchanged text alone, so that it can be selected and is not read out again. */
export function setText(node, text) {
  if (node.textContent !== String(text)) node.textContent = text;
}

/** Fills a `dl.figures` from an object of labels and values. */
export function showFigures(list, figures) {
  const entries = Object.entries(figures);
  while (list.children.length > entries.length) list.lastElementChild.remove();
  entries.forEach(([label, value], index) => {
    const pair =
      list.children[index] ?? list.appendChild(element("div", "", element("dt"), element("dd")));
    setText(pair.firstChild, label);
    setText(pair.lastChild, value);
  });
}
