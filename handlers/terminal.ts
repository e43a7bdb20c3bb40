import { existsSync } from 'node:fs';
import type { Command, Context, Description, Reply } from '../commands/command.ts';
import { findCommand } from '../commands/help.ts';
import { channelCommands, terminalCommands } from '../commands/index.ts';
import { survey } from '../commands/scope.ts';
import { Refusal } from '../src/dms/refusal.ts';
import { type Dms, messageOf } from '../src/ports.ts';
import { readFile } from '../src/terminal/files.ts';
import { renderTerminal } from '../src/terminal/render.ts';
import { text, view } from '../src/view/view.ts';
import type { System } from './system.ts';

export interface Terminal extends System {
  print(text: string): void;
  printError(text: string): void;
  colour: boolean;
  /** Registers what to do on Ctrl-C. */
  onStop(stop: () => Promise<void>): void;
}

const PREFIX = 'dmsbot';

/** The SDK takes longer to load than `help` takes to run, so it waits until a command reads AWS. */
function lazyDms({ clock }: System): Dms {
  let reader: Promise<Dms> | undefined;
  const dms = () => {
    reader ??= Promise.all([import('../src/aws/dms.ts'), import('../src/aws/clients.ts')]).then(
      ([{ dmsReader }, { clientPool }]) => dmsReader(clientPool(), clock),
    );
    return reader;
  };
  return {
    listTasks: async (...args) => (await dms()).listTasks(...args),
    collect: async (...args) => (await dms()).collect(...args),
  };
}

async function migrations() {
  if (!process.env.DMSBOT_CONFIG && !existsSync('dmsbot.yml')) return [];
  return (await import('../src/config/config.ts')).loadConfig().migrations;
}

function programs(terminal: Terminal): Command<Context>[] {
  const program = (name: string, summary: string, launch: () => Promise<Reply>): Command<Context> => ({
    name,
    usage: '',
    summary,
    examples: [],
    who: 'anyone',
    run: launch,
  });
  return [
    program('serve', 'Run the Slack bot in this process', async () => {
      const { port, close } = await (await import('./serve.ts')).serve(terminal);
      terminal.onStop(close);
      return {
        data: { port },
        view: view(
          'good',
          `dmsbot is ${port ? `listening on port ${port}, at /slack/events` : 'connected in Socket Mode'}`,
        ),
      };
    }),
    program('demo', 'Try it on a simulated AWS and Slack, with no account', async () => {
      // biome-ignore lint/style/noRestrictedImports: the one place that may load the sandbox, and only on demand
      const { url, close } = await (await import('../sandbox/demo.ts')).startDemo(Number(process.env.PORT || 0));
      terminal.onStop(close);
      return {
        data: { url },
        view: view('good', `The demo is at ${url}`, text('Nothing leaves this machine. Ctrl-C ends it.')),
      };
    }),
  ];
}

/** Gives the exit code. */
export async function main(argv: string[], terminal: Terminal): Promise<number> {
  try {
    const wantsHelp = argv.includes('--help') || argv.includes('-h');
    const typed = argv.filter((word) => !['--json', '--help', '-h'].includes(word));
    const [verb = 'help', ...words] = wantsHelp ? ['help', ...typed] : typed;
    const commands = [...programs(terminal), ...terminalCommands];
    const has = (table: Description[]) => table.some(({ name, buttonOnly }) => name === verb && !buttonOnly);
    if (has(channelCommands) && !has(commands))
      throw new Refusal(`\`${verb}\` runs only in Slack, in a migration's channel.`);

    const dms = lazyDms(terminal);
    const scope = async () => survey(dms, await migrations());
    const context = { dms, clock: terminal.clock, scope, commands, prefix: PREFIX, migrations, readFile };
    const reply = await findCommand(commands, verb, PREFIX).run(words, context);
    terminal.print(
      argv.includes('--json') ? JSON.stringify(reply.data, null, 2) : renderTerminal(reply.view, terminal.colour),
    );
    return reply.failed ? 1 : 0;
  } catch (error) {
    terminal.printError(`dmsbot: ${messageOf(error)}`);
    return 2;
  }
}
