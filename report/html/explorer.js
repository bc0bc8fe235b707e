// Looks up the answer that the controls choose, and draws it. explorer.cpp describes the data.
"use strict";
const { subjects, texts, ticks, chosen } = JSON.parse(document.getElementById("answers").text);

// A child that is a string stays text, whatever it holds.
const maker = (namespace) => (tag, attributes, ...children) => {
  const element = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
};
const html = maker("http://www.w3.org/1999/xhtml");
const svg = maker("http://www.w3.org/2000/svg");
const fill = (id, ...children) => document.getElementById(id).replaceChildren(...children);
const colour = (side) => `var(--side-${side})`;

// A choice holds for every subject that has it.
const place = ({ name, options }) =>
  Math.max(0, options.findIndex(({ label }) => label === chosen[name]));
const subjectControl = { name: "workload", options: subjects };

function controlElement(control, changed) {
  const { name, options, slider } = control;
  const shown = html("b", { "aria-hidden": true });
  const input = slider
    ? html("input", { name, type: "range", max: options.length - 1 })
    : html("select", { name }, ...options.map(({ label }, i) => new Option(label, i)));
  const showValue = () => {
    if (slider) input.ariaValueText = shown.textContent = options[input.value].label;
  };
  input.value = place(control);
  showValue();
  input.addEventListener(slider ? "input" : "change", () => {
    chosen[name] = options[input.value].label;
    showValue();
    changed();
  });
  return html("label", {}, html("span", {}, name, " ", shown), input);
}

function logScale(values, from, to) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return (value) => from + (to - from) * (Math.log(value / least) / Math.log(most / least) || 0);
}

// `views` has one for each value of `axis`.
function plot(axis, views, sides) {
  const [left, right, top, bottom] = [54, 345, 8, 182];
  const ends = views.flatMap(({ times }) => times.flatMap((time) => time.slice(1, 3)));
  if (ends.length === 0) return "";
  const decades = ticks.filter(([us]) => us > Math.min(...ends) / 10 && us < 10 * Math.max(...ends));
  const y = logScale([...ends, ...decades.map(([us]) => us)], bottom, top);
  const values = axis.options.map(({ value }) => value);
  const xs = values.map(logScale(values, left + 8, right - 8));
  const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
  const parts = decades.flatMap(([us, label]) => [
    svg("line", { x1: left, x2: right, y1: y(us), y2: y(us) }),
    text(left - 5, y(us) + 4, "end", label),
  ]);
  const half = 3.6 * axis.options.at(-1).label.length + 2;
  let freeFrom = 0;
  axis.options.forEach(({ label }, i) => {
    if (xs[i] - half < freeFrom || xs[i] + half > 365) return;
    parts.push(text(xs[i], bottom + 17, "middle", label));
    freeFrom = xs[i] + half;
  });
  const mark = xs[place(axis)];
  parts.push(text((left + right) / 2, bottom + 34, "middle", axis.name));
  parts.push(svg("line", { id: "mark", x1: mark, x2: mark, y1: top, y2: bottom }));
  sides.forEach((_, side) => {
    const points = views.flatMap(({ times }, i) => (times[side] ? [[xs[i], ...times[side]]] : []));
    const line = (column) => points.map((point) => [point[0], y(point[column])]);
    const dots = line(1).map(([cx, cy]) => svg("circle", { cx, cy, r: cx === mark ? 6 : 2.5 }));
    parts.push(
      svg("g", { fill: colour(side) },
        svg("polygon", { points: [...line(2), ...line(3).reverse()], opacity: 0.2 }),
        svg("polyline", { points: line(1), fill: "none", stroke: colour(side) }),
        ...dots));
  });
  const label = `Each side's time over ${axis.name}`;
  return svg("svg", { viewBox: "0 0 360 222", role: "img", "aria-label": label }, ...parts);
}

function showView() {
  const { controls, views, sides, command, timed } = subjects[place(subjectControl)];
  const index = controls.reduce((sum, control) => sum * control.options.length + place(control), 0);
  const { verdict, times, notes } = views[index];
  fill("verdict", texts[verdict]);
  fill("times", html("small", {}, `The time of ${timed}`), ...times.map((time, side) =>
    html("p", { class: "time", style: `border-color: ${colour(side)}` },
      `${sides[side]}: `, html("b", {}, texts[time[3]]),
      html("small", {}, ` ${texts[time[5]]}; 90% interval ${texts[time[4]]}`))));
  fill("notes", ...notes.map((note) => html("li", {}, texts[note])));
  fill("command", command, ...controls.map((control) => control.options[place(control)].flags));
  const axis = controls.at(-1);
  const first = index - place(axis);
  fill("plot", plot(axis, views.slice(first, first + axis.options.length), sides));
}

// The subject's own control stays, so that it keeps the keyboard's focus.
function showSubject() {
  const { controls } = subjects[place(subjectControl)];
  const row = document.getElementById("controls");
  while (row.children.length > (subjects.length > 1 ? 1 : 0)) row.lastChild.remove();
  row.append(...controls.map((control) => controlElement(control, showView)));
  const range = ({ name, options }) =>
    `${name} ${options[0].label} to ${options.at(-1).label} (${options.length} values)`;
  const sliders = controls.filter(({ slider }) => slider).map(range);
  fill("grid", `Each answer was worked out beforehand, for ${sliders.join(" and ")}.`);
  showView();
}

if (subjects.length > 1) fill("controls", controlElement(subjectControl, showSubject));
showSubject();
document.getElementById("explorer").hidden = false;
