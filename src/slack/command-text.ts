const entities: Record<string, string> = { '&lt;': '<', '&gt;': '>', '&amp;': '&' };

/** What phones, autocorrect and Slack itself do to typed text, undone in this order. */
const repairs: [RegExp, (match: string, ...groups: string[]) => string][] = [
  [/<(?:https?|mailto|tel):[^|<>]*\|([^<>]*)>/g, (_, label = '') => label],
  [/<(https?:[^|<>]*)>/g, (_, url = '') => url],
  [/&(?:lt|gt|amp);/g, (entity) => entities[entity] ?? entity],
  [/[\u200B-\u200D\u2060\uFEFF\u00AD`]/g, () => ''],
  [/[\u201C\u201D\u201E]/g, () => '"'],
  [/[\u2018\u2019]/g, () => "'"],
  [/(?<=^|\s)[\u2013\u2014](?=[a-z])/gi, () => '--'],
  [/[\u2010-\u2015\u2212]/g, () => '-'],
  [/\s*=\s*/g, () => '='],
];

// An apostrophe quotes only at the start of a word or a value, so "what's" stays one word.
const QUOTED = /"([^"]*)"|(?<=^|[\s=])'([^']*)'/g;
const WORD = new RegExp(`(?:${QUOTED.source}|\\S)+`, 'g');

/** Bold, italic or struck text that was pasted. Only a matched pair goes: `*` and `_` are legal in names and globs. */
const unwrap = (text: string) => text.replace(/^([*_~]{1,3})([^*]+)\1$/, '$2');

export function commandWords(delivered: string): string[] {
  const spaced = delivered.replace(/\s+/g, ' ').trim();
  const text = unwrap(repairs.reduce((text, [pattern, repair]) => text.replace(pattern, repair), spaced));
  return (text.match(WORD) ?? []).map((word) => unwrap(word).replace(QUOTED, '$1$2'));
}
