// The list of trials, narrowed to a cell of the heat map or by the reader.
function setUpList(view, place) {
  const [filter, onlyFailed] = view.querySelectorAll("input");
  const [scenario, manager] = [place.get("scenario"), place.get("manager")];
  const rows = [...view.querySelector("tbody").rows];
  view.querySelector("h1").textContent = `Trials${manager ? ` of ${manager}` : ""}${scenario ? ` on ${scenario}` : ""}`;
  filter.value = place.get("find") ?? "";
  onlyFailed.checked = false;
  const narrow = () => {
    const sought = filter.value.toLowerCase();
    for (const row of rows) {
      const inCell = (!scenario || row.dataset.scenario === scenario) && (!manager || row.dataset.manager === manager);
      row.hidden = !inCell || (onlyFailed.checked && "clean" in row.dataset) || !row.textContent.toLowerCase().includes(sought);
    }
    view.querySelector("output").value = counted(rows.filter((row) => !row.hidden).length, "trial");
  };
  filter.oninput = onlyFailed.onchange = narrow;
  narrow();
}
