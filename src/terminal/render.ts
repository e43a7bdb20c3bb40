import { styleText } from 'node:util';
import { lines, plain, toneMarks } from '../view/plain.ts';
import { inlines, type Part, type Text, type View } from '../view/view.ts';

/** A table's name must not be able to move the cursor or retitle the window. */
const printable = (text: string) => text.replace(/[^\P{Cc}\n]/gu, '�');

export function renderTerminal([verdict, ...parts]: View, colour: boolean): string {
  const styled = (style: 'bold' | 'dim', text: string) =>
    colour ? styleText(style, printable(text), { validateStream: false }) : printable(text);
  const line = (text: Text) =>
    inlines(text)
      .map((inline) =>
        typeof inline === 'object' && 'strong' in inline ? styled('bold', inline.strong) : printable(plain(inline)),
      )
      .join('')
      .replaceAll('\n', '\n   ');

  function paragraph(part: Part): string[] {
    if (part.kind === 'buttons' || part.kind === 'form') return [];
    if (part.kind === 'thread') return [renderTerminal(part.view, colour)];
    return [part.kind === 'note' ? styled('dim', part.text) : lines(part).map(line).join('\n')];
  }

  return [`${toneMarks[verdict.tone]} ${styled('bold', verdict.text)}`, ...parts.flatMap(paragraph)].join('\n\n');
}
