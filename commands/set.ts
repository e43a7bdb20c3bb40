import { z } from 'zod';
import { readAssignments } from '../src/dms/settings/assignments.ts';
import { proposeChange } from '../src/runs/proposals/set.ts';
import { preview } from './change.ts';
import { channelCommand } from './command.ts';

export const set = channelCommand({
  name: 'set',
  usage: '<task> Key=Value…',
  summary: "Change a task's settings",
  details:
    'A running task is stopped, changed, read back and resumed. Name a setting by its key or its path, in any letter case.',
  examples: ['set orders-1 BatchApplyEnabled=true', 'set orders-1 LobMaxSize=1MB CommitRate=50k'],
  who: 'operators',
  args: z.tuple([z.string(), z.string()], z.string()),
  run([name, ...assignments], context) {
    const wanted = readAssignments(assignments);
    return preview(context, name, (snapshot, migration) => proposeChange(snapshot, migration, { settings: wanted }));
  },
});
