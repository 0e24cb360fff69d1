// The view of one trace (report.Case), and the controls that step through it.

const partsAt = (story, step) => story.parts.filter((part) => part.from <= step && step < part.to);

class CaseView {
  /** onJump is called after a move that deserves an entry in the browser's history. */
  constructor(onJump) {
    this.onJump = onJump;
  }

  listen() {
    byId("slider").addEventListener("input", (event) => this.goTo(event.target.valueAsNumber));
    byId("back").addEventListener("click", () => this.goTo(this.cursor - 1));
    byId("forward").addEventListener("click", () => this.goTo(this.cursor + 1));
    byId("next-failure").addEventListener("click", () =>
      this.jumpTo(this.failures.find((i) => i > this.cursor) ?? this.failures[0]),
    );
    byId("vlan").addEventListener("change", () => this.showFabric());
    byId("zoom-in").addEventListener("click", () => this.zoomTo(this.zoom * 1.5));
    byId("zoom-out").addEventListener("click", () => this.zoomTo(this.zoom / 1.5));
    byId("copy-command").addEventListener("click", copyCommand);
    byId("save-case").addEventListener("click", () => downloadText("scenario", "mcs.scenario"));
    addEventListener("resize", () => this.visible() && this.showTimeline());
    addEventListener("keydown", (event) => this.onKey(event));
  }

  visible() {
    return byId("slider").checkVisibility();
  }

  onKey(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move && this.visible() && !event.altKey && !event.target.matches("input, select"))
      this.goTo(this.cursor + move);
  }

  /** Shows trace at the step of address, or else at the current step if trace is already shown, or else at its focus. */
  open(trace, address) {
    const isLoaded = this.trace === trace;
    if (!isLoaded) this.load(trace);
    if (isLoaded && address.step === undefined && address.caseIndex === undefined) return this.goTo(this.cursor);
    this.originStep = trace.story.steps[address.originStep]?.query ? address.originStep : undefined;
    this.goTo(address.step ?? trace.story.focus);
  }

  load(trace) {
    this.trace = trace;
    const story = (this.story = trace.story);
    this.layout = layOut([...new Set(switchNames(story.parts))], ofKind(story.parts, "link"));
    this.failures = range(story.steps.length).filter((i) => story.steps[i].query?.failed);
    this.first = 0;
    showSubtitle(trace, this.failures.length);
    byId("headline").dataset.longest = cheapest(Object.values(trace.headlines), (text) => -text.length) ?? "";
    showReplay(trace);
    showFinding(trace);
    this.prepareControls();
    this.zoomTo(1);
  }

  prepareControls() {
    const { story } = this;
    byId("stage").classList.toggle("wide", story.switches.length > 8);
    byId("slider").max = story.steps.length - 1;
    byId("next-failure").hidden = this.failures.length === 0;
    const restrictsVLANs = story.parts.some((part) => part.near.allowed_vlans || part.far?.allowed_vlans);
    byId("vlan").hidden = story.vlans.length === 1 && !restrictsVLANs;
    setChildren(
      "vlan",
      story.vlans.map((vlan) => html("option", { value: vlan }, `VLAN ${vlan}`)),
    );
    setChildren("fabric-legend", fabricLegend(story.parts, story.imported), listFeatureLegendEntries(story));
    setChildren("timeline-legend", timelineLegend(story));
    setChildren("notes", story.notes.join(" "), story.notes.length > 0 && " To see another stretch, use --upto.");
    drawOverview(story);
  }

  /** Goes to cursor, and adds a history entry. originStep is the step of the query that cites the report at cursor. */
  jumpTo(cursor, originStep) {
    this.originStep = originStep;
    this.goTo(cursor);
    this.onJump();
  }

  goTo(cursor) {
    const { steps } = this.story;
    this.cursor = byId("slider").value = clamp(cursor, 0, steps.length - 1);
    this.step = steps[this.cursor];
    if (this.cursor >= this.originStep) this.originStep = undefined;
    const nextQueryStep = steps.findIndex((step, i) => i >= this.cursor && step.query);
    this.queryStep = this.step.query ? this.cursor : (this.originStep ?? nextQueryStep);
    this.query = steps[this.queryStep]?.query;
    const isAboutQuery = this.step.query || citation(this.step, this.query);
    if (isAboutQuery && this.story.vlans.includes(this.query.vlan)) byId("vlan").value = this.query.vlan;
    byId("stage").dataset.outcome = classifyOutcome(this.query);
    setChildren("title", this.trace.headlines[this.queryStep] ?? this.trace.file);
    updateDocumentTitle();
    byId("back").disabled = this.cursor === 0;
    byId("forward").disabled = this.cursor === steps.length - 1;
    setChildren("position", `${this.cursor + 1} of ${steps.length}`);
    setChildren("detail", this.detail());
    this.showFabric();
    this.showTimeline();
  }

  showFabric() {
    const { story, step, query } = this;
    const then = step.query?.then ?? this.cursor; // a query may ask about the past
    const options = {
      query: step.query,
      vlanBit: 1 << byId("vlan").selectedIndex,
      hosts: new Set([step.host, query?.src, query?.dst]),
      marked: new Set([...(step.lanes ?? []), `host ${step.host}`]),
    };
    const { scrollLeft, scrollTop } = byId("fabric");
    setChildren("fabric", drawFabric(this.layout, partsAt(story, then), options));
    byId("fabric").scrollTo(scrollLeft, scrollTop);
    const subject = story.imported ? "What the telemetry says" : "The true network";
    setChildren("caption", `${subject} at ${story.steps[then].when}`, then !== this.cursor && ", as the query asks");
  }

  showTimeline() {
    const grid = timelineGrid(this.story, this.cursor, this.first, Math.max(320, byId("timeline").clientWidth));
    this.first = grid.first;
    setChildren(
      "timeline",
      drawTimeline(this.story, grid, { cursor: this.cursor, query: this.query, goTo: (i) => this.goTo(i) }),
    );
  }

  /** Zooms about the middle of what is in view. */
  zoomTo(zoom) {
    const canvas = byId("fabric");
    const across = (canvas.scrollLeft + canvas.clientWidth / 2) / canvas.scrollWidth;
    const down = (canvas.scrollTop + canvas.clientHeight / 2) / canvas.scrollHeight;
    this.zoom = clamp(zoom, 1, 8);
    canvas.style.setProperty("--zoom", this.zoom);
    canvas.scrollTo(
      across * canvas.scrollWidth - canvas.clientWidth / 2,
      down * canvas.scrollHeight - canvas.clientHeight / 2,
    );
    byId("zoom-out").disabled = this.zoom === 1;
  }

  detail() {
    const { step, story, query, cursor, queryStep, originStep } = this;
    const role = citation(step, query);
    const findCitedStep = (cited) => story.steps.findIndex((other) => citation(other, step.query) === cited);
    const returnStep = role ? queryStep : originStep;
    const drawFact = (line) => html(line === query?.[role]?.row ? "mark" : "div", {}, line);
    return [
      html("h2", {}, step.id ? `Event ${step.id}, at ${step.when}` : `Up to ${step.when}`),
      html("h3", {}, step.text),
      step.query && drawVerdict(step.query),
      role && explainCitation(role, story.steps[queryStep], step),
      html(
        "p",
        { class: "jumps" },
        ["claim", "witness"].map((cited) => this.jump(`Go to the ${cited}`, findCitedStep(cited), cursor)),
        this.jump(returnStep === originStep ? "Back to the query" : "Go to the query", returnStep),
        step.made && this.jump("Go to when it was made", step.made, returnStep),
      ),
      step.query && explain(step.query),
      step.facts && html("div", { class: "facts" }, step.facts.map(drawFact)),
    ];
  }

  jump(text, step, originStep) {
    return step >= 0 && html("button", { click: () => this.jumpTo(step, originStep) }, text);
  }
}

/** Returns the key by which page.css colours the tracer's answer to query. */
function classifyOutcome(query) {
  if (!query) return "neutral";
  if (query.verdict === "success") return "correct";
  if (query.failed || query.verdict === "false_path") return "wrong";
  return query.verdict === "stale_path" ? "stale" : "neutral";
}

/** Splits each line of the explanation of query into its label, which is empty if it has none, and its text. */
function parseExplanation(query) {
  return query.explanation.map((line) => {
    const [, label = "", text] = line.match(/^(?:([a-z][a-z ]*):)?(.*)$/s);
    return { label, text: text.trim() };
  });
}

/** The signature of query, which wraps after its slashes, and whether it fails the run. */
function drawVerdict(query) {
  const meaning = [...byId("glossary").querySelectorAll("dd")].find((entry) => entry.dataset.verdict === query.verdict);
  const signature = query.signature.split(/(?<=\/)/).map((part) => [part, html("wbr")]);
  return html(
    "p",
    { class: "verdict" },
    html("code", { class: classes("chip", verdictClass(query)), title: meaning?.textContent ?? "" }, signature),
    html("small", {}, query.failed ? "fails the run" : "does not fail the run"),
  );
}

/** The judge's explanation. */
function explain(query) {
  const rows = parseExplanation(query).map(({ label, text }) => [html("dt", {}, label), html("dd", { class: label }, text)]);
  return html("dl", {}, rows);
}

/** Says that the report of reportStep is the claim or the witness (role) of the query of queryStep, and shows its row. */
function explainCitation(role, { query, text, when }, reportStep) {
  const { row } = query[role];
  const isOmitted = / = gone\b/.test(row) && !reportStep.facts?.includes(row);
  return html(
    "div",
    { class: `citation ${role}` },
    html("p", {}, html("b", {}, `The ${role}`), " of ", html("code", {}, text), ` at ${when}`),
    html("p", {}, parseExplanation(query).find(({ label }) => label === role)?.text),
    html("mark", {}, row),
    isOmitted && html("small", {}, "A complete report deletes each row that it omits."),
  );
}

function showSubtitle({ name, tracer, finding, story }, failureCount) {
  const shrunk =
    finding &&
    `${finding.inputs_before} ${unitOf(finding)} down to ${finding.inputs_after} in ${count(finding.replays, "replay")}`;
  const flaky = finding?.rate < 1 && `flaky: it fails in ${Math.round(100 * finding.rate)}% of replays`;
  const queryCount = story.steps.filter((step) => step.query).length;
  const failures = !finding && queryCount > 0 && `${count(failureCount, "failure")} in ${count(queryCount, "query", "queries")} shown`;
  setChildren("subtitle", [tracer && `tracer ${tracer}`, shrunk, flaky, failures, name].filter(Boolean).join(" · "));
}

function showReplay({ replay, finding }) {
  byId("replay").hidden = !replay;
  setChildren("command", replay?.command);
  setChildren("command-note", replay?.note, finding && !finding.imported && " Elsewhere, save the minimal case and replay that file.");
  setChildren("copy-command", "Copy");
}

/** Selects the replay command, and copies it if the browser allows that. */
async function copyCommand() {
  getSelection().selectAllChildren(byId("command"));
  try {
    await navigator.clipboard.writeText(byId("command").textContent);
    setChildren("copy-command", "Copied");
  } catch {
    setChildren("copy-command", "Selected: press Ctrl+C");
  }
}

function showFinding({ finding, comments }) {
  byId("finding").hidden = !finding;
  byId("save-case").hidden = Boolean(finding?.imported);
  setChildren("shrink", finding && drawShrink(finding));
  setChildren("scenario-title", finding?.imported ? "The minimal rows" : "The minimal case");
  setChildren("scenario", comments, finding?.scenario);
}
