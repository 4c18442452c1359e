/** A text's lines as offsets into it, counted from 0. A file can have millions, so none is kept as a string. */
export class Lines {
  /** Wide and no-break spaces are made plain, and control characters become U+FFFD. Offsets still match the file. */
  readonly text: string;
  readonly count: number;
  /** Each list has one more entry than there are lines, for an empty line at the end. */
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  /** How many spaces and tabs a line starts with. */
  readonly indentLengths: Int32Array;
  /** The width of that indent, in columns. */
  readonly indents: Int32Array;

  constructor(written: string) {
    const text = sanitize(written);
    const line = /[^\r\n]*/y;
    const endOf = (start: number): number => {
      line.lastIndex = start;
      line.test(text);
      return line.lastIndex;
    };
    const nextStart = (end: number): number => end + (text[end] === "\r" && text[end + 1] === "\n" ? 2 : 1);

    let count = 0;
    for (let start = 0; start < text.length; start = nextStart(endOf(start))) count++;
    this.text = text;
    this.count = count;
    this.starts = new Int32Array(count + 1).fill(text.length, count);
    this.ends = new Int32Array(count + 1).fill(text.length, count);
    this.indentLengths = new Int32Array(count + 1);
    this.indents = new Int32Array(count + 1);
    for (let at = 0, start = text.startsWith("\uFEFF") ? 1 : 0; at < count; at++) {
      const end = endOf(start);
      this.starts[at] = start;
      this.ends[at] = end;
      let words = start;
      while (text[words] === " " || text[words] === "\t") words++;
      if (words > start) {
        this.indentLengths[at] = words - start;
        this.indents[at] = indentOf(text.slice(start, words));
      }
      start = nextStart(end);
    }
  }

  at(line: number): string {
    return this.text.slice(this.starts[line], this.ends[line]);
  }
}

/** Edits a buffer in place, because `String.replace` allocates about 60 bytes for each match. */
function sanitize(text: string): string {
  // A control character would break a command line or send commands to a terminal.
  const odd = /[^\t\r\n -~\u00A1-\u1FFF\u200B-\u202E\u2030-\u2FFF\u3001-\uFFFF]/g;
  let copy: Buffer | undefined;
  while (odd.test(text)) {
    copy ??= Buffer.from(text, "utf16le");
    const at = odd.lastIndex - 1;
    copy.writeUInt16LE(text.charCodeAt(at) < 0xa0 ? 0xfffd : 0x20, 2 * at);
  }
  return copy?.toString("utf16le") ?? text;
}

/** The width of a line's indent, with tab stops of 4. */
export function indentOf(line: string): number {
  let width = 0;
  for (let at = 0; line[at] === " " || line[at] === "\t"; at++) width += line[at] === " " ? 1 : 4 - (width % 4);
  return width;
}
