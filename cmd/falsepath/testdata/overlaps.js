// Lists what overlaps in a picture of a fabric, as the browser has drawn it. It shares no code with the page.
// If all is not set, it looks at the switches alone.
(selector, all) => {
  const find = (kinds) => [...document.querySelectorAll(`${selector} :is(${kinds})`)];
  const things = find(all ? ".switch, .host, text.small" : ".switch").map((element) => ({ element, box: element.getBBox() }));
  const name = ({ element }) => (element.querySelector("text") ?? element).textContent;
  const covers = (box, x, y) => x > box.x + 2 && x < box.x + box.width - 2 && y > box.y + 2 && y < box.y + box.height - 2;
  const meet = (a, b) => a.x + 1 < b.x + b.width && b.x + 1 < a.x + a.width && a.y + 1 < b.y + b.height && b.y + 1 < a.y + a.height;
  const found = things.flatMap((a, i) => things.slice(0, i).filter((b) => meet(a.box, b.box)).map((b) => `${name(a)} on ${name(b)}`));
  const view = document.querySelector(`${selector} svg`).viewBox.baseVal;
  for (const thing of things) {
    const { x, y, width, height } = thing.box;
    if (!covers(view, x, y) || !covers(view, x + width, y + height)) found.push(`${name(thing)} is cut off`);
  }
  for (const link of all ? find(".link") : []) {
    const points = Array.from({ length: link.getTotalLength() / 3 }, (_, i) => link.getPointAtLength(3 * i));
    for (const thing of things) if (points.some((p) => covers(thing.box, p.x, p.y))) found.push(`a link through ${name(thing)}`);
  }
  return found;
}
