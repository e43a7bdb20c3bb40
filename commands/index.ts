import { approve } from './approve.ts';
import { cancel } from './cancel.ts';
import type { ChannelContext, Command, Context, TerminalContext } from './command.ts';
import { doctor, terminalDoctor } from './doctor.ts';
import { done } from './done.ts';
import { help } from './help.ts';
import { init } from './init.ts';
import { manifest } from './manifest.ts';
import { resume } from './resume.ts';
import { role } from './role.ts';
import { set } from './set.ts';
import { settings } from './settings.ts';
import { start } from './start.ts';
import { status } from './status.ts';
import { stop } from './stop.ts';
import { tables } from './tables.ts';
import { why } from './why.ts';

const readCommands: Command<Context>[] = [status, why, tables, settings, help];

export const channelCommands: Command<ChannelContext>[] = [
  ...readCommands,
  doctor,
  start,
  resume,
  stop,
  set,
  approve,
  done,
  cancel,
];

export const terminalCommands: Command<TerminalContext>[] = [...readCommands, terminalDoctor, init, manifest, role];
