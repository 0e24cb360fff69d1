// The topology editor.

const STORAGE_KEY = `falsepath editor 1 ${location.pathname}`; // the number is the version of the stored format

class Editor {
  draft = [];
  earlier = []; // the state before each change, for undo
  isEdited = false;

  listen() {
    const onSubmit = (id, change) => byId(id).addEventListener("submit", (event) => this.submit(event, change));
    const typed = (field) => field.value.trim() || field.placeholder;
    onSubmit("add-switch", ({ name, type }) => withSwitch(this.draft, typed(name), type.value));
    onSubmit("add-link", ({ peer }) => withLink(this.draft, this.selected, peer.value));
    onSubmit("add-host", ({ name, vlan, dual }) => {
      const dualPeer = dual.checked ? findPairPeer(this.draft, this.selected) : undefined;
      return withHost(this.draft, typed(name), this.selected, vlan.valueAsNumber, dualPeer);
    });
    byId("add-pair").addEventListener("click", () =>
      this.tryChange(() => withPair(this.draft, this.selected, byId("add-link").elements.peer.value)),
    );
    byId("remove-switch").addEventListener("click", () => this.change(withoutSwitch(this.draft, this.selected)));
    byId("clear").addEventListener("click", () => this.change([]));
    byId("arrange").addEventListener("click", () => this.change(this.draft, new Map()));
    byId("reset").addEventListener("click", () => {
      this.earlier.push(this.getState());
      this.show(this.initialState);
    });
    byId("undo").addEventListener("click", () => this.show(this.earlier.pop()));
    byId("selected").addEventListener("change", (event) => this.select(event.target.value));
    byId("ask").addEventListener("change", () => this.showScenario());
    byId("save").addEventListener("click", () => downloadText("draft-text", "topology.scenario"));
    byId("draft").addEventListener("pointerdown", (event) => this.drag(event));
  }

  /** Starts from a step of a story if there is one, unless that would lose an edit. */
  open(story, step) {
    const partial = story?.switches.length < story?.all_switches;
    this.initialState = {
      draft: story ? draftOf(partsAt(story, step)) : [],
      positions: [],
      isEdited: false,
      note: partial && `This began as only ${story.switches.length} of the trace's ${story.all_switches} switches.`,
    };
    this.show(this.isEdited ? this.getState() : (loadEditorState() ?? this.initialState));
  }

  /** Returns what undo and a reload restore. It can be encoded as JSON. */
  getState() {
    return { draft: this.draft, positions: [...getPositions(this.layout)], isEdited: this.isEdited, note: this.note };
  }

  submit(event, change) {
    event.preventDefault();
    const { elements } = event.target;
    if (this.tryChange(() => change(elements)) && elements.name) elements.name.value = "";
  }

  /** Changes to the draft that buildDraft returns, or shows its RangeError. It reports whether the draft changed. */
  tryChange(buildDraft) {
    try {
      this.change(buildDraft());
      return true;
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      setChildren("problem", error.message);
      return false;
    }
  }

  change(draft, positions = getPositions(this.layout)) {
    this.earlier.push(this.getState());
    if (draft.length > this.draft.length && draft.at(-1).kind === "switch") this.selected = draft.at(-1).near.switch;
    this.show({ draft, positions, isEdited: true, note: draft.length > 0 && this.note });
  }

  show({ draft, positions, isEdited, note }) {
    Object.assign(this, { draft, isEdited, note });
    const names = switchNames(draft);
    this.layout = extendLayout(new Map(positions), names, ofKind(draft, "link"));
    const isStored = storeEditorState(this.getState());
    setChildren("draft-note", classes(note, isEdited && !isStored && "The browser refuses storage, so a reload loses this drawing."));
    byId("reset").hidden = !isEdited || this.initialState.draft.length === 0;
    byId("arrange").disabled = names.length < 2;
    byId("undo").disabled = this.earlier.length === 0;
    byId("save").disabled = byId("clear").disabled = byId("selection").hidden = names.length === 0;
    byId("add-switch").elements.name.placeholder = freeName("s", names);
    byId("add-host").elements.name.placeholder = freeName("h", hostNames(draft));
    const sizes = [
      count(names.length, "switch", "switches"),
      ...["link", "host"].map((kind) => count(ofKind(draft, kind).length, kind)),
    ];
    setChildren("draft-size", sizes.join(", "));
    setChildren("problem");
    this.showScenario();
    this.select(names.includes(this.selected) ? this.selected : names[0]);
  }

  select(name) {
    const names = switchNames(this.draft);
    const option = (value) => html("option", { value }, value);
    const plugged = this.draft.filter((part) => part.kind !== "switch" && endAt(part, name));
    setChildren("selected", names.map(option));
    this.selected = byId("selected").value = name;
    const peers = names.filter((other) => canLink(this.draft, name, other));
    byId("add-link").hidden = peers.length === 0;
    byId("add-link").elements.peer.replaceChildren(...peers.map(option));
    byId("add-host").hidden = Boolean(findSwitch(this.draft, name)?.unmanaged);
    byId("add-pair").hidden = Boolean(findSwitch(this.draft, name)?.unmanaged || findPairPeer(this.draft, name));
    byId("dual-option").hidden = !findPairPeer(this.draft, name);
    setChildren(
      "ports",
      plugged.map((part) => this.portItem(part)),
    );
    const hosts = new Set(hostNames(plugged).slice(0, FEW_HOSTS));
    setChildren("draft", drawFabric(this.layout, this.draft, { vlanBit: 0, hosts, marked: new Set([name]) }));
  }

  portItem(part) {
    const remove = () => this.change(this.draft.filter((other) => other !== part));
    return html(
      "li",
      {},
      html("code", {}, lineOf(part)),
      part.kind === "link" && !part.peer_link && this.drawAllowedVLANsField(endAt(part, this.selected)),
      html("button", { click: remove, "aria-label": `Remove ${lineOf(part)}` }, "Remove"),
    );
  }

  /** Returns the form that sets the allowed VLANs of end, or null if its switch is unmanaged. */
  drawAllowedVLANsField(end) {
    if (findSwitch(this.draft, end.switch).unmanaged) return null;
    const label = `VLANs that ${end.switch}:${end.bundle ?? end.port} allows`;
    const submit = (event) => this.submit(event, ({ vlans }) => withAllowedVLANs(this.draft, end, vlans.value));
    return html(
      "form",
      { submit },
      html("input", { name: "vlans", value: end.allowed_vlans ?? "", placeholder: "all VLANs", title: label, "aria-label": label }),
      html("button", {}, "Allow"),
    );
  }

  /** A drag that ends on another switch links the two, and any other selects the first. */
  drag(start) {
    const switchUnder = (event) =>
      document.elementFromPoint(event.clientX, event.clientY)?.closest(".switch")?.dataset.name;
    const from = switchUnder(start);
    if (!from) return;
    const dragging = new AbortController();
    const finish = (event) => {
      const to = event.type === "pointerup" && switchUnder(event);
      dragging.abort();
      this.selected = from;
      if (to && canLink(this.draft, from, to)) this.change(withLink(this.draft, from, to));
      else this.select(from);
    };
    addEventListener("pointermove", (event) => this.showDrag(from, event), { signal: dragging.signal });
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, finish, { signal: dragging.signal });
  }

  showDrag(from, event) {
    const picture = byId("draft").firstChild;
    const to = new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse());
    picture.querySelector(".new")?.remove();
    picture.prepend(svgLine([this.layout.boxes.get(from), to], "link new"));
  }

  showScenario() {
    setChildren("draft-text", scenarioOf(this.draft, byId("ask").checked));
    setChildren("query-note", byId("ask").checked && this.draft.length > 0 && explainMissingQueries(this.draft));
  }
}

/** Returns the state that this browser tab has stored for this page, or null. */
function loadEditorState() {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY));
  } catch {
    return null; // the browser refuses storage
  }
}

/** Stores state if it is edited, and otherwise deletes the stored state. It reports whether that succeeded. */
function storeEditorState(state) {
  try {
    sessionStorage.removeItem(STORAGE_KEY); // first, so that an exceeded quota does not leave an older state
    if (state.isEdited) sessionStorage.setItem(STORAGE_KEY, JSON.stringify(state));
    return true;
  } catch {
    return false;
  }
}
