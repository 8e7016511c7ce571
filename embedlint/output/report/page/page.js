// The page's parts, and the filter and the order that they share.

const VERDICTS = { under: "under-provisioned", ok: "ok", over: "over-provisioned", unknown: "unresolved" };
const SEVERITIES = ["error", "warning", "note"];
const FIRST_PAGE = 25; // few enough that the findings below the tables are within reach
const PAGE_SIZE = 100;

const report = JSON.parse(find("#data").textContent);
const column = Object.fromEntries(report.headings.map((heading, index) => [heading, index]));
const memoryColumn = column.Training ?? column.Weights;
for (const table of report.tables) {
  [table.needs, table.holds, table.memory] = [column.Needs, column.Holds, memoryColumn].map((at) => table.values[at]);
}
const columns = [
  { heading: "Table", key: (table) => table.name, ascending: true },
  ...report.headings.map((heading, index) => ({ heading, key: (table) => table.values[index] })),
  { heading: "Verdict", key: (table) => ["under", "over", "unknown", "ok"].indexOf(table.verdict), ascending: true },
];
const view = { verdict: null, search: "", sortedBy: columns[memoryColumn + 1], ascending: false, plot: null };

const canPlot = (table) => table.needs > 0 && table.holds > 0;
const mentions = (...texts) => texts.some((text) => text.toLowerCase().includes(view.search));
const chosenTables = () =>
  report.tables.filter((table) => (view.verdict ?? table.verdict) === table.verdict && mentions(table.name, table.place));
const badge = (word) => html("span", { class: `badge ${word}` }, word);
const withCode = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html("code", {}, part) : part));

function showHeader() {
  document.title += `: ${report.subject}`;
  find("#subject").append(report.subject);
  const total = (name, value, tone = "") => html("div", { class: tone }, html("dt", {}, name), html("dd", {}, value));
  const found = (name, severity) => {
    const number = report.findings.filter((finding) => finding.severity === severity).length;
    return total(name, html("a", { href: "#findings" }, count(number)), number ? severity : "");
  };
  furnish(find("#totals"), {}, [
    total("Tables", count(report.tables.length)),
    total("Weights", report.weights),
    report.training && total("In training", report.training),
    found("Errors", "error"),
    found("Warnings", "warning"),
  ]);
  find("#omissions").hidden = !report.omissions.length;
  fill(find("#omissions ul"), report.omissions.map((why) => html("li", {}, ...withCode(why))));
}

function showFilters() {
  const buttons = Object.entries(VERDICTS).map(([verdict, words]) => {
    const number = report.tables.filter((table) => table.verdict === verdict).length;
    const icon = svg("svg", { viewBox: "-7 -7 14 14" }, svg("path", { d: markPath(verdict, 0, 0, 5) }));
    const button = html("button", { class: verdict, "aria-pressed": false }, icon, html("b", {}, count(number)), ` ${words}`);
    button.disabled = !number;
    button.onclick = () => {
      view.verdict = view.verdict === verdict ? null : verdict;
      for (const each of buttons) each.setAttribute("aria-pressed", each === button && view.verdict !== null);
      showChosen();
    };
    return button;
  });
  fill(find("#verdicts"), buttons);
  find("#search").oninput = (event) => {
    view.search = event.target.value.trim().toLowerCase();
    showChosen();
  };
}

function showLargest() {
  find("#counted").append(report.training ? "Memory in training, largest first." : "Weights, largest first.");
  find("#unsized").append(report.unsized);
  fill(find("#largest"), report.largest.map(({ table: index, name, size, share }) => {
    const table = report.tables[index];
    const bar = html("div", {});
    bar.style.width = `${(100 * share) / report.largest[0].share}%`;
    return html("li", { class: table?.verdict ?? "", title: table ? `${table.name}, ${table.place}` : name },
      html("span", {}, table ? html("span", { class: "mono" }, table.name) : name,
        table && report.severalModels && html("small", {}, table.place)),
      html("b", {}, size),
      html("span", { class: "share" }, share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`),
      table && html("div", { class: "track" }, bar));
  }));
}

// Long lists grow on request, so that the page opens at once however many tables it has.
function showPaged(list, more, items, draw, shown = FIRST_PAGE) {
  fill(list, items.slice(0, shown).map(draw));
  more.replaceChildren();
  if (items.length <= shown) return;
  const button = (words, limit) =>
    Object.assign(html("button", {}, words), { onclick: () => showPaged(list, more, items, draw, limit) });
  more.append(`${count(shown)} of ${count(items.length)}`, button("Show more", shown + PAGE_SIZE), button("Show all", Infinity));
}

function showHeadings() {
  find("#legend").append(report.legend);
  fill(find("thead tr"), columns.map((each) => {
    const button = html("button", {}, each.heading);
    button.onclick = () => {
      view.ascending = view.sortedBy === each ? !view.ascending : Boolean(each.ascending);
      view.sortedBy = each;
      showRows(chosenTables());
    };
    return (each.cell = html("th", { scope: "col" }, button));
  }));
}

function showRows(tables) {
  const { key, cell } = view.sortedBy;
  const names = new Intl.Collator("en", { numeric: true });
  // What is unknown goes last in both directions.
  const order = (a, b) =>
    a === null || b === null
      ? (a === null) - (b === null)
      : (view.ascending ? 1 : -1) * (typeof a === "string" ? names.compare(a, b) : a - b);
  for (const each of columns) each.cell.removeAttribute("aria-sort");
  cell.setAttribute("aria-sort", view.ascending ? "ascending" : "descending");
  showPaged(find("tbody"), find("#tables .more"), tables.sort((a, b) => order(key(a), key(b))), (table) =>
    html("tr", {},
      html("td", { title: table.place }, html("span", { class: "mono" }, table.name),
        report.severalModels && html("small", {}, table.place),
        table.remark && html("small", {}, table.remark)),
      ...report.headings.map((_, index) => html("td", {}, table.cells[index])),
      html("td", {}, badge(table.verdict))));
  if (!tables.length) find("#tables .more").append("No table to show.");
}

function showFindings() {
  const findings = report.findings.filter((finding) => mentions(finding.message, finding.place));
  const counts = SEVERITIES.map((severity) => plural(findings.filter((each) => each.severity === severity).length, severity));
  find("#findings .lede").replaceChildren(`${counts.join(", ")}${view.search && " that match the filter"}.`);
  showPaged(find("#findings ul"), find("#findings .more"), findings, (finding) =>
    html("li", {}, badge(finding.severity),
      html("div", {},
        html("p", {}, ...withCode(finding.message)),
        html("p", { class: "help" }, ...withCode(finding.help)),
        html("small", { class: "mono" }, `${finding.rule} \u00b7 ${finding.place}`))));
}

function showMarks(tables) {
  const plotted = tables.filter(canPlot);
  const left = tables.length - plotted.length;
  view.plot.show(plotted);
  const limit = report.maxHeadrooms.at(-1);
  const excused = plotted.filter((table) => table.verdict === "ok" && table.holds > limit * table.needs).length;
  furnish(fill(find("#plot-notes"), []), {}, [
    left && `Not plotted: ${plural(left, "table")} with no entropy or capacity to show. `,
    excused && `Past the line but ok: ${plural(excused, "table")} with a role, a tie or a limit of the model's own.`,
  ]);
}

function showPlot() {
  view.plot = new Plot(find("#plot"), report.tables.filter(canPlot), report.maxHeadrooms);
  showMarks(chosenTables());
}

function showChosen() {
  const tables = chosenTables();
  showMarks(tables);
  showRows(tables);
  showFindings();
}

function showTip({ target: { table }, clientX, clientY }) {
  const tip = find("#tip");
  tip.hidden = !table;
  if (!table) return;
  const cell = (heading) => table.cells[column[heading]];
  tip.replaceChildren(
    html("p", {}, html("b", { class: "mono" }, table.name), " ", badge(table.verdict)),
    html("p", {}, `${cell("Rows")} rows, d=${cell("d")}, ${cell("Weights")}`),
    html("p", {}, `Needs ${cell("Needs")} bits, holds ${cell("Holds")}: ${cell("Headroom")}`),
    html("small", {}, table.place),
  );
  tip.style.left = `${Math.max(0, Math.min(clientX + 14, innerWidth - 340))}px`;
  tip.style.top = `${Math.min(clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
}

showHeader();
showFilters();
showLargest();
showHeadings();
showRows(chosenTables());
showFindings();
showPlot();
addEventListener("resize", showPlot);
addEventListener("pointermove", showTip);
addEventListener("pointerdown", showTip);
