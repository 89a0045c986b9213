// A click on a column's title sorts its table, by each cell's first number or else by its text.
const NUMBER = /^[<>≤≥ ]*([+-]?\d[\d,]*\.?\d*(e[+-]?\d+)?)/;

function compare(one, other, direction) {
  const blank = text => Number(text === "–" || text === "");
  if (blank(one) || blank(other)) return blank(one) - blank(other);
  const [a, b] = [one, other].map(text => Number(text.match(NUMBER)?.[1].replaceAll(",", "")));
  return direction * (a - b || one.localeCompare(other, "en", { numeric: true }));
}

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const title = button.parentElement, table = title.closest("table");
    const direction = title.ariaSort === "ascending" ? -1 : 1;
    for (const other of title.parentElement.cells) other.ariaSort = null;
    title.ariaSort = direction > 0 ? "ascending" : "descending";
    const text = row => row.cells[title.cellIndex].textContent;
    const rows = [...table.rows].slice(1).sort((a, b) => compare(text(a), text(b), direction));
    const [shown, folded] = table.tBodies, room = shown.rows.length;
    rows.forEach((row, place) => (place < room ? shown : folded).append(row));
  });
}
