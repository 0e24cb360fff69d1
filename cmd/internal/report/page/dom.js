// Making elements. Text only ever goes in as text, never as markup.

const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

/** An HTML element. A function among the attributes listens to that event, and falsy children are left out. */
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** An SVG element, likewise. */
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function setChildren(id, ...children) {
  byId(id).replaceChildren();
  fill(byId(id), {}, children);
}

/** Names the browser's tab after the headline of the visible view. */
function updateDocumentTitle() {
  document.title = `${document.querySelector("main:not([hidden]) h1").textContent} · falsepath`;
}

/** Downloads the text of the element with the given id as fileName. */
function downloadText(id, fileName) {
  const href = URL.createObjectURL(new Blob([byId(id).textContent], { type: "application/octet-stream" }));
  html("a", { href, download: fileName }).click();
}

const classes = (...names) => names.filter(Boolean).join(" ");
const tooltip = (text) => svg("title", {}, text);
const svgText = (at, text, className = "") => svg("text", { x: at.x, y: at.y, class: className }, text);
const svgLine = ([a, b], className, ...children) =>
  svg("line", { x1: a.x, y1: a.y, x2: b.x, y2: b.y, class: className }, children);
const svgBox = (box, attributes) =>
  svg("rect", { x: box.x - box.w / 2, y: box.y - box.h / 2, width: box.w, height: box.h, ...attributes });
const count = (n, one, many = one + "s") => `${n} ${n === 1 ? one : many}`;

/** A legend's entry: a small picture around the origin, and what it means. */
const legendEntry = (text, ...picture) =>
  html("span", {}, svg("svg", { width: 28, height: 16, viewBox: "-14 -8 28 16" }, picture), text);

/** Cuts the middle out of a long name. */
function shorten(name, most = 18) {
  const letters = [...name];
  return letters.length <= most ? name : letters.slice(0, most - 8).join("") + "…" + letters.slice(-7).join("");
}

const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, size = 13) {
  ruler.font = `${size}px monospace`;
  return ruler.measureText(text).width;
}
