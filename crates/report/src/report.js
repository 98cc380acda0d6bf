
"use strict";
// Draws the figures that `Figure::into_json` describes, each as it scrolls into view.

const PLAY_SECONDS = 8;
const SLIDER_STEPS = 1000;
const AXIS = { gridcolor: "#e6eaef", zerolinecolor: "#c3cad4", linecolor: "#566273", exponentformat: "power" };
const FLAT_AXIS = { ...AXIS, showline: true, mirror: true, ticks: "outside", automargin: true, hoverformat: ".6~g" };
const SPACE_AXIS = { ...AXIS, exponentformat: "e", showspikes: false, nticks: 7, tickfont: { size: 11 }, hoverformat: ".5~g" };
const LAYOUT = {
  font: { family: "Helvetica, Arial, sans-serif", size: 13, color: "#1c2430" },
  // Okabe and Ito's colours, which stay apart under colour blindness.
  colorway: ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"],
  margin: { l: 60, r: 20, t: 16, b: 58 },
  legend: { orientation: "h", x: 0, y: 0.99, yref: "container", yanchor: "top" },
  hoverlabel: { namelength: -1 },
  xaxis: FLAT_AXIS,
  yaxis: FLAT_AXIS,
};
const SCENE = { xaxis: SPACE_AXIS, yaxis: SPACE_AXIS, zaxis: SPACE_AXIS, camera: { eye: { x: 1.6, y: 1.25, z: 0.75 }, center: { z: -0.2 } } };
const CONFIG = { responsive: true, displaylogo: false, modeBarButtonsToRemove: ["toImage", "lasso2d", "select2d"] };

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// A deep copy of the layers, each over the one before. plotly changes what it is given.
function merged(...layers) {
  const whole = {};
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer ?? {}))) {
    whole[key] = value?.constructor === Object ? merged(whole[key], value) : structuredClone(value);
  }
  return whole;
}

// The bodies at `time`. Between shots, velocities give a cubic; without, the nearer shot stands.
function positionsAt({ times, width, count }, coordinates, time) {
  const way = Math.sign(times.at(-1) - times[0]);
  const after = Math.max(times.findIndex((other) => (other - time) * way >= 0), Math.min(1, times.length - 1));
  const before = Math.max(after - 1, 0);
  const span = times[after] - times[before];
  const s = span ? (time - times[before]) / span : 0;
  const columns = [0, 1, 2].map(() => new Array(count));
  for (let body = 0; body < count; body++) {
    const [a, b] = [before, after].map((shot) => coordinates.subarray((shot * count + body) * width));
    // `orbits.rs` has given no velocity to a leg that is too long to fill in.
    const isSmooth = width > 3 && !Number.isNaN(a[3] + b[6]);
    for (let axis = 0; axis < 3; axis++) {
      const [chord, leaving, arriving] = [b[axis] - a[axis], span * a[axis + 3], span * b[axis + 6]];
      columns[axis][body] = isSmooth
        ? a[axis] + s * chord + s * (1 - s) * ((1 - s) * (leaving - chord) + s * (chord - arriving))
        : (s < 0.5 ? a : b)[axis];
    }
  }
  return { columns, time: width > 3 ? time : times[s < 0.5 ? before : after] };
}

// Adds the controls of a film, and returns a function that gives the bodies as the slider has them.
function addPlayer(card, plot, film) {
  const coordinates = new Float32Array(bytesOf(film.coordinates.bdata).buffer);
  const row = add(card, "div", { className: "player" });
  const button = add(row, "button", { textContent: "Play" });
  const slider = add(row, "input", { type: "range", max: SLIDER_STEPS, step: "any", ariaLabel: "Time" });
  const clock = add(row, "output");
  slider.value = SLIDER_STEPS;
  let [request, shown] = [null, null];

  const bodies = () => {
    const [first, last, share] = [film.times[0], film.times.at(-1), slider.value / SLIDER_STEPS];
    const { columns, time } = positionsAt(film, coordinates, share < 1 ? first + share * (last - first) : last);
    clock.value = `time ${Number(time.toPrecision(5))} ${film.unit}`;
    return { x: columns[0], y: columns[1], z: columns[2] };
  };
  const show = () => {
    const { x, y, z } = bodies();
    if (plot.data && shown !== clock.value) Plotly.restyle(plot, { x: [x], y: [y], z: [z] }, [0]);
    shown = clock.value;
  };
  const pause = () => {
    cancelAnimationFrame(request);
    [request, button.textContent] = [null, "Play"];
  };
  // A redraw would put the camera back, so the film waits while the reader turns or zooms.
  let heldUntil = 0;
  const hold = (time) => () => (heldUntil = performance.now() + time);
  plot.addEventListener("pointerdown", hold(Infinity), true);
  plot.addEventListener("wheel", hold(400), { capture: true, passive: true });
  for (const end of ["pointerup", "pointercancel"]) window.addEventListener(end, hold(100));
  const play = () => {
    let last = performance.now();
    slider.value %= SLIDER_STEPS;
    const tick = () => {
      const now = performance.now();
      if (now > heldUntil) {
        slider.valueAsNumber += (Math.min(now - last, 250) / 1000 / PLAY_SECONDS) * SLIDER_STEPS;
        show();
      }
      last = now;
      if (slider.value < SLIDER_STEPS) request = requestAnimationFrame(tick);
      else pause();
    };
    button.textContent = "Pause";
    tick();
  };
  button.onclick = () => (request === null ? play() : pause());
  slider.oninput = () => (pause(), show());
  return bodies;
}

function addFigure(figure, watcher) {
  const card = add(document.getElementById("figures"), "figure");
  const caption = add(card, "figcaption");
  add(caption, "h2", { textContent: figure.title });
  const choice = add(caption, "select", { ariaLabel: "View", hidden: figure.views.length < 2 });
  for (const view of figure.views) add(choice, "option", { textContent: view.label });
  const plot = add(card, "div", { className: "plot" });
  const bodies = figure.film && addPlayer(card, plot, figure.film);
  if (figure.note) add(card, "p", { className: "note", textContent: figure.note });

  plot.draw = choice.onchange = async () => {
    const view = figure.views[choice.selectedIndex];
    const count = Math.max(figure.traces.length, view.traces.length);
    const data = Array.from({ length: count }, (_, at) => merged(figure.traces[at], view.traces[at]));
    if (bodies) Object.assign(data[0], bodies());
    const layout = merged(LAYOUT, figure.layout?.scene && { scene: SCENE }, figure.layout, view.layout);
    // A view that leaves the camera alone keeps the reader's.
    if (layout.scene && plot.layout && !figure.views.some((other) => other.layout?.scene?.camera)) {
      layout.scene.camera = plot.layout.scene.camera;
    }
    await Plotly.newPlot(plot, data, layout, CONFIG);
    plot.dataset.view = choice.selectedIndex;
  };
  for (const [format, scale] of [["svg", 1], ["png", 3]]) {
    const filename = figure.title.toLowerCase().replace(/[^a-z0-9]+/g, "-");
    const save = () => Plotly.downloadImage(plot, { format, scale, filename, width: 640, height: 480 });
    add(caption, "button", { textContent: format.toUpperCase(), title: "Save this figure", onclick: save });
  }
  watcher.observe(plot);
}

async function main() {
  const packed = new Blob([bytesOf(document.getElementById("plotly").textContent)]);
  const script = await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).text();
  add(document.head, "script", { textContent: script });
  const reveal = (entries, watcher) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      target.draw();
    }
  };
  const watcher = new IntersectionObserver(reveal, { rootMargin: "1500px" });
  for (const figure of JSON.parse(document.getElementById("data").textContent)) addFigure(figure, watcher);
}

main();
