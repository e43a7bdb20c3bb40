import { awsHost } from '../../dms/database.ts';
import { phase } from '../../dms/phase.ts';
import type { Rule } from '../rule.ts';
import { suspect } from '../words.ts';

const POOLER_PORTS = [6432, 6543];

export const sourceBehindProxy: Rule = {
  id: 'source-behind-proxy',
  about:
    "The source's address is an RDS Proxy, or looks like a pooler's. Possible when the task has failed or lost tables.",
  check({ source: { endpoint }, task }) {
    const { server = '', port = 0 } = endpoint ?? {};
    const isProxied =
      awsHost(server)?.kind === 'proxy' || /pooler|pgbouncer/i.test(server) || POOLER_PORTS.includes(port);
    const isBroken = phase(task) === 'failed' || task.load?.errored;
    return (
      isProxied &&
      suspect(isBroken && { severity: 'critical', evidence: 'The task or some of its tables failed.' }, 'possible', {
        title: 'The source is reached through a proxy or pooler',
        evidence: ['Those end long reads, limit connections, and may not pass the replication protocol.'],
        confirm: "Test an endpoint that has the database's own address.",
        advice: 'Connect to the database itself.',
      })
    );
  },
};
