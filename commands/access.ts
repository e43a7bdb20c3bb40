import { type Migration, type OwnedTask, ownedBy } from '../src/dms/migration.ts';
import { Refusal } from '../src/dms/refusal.ts';
import { accountKey } from '../src/dms/task.ts';
import { messageOf } from '../src/ports.ts';
import type { Run } from '../src/runs/run.ts';
import type { ChannelContext } from './command.ts';
import { named, noSuchTask } from './scope.ts';

/** Passes if the asker is an operator of any of these. A group that cannot be looked up admits nobody. */
export async function requireOperator({ chat, request }: ChannelContext, migrations: Migration[]): Promise<void> {
  const operators = migrations.flatMap((migration) => migration.operators);
  const names = migrations.map(({ name }) => name).join(' or ');
  if (operators.length === 0) throw new Refusal(`${names} is read-only: the config names no \`operators\`.`);
  if (operators.includes(request.user)) return;

  const groups = await Promise.allSettled(operators.filter((id) => id.startsWith('S')).map(chat.members));
  if (groups.some((group) => group.status === 'fulfilled' && group.value.includes(request.user))) return;
  const failed = groups.find((group) => group.status === 'rejected');
  throw new Refusal(
    `Only an operator of ${names} can do that.${failed ? ` A user group could not be checked: ${messageOf(failed.reason)}` : ''}`,
  );
}

/** Two migrations can reach one account by different roles, so a rival claim is settled by ARN. */
async function requireSoleOwner(
  { dms, migrations }: ChannelContext,
  { task, migration }: Required<OwnedTask>,
): Promise<void> {
  for (const rival of migrations.filter((other) => other !== migration && ownedBy(other)(task.name))) {
    const sameAccount = accountKey(rival.account) === accountKey(task.account);
    if (sameAccount || (await dms.listTasks(rival.account)).tasks.some(({ arn }) => arn === task.arn)) {
      throw new Refusal(
        `${task.name} belongs to both ${migration.name} and ${rival.name}, so it cannot be changed. Narrow their \`tasks\` in the config.`,
      );
    }
  }
}

/** For a change, only the full name will do. */
export async function taskToChange(context: ChannelContext, name: string): Promise<Required<OwnedTask>> {
  const scope = await context.scope();
  const [found, twin] = named(scope, name);
  if (!found?.migration) throw new Refusal(`A change needs a task's full name. ${noSuchTask(scope, name).message}`);
  if (twin) throw new Refusal(`Two tasks of this channel are named ${name}. Give their migrations a channel each.`);
  const owned = { task: found.task, migration: found.migration };
  await requireOperator(context, [owned.migration]);
  await requireSoleOwner(context, owned);
  return owned;
}

/** Every click is checked afresh, against the config as it is now. */
export async function runToMove(context: ChannelContext, id: string): Promise<Run> {
  const { channel } = context.request;
  const run = await context.runs.get(id);
  const migration = context.migrations.find(({ name }) => name === run?.migration);
  if (run?.channel !== channel || migration?.channel !== channel)
    throw new Refusal('There is no such Run in this channel.');
  await requireOperator(context, [migration]);
  return run;
}
