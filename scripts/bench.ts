// `npm run bench` runs the usual benchmarks; `npm run bench -- NAME [ARGUMENTS]` runs any one file of bench/.
import { spawnSync } from 'node:child_process';

const usual = ['start-up', 'round-trips', 'stopped-time', 'ready', 'plan', 'load'];

const [name, ...args] = process.argv.slice(2);
for (const each of name ? [name] : usual) {
  console.log(`\n# ${each}`);
  const { status } = spawnSync(process.execPath, ['--import', 'tsx', `bench/${each}.ts`, ...args], {
    stdio: 'inherit',
  });
  if (status !== 0) process.exitCode = 1;
}
