// Search of a trial's transcripts: turns that match stay, and the first of them are opened and marked.
const OPENED = 50;
const MARKED_IN_A_TEXT = 20;

function rangesIn(turn, pattern) {
  const ranges = [];
  const walker = document.createTreeWalker(turn, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    for (const match of node.data.matchAll(pattern).take(MARKED_IN_A_TEXT)) {
      const range = new Range();
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      ranges.push(range);
    }
  }
  return ranges;
}

// A long text scrolls in its own box, where a match could be out of sight.
function scrollBoxTo(range) {
  const box = range.startContainer.parentElement.closest("pre, dd");
  if (box) box.scrollTop += range.getBoundingClientRect().top - box.getBoundingClientRect().top - 40;
}

function setUpSearch(section) {
  const [input, status] = ["input", "output"].map((each) => section.querySelector(each));
  let opened = [];
  input.oninput = () => {
    const sought = input.value;
    const pattern = new RegExp(sought.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
    for (const details of opened) details.open = false;
    const found = [];
    for (const session of section.querySelectorAll(".session")) {
      const before = found.length;
      for (const turn of session.querySelectorAll(".turn")) {
        turn.hidden = Boolean(sought) && turn.lastElementChild.textContent.search(pattern) < 0;
        if (sought && !turn.hidden) found.push(turn);
      }
      session.hidden = Boolean(sought) && found.length === before;
    }
    const first = found.slice(0, OPENED);
    opened = first.flatMap((turn) => [turn.closest(".session"), ...turn.querySelectorAll("details")]).filter((each) => !each.open);
    for (const details of opened) details.open = true;
    const ranges = first.flatMap((turn) => rangesIn(turn.lastElementChild, pattern));
    CSS.highlights?.set("found", new Highlight(...ranges));
    ranges.filter((range, index) => range.startContainer !== ranges[index - 1]?.startContainer).forEach(scrollBoxTo);
    status.value = sought && `Found in ${counted(found.length, "turn")}${found.length > OPENED ? `; the first ${OPENED} are open` : ""}`;
  };
}
