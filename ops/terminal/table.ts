import stringWidth from "string-width";

/** Rows as aligned lines. The last column is left as long as it is. */
export function table(rows: string[][], indent = "  "): string[] {
  const widths: number[] = [];
  const measured = rows.map((row) => row.slice(0, -1).map((cell) => stringWidth(cell)));
  for (const row of measured) for (const [at, width] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, width);
  return rows.map((row, number) => {
    const padded = row.map(
      (cell, at) => cell + " ".repeat((widths[at] ?? 0) - (measured[number]?.[at] ?? widths[at] ?? 0)),
    );
    return (indent + padded.filter((_, at) => widths[at] !== 0).join("  ")).trimEnd();
  });
}

export function truncate(text: string, columns: number): string {
  if (stringWidth(text.slice(0, columns * 4)) <= columns && text.length <= columns * 4) return text;
  let clipped = "";
  for (const character of text) {
    if (stringWidth(clipped + character) >= columns) break;
    clipped += character;
  }
  return `${clipped}…`;
}
