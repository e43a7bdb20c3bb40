import { shortName } from '../../dms/settings/setting.ts';
import { differences } from '../../dms/settings/values.ts';
import { isAtRest, isRunning } from '../../dms/task.ts';
import { some } from '../../dms/units.ts';
import { type ActionOf, isAwaited, mayBeStale, type StepKind } from '../step-kind.ts';

export const modify: StepKind<ActionOf<'modify'>> = {
  label: () => 'Change settings and check them',
  parts: () => ['settings'],
  decide(look) {
    const { action, outcome, snapshot } = look;
    const { task, settings } = snapshot;
    if (!settings.value) return { do: 'poll', note: `cannot read the settings: ${settings.missing}` };
    const wrong = differences(settings.value, { ...settings.value, ...action.settings }).map(({ path }) =>
      shortName(path),
    );

    if (wrong.length === 0 && task.status !== 'modifying') return { do: 'finish' };
    if (isRunning(task) && !mayBeStale(look))
      return { do: 'fail', note: 'Someone else started the task before it was changed.' };
    if (!isAtRest(task)) return { do: 'poll', note: `DMS says ${task.status}` };
    if (outcome.sent?.accepted && !mayBeStale(look)) {
      return { do: 'fail', note: `DMS took the change, but ${some(wrong)} did not read back as sent.` };
    }
    return isAwaited(look)
      ? { do: 'poll', note: 'reading back' }
      : { do: 'send', write: { call: 'modify', settings: action.settings } };
  },
};
