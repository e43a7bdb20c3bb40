// STS, IAM and SNS speak the older Query protocol: a form in, XML out.
import type { Place } from '../model/resources.ts';

export const KEY_PREFIX = 'SANDBOX';

export interface QueryState {
  /** The actions that IAM's simulator calls denied. */
  denied(action: string): boolean;
  subscriptions: string[];
}

const element = (name: string, content: string) => `<${name}>${content}</${name}>`;
const fields = (values: Record<string, string>) =>
  Object.entries(values)
    .map(([name, value]) => element(name, value))
    .join('');
const members = (name: string, items: Record<string, string>[]) =>
  element(name, items.map((item) => element('member', fields(item))).join(''));

const results: Record<string, (form: Record<string, string>, place: Place, state: QueryState) => string> = {
  // The key says which account it is for, so the sandbox needs no record of sessions.
  AssumeRole: ({ RoleArn = '' }) =>
    element(
      'Credentials',
      fields({
        AccessKeyId: KEY_PREFIX + RoleArn.split(':')[4],
        SecretAccessKey: 'fake',
        SessionToken: 'fake',
        Expiration: '2999-01-01T00:00:00Z',
      }),
    ),
  GetCallerIdentity: (_, { account }) =>
    fields({ Account: account, Arn: `arn:aws:sts::${account}:assumed-role/dmsbot/session` }),
  SimulatePrincipalPolicy(form, _, { denied }) {
    const actions = Object.entries(form).flatMap(([key, value]) => (key.startsWith('ActionNames.') ? value : []));
    return members(
      'EvaluationResults',
      actions.map((action) => ({ EvalActionName: action, EvalDecision: denied(action) ? 'implicitDeny' : 'allowed' })),
    );
  },
  ListSubscriptionsByTopic: (_, __, { subscriptions }) =>
    members(
      'Subscriptions',
      subscriptions.map((SubscriptionArn) => ({ SubscriptionArn })),
    ),
};

export function queryReply(form: Record<string, string>, place: Place, state: QueryState): string | undefined {
  const result = results[form.Action ?? '']?.(form, place, state);
  return result && element(`${form.Action}Response`, element(`${form.Action}Result`, result));
}

export const queryError = (Code: string, Message: string): string =>
  element('ErrorResponse', element('Error', fields({ Code, Message })));
