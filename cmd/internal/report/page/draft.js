// The topology that the editor holds: a list of parts (story.Part), whose names are spelled as in a scenario.
// Nothing here changes a list, so earlier ones serve for undo.

const ofKind = (draft, kind) => draft.filter((part) => part.kind === kind);
const switchNames = (draft) => ofKind(draft, "switch").map((part) => part.near.switch);
const hostNames = (draft) => ofKind(draft, "host").map((part) => part.host);
const endAt = (part, name) => [part.near, part.far].find((end) => end?.switch === name);

/** The cabling of some parts, without their faults. A host that telemetry has in two places gets one, and its MAC for a name. */
function draftOf(parts) {
  const plain = (end) =>
    end && {
      switch: end.switch,
      port: end.port,
      bundle: end.bundle,
      allowed_vlans: end.allowed_vlans,
      endpoint: end.endpoint,
    };
  const named = (host) => host?.replace(/^[0-9a-f:]{17}$/, (mac) => mac.replaceAll(":", "-"));
  const draft = parts
    .filter((part) => part.kind !== "learned")
    .map((part) => ({ ...part, near: plain(part.near), far: plain(part.far), host: named(part.host), down: false }));
  return [...new Map(draft.map((part, i) => [part.host ?? i, part])).values()];
}

/** A name that is not taken, such as s3. */
function freeName(prefix, names) {
  const taken = new Set(names);
  return prefix + (range(taken.size + 1).find((n) => !taken.has(prefix + (n + 1))) + 1);
}

const freeEnd = (draft, name, dualPeer) => ({
  switch: name,
  port: freeName(
    "",
    draft.flatMap((part) => [endAt(part, name)?.port, dualPeer && endAt(part, dualPeer)?.port]),
  ),
});

/** Spells a typed name as a scenario does. It throws a RangeError if the name will not do. */
function newName(typed, what, taken) {
  if (/[\p{C}\p{Z}\uFFFD]/u.test(typed.replaceAll(" ", "")))
    throw new RangeError("That name has an invisible character: type it again.");
  if (new TextEncoder().encode(typed).length > 255) throw new RangeError("A name has at most 255 bytes.");
  const name = /[ :#"]/.test(typed) ? JSON.stringify(typed) : typed;
  if (taken.includes(name)) throw new RangeError(`There is a ${what} ${name} already: give another name.`);
  return name;
}

const withSwitch = (draft, typed, type) => [
  ...draft,
  {
    kind: "switch",
    near: { switch: newName(typed, "switch", switchNames(draft)) },
    blind: type === "blind",
    unmanaged: type === "unmanaged",
  },
];

/** If dualPeer is set, the host is plugged into the same port of that switch too. */
function withHost(draft, typed, name, vlan, dualPeer) {
  const near = freeEnd(draft, name, dualPeer);
  const far = dualPeer && { switch: dualPeer, port: near.port };
  return [...draft, { kind: "host", host: newName(typed, "host", hostNames(draft)), near, far, vlan }];
}

const withoutSwitch = (draft, name) =>
  draft.flatMap((part) => {
    if (part.mlag_peer === name) return { ...part, mlag_peer: undefined };
    if (!endAt(part, name)) return part;
    const isDualHost = part.kind === "host" && part.far;
    return isDualHost ? { ...part, near: part.near.switch === name ? part.far : part.near, far: undefined } : [];
  });
const findSwitch = (parts, name) => parts.find((part) => part.kind === "switch" && part.near.switch === name);

/** Reports whether two switches can be linked. Two unmanaged switches cannot. */
const canLink = (draft, name, peer) =>
  name !== peer && !(findSwitch(draft, name).unmanaged && findSwitch(draft, peer).unmanaged);

/** Returns each MLAG pair of which parts has both switches, as [primary, secondary]. */
function listPairs(parts) {
  const pairs = ofKind(parts, "switch")
    .filter((part) => part.mlag_peer && findSwitch(parts, part.mlag_peer))
    .map((part) => (part.mlag_primary ? [part.near.switch, part.mlag_peer] : [part.mlag_peer, part.near.switch]));
  return [...new Map(pairs.map((pair) => [pair.join(" "), pair])).values()];
}

/** Returns the name of the switch that is paired with the switch name, or undefined. */
const findPairPeer = (draft, name) =>
  listPairs(draft)
    .find((pair) => pair.includes(name))
    ?.find((other) => other !== name);

/** Returns draft with two switches as an MLAG pair. It throws a RangeError if a scenario could not declare that pair. */
function withPair(draft, primary, secondary) {
  const pair = [primary, secondary];
  for (const name of pair) {
    if (findSwitch(draft, name).unmanaged) throw new RangeError(`${name} is unmanaged, so it cannot be in an MLAG pair.`);
    if (findPairPeer(draft, name)) throw new RangeError(`${name} is paired with ${findPairPeer(draft, name)} already.`);
  }
  const isPeerLink = (part) => part.kind === "link" && pair.every((name) => endAt(part, name));
  const [primaryEnds, secondaryEnds] = pair.map((name) => draft.map((part) => endAt(part, name)).filter(Boolean));
  const findSharedName = (ends, peerEnds) =>
    ends.find(({ bundle }) => bundle && peerEnds.some((end) => onPort(end, bundle)))?.bundle;
  const sharedName = findSharedName(primaryEnds, secondaryEnds) ?? findSharedName(secondaryEnds, primaryEnds);
  if (sharedName) throw new RangeError(`Both switches use the name ${sharedName}, which a pair would share: remove that LAG first.`);
  const allowAll = (end) => ({ ...end, allowed_vlans: undefined });
  const paired = draft.map((part) => {
    if (isPeerLink(part)) return { ...part, near: allowAll(part.near), far: allowAll(part.far), peer_link: true };
    if (part.kind !== "switch" || !pair.includes(part.near.switch)) return part;
    const isPrimary = part.near.switch === primary;
    return { ...part, mlag_peer: isPrimary ? secondary : primary, mlag_primary: isPrimary };
  });
  return draft.some(isPeerLink) ? paired : withLink(paired, primary, secondary);
}

/**
 * Returns draft with the allowed VLANs of end, and of the other members of its LAG, set to typed. It throws a RangeError
 * if typed is not empty, "all", "none" or a list such as "10,20-29".
 */
function withAllowedVLANs(draft, end, typed) {
  const list = typed.replace(/\s*([,-])\s*/g, "$1").trim().toLowerCase();
  const isRange = (text) => {
    const [, low, high = low] = text.match(/^([1-9]\d*)(?:-([1-9]\d*))?$/) ?? [];
    return Number(low) <= Number(high) && Number(high) <= 4094;
  };
  if (!["", "all", "none"].includes(list) && !list.split(",").every(isRange))
    throw new RangeError("Allowed VLANs are all, none, or a list from 1 to 4094 such as 10,20-29.");
  const lagSwitches = [end.switch, findPairPeer(draft, end.switch)];
  const update = (other) =>
    other === end || (end.bundle && other?.bundle === end.bundle && lagSwitches.includes(other.switch))
      ? { ...other, allowed_vlans: list === "all" ? "" : list }
      : other;
  return draft.map((part) => ({ ...part, near: update(part.near), far: update(part.far) }));
}

/** Returns the scenario lines that configure a part once it has been declared. */
function listConfigurationLines(part) {
  return [
    part.member_stp && `memberstp ${part.near.switch}`,
    [part.near, part.far].map((end) => [
      end?.allowed_vlans && !part.peer_link && `allow ${end.switch}:${end.bundle ?? end.port} ${end.allowed_vlans}`,
      end?.endpoint && `endpoint ${end.endpoint} ${end.switch}:${end.port}`,
    ]),
  ]
    .flat(2)
    .filter(Boolean);
}

function withLink(draft, name, peer) {
  const [near, far] = switchNames(draft).filter((other) => other === name || other === peer);
  const isPeerLink = findSwitch(draft, name).mlag_peer === peer;
  return [...draft, { kind: "link", near: freeEnd(draft, near), far: freeEnd(draft, far), peer_link: isPeerLink }];
}

function lineOf({ kind, near, far, host, vlan, blind, unmanaged, tagged, silent }) {
  const end = (e) => `${e.switch}:${e.port}`;
  if (kind === "switch") return classes("switch", near.switch, blind && "blind", unmanaged && "unmanaged");
  const hostOptions = [vlan > 1 && `vlan ${vlan}`, far && "dual", tagged && "tagged", silent && "silent"];
  if (kind === "host") return classes("host", host, end(near), ...hostOptions);
  return `link ${end(near)} ${end(far)}` + (near.bundle && far.bundle ? ` lag ${near.bundle}:${far.bundle}` : "");
}

const groupHostsByVLAN = (draft) => [...Map.groupBy(ofKind(draft, "host"), (part) => part.vlan).values()];

/** Returns why the scenario of draft has no query, or none for some host. It is empty if every VLAN has a query. */
function explainMissingQueries(draft) {
  const groups = groupHostsByVLAN(draft);
  const singles = groups.filter((hosts) => hosts.length === 1).flat();
  if (groups.length > 0 && singles.length === 0) return "";
  const subject = singles.length === groups.length ? "The scenario has no query" : "Some VLANs have no query";
  const reasons = singles.slice(0, FEW_HOSTS).map(({ host, vlan }) => `${host} is alone in VLAN ${vlan}`);
  return `${subject}: a query needs two hosts in one VLAN, and ${reasons.join(", ") || "there is no host"}.`;
}

/** If ask is set, the scenario goes on to poll each switch and, in each VLAN, to ask for a path. */
function scenarioOf(draft, ask) {
  const lines = [
    ...ofKind(draft, "switch").map(lineOf),
    ...listPairs(draft).map((pair) => `mlag ${pair.join(" ")}`),
    ...["link", "host"].flatMap((kind) => ofKind(draft, kind)).map(lineOf),
    ...new Set(draft.flatMap(listConfigurationLines)),
  ];
  if (!ask) return lines.map((line) => line + "\n").join("");
  const vlans = groupHostsByVLAN(draft).filter((hosts) => hosts.length > 1);
  const asking = [
    ...vlans.flatMap((hosts) => [
      ...(hosts[0].silent ? [`send ${hosts[0].host} ${hosts.at(-1).host}`] : []),
      ...(hosts.at(-1).silent ? [`send ${hosts.at(-1).host} ${hosts[0].host}`] : []),
    ]),
    ...switchNames(draft.filter((part) => !part.blind && !part.unmanaged)).map((name) => `poll ${name}`),
    ...vlans.map((hosts) => `query ${hosts[0].host} ${hosts.at(-1).host}`),
  ];
  const at = asking.length > 100 ? `@${lines.length}s ` : ""; // a second apart, the first polls would be too old by the query
  return [...lines, ...asking.map((line) => at + line)].map((line) => line + "\n").join("");
}
