// Slack's documented limits, and two found in the field, for the blocks that the bot uses. Anything else is invalid.
import * as z from 'zod';

const plainText = (most: number) => z.object({ type: z.literal('plain_text'), text: z.string().min(1).max(most) });
const id = z.string().max(255);
const distinct = (values: unknown[]) => new Set(values).size === values.length;

const inline = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string().min(1) }),
  z.object({ type: z.literal('link'), url: z.url(), text: z.string().optional() }),
  z.object({ type: z.literal('user'), user_id: z.string().regex(/^[UW]/) }),
  z.object({ type: z.literal('usergroup'), usergroup_id: z.string().startsWith('S') }),
  z.object({ type: z.literal('date'), timestamp: z.int(), format: z.string(), fallback: z.string() }),
]);

const button = z.object({
  type: z.literal('button'),
  text: plainText(75),
  action_id: id,
  value: z.string().min(1).max(2000),
  style: z.enum(['primary', 'danger']).optional(),
});

const option = z.object({ text: plainText(75), value: z.string().min(1).max(75) });

const label = z.string().min(1).max(20);
const chart = z
  .object({
    type: z.enum(['line', 'area', 'bar']),
    series: z
      .array(
        z.object({
          name: label,
          data: z
            .array(z.object({ label, value: z.number() }))
            .min(1)
            .max(20),
        }),
      )
      .min(1)
      .max(12),
    axis_config: z.object({ categories: z.array(label).refine(distinct), y_label: z.string().max(50).optional() }),
  })
  .refine(({ series, axis_config }) =>
    series.every(({ data }) => data.map((point) => point.label).join() === axis_config.categories.join()),
  );

const block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('section'), text: plainText(3000) }),
  z.object({ type: z.literal('context'), elements: z.array(plainText(3000)).min(1).max(10) }),
  z.object({
    type: z.literal('actions'),
    elements: z
      .array(button)
      .min(1)
      .max(25)
      .refine((buttons) => distinct(buttons.map(({ action_id }) => action_id))),
  }),
  z.object({
    type: z.literal('rich_text'),
    elements: z
      .array(
        z.object({ type: z.enum(['rich_text_section', 'rich_text_preformatted']), elements: z.array(inline).min(1) }),
      )
      .min(1),
  }),
  z.object({
    type: z.literal('table'),
    rows: z
      .array(z.array(z.object({ type: z.literal('raw_text'), text: z.string().min(1) })).max(20))
      .min(1)
      .max(100),
  }),
  z.object({ type: z.literal('data_visualization'), title: z.string().min(1).max(50), chart }),
  z.object({
    type: z.literal('input'),
    block_id: id,
    label: plainText(2000),
    hint: plainText(2000).optional(),
    optional: z.boolean().optional(),
    element: z.discriminatedUnion('type', [
      z.object({
        type: z.literal('plain_text_input'),
        action_id: id,
        multiline: z.boolean().optional(),
        initial_value: z.string().max(3000).optional(),
      }),
      z.object({
        type: z.literal('static_select'),
        action_id: id,
        options: z.array(option).min(1).max(100),
        initial_option: option.optional(),
      }),
      z.object({ type: z.literal('file_input'), action_id: id }),
    ]),
  }),
]);

export type Block = z.infer<typeof block>;
export type Button = z.infer<typeof button>;

const atMost = (type: Block['type'], most: number) => (blocks: Block[]) =>
  blocks.filter((each) => each.type === type).length <= most;

export const messageBlocks = z
  .array(block)
  .max(50)
  .refine(atMost('table', 1), 'only_one_table_allowed')
  .refine(atMost('data_visualization', 2), 'too many charts')
  .refine((blocks) => JSON.stringify(blocks).length <= 13_000, 'msg_blocks_too_long');

export const modalView = z
  .object({
    type: z.literal('modal'),
    callback_id: id.optional(),
    title: plainText(24),
    submit: plainText(24).optional(),
    close: plainText(24).optional(),
    private_metadata: z.string().max(3000).optional(),
    blocks: z.array(block).max(100).refine(atMost('table', 0)).refine(atMost('data_visualization', 0)),
  })
  .refine(({ submit, blocks }) => submit || atMost('input', 0)(blocks), 'a modal with an input needs submit');

export type ModalView = z.infer<typeof modalView>;
