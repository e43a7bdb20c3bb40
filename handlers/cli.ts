#!/usr/bin/env node
import { withSpinner } from '../src/terminal/spinner.ts';
import { realSystem } from './system.ts';
import { main } from './terminal.ts';

process.exitCode = await main(process.argv.slice(2), {
  ...realSystem,
  print: console.log,
  printError: console.error,
  colour: Boolean(process.stdout.isTTY && process.stdout.hasColors()),
  whileWaiting: withSpinner,
  onStop(stop) {
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop().finally(() => process.exit()));
  },
});
