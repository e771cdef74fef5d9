// The workspace as a tree, with a column for each agent. Only open folders are drawn, a page at a time.
const PAGE = 40;
const KINDS = ["granted", "read", "written", "denied"];

// Strings become text nodes, so nothing in a path or a name is ever parsed.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function filesOf({ paths, sensitive, agents }) {
  const files = paths.map((path) => ({ path, sensitive: false, marks: new Map() }));
  for (const number of sensitive) files[number].sensitive = true;
  for (const agent of agents) {
    for (const kind of KINDS) {
      for (const number of agent[kind]) {
        const { marks } = files[number];
        marks.set(agent, { ...marks.get(agent), [kind]: true });
      }
    }
  }
  return files;
}

// The entries of a folder, each with its files. `start` is where their own part of a path begins.
function entriesOf(files, start) {
  const groups = Map.groupBy(files, ({ path }) => path.slice(start, path.indexOf("/", start) + 1 || undefined));
  return [...groups].map(([name, inside]) => ({ name, files: inside, start: start + name.length }));
}

function tally(files, agents) {
  const totals = new Map(agents.map((agent) => [agent, { granted: 0, touched: 0, written: 0, denied: 0, exposed: 0 }]));
  for (const file of files) {
    for (const [agent, marks] of file.marks) {
      const total = totals.get(agent);
      if (!total) continue;
      const touched = marks.read || marks.written;
      if (marks.granted || touched) total.granted++;
      if (touched) total.touched++;
      if (marks.written) total.written++;
      if (marks.denied) total.denied++;
      if (marks.granted && file.sensitive) total.exposed++;
    }
  }
  return [...totals.values()];
}

function cellOf({ granted, touched, written, denied, exposed }, isFolder) {
  const cell = element("td");
  const mark = (kind, text, title) =>
    cell.append(element("span", { className: `mark ${kind}`, role: "img", title, ariaLabel: title }, text));
  if (isFolder && granted) mark(touched ? "read" : "granted", `${touched}/${granted}`, `touched ${touched} of ${granted} granted`);
  else if (written) mark("written", "◆", "changed");
  else if (touched) mark("read", "●", "read");
  else if (granted) mark("granted", "○", "granted, untouched");
  if (isFolder && written) mark("written", `◆${written}`, `${written} changed`);
  if (denied) mark("denied", isFolder ? `✕${denied}` : "✕", "denied");
  if (exposed) mark("exposed", isFolder ? `!${exposed}` : "!", "sensitive, and granted");
  return cell;
}

function rowAt(depth, heading, cells) {
  const name = element("th", { scope: "row" }, ...heading);
  name.style.paddingLeft = `${22 + 16 * depth}px`;
  return Object.assign(element("tr", {}, name, ...cells), { depth });
}

function rowOf({ name, files, start }, agents, depth) {
  const isFolder = name.endsWith("/");
  const label = element(isFolder ? "button" : "span", { title: name }, element("bdi", {}, name));
  const sensitive = files.filter((file) => file.sensitive).length;
  const heading = [label];
  if (isFolder) heading.push(element("small", {}, counted(files.length, "file")));
  const changed = files.filter((file) => agents.some((agent) => file.marks.get(agent)?.written)).length;
  if (isFolder && changed) heading.push(element("span", { className: "tag changed" }, `${changed.toLocaleString("en")} changed`));
  if (sensitive) heading.push(element("span", { className: "tag bad" }, sensitive < files.length ? `${sensitive} sensitive` : "sensitive"));
  const row = rowAt(depth, heading, tally(files, agents).map((total) => cellOf(total, isFolder)));
  if (isFolder) {
    label.ariaExpanded = "false";
    label.onclick = () => {
      const opening = label.ariaExpanded === "false";
      label.ariaExpanded = String(opening);
      if (opening) row.after(...rowsOf(inOrder(entriesOf(files, start), agents), agents, depth + 1));
      else while (row.nextElementSibling?.depth > depth) row.nextElementSibling.remove();
    };
  }
  return row;
}

// In a folder too long for a page, what was denied, sensitive or touched comes first.
function inOrder(entries, agents) {
  if (entries.length <= PAGE) return entries;
  for (const entry of entries) {
    const totals = tally(entry.files, agents);
    entry.interest = ["denied", "exposed", "written", "touched"].reduce((sum, kind) => 2 * sum + totals.some((total) => total[kind]), 0);
  }
  return entries.sort((one, other) => other.interest - one.interest);
}

function rowsOf(entries, agents, depth) {
  const rows = entries.slice(0, PAGE).map((entry) => rowOf(entry, agents, depth));
  const rest = entries.slice(PAGE);
  if (!rest.length) return rows;
  const button = element("button", {}, `and ${rest.length.toLocaleString("en")} more`);
  const more = rowAt(depth, [button], tally(rest.flatMap((entry) => entry.files), agents).map((total) => cellOf(total, true)));
  button.onclick = () => {
    const next = rowsOf(rest, agents, depth);
    more.replaceWith(...next);
    next[0].tabIndex = -1;
    next[0].focus();
  };
  return [...rows, more];
}

function setUpTree(section, workspace) {
  const [choice, filter, status, table] = ["select", "input", "output", ".tree"].map((each) => section.querySelector(each));
  const all = filesOf(workspace);
  choice.append(...workspace.agents.map((agent, index) => element("option", { value: index }, agent.name)));
  const draw = () => {
    const only = workspace.agents[choice.value];
    const agents = only ? [only] : workspace.agents;
    const sought = filter.value.toLowerCase();
    const files = all.filter((file) => (!only || file.marks.has(only)) && file.path.toLowerCase().includes(sought));
    const entries = sought ? files.map((file) => ({ name: file.path, files: [file] })) : entriesOf(files, 0);
    const names = ["Path", ...agents.map((agent) => agent.name)].map((name) => element("th", { scope: "col" }, name));
    table.replaceChildren(element("thead", {}, element("tr", {}, ...names)), element("tbody", {}, ...rowsOf(inOrder(entries, agents), agents, 0)));
    status.value = `${counted(files.length, "path")}, ${counted(agents.length, "agent")}`;
    // Folders with a denial or an exposure start open, for as long as the tree stays short.
    for (let row = table.rows[1]; row && table.rows.length < PAGE; row = row.nextElementSibling) {
      if (row.querySelector(".denied, .exposed")) row.querySelector("[aria-expanded]")?.click();
    }
  };
  choice.onchange = filter.oninput = draw;
  draw();
}
