"use strict";
// Hosts' text reaches the page only as text nodes and attribute values, never as markup.
const report = JSON.parse(document.getElementById("data").textContent);
const STATUSES = ["invalid", "failed", "unreachable", "unknown", "locked", "skipped", "changed", "ok"];
const VERDICTS = { f: "failed", p: "would change", c: "changed", u: "unchanged" }; // the worst first
const MARKS = { f: "\u00d7", p: "?", c: "~", u: "\u00b7" };
const PAGE = { hosts: 100, states: 120 };
const view = { status: null, hosts: 0, states: 0 };
const find = (selector) => document.querySelector(selector);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const link = (text, onclick) => make("button", { className: "link", onclick }, text);
const row = (...cells) => make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
const faint = (text) => make("span", { className: "faint" }, text);
const took = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);
const word = (status) => (report.dry && status === "changed" ? "would change" : status);
const tone = (status) => `badge ${report.dry && status === "changed" ? "p" : status}`;
const badge = (status) => make("span", { className: tone(status) }, word(status));

function statesOf(host) {
  const states = [];
  for (let at = 0; at < host.cells.length; at += 4) {
    const cells = host.cells;
    states.push({ column: cells[at], verdict: cells[at + 1], ms: Number(cells[at + 2]) || 0, details: cells[at + 3] });
  }
  return states;
}

function textBlock(text) {
  const block = make("pre", {});
  let inDiff = false;
  for (const line of text.split("\n")) {
    inDiff ||= line.startsWith("@@");
    const kind = inDiff && { "+": "added", "-": "removed", "@": "hunk" }[line[0]];
    block.append(kind ? make("span", { className: kind }, line) : `${line}\n`);
  }
  return block;
}

function showDetails(host, column) {
  const all = statesOf(host);
  const chosen = all.filter((state) => (column === undefined ? state.verdict !== "u" : state.column === column));
  chosen.sort((a, b) => (b.verdict === "f") - (a.verdict === "f"));
  const parts = [make("h2", {}, host.name, " ", badge(host.status), faint(host.ms ? ` ${took(host.ms)}` : ""))];
  if (host.text && column === undefined) parts.push(textBlock(host.text));
  for (const state of chosen) {
    const [id, func, sls] = report.columns[state.column];
    const verdict = make("span", { className: `badge ${state.verdict}` }, VERDICTS[state.verdict]);
    parts.push(make("h3", {}, verdict, ` ${id} `, faint(`${func} in ${sls}, ${took(state.ms)}`)));
    parts.push(textBlock(typeof state.details === "number" ? report.comments[state.details] : state.details));
  }
  if (column !== undefined) parts.push(link("The whole host", () => showDetails(host)));
  else if (all.length > chosen.length) parts.push(make("p", {}, faint(`${all.length - chosen.length} unchanged`)));
  find("#details").replaceChildren(...parts);
}

function chosenHosts() {
  const wanted = find("#host-filter").value.toLowerCase();
  return report.hosts.filter(
    (host) => (!view.status || host.status === view.status) && host.name.toLowerCase().includes(wanted),
  );
}

// For each column that passes the filter: how often it was not quiet, and its times.
function chosenColumns(hosts) {
  const wanted = find("#state-filter").value.toLowerCase();
  const columns = report.columns.map((names, column) => ({ names, column, runs: 0, loud: 0, total: 0, most: -1 }));
  for (const host of hosts) {
    for (const state of statesOf(host)) {
      const each = columns[state.column];
      each.runs += 1;
      each.loud += state.verdict !== "u";
      each.total += state.ms;
      if (state.ms > each.most) Object.assign(each, { most: state.ms, host });
    }
  }
  return columns.filter((each) => each.runs && each.names.join(" ").toLowerCase().includes(wanted));
}

function drawTrouble(hosts) {
  const bad = hosts.filter((host) => !["ok", "changed"].includes(host.status));
  const rows = bad.slice(0, 15).map((host) => row(badge(host.status), link(host.name, () => showDetails(host)), host.cause));
  if (bad.length > rows.length) rows.push(row("", "", faint(`and ${bad.length - rows.length} more, below`)));
  find("#trouble").hidden = !bad.length;
  find("#trouble table").replaceChildren(...rows);
}

function matrixRow(host, columns) {
  const order = Object.keys(VERDICTS);
  const worst = new Map(); // a state with several names has several results
  for (const { column, verdict } of statesOf(host)) {
    if (order.indexOf(verdict) <= order.indexOf(worst.get(column) ?? "u")) worst.set(column, verdict);
  }
  const cells = columns.map(({ column, names }) => {
    const verdict = worst.get(column);
    if (!verdict) return "";
    const title = `${host.name}: ${names[0]} (${names[1]}): ${VERDICTS[verdict]}`;
    const onclick = () => showDetails(host, column);
    return make("button", { className: `mark ${verdict}`, title, ariaLabel: title, onclick }, MARKS[verdict]);
  });
  const line = row(badge(host.status), ...(report.columns.length ? cells : [faint(host.text.split("\n")[0].slice(0, 80))]));
  line.prepend(make("th", { scope: "row" }, link(host.name, () => showDetails(host))));
  return line;
}

function paged(kind, items, controls) {
  const start = view[kind];
  const end = Math.min(start + PAGE[kind], items.length);
  const turn = (by) => () => {
    view[kind] += by * PAGE[kind];
    draw();
  };
  if (items.length > PAGE[kind]) controls.push(` ${kind} ${start + 1} to ${end} of ${items.length}`);
  if (start > 0) controls.push(link(`previous ${kind}`, turn(-1)));
  if (end < items.length) controls.push(link(`next ${kind}`, turn(1)));
  return items.slice(start, end);
}

function drawMatrix(hosts, allColumns) {
  const controls = hosts.length ? [] : ["No host matches."];
  const rows = paged("hosts", hosts, controls);
  const columns = paged("states", allColumns.filter((each) => each.loud || !find("#hide-quiet").checked), controls);
  const heads = columns.map(({ names }) => make("th", { scope: "col", title: names.join(" ") }, make("span", {}, names[0])));
  find("#matrix table").replaceChildren(
    make("thead", {}, make("tr", {}, make("th", { colSpan: 2 }), ...heads)),
    make("tbody", {}, ...rows.map((host) => matrixRow(host, columns))),
  );
  find("#paging").replaceChildren(...controls);
}

function drawSlowest(columns) {
  const rows = [...columns].sort((a, b) => b.most - a.most).slice(0, 10).map((each) => {
    const state = link(each.names[0], () => showDetails(each.host, each.column));
    return row(state, faint(each.names[1]), took(each.most), each.host.name, took(each.total / each.runs));
  });
  const heads = ["state", "function", "longest", "on", "mean"].map((text) => make("th", {}, text));
  find("#slowest").hidden = !rows.length;
  find("#slowest table").replaceChildren(make("thead", {}, make("tr", {}, ...heads)), make("tbody", {}, ...rows));
}

function draw() {
  const hosts = chosenHosts();
  const columns = chosenColumns(hosts);
  for (const button of find("#statuses").children) button.ariaPressed = String(button.value === view.status);
  drawTrouble(hosts);
  drawMatrix(hosts, columns);
  drawSlowest(columns);
}

function filter(change) {
  Object.assign(view, { hosts: 0, states: 0 }, change);
  draw();
}

function start() {
  const began = new Date(report.started_at * 1000).toISOString().slice(0, 19).replace("T", " ");
  report.hosts.sort((a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status));
  find("#title").append(report.title);
  find("#facts").append(`Exit code ${report.exit_code} after ${took(report.duration_ms)}. Started ${began} UTC. Run ${report.run}.`);
  for (const status of STATUSES) {
    const count = report.hosts.filter((host) => host.status === status).length;
    const onclick = () => filter({ status: view.status === status ? null : status });
    if (count) find("#statuses").append(make("button", { className: tone(status), value: status, onclick }, `${count} ${word(status)}`));
  }
  if (!report.columns.length) {
    for (const part of ["#state-filter", "#quiet-label", "#legend"]) find(part).hidden = true;
    find("#matrix h2").textContent = "Hosts";
  }
  find("#hide-quiet").checked = report.columns.length > 30 && report.hosts.some((host) => statesOf(host).some((state) => state.verdict !== "u"));
  find("nav").oninput = () => filter({});
  draw();
  if (report.hosts.length) showDetails(report.hosts[0]);
}

start();
