import { endpointSetting } from '../../dms/endpoint.ts';
import { isAtRest } from '../../dms/task.ts';
import { some } from '../../dms/units.ts';
import { hasResult, outcomesOf, stepOf } from '../run.ts';
import { type ActionOf, isAwaited, type Look, mayBeStale, type StepKind } from '../step-kind.ts';

/** One task carries this step for all that share the endpoint. Going `back` is for a change that broke the connection. */
export const modifyEndpoint: StepKind<ActionOf<'modify-endpoint'>> = {
  label: ({ back }) => (back ? 'Put the endpoint back' : 'Change the endpoint and read it back'),
  parts: () => ['endpoints'],
  decide(look) {
    const { action, subject, outcome, snapshot, snapshots, run } = look;
    const change = subject.change?.endpoint;
    if (!change || (action.back && !hasResult(run.steps, 'test-connection', 'failed'))) return { do: 'skip' };
    const endpoint = snapshot.endpoints.value?.[change.side];
    if (!endpoint) return { do: 'poll', note: `cannot see the endpoint: ${snapshot.endpoints.missing}` };
    const settings = action.back ? change.from : change.to;
    const wrong = Object.keys(settings).filter((name) => endpointSetting(endpoint, name) !== settings[name]);

    // Going back, a late reply shows the very values that are wanted. So only a write of its own counts.
    if (wrong.length === 0 && outcome.sent) return { do: 'finish' };
    const busy = snapshots.filter(({ task }) => !isAtRest(task)).map(({ task }) => task.name);
    if (busy.length > 0) {
      const note = `${some(busy)} must be stopped first`;
      return mayBeStale(look) ? { do: 'poll', note } : { do: 'fail', note: `${note}; someone else has started it.` };
    }
    if (outcome.sent?.accepted && !mayBeStale(look))
      return { do: 'fail', note: `DMS took the change, but ${some(wrong)} did not read back as sent.` };
    return isAwaited(look)
      ? { do: 'poll', note: 'reading back' }
      : { do: 'send', write: { call: 'modify-endpoint', side: change.side, settings } };
  },
};

function wasModified({ action, run }: Look<ActionOf<'test-connection'>>): boolean {
  if (!action.back) return true;
  const modified = stepOf(run, 'modify-endpoint');
  const mayBe = outcomesOf(modified ? [modified] : []).some(({ sent }) => sent);
  return hasResult(run.steps, 'test-connection', 'failed') ? hasResult(run.onAbort, 'modify-endpoint', 'done') : mayBe;
}

/** A modify voids the last test and starts another. DMS refuses a start until that has passed. */
export const testConnection: StepKind<ActionOf<'test-connection'>> = {
  label: ({ back }) => (back ? 'Test the connection again' : 'Wait for the connection test'),
  parts: () => ['connections'],
  decide(look) {
    const { subject, outcome, snapshot } = look;
    const side = subject.change?.endpoint?.side;
    if (!side || snapshot.task.serverless || !wasModified(look)) return { do: 'skip' };
    const test = snapshot.connections.value?.[side];
    if (!test) return { do: 'poll', note: `cannot see the test: ${snapshot.connections.missing}` };
    if (test.status === 'testing') return { do: 'poll', note: 'testing', memo: outcome.sent ? 'retested' : 'tested' };
    // A pass that no test was seen to lead up to may be the one from before the change.
    if (test.status === 'successful' && (outcome.memo || outcome.sent?.accepted || !mayBeStale(look)))
      return { do: 'finish' };
    if (!outcome.sent) return { do: 'send', write: { call: 'test-connection', side } };
    if (outcome.memo !== 'retested' && mayBeStale(look)) return { do: 'poll', note: 'testing' };
    return { do: 'fail', note: `The connection test did not pass: ${test.failure || test.status}` };
  },
};
