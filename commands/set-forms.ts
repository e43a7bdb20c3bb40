import { findSetting } from '../src/dms/settings/catalogue.ts';
import { inForce, inUnits, type Settings } from '../src/dms/settings/values.ts';
import { type Button, buttons, type Field, text, type View, view } from '../src/view/view.ts';

/** What people tune most. The last field takes any other. */
const COMMON = [
  'BatchApplyEnabled',
  'MaxFullLoadSubTasks',
  'CommitRate',
  'LobMaxSize',
  'TargetTablePrepMode',
  'EnableValidation',
  'EnableLogging',
];

export const formButton = (word: string, form: 'settings' | 'mappings'): Button => ({
  label: form === 'settings' ? 'Settings…' : 'Table mappings…',
  command: `set ${word} --form ${form}`,
  opensForm: true,
});

export const whichForm = (word: string, forms: ('settings' | 'mappings')[]): View =>
  view(
    'info',
    `What do you want to change on ${word}?`,
    text(`Or type it, as in \`set ${word} CommitRate=50k\`.`),
    buttons(...forms.map((form) => formButton(word, form))),
  );

/** Every field starts empty, so that a form left open cannot put back a value that has changed since. */
function field(name: string, now: Settings | undefined): Field {
  const setting = findSetting(name);
  const current = now && ` Now ${inUnits(inForce(now, name), setting?.unit)}.`;
  const choices = typeof setting?.default === 'boolean' ? ['on', 'off'] : setting?.choices;
  return { name, label: name, hint: `${setting?.about}.${current ?? ''}`, choices, optional: true };
}

export const settingsForm = (word: string, now: Settings | undefined): View =>
  view('info', `Fill in what should change on ${word}`, {
    kind: 'form',
    title: 'Change settings',
    submit: 'Preview',
    command: `set ${word} --form settings`,
    fields: [
      ...COMMON.map((name) => field(name, now)),
      { name: 'others', label: 'Any other', hint: 'Key=Value, one to a line', multiline: true, optional: true },
    ],
  });

/** The words that typing the same would give. */
export const assignmentsFrom = ({ others = '', ...fields }: Record<string, string>): string[] => [
  ...Object.entries(fields).flatMap(([name, value]) => (value.trim() ? `${name}=${value.trim()}` : [])),
  ...others
    .replace(/[^\S\n]*=[^\S\n]*/g, '=')
    .split(/\s+/)
    .filter(Boolean),
];

export const mappingsForm = (name: string): View =>
  view(
    'info',
    `The whole new table mappings of ${name}`,
    text('They replace the present ones. The preview shows the rules that differ.'),
    {
      kind: 'form',
      title: 'Table mappings',
      submit: 'Preview',
      command: `set ${name} --form mappings`,
      fields: [
        { name: 'file', label: 'Upload the JSON', file: true, optional: true },
        { name: 'pasted', label: 'Or paste it', hint: 'Up to 3,000 characters', multiline: true, optional: true },
      ],
    },
  );
