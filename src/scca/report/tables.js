for (const box of document.querySelectorAll("input[type=search]")) {
  const rows = [...box.parentElement.querySelector("tbody").rows];
  box.addEventListener("input", () => {
    const wanted = box.value.trim().toLowerCase();
    for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
  });
}

for (const heading of document.querySelectorAll(".sortable th")) {
  const body = heading.closest("table").tBodies[0];
  const isText = heading.cellIndex === 0 || heading.classList.contains("text");
  const text = (row) => {
    const cell = row.cells[heading.cellIndex];
    return (cell.dataset.value ?? cell.textContent).replaceAll("−", "-");
  };
  const compare = (a, b) =>
    isText
      ? text(a).localeCompare(text(b), undefined, { numeric: true })
      : (parseFloat(text(a)) || 0) - (parseFloat(text(b)) || 0);
  const sort = () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    body.append(...[...body.rows].sort((a, b) => sign * compare(a, b)));
  };
  heading.tabIndex = 0;
  heading.addEventListener("click", sort);
  heading.addEventListener("keydown", (event) => event.key === "Enter" && sort());
}
