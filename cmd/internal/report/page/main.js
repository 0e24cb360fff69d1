// The address picks the view, the case and the step: #run, #case/3?step=12 or #editor/3?step=12. After a jump from a
// query to one of its reports, &query=20 is the step of that query. Cases and steps are numbered from 1.

function start() {
  const cases = JSON.parse(byId("cases").textContent) ?? [];
  let current = cases[0];
  let view;
  const formatAddress = () => {
    if (view === "run" || !current) return `#${view}`;
    const query = viewer.originStep === undefined ? "" : `&query=${viewer.originStep + 1}`;
    return `#${view}/${cases.indexOf(current) + 1}?step=${viewer.cursor + 1}${query}`;
  };
  const replaceAddress = () => formatAddress() !== location.hash && history.replaceState(null, "", formatAddress());
  const pushAddress = () => formatAddress() !== location.hash && history.pushState(null, "", formatAddress());
  const [viewer, editor] = [new CaseView(pushAddress), new Editor()];
  const route = () => {
    const address = parseAddress(location.hash);
    view = showView(address.view);
    current = cases[address.caseIndex] ?? current;
    if (current && view !== "run") viewer.open(current, address);
    if (view === "editor") editor.open(current?.story, viewer.cursor);
    updateDocumentTitle();
    replaceAddress();
  };
  viewer.listen();
  editor.listen();
  addEventListener("popstate", route);
  // Browsers limit the rate of replaceState, so the address is written when a drag or a repeating key ends.
  for (const type of ["click", "pointerup", "keyup"]) addEventListener(type, replaceAddress);
  route();
}

/** Returns the view and the indexes that hash names. An index that is absent or malformed is undefined. */
function parseAddress(hash) {
  const [path, search] = hash.slice(1).split("?");
  const [view, number] = path.split("/");
  const parameters = new URLSearchParams(search);
  const parseIndex = (text) => (/^[1-9]\d*$/.test(text) ? Number(text) - 1 : undefined);
  return {
    view,
    caseIndex: parseIndex(number),
    step: parseIndex(parameters.get("step")),
    originStep: parseIndex(parameters.get("query")),
  };
}

/** Shows the view that is wanted if the page has it, and else its initial view. */
function showView(wanted) {
  const tabs = [...document.querySelectorAll("nav a")];
  const findTab = (view) => tabs.find((tab) => tab.hash === `#${view}`);
  const chosen = findTab(wanted) ?? findTab(document.body.dataset.initialView);
  if (chosen.ariaCurrent !== "true") scrollTo(0, 0);
  for (const tab of tabs) tab.setAttribute("aria-current", tab === chosen);
  for (const main of document.querySelectorAll("main")) main.hidden = `#${main.dataset.view}` !== chosen.hash;
  return chosen.hash.slice(1);
}

addEventListener("DOMContentLoaded", start);
