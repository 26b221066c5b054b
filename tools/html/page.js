"use strict";
// Sorts and folds tables, and zooms the icicle chart. The page reads as well without this.

const DURATIONS = { ns: 1, us: 1e3, ms: 1e6, s: 1e9, min: 60e9, h: 3600e9 };
const PREFIXED = /^[kMGTPE](.?|Hz|FLOP)(\/|$)/;

// A figure such as "~1.5 ms", "+<0.1%" or "0.250@3" as a number; other text as it is; or null.
function sortKey(text) {
  if (text === "" || text === "-") return null;
  if (/^~?from 0$/.test(text)) return Number.MAX_VALUE; // a relative change
  const figure = /^~?([-+]?)(<?)(\d+(?:\.\d+)?(?:e[-+]?\d+)?)((?:[ @%].*)?)$/.exec(text);
  if (!figure) return text;
  const [, sign, isBound, digits, units] = figure;
  let value = Number(sign + digits) / (isBound ? 2 : 1);
  for (const unit of units.split(" ")) {
    if (Object.hasOwn(DURATIONS, unit)) value *= DURATIONS[unit];
    else if (PREFIXED.test(unit)) value *= 1000 ** ("kMGTPE".indexOf(unit[0]) + 1);
  }
  return value;
}

const collator = new Intl.Collator("en", { numeric: true });

function compareKeys(a, b) {
  if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
  return typeof a === "number" ? a - b : collator.compare(a, b);
}

function button(label, act) {
  const made = document.createElement("button");
  made.type = "button";
  made.textContent = label;
  made.addEventListener("click", act);
  return made;
}

// The rows with their children, parents first.
function nodesOf(table) {
  const top = { children: [], depth: -1 }, open = [top], nodes = [];
  for (const row of table.tBodies[0].rows) {
    const depth = Number(row.style.getPropertyValue("--depth"));
    while (open.at(-1).depth >= depth) open.pop();
    const node = { row, depth, parent: open.at(-1), children: [], place: nodes.length };
    node.parent.children.push(node);
    open.push(node);
    nodes.push(node);
  }
  return { top, nodes };
}

// Siblings are sorted among themselves. Sums, and rows without a figure, stay last either way.
function sortRows(table, { top, nodes }, column, direction) {
  for (const node of nodes) {
    const text = node.row.cells[column]?.textContent.trim() ?? "";
    node.key = !direction || node.row.matches(".rest") ? null : column ? sortKey(text) : text;
  }
  const order = (a, b) =>
    (a.key === null) - (b.key === null) ||
    (a.key !== null && direction * compareKeys(a.key, b.key)) || a.place - b.place;
  for (const waiting = [top]; waiting.length;) {
    const node = waiting.pop();
    if (node.row) table.tBodies[0].append(node.row);
    for (const child of node.children.sort(order).slice().reverse()) waiting.push(child);
  }
}

// A heading goes through the largest first (or A to Z), the reverse, and the order at the start.
function makeSortable(table, tree) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const turns = column ? ["descending", "ascending"] : ["ascending", "descending"];
    heading.replaceChildren(button(heading.textContent.trim(), () => {
      const next = turns[turns.indexOf(heading.getAttribute("aria-sort")) + 1];
      for (const each of headings) each.removeAttribute("aria-sort");
      if (next) heading.setAttribute("aria-sort", next);
      sortRows(table, tree, column, !next ? 0 : next === "ascending" ? 1 : -1);
    }));
  });
}

function makeFoldable(table, { nodes }) {
  const parents = nodes.filter((node) => node.children.length);
  if (!parents.length) return;
  const show = () => {
    for (const node of nodes) {
      node.row.hidden = Boolean(node.parent.isFolded || node.parent.row?.hidden);
      node.toggle?.setAttribute("aria-expanded", !node.isFolded);
    }
  };
  for (const node of parents) {
    node.toggle = button("", () => { node.isFolded = !node.isFolded; show(); });
    node.toggle.className = "fold";
    node.toggle.setAttribute("aria-label", node.row.cells[0].textContent.trim());
    node.row.cells[0].prepend(node.toggle);
  }
  table.classList.add("tree");
  show();
  if (parents.length < 3) return;
  const hasOneTop = !nodes.some((node) => node.place && !node.depth);
  const foldAll = (isFolded) => () => {
    for (const node of parents) node.isFolded = isFolded && !(hasOneTop && !node.depth);
    show();
  };
  const tools = document.createElement("div");
  tools.className = "tools";
  tools.append(button("Collapse all", foldAll(true)), button("Expand all", foldAll(false)));
  table.parentNode.before(tools);
}

function makeZoomable(figure) {
  const picture = figure.querySelector("svg"), caption = document.createElement("output");
  const hint = "Click a bar to zoom, or use the arrow keys, Enter and Escape.";
  const frames = [], open = [];
  for (const shape of picture.children) {
    const [x, width, y] = ["x", "width", "y"].map((name) => parseFloat(shape.getAttribute(name)));
    while (open.length && open.at(-1).y >= y) open.pop();
    const letters = shape.querySelector("text").textContent.length;
    const frame = { shape, x, width, y, letters, parent: open.at(-1) };
    open.push(frame);
    frames.push(frame);
  }
  const everything = { x: 0, width: 100 };
  const isWithin = (frame, other) => {
    while (frame && frame !== other) frame = frame.parent;
    return frame === other || other === everything;
  };
  let zoomed = everything, current;
  const fitLabels = () => {
    const pixels = picture.getBoundingClientRect().width / zoomed.width;
    for (const { shape, width, letters } of frames) {
      shape.classList.toggle("thin", width * pixels < 24);
      shape.classList.toggle("roomy", width * pixels > 8 + 8 * letters); // a cut figure would lie
    }
  };
  const zoom = (target) => {
    zoomed = target === zoomed ? everything : target;
    for (const frame of frames) {
      const isAbove = isWithin(zoomed, frame), scale = 100 / zoomed.width;
      frame.isShown = isAbove || isWithin(frame, zoomed);
      frame.shape.style.display = frame.isShown ? "" : "none";
      frame.shape.setAttribute("x", `${isAbove ? 0 : (frame.x - zoomed.x) * scale}%`);
      frame.shape.setAttribute("width", `${isAbove ? 100 : frame.width * scale}%`);
    }
    fitLabels();
  };
  const choose = (frame) => {
    current?.shape.classList.remove("current");
    current = frame;
    current?.shape.classList.add("current");
    caption.textContent = current?.shape.querySelector("title").textContent ?? hint;
  };
  const neighbour = (key) => {
    const level = frames.filter((frame) => frame.isShown && frame.y === current.y);
    return {
      ArrowUp: current.parent,
      ArrowDown: frames.find((frame) => frame.isShown && frame.parent === current),
      ArrowLeft: level[level.indexOf(current) - 1],
      ArrowRight: level[level.indexOf(current) + 1],
    }[key];
  };
  for (const frame of frames) {
    frame.shape.addEventListener("click", () => { choose(frame); zoom(frame); });
    frame.shape.addEventListener("mouseenter", () => choose(frame));
  }
  picture.tabIndex = 0;
  picture.addEventListener("mouseleave", () => choose(undefined));
  picture.addEventListener("keydown", (event) => {
    if (event.key === "Escape") zoom(everything);
    else if (event.key === "Enter" && current) zoom(current);
    else if (!event.key.startsWith("Arrow")) return;
    else choose(current ? neighbour(event.key) ?? current : frames[0]);
    event.preventDefault();
  });
  addEventListener("resize", fitLabels);
  figure.append(caption);
  zoom(everything);
  choose(undefined);
}

for (const table of document.querySelectorAll(".sheet table")) {
  const tree = nodesOf(table);
  if (tree.nodes.length > 1) makeSortable(table, tree);
  makeFoldable(table, tree);
}
document.querySelectorAll(".icicle").forEach(makeZoomable);
