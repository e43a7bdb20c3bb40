import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { vi } from 'vitest';

const run = (command, args, options = {}) =>
  execFileSync(command, args, { encoding: 'utf8', stdio: 'pipe', maxBuffer: 1e8, ...options });

/** Each server listens on a socket in a folder of its own, and on no port. */
async function start(launch) {
  const folder = mkdtempSync(join(tmpdir(), 'dmsbot-db-'));
  chmodSync(folder, 0o777);
  const { server, query, signal } = launch(folder);
  await vi.waitFor(() => query('SELECT 1;'), { timeout: 50_000, interval: 200 });
  return {
    /** Runs SQL through the real client, with any of its flags, and gives what it prints. An SQL error throws. */
    query,
    async close() {
      server.kill(signal);
      await once(server, 'exit');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** A standby has no primary, and stays in recovery. */
export const startPostgres = ({ standby = false } = {}) =>
  start((folder) => {
    const bin = join('/usr/lib/postgresql', readdirSync('/usr/lib/postgresql').at(-1), 'bin');
    // PostgreSQL will not run as root.
    const id = (flag) => Number(run('id', [flag, 'postgres']));
    const as = { cwd: folder, ...(process.getuid() === 0 && { uid: id('-u'), gid: id('-g') }) };
    const data = join(folder, 'data');
    run(join(bin, 'initdb'), ['-D', data, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync'], as);
    if (standby) run('touch', [join(data, 'standby.signal')], as);
    return {
      server: spawn(join(bin, 'postgres'), ['-D', data, '-k', folder, '-h', '', '-F', '-c', 'wal_level=logical'], {
        ...as,
        stdio: 'ignore',
      }),
      query: (input, ...flags) =>
        run(join(bin, 'psql'), ['-X', '-h', folder, '-U', 'postgres', '-v', 'ON_ERROR_STOP=1', ...flags], { input }),
      signal: 'SIGINT',
    };
  });

export const startMariaDb = () =>
  start((folder) => {
    const common = ['--no-defaults', `--datadir=${join(folder, 'data')}`, `--user=${userInfo().username}`];
    const socket = `--socket=${join(folder, 'socket')}`;
    run('mariadb-install-db', [...common, '--auth-root-authentication-method=normal']);
    const options = [
      socket,
      '--skip-networking',
      '--log-bin=binlog',
      '--binlog-format=ROW',
      '--performance-schema=ON',
      '--character-set-server=utf8mb4',
    ];
    return {
      server: spawn('/usr/sbin/mariadbd', [...common, ...options], { stdio: 'ignore' }),
      query: (input, ...flags) =>
        run(
          'mariadb',
          ['--no-defaults', socket, '-uroot', '--default-character-set=utf8mb4', '--database=test', ...flags],
          { input },
        ),
      signal: 'SIGTERM',
    };
  });
