import type { ViewOutput } from '@slack/bolt';
import type { InputBlock, KnownBlock } from '@slack/types';
import type { Field } from '../view/view.ts';
import { clip, plainText } from './rich-text.ts';

const ACTION = 'value';
const MOST_CHOICES = 100;
const LONGEST_TYPED = 3000;

function element({ choices, file, multiline, value }: Field): InputBlock['element'] {
  if (file) return { type: 'file_input', action_id: ACTION, max_files: 1 };
  if (!choices)
    return {
      type: 'plain_text_input',
      action_id: ACTION,
      multiline,
      initial_value: value && clip(value, LONGEST_TYPED),
    };
  const options = choices.slice(0, MOST_CHOICES).map((choice) => ({ text: plainText(choice, 75), value: choice }));
  return {
    type: 'static_select',
    action_id: ACTION,
    options,
    initial_option: options.find((option) => option.value === value),
  };
}

export const inputBlock = (field: Field): InputBlock => ({
  type: 'input',
  block_id: field.name,
  label: plainText(field.label, 2000),
  hint: field.hint ? plainText(field.hint, 2000) : undefined,
  optional: field.optional,
  element: element(field),
});

/** Each field as text: what was typed, chosen or uploaded, or nothing. */
export async function submittedFields(
  { state }: ViewOutput,
  download: (fileId: string) => Promise<string>,
): Promise<Record<string, string>> {
  const fields = Object.entries(state.values).map(async ([name, { [ACTION]: input }]) => {
    const [file] = input?.files ?? [];
    return [name, file ? await download(file.id) : (input?.selected_option?.value ?? input?.value ?? '')];
  });
  return Object.fromEntries(await Promise.all(fields));
}

/** The inputs of a submitted form, holding what was entered, so that a refusal loses none of it. */
export const refilled = ({ blocks, state }: ViewOutput): KnownBlock[] =>
  blocks
    .filter((block): block is InputBlock => block.type === 'input')
    .map((block) => {
      const { value, selected_option } = state.values[block.block_id ?? '']?.[ACTION] ?? {};
      return {
        ...block,
        element: {
          ...block.element,
          ...(value && { initial_value: value }),
          ...(selected_option && { initial_option: selected_option }),
        } as InputBlock['element'],
      };
    });
