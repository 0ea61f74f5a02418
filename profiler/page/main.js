/**
 * A view fills the left of the page. It is made when it is first shown, and updated when the choice changes.
 * @typedef {{element: HTMLElement, update: () => void}} View
 */

/** The address has a copy of this, so that Back works. */
const state = { view: "Lines", line: -1, kernel: -1, listing: "IR" };

/** @type {Map<string, () => View>} */
const viewMakers = new Map([
  ["Lines", sourceView], ["Kernels", kernelsView], ["Graph", graphView], ["Timeline", timelineView],
  ["Limits", limitsView], ["Functions", functionsView], ["Ranks", ranksView], ["Compare", compareView],
]);
/** @type {Map<string, View>} */
const views = new Map();
const stage = h("div", { id: "stage" }), inspector = h("aside", { id: "inspector", "aria-label": "The chosen kernel" });
const tabs = h("nav", { role: "tablist" });

/** @param {Partial<typeof state>} change */
function go(change) {
  Object.assign(state, change);
  history.pushState(null, "", `#${new URLSearchParams(Object.entries(state).map(([name, value]) => [name, String(value)]))}`);
  render();
}

/** @param {number} line @returns {Partial<typeof state>} it, and the chosen kernel if that has it, or else its slowest */
function withKernel(line) {
  const own = list(lines[line].kernels);
  return { line, kernel: own.some((s) => s.of === state.kernel) ? state.kernel : (own[0]?.of ?? -1) };
}

/** @param {number} line */
function chooseLine(line) {
  go({ line, kernel: lines[line].kernels?.[0]?.of ?? -1 });
}

/** @param {number} line */
function showSource(line) {
  go({ ...withKernel(line), view: "Lines" });
}

/** @param {number} kernel */
function chooseKernel(kernel) {
  go({ kernel, line: mainLine(kernel) });
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const index = (/** @type {string} */ name, /** @type {unknown[]} */ xs, /** @type {number} */ otherwise) => {
    const i = Number(given.get(name) ?? NaN);
    return i === -1 || xs[i] ? i : otherwise;
  };
  const view = given.get("view") ?? "";
  state.view = viewMakers.has(view) ? view : "Lines";
  state.line = index("line", lines, hotLines[0] ?? -1);
  state.kernel = index("kernel", kernels, lines[state.line]?.kernels?.[0]?.of ?? -1);
  state.listing = given.get("listing") === "Code" ? "Code" : "IR";
  render();
}

function render() {
  const focused = document.activeElement, view = views.get(state.view) ?? viewMakers.get(state.view)?.();
  if (!view) return;
  if (!views.has(state.view)) stage.append(view.element);
  views.set(state.view, view);
  for (const other of views.values()) other.element.hidden = other !== view;
  for (const tab of tabs.children) tab.setAttribute("aria-selected", String(tab.getAttribute("data-view") === state.view));
  view.update();
  inspect();
  if (!focused || focused.checkVisibility()) return;
  // What had the focus has been drawn again, or hidden.
  const twin = focused.id ? document.getElementById(focused.id) : null;
  const next = twin?.checkVisibility() ? twin : view.element.querySelector("[aria-current]");
  if (next instanceof HTMLElement || next instanceof SVGElement) next.focus({ preventScroll: true });
}

function summary() {
  const tile = (/** @type {string} */ value, /** @type {string} */ what) => h("div", { class: "tile" }, h("b", {}, value), h("span", { class: "faint small" }, what));
  const calls = sum(programs.map((p) => p.calls)), onCPU = sum(kernels.map((k) => k.time - k.deviceTime - k.transferTime));
  const targets = [...new Set(programs.map((p) => p.target))].join(", ");
  return h("header", {},
    h("div", {},
      h("h1", {}, h("b", {}, "Kiln"), " profile · ", programs.length === 1 ? programs[0].name : data.command),
      h("div", { class: "faint small" }, [ranks.length === 1 && rankName(ranks[0]), data.cpu, `${data.cores} cores`, targets && `target ${targets}`, data.started.slice(0, 16).replace("T", " ")].filter(Boolean).join(" · "))),
    tile(duration(data.time), `in ${count(calls)} ${calls === 1 ? "call" : "calls"}`),
    tile(percent(sum(kernels.map((k) => k.time)) / data.time), "in kernels"),
    onCPU > data.time / 4 && tile(`${(sum(kernels.map((k) => sum(k.busy))) / onCPU).toFixed(1)} of ${Math.max(...programs.map((p) => p.threads))}`, "threads busy"),
    ranks.length > 0 && tile(duration(sum(ranks.map((r) => r.time))), "communicating"),
    tile(duration(sum(programs.map((p) => p.compile))), "compiling"),
    themeButton(render));
}

function main() {
  if (!data.ranks) viewMakers.delete("Ranks");
  if (!data.comparison) viewMakers.delete("Compare");
  const names = [...viewMakers.keys()];
  tabs.append(...names.map((view, i) =>
    h("button", { role: "tab", "data-view": view, "aria-keyshortcuts": i + 1, onclick: () => go({ view }) }, view, h("kbd", {}, String(i + 1)))));
  document.body.append(summary(), ...list(data.warnings).map((text) => h("div", { class: "warning", role: "note" }, text)),
    h("main", {}, h("div", { id: "left" }, tabs, stage), inspector));
  addEventListener("keydown", (event) => {
    const typing = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement, view = names[Number(event.key) - 1];
    if (view && !typing && !event.ctrlKey && !event.altKey && !event.metaKey) go({ view });
  });
  addEventListener("popstate", readAddress);
  readAddress();
}
