/**
 * @param {HTMLCanvasElement} canvas @param {{name: string, spans: Span[]}[]} tracks
 * @param {{start: number, end: number}} seen @param {Span | undefined} pointed
 */
function paintTimeline(canvas, tracks, seen, pointed) {
  const { names, axis, track: pitch, gap } = timelineSizes, height = axis + pitch * tracks.length;
  canvas.style.height = `${height}px`;
  const width = canvas.clientWidth, pen = canvas.getContext("2d");
  if (!pen || width <= names) return;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  const colour = colourResolver(canvas), scale = (width - names) / (seen.end - seen.start);
  const xOf = (/** @type {number} */ time) => Math.min(Math.max(names + (time - seen.start) * scale, names), width);
  /** @type {(variable: string, x: number, y: number, w: number, h: number) => void} */
  const box = (variable, x, y, w, h) => { pen.fillStyle = colour(variable); pen.fillRect(x, y, w, h); };
  /** @type {(variable: string, text: string, x: number, y: number) => void} */
  const write = (variable, text, x, y) => { pen.fillStyle = colour(variable); pen.fillText(text, x, y); };

  const power = 10 ** Math.floor(Math.log10(90 / scale)), tick = [1, 2, 5, 10].map((n) => n * power).find((t) => t * scale >= 90) ?? power;
  for (let t = 0; t * scale < width - names - 50; t += tick) {
    box("--rule", names + t * scale, axis - 8, 1, height);
    write("--faint", t > 0 ? `+${duration(t)}` : "0", names + t * scale, 9);
  }
  tracks.forEach(({ name, spans }, row) => {
    const y = axis + row * pitch + gap / 2, tall = pitch - gap;
    write("--ink", name, 0, y + tall / 2);
    let painted = -Infinity;
    for (let i = firstEnding(spans, seen.start); i < spans.length && spans[i][3] <= seen.end; i++) {
      const span = spans[i], x = xOf(span[3]), w = xOf(span[4]) - x;
      if (x + w < painted + 0.5 && span !== pointed) continue; // many may share a pixel
      painted = x + w;
      const [paint, ink] = spanColours(span), text = w > 36 ? spanName(span) : "";
      pen.globalAlpha = span[0] === "merge" ? 0.6 : 1;
      box(paint, x, y, Math.max(w > 4 ? w - 1 : w, 1), tall);
      pen.globalAlpha = 1;
      const fitting = [text, text.split(" ")[0]].find((t) => t && pen.measureText(t).width < w - 10);
      if (fitting) write(ink, fitting, x + 5, y + tall / 2 + 1);
      if (span[0] === "kernel" && span[1] === state.kernel) box("--ink", x, y + tall - 2, Math.max(w > 4 ? w - 1 : w, 1), 2);
      if (span !== pointed) continue;
      pen.strokeStyle = colour("--ink");
      pen.strokeRect(x - 0.5, y - 1, w + 1, tall + 2);
    }
  });
}

/** @param {Span} span @returns {[string, string]} those of its box and its text */
function spanColours([kind, subject]) {
  if (kind === "kernel" || kind === "merge") return [kernelColour(subject), "--paper"];
  if (kind === "upload" || kind === "download" || kind === "communicate") return ["--transfer", "--paper"];
  return [kind === "wait" || kind === "await" ? "--wait" : "--chosen", "--ink"];
}

/**
 * A canvas knows neither variables nor light-dark().
 * @param {HTMLElement} element @returns {(variable: string) => string}
 */
function colourResolver(element) {
  /** @type {Record<string, string>} */
  const known = {};
  return (variable) => {
    if (!known[variable]) element.style.color = `var(${variable})`;
    return (known[variable] ??= getComputedStyle(element).color);
  };
}
