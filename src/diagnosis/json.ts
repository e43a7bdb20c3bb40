import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';

/** The line and column, from 1, of each offset in a text. */
export function positionsIn(text: string): (offset: number) => { line: number; column: number } {
  const starts = [0, ...Array.from(text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
  return (offset) => {
    const index = starts.findLastIndex((start) => start <= offset);
    return { line: index + 1, column: offset - (starts[index] ?? 0) + 1 };
  };
}

/** The parsers that find a place recurse. No file of DMS's or ours nests a tenth as deep. */
const DEEPEST = 100;

function tooDeepAt(text: string): number | undefined {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]/g)) {
    if (token === '[' || token === '{') depth++;
    if (token === ']' || token === '}') depth--;
    if (depth > DEEPEST) return index;
  }
  return undefined;
}

export type Parsed =
  { value: unknown; fault?: undefined } | { fault: string; line: number; column: number; value?: undefined };

/** JSON's own error quotes the text, which can hold row values, and does not always say where. */
export function parseJson(text: string): Parsed {
  const deep = tooDeepAt(text);
  if (deep !== undefined) return { fault: 'nested too deeply', ...positionsIn(text)(deep) };
  try {
    return { value: JSON.parse(text) };
  } catch {
    const errors: ParseError[] = [];
    parse(text, errors, { disallowComments: true });
    const [first] = errors;
    const name = first ? printParseErrorCode(first.error) : 'InvalidCharacter';
    const fault = name
      .replace('InvalidCommentToken', 'JsonHasNoComments')
      .replace(/\B(?=[A-Z])/g, ' ')
      .toLowerCase();
    return { fault, ...positionsIn(text)(first?.offset ?? 0) };
  }
}
