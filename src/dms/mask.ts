import { literally, recogniseAll, signatureOf, signatures } from './log-signatures.ts';

const ordinaryWords = `
a abnormally aborted access accepted actual after all allowed already an and any applied apply archived archivelog are
as at attempts authentication available backup bad batch be because been before begin being between binary binlog
blocked buffer bulk but by bytes cached can cannot can't capture cdc change changes character check checkpoint closed
closing code column columns combination command commit completed component configuration configured conflict connect
connection constraint conversion copy could counter create csv current currently data database ddl deadlock delete
denied detected did disabled disk dms do does down dropped due duplicate during empty enable enabled encountered
encryption end endpoint entry error errored errors event events exceed exceeded exceeds excluding execute exist exists
exit expired fail failed failure fatal fetch field file files find first for foreign format found from full general
get gone greater handling has have host in incorrect index init initialization initialize input insert instance
insufficient internal into invalid is it json key large last length less level limit load loading lob lobs lock log
logging login logs long lost mapping mappings match maximum memory metadata minimum missing mode modified more must
mysql name network no not notification null number object of off old on one only open operation or oracle out
parameter password paused permission position postgres postgresql preparing primary privileges process provided query
range reached read reading reason received record records recoverable recovery redo refused relation reload removed
replication request required resolving resource resume resumed retrieve retry role row rows rule rules running schema
secret sequence server set setting settings severity should size slot small snapshot source space sql ssl start
started starting state statement stop stopped storage stream subtask successful supplemental support supported
suspended swap syntax table tables target task tasks terminated test tested than that the this thread time timed
timeout to too total transaction truncate truncated type unable unexpected unique unknown unload unsupported update
usage use used user valid validation value values violates violation wait wal was were when while will with write wrong
abort active add address allocate alter applying argument array attempt attribute bind broken broker bucket build
cache call canceling cast certificate client close collection commands committed connecting context convert corrupt
corrupted created creating cursor decode default definition describe directory document driver drop element ended
establish executing execution expected expression extension fetching finished function getting handle header identifier
illegal inconsistent initializing inserting integer join keys level library list lookup malformed many message method
needed new next none numeric occurred odbc operator option output overflow owner packet parse parsing partition path
peer plugin point port prepare procedure processing producer protocol queue recognized record refer reference remote
reset response result returned rollback select send service session shard shutdown socket specified status string
subtasks such system temporary timestamp topic transformation trigger try trying types unavailable undefined
unrecognized updating upload using version view waiting without writing yet zero`;

const fragments = signatures.flatMap((signature) => signature.fragments);
const allowed = new Set(
  [ordinaryWords, ...fragments]
    .join(' ')
    .toLowerCase()
    .split(/[^a-z'_]+/),
);

/** Identifiers of a known shape: vendor codes, DMS's own codes and components, and the names of tables and columns. */
const KEPT = [
  /\b(?:ORA|OCI|TNS)-\d{5}\b/,
  /\b(?:[Ee]rror(?: code)?|NativeError:|SqlState:) (?:\d[\dA-Z]{3,4}|HY\w{3})\b/,
  /\[(?:10\d{5}|(?:(?:SOURCE|TARGET|TASK|TABLES|METADATA|VALIDATOR)_[A-Z]{1,9}|SORTER|VALIDATOR|TRANSFORMATION) *)\]/,
  /\b(?:FATAL_ERROR|RECOVERABLE_ERROR|START_REPLICATION)\b/,
  /\b[Tt]able(?: definition)? '[\w$#\u00c0-\ud7ff-]{1,128}'?\.'?[\w$#\u00c0-\ud7ff-]{1,128}'/,
  /\b\d{1,12} bytes\b,?/,
  // Phrases of plain words pass word by word, which leaves what follows them to be judged too.
  ...fragments.filter((text) => /[^A-Za-z ]/.test(text)).map((text) => new RegExp(`${literally(text)}(?!\\w)`)),
  /\b[Cc]olumn '[\w$#\u00c0-\ud7ff-]{1,128}'/,
];

/** Where databases put values. An ordinary word is hidden there too, as it may be someone's password. */
const HIDDEN = [
  /(?:=|\b(?:[Vv]alues|VALUES|contains))\s*\(.*/,
  /=\s*(?:"[^"]*"?|'[^']*'?|[^\s;]*)/,
  /\b(?:[Pp]assword|PASSWORD|[Pp]wd|PWD):\s*\S+/,
  /"[^"]*"?/,
  /(?<!\w)'[^']*'?/,
  /\([^)]*\)?/,
];

const anyOf = (patterns: RegExp[]) => patterns.map(({ source }) => source).join('|');
const TOKEN = new RegExp(
  `(${anyOf(KEPT)})|${anyOf(HIDDEN)}|([A-Za-z]+(?:'t)?)(?=[.,:;/]?(?:\\s|$)|/[a-z])([.,:;/]?)|[^\\s"'(=]+`,
  'gs',
);

const LONGEST_INPUT = 4000;
const LONGEST_OUTPUT = 300;

/** Free text from AWS can hold row values and secrets. Only what is on the allow-list gets through. */
export function mask(text: string): string {
  const words: string[] = [];
  const start = text.slice(0, LONGEST_INPUT);
  // matchAll would copy the pattern for each line, which takes longer than the matching.
  for (let match = TOKEN.exec(start); match; match = TOKEN.exec(start)) {
    const [, kept, word, stop] = match;
    const shown = kept ?? (word && allowed.has(word.toLowerCase()) ? `${word}${stop}` : '…');
    if (shown !== '…' || words.at(-1) !== '…') words.push(shown);
  }
  const masked = words.join(' ').replaceAll('/ ', '/');
  const short = masked.length > LONGEST_OUTPUT ? `${masked.slice(0, LONGEST_OUTPUT)}…` : masked;
  // The phrase that names the cause must survive, though it stood in quotes or past the cut.
  const [known] = recogniseAll(text);
  return known && known.signature !== signatureOf(short) ? `${short} ${known.fragment}` : short;
}
