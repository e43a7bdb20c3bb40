#!/usr/bin/env node
import { realSystem } from './system.ts';
import { main } from './terminal.ts';

process.exitCode = await main(process.argv.slice(2), {
  ...realSystem,
  print: console.log,
  printError: console.error,
  colour: Boolean(process.stdout.isTTY && process.stdout.hasColors()),
  onStop(stop) {
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop().finally(() => process.exit()));
  },
});
