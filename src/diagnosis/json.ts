import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';

/** The line and column, from 1, of a position in a text. */
export function positionOf(text: string, offset: number): { line: number; column: number } {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}

export type Parsed =
  { value: unknown; fault?: undefined } | { fault: string; line: number; column: number; value?: undefined };

/** JSON's own error quotes the text, which can hold row values, and does not always say where. */
export function parseJson(text: string): Parsed {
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
    return { fault, ...positionOf(text, first?.offset ?? 0) };
  }
}
