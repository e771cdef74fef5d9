// All that says where the reader is stands after the # of the address, so a link or a reload comes back to it.
const views = Object.fromEntries([...document.querySelectorAll("main")].map((view) => [view.id, view]));
const packed = new Map([...document.querySelectorAll("script[data-trial]")].map((each) => [each.dataset.trial, each]));
const studyTitle = document.title;
let unpacked = null;

async function unpack(key) {
  const text = atob(packed.get(key).textContent);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const marked = (view, name, value) => [...view.querySelectorAll(`[data-${name}]`)].filter((each) => each.dataset[name] === value);

function fill(key, { html, workspace }) {
  const view = views.trial;
  view.innerHTML = html; // from the same escaping templates as the rest of the page
  unpacked = key;
  if (!views.study) view.querySelector(".up").remove();
  if (!workspace) return;
  setUpTree(marked(view, "at", "workspace")[0], workspace);
  setUpSearch(marked(view, "at", "transcripts")[0]);
  for (const round of view.querySelectorAll(".round")) {
    round.firstElementChild.onclick = () =>
      history.replaceState(null, "", `#${new URLSearchParams({ trial: key, ...(!round.open && { round: round.dataset.round }) })}`);
  }
}

function turnAt(view, place) {
  if (place.has("call")) return marked(view, "call", place.get("call"))[0];
  const turns = marked(view, "agent", place.get("agent")).flatMap((session) => marked(session, "during", place.get("during")));
  return turns[0];
}

function reveal(view, place) {
  const turn = turnAt(view, place);
  view.querySelector(".sought")?.classList.remove("sought");
  if (turn) {
    const search = turn.closest("section").querySelector("input");
    search.value = "";
    search.oninput();
    turn.classList.add("sought");
    for (const details of [turn.closest(".session"), ...turn.querySelectorAll("details")]) details.open = true;
  }
  const [round] = marked(view, "round", place.get("round"));
  if (round) round.open = true;
  const target = turn ?? round?.firstElementChild ?? marked(view, "at", place.get("at"))[0];
  const focused = target ?? view.querySelector("h1");
  if (!round) focused.tabIndex = -1;
  if (location.hash) focused.focus({ preventScroll: true });
  if (target && place.get("at") !== "top") target.scrollIntoView();
  else scrollTo(0, 0);
}

async function route() {
  const address = location.hash;
  const place = new URLSearchParams(address.slice(1));
  const key = place.get("trial") ?? (views.study ? null : packed.keys().next().value);
  const view = key !== null ? views.trial : place.has("list") ? views.list : views.study;
  if (key !== null && !packed.has(key)) {
    unpacked = null;
    view.replaceChildren(element("h1", {}, `This report has no trial ${key}`), element("a", { href: "#" }, "Go to its start"));
  } else if (key !== null && key !== unpacked) {
    const data = await unpack(key);
    if (location.hash !== address) return; // the reader has moved on
    fill(key, data);
  } else if (view === views.list) {
    setUpList(view, place);
  }
  for (const each of Object.values(views)) each.hidden = each !== view;
  document.title = key ?? studyTitle;
  reveal(view, place);
}

addEventListener("hashchange", route);
// A link to where the address already points fires no event, though the reader may have scrolled away.
addEventListener("click", (event) => {
  if (event.target.closest("a")?.getAttribute("href") === location.hash) route();
});
route();
