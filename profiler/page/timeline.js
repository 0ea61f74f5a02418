const timelineSizes = { names: 110, axis: 26, track: list(data.tracks).length > 10 ? 24 : 48, gap: 5 };

/** @returns {View} a track for each thread and device */
function timelineView() {
  const tracks = list(data.tracks), { names, axis, track: pitch } = timelineSizes;
  const whole = { start: Math.min(...tracks.map((t) => t.spans[0][3])), end: Math.max(...tracks.map((t) => t.spans.at(-1)?.[4] ?? 0)) };
  const canvas = h("canvas", { id: "timeline", tabindex: 0, role: "application", "aria-label": "Timeline", "aria-describedby": "timeline-keys" });
  const status = h("div", { id: "timeline-status", "aria-live": "polite" });
  const caption = h("span", { id: "timeline-range", class: "faint small" });
  const seen = { start: 0, end: 1 }, cursor = { track: 0, span: -1 };
  const timeAt = (/** @type {number} */ x) => seen.start + (x - names) / (canvas.clientWidth - names) * (seen.end - seen.start);

  /** @param {number} start @param {number} end */
  function look(start, end) {
    const all = Math.max(whole.end - whole.start, 100), length = Math.min(Math.max(end - start, 100), 1.04 * all);
    seen.start = Math.max(Math.min((start + end - length) / 2, whole.start + 1.02 * all - length), whole.start - 0.02 * all);
    seen.end = seen.start + length;
    caption.textContent = `${duration(length)} from ${duration(Math.max(seen.start, 0))}`;
    paintTimeline(canvas, tracks, seen, tracks[cursor.track]?.spans[cursor.span]);
  }
  const zoom = (/** @type {number} */ by, around = (seen.start + seen.end) / 2) => look(around - (around - seen.start) / by, around + (seen.end - around) / by);
  const pan = (/** @type {number} */ by) => look(seen.start + by, seen.end + by);
  const fit = (/** @type {number} */ start, /** @type {number} */ end) => look(start - 0.02 * (end - start), end + 0.02 * (end - start));

  /** Shows the call that took the median time, of the function that has the chosen kernel. */
  function typicalCall() {
    const program = kernels[state.kernel]?.program;
    const calls = tracks.flatMap((t) => t.spans).filter(([kind, subject]) => kind === "call" && subject === program).sort((a, b) => a[4] - a[3] - (b[4] - b[3]));
    const call = calls[calls.length >> 1];
    fit(call?.[3] ?? whole.start, call?.[4] ?? whole.end);
  }

  /** @param {number} track @param {number} span */
  function point(track, span) {
    Object.assign(cursor, { track, span });
    const s = tracks[track]?.spans[span];
    status.replaceChildren(...(s ? describeSpan(tracks[track].name, s) : []));
    pan(0);
  }

  /** @param {number} track @param {number} span */
  function step(track, span) {
    const s = tracks[track]?.spans[span];
    if (!s) return;
    if (s[4] < seen.start || s[3] > seen.end) pan((s[3] + s[4] - seen.start - seen.end) / 2);
    point(track, span);
  }

  function choose() {
    const s = tracks[cursor.track]?.spans[cursor.span];
    if (s && ofKernel(s)) chooseKernel(s[1]);
    else if (s && ofRanks(s) && s[1] >= 0) showSource(s[1]);
    else if (s) fit(s[3], s[4]);
  }

  const nearest = (/** @type {number} */ track) => {
    const spans = tracks[track]?.spans ?? [];
    return Math.min(firstEnding(spans, tracks[cursor.track].spans[cursor.span]?.[3] ?? seen.start), spans.length - 1);
  };
  const along = (/** @type {number} */ by) => step(cursor.track, cursor.span < 0 ? nearest(cursor.track) : cursor.span + by);
  /** @type {Record<string, () => void>} */
  const keys = {
    "+": () => zoom(2), "=": () => zoom(2), "-": () => zoom(0.5), 0: () => fit(whole.start, whole.end), c: typicalCall, Enter: choose,
    a: () => pan((seen.start - seen.end) / 4), d: () => pan((seen.end - seen.start) / 4), ArrowLeft: () => along(-1), ArrowRight: () => along(1),
    ArrowUp: () => step(cursor.track - 1, nearest(cursor.track - 1)), ArrowDown: () => step(cursor.track + 1, nearest(cursor.track + 1)),
  };
  let dragged = 0;
  fill(canvas, {
    onkeydown: (/** @type {KeyboardEvent} */ event) => {
      if (!keys[event.key] || event.ctrlKey || event.altKey || event.metaKey) return;
      event.preventDefault();
      keys[event.key]();
    },
    onwheel: (/** @type {WheelEvent} */ event) => {
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(timeAt(event.deltaX) - timeAt(0));
      else zoom(Math.exp(-event.deltaY / 300), timeAt(event.offsetX));
    },
    onpointerdown: () => { dragged = 0; },
    onpointermove: (/** @type {PointerEvent} */ event) => {
      if (event.buttons) {
        dragged += Math.abs(event.movementX);
        pan(timeAt(0) - timeAt(event.movementX));
        return;
      }
      const track = Math.floor((event.offsetY - axis) / pitch), spans = tracks[track]?.spans ?? [], span = firstEnding(spans, timeAt(event.offsetX - 1));
      if (event.offsetX > names && spans[span]?.[3] <= timeAt(event.offsetX + 1)) point(track, span);
      else point(cursor.track, -1);
    },
    onclick: () => { if (dragged < 4) choose(); },
  }, []);

  const button = (/** @type {string} */ name, /** @type {string} */ key) => h("button", { class: "quiet", "data-key": key, onclick: keys[key] }, name);
  const swatch = (/** @type {string} */ colour, /** @type {string} */ name) => h("span", { class: "nowrap" }, h("i", { class: "dot", style: `background: var(${colour})` }), name);
  const element = h("section", { class: "column" }, tracks.length === 0 ? h("div", { class: "pad" }, aside("Nothing has been timed.")) : [
    h("div", { class: "toolbar" }, button("Zoom in", "+"), button("Zoom out", "-"), button("A typical call", "c"), button("Everything", "0"), caption),
    h("div", { class: "scroll pad" }, canvas, status,
      h("div", { class: "legend small" }, hotKernels.slice(0, 7).map((k) => h("span", { class: "nowrap" }, kernelLabel(k), " ", h("span", { class: "faint" }, lineLabel(mainLine(k))))),
        hotKernels.length > 7 && swatch("--other", "other kernels"), swatch("--wait", "waiting"), tracks.some((t) => /^(device|rank)/.test(t.name)) && swatch("--transfer", "transfer")),
      h("p", { id: "timeline-keys", class: "faint small" }, "Scroll to zoom, and drag to move. Or use + and −, A and D, the arrow keys to go from span to span, and Enter to choose one."),
      data.spansOmitted > 0 && aside(`${count(data.spansOmitted)} spans are left out here, from the middle of the run or for want of tracks. The totals include them.`)),
  ]);
  let fresh = true;
  new ResizeObserver(() => canvas.clientWidth > 0 && !fresh && pan(0)).observe(element);
  return {
    element,
    update() {
      if (tracks.length > 0) (fresh ? typicalCall : () => pan(0))();
      fresh = false;
    },
  };
}

/** @param {Span[]} spans @param {number} time @returns {number} the first that ends after it */
function firstEnding(spans, time) {
  let lo = 0;
  for (let hi = spans.length; lo < hi;) {
    const middle = (lo + hi) >> 1;
    if (spans[middle][4] <= time) lo = middle + 1;
    else hi = middle;
  }
  return lo;
}

/** @param {Span} span */
function ofKernel([kind, subject]) {
  return subject >= 0 && ["kernel", "merge", "wait", "upload", "download"].includes(kind);
}

/** @param {Span} span @returns {boolean} whether it is a part of a collective step, so that its subject is a line */
function ofRanks([kind]) {
  return kind === "await" || kind === "communicate";
}

/** @param {Span} span */
function spanName(span) {
  const [kind, subject, label] = span;
  if (ofRanks(span)) return `${kind === "await" ? "wait for " : ""}${label} ${subject < 0 ? "" : lineLabel(subject)}`;
  if (!ofKernel(span)) return kind === "build" ? `build ${label}` : label || kind;
  if (kind === "kernel") return `${kernelName(subject)} ${mainLine(subject) < 0 ? "" : lineLabel(mainLine(subject))}`;
  return `${kind === "merge" ? "allocate or merge" : kind} for ${kernelName(subject)}`;
}

/** @param {string} track @param {Span} span */
function describeSpan(track, span) {
  const [kind, , , start, end, size] = span, amount = size > 0 ? `, ${bytes(size)}${kind.endsWith("load") || ofRanks(span) ? "" : " allocated"}` : "";
  return [h("b", {}, spanName(span)), h("span", {}, ` ${duration(end - start)}${amount}`), h("span", { class: "faint" }, ` · ${track}, at ${duration(start)}`)];
}
