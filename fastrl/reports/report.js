const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";

  const order = (first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    if (!("value" in a.dataset)) return sign * collator.compare(a.textContent, b.textContent);
    const [x, y] = [a, b].map((cell) => Number(cell.dataset.value));
    // Cells without a value come last either way.
    return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * (x - y);
  };
  const body = table.tBodies[0];
  body.append(...[...body.rows].sort(order));
}

for (const heading of document.querySelectorAll("th")) {
  heading.tabIndex = 0;
  heading.onclick = () => sortBy(heading);
  heading.onkeydown = (event) => {
    if (event.key === "Enter") sortBy(heading);
  };
}
