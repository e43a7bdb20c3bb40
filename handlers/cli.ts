#!/usr/bin/env node
import { readFileSync } from 'node:fs';

const argv = process.argv.slice(2);

// Loading every command takes longer than Node takes to start, so the build saves what `help` prints.
if (['', '--help', '-h'].includes(argv.join(' '))) {
  process.stdout.write(readFileSync(new URL('help.txt', import.meta.url)));
} else {
  const { main, realTerminal } = await import('./terminal.ts');
  process.exitCode = await main(argv, realTerminal);
}
