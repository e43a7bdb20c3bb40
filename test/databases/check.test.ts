import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { engines } from '../../sandbox/databases/servers.ts';
import { insideFlaws } from '../../src/diagnosis/rules/inside-flaws.ts';
import { openSqlite } from '../../src/store/sqlite.ts';
import { wordsOf } from '../support/rig.ts';
import { rule, twoServers } from './rig.ts';

const ids = [...insideFlaws.map(({ id }) => id), 'source-prerequisite-missing', 'source-log-retention-short'];
const ofDatabases = ({ findings }) => findings.filter(({ id }) => ids.includes(id));

describe.each(engines)('%s', (engine) => {
  const { servers, both, bot, series, analyse, isPostgres, LOB } = twoServers(engine);
  const pick = (postgres, mariadb) => (isPostgres ? postgres : mariadb);
  const ODD = 'shop."Odd ""name"" `?"';
  const sound = () =>
    both(`
      CREATE TABLE shop.orders (id ${pick('serial', 'int AUTO_INCREMENT')} PRIMARY KEY, total numeric(12,2) DEFAULT 0, code varchar(20), body ${LOB});
      CREATE TABLE ${ODD} (id int NOT NULL, "a'b" ${LOB}, n int, CONSTRAINT odd_key PRIMARY KEY (id));
      CREATE INDEX by_n ON ${ODD} (n);
      INSERT INTO shop.orders (body) VALUES (REPEAT('x', 32768))`);
  const dropKey = `ALTER TABLE ${ODD} DROP ${pick('CONSTRAINT odd_key', 'PRIMARY KEY')}`;
  const foreignKey = `ALTER TABLE ${ODD} ADD CONSTRAINT fk FOREIGN KEY (n) REFERENCES shop.orders (id)`;
  const keyless = pick(['source-no-replica-identity'], []);
  const trigger = pick(
    `CREATE FUNCTION shop.f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
     CREATE TRIGGER stamp BEFORE INSERT ON shop.orders FOR EACH ROW EXECUTE FUNCTION shop.f()`,
    'CREATE TRIGGER stamp BEFORE INSERT ON shop.orders FOR EACH ROW SET NEW.total = 1',
  );

  const faults = [
    ['nothing', 'both', 'SELECT 1', []],
    [
      'a wider target',
      'target',
      pick('ALTER TABLE shop.orders ALTER code TYPE text', 'ALTER TABLE shop.orders MODIFY code text'),
      [],
    ],
    ['a long value', 'source', `INSERT INTO ${ODD} VALUES (1, REPEAT('x', 32769), 1)`, ['source-lob-over-limit']],
    ['a LOB with no key', 'both', dropKey, ['source-lob-without-key', ...keyless]],
    ['no key', 'both', 'CREATE TABLE shop.log (n int)', ['source-table-without-key', ...keyless]],
    ['a missing table', 'target', `DROP TABLE ${ODD}`, ['target-table-missing']],
    ['a new source column', 'source', 'ALTER TABLE shop.orders ADD extra int', ['target-column-missing']],
    ['a required column', 'target', `ALTER TABLE ${ODD} ADD extra int NOT NULL`, ['target-column-required']],
    [
      'fewer decimals',
      'target',
      pick(
        'ALTER TABLE shop.orders ALTER total TYPE numeric(12,1)',
        'ALTER TABLE shop.orders MODIFY total numeric(12,1) DEFAULT 0',
      ),
      ['target-type-narrower'],
    ],
    ['a missing key', 'target', dropKey, ['target-key-missing']],
    [
      'a missing index',
      'target',
      pick('DROP INDEX shop.by_n', `DROP INDEX by_n ON ${ODD}`),
      ['target-secondary-index-missing'],
    ],
    ['a missing default', 'target', 'ALTER TABLE shop.orders ALTER total DROP DEFAULT', ['target-default-missing']],
    [
      'a missing sequence',
      'target',
      pick('ALTER TABLE shop.orders ALTER id DROP DEFAULT', 'ALTER TABLE shop.orders MODIFY id int NOT NULL'),
      ['target-sequence-missing'],
    ],
    ['a missing foreign key', 'source', foreignKey, ['target-foreign-key-missing']],
    ['a foreign key', 'both', foreignKey, ['target-foreign-key-enabled']],
    ['a trigger', 'target', trigger, ['target-trigger-enabled']],
    ...pick(
      [
        ['an unlogged table', 'source', 'ALTER TABLE shop.orders SET UNLOGGED', ['source-unlogged-table']],
        [
          'a partial index',
          'source',
          'CREATE INDEX part ON shop.orders (lower(code)) WHERE total > 0',
          ['target-secondary-index-missing'],
        ],
        ['a disabled trigger', 'target', `${trigger}; ALTER TABLE shop.orders DISABLE TRIGGER stamp`, []],
      ],
      [
        [
          'a cascade',
          'both',
          `${foreignKey} ON DELETE CASCADE`,
          ['source-cascade-not-logged', 'target-foreign-key-enabled'],
        ],
      ],
    ),
  ];

  test.for(faults)('%s', async ([, side, sql, expected]) => {
    await sound();
    await (side === 'both' ? both(sql) : servers[side].query(sql));
    const { json } = await bot({ state: 'ready' });
    const found = await json('check');
    expect(found.unknown.filter((line) => /database|LOB|definitions/.test(line))).toEqual([]);
    expect(
      ofDatabases(found)
        .map(({ id }) => id)
        .sort(),
    ).toEqual(expected.sort());

    // The statements that it gives put the target right.
    const fixes = ofDatabases(found).filter(({ id, sql }) => id.startsWith('target') && sql.length > 0);
    for (const statement of fixes.flatMap(({ sql }) => sql)) await servers.target.query(statement);
    const after = fixes.length > 0 ? ofDatabases(await json('check')) : [];
    expect(after.filter(({ id }) => id.endsWith('missing'))).toEqual([]);
  });

  test('a table that no task selects is named, unless a rule excludes it or another task has it', async () => {
    await sound();
    await both('CREATE TABLE shop.junk (id int PRIMARY KEY); CREATE TABLE shop.theirs (id int PRIMARY KEY)');
    const { json, world, task } = await bot({
      mappings: { rules: [rule(1, 'include', 'orders'), rule(2, 'exclude', 'junk')] },
    });
    world.addTask({
      name: 'other',
      source: task.is.source,
      target: task.is.target,
      mappings: { rules: [rule(1, 'include', 'theirs')] },
    });
    expect(ofDatabases(await json('check', 'orders-1'))).toMatchObject([
      { id: 'source-table-not-selected', evidence: ['shop.Odd "name" `?.'] },
    ]);
  });

  test('the target is compared through the mappings', async () => {
    await servers.source.query('CREATE TABLE shop.orders (id int PRIMARY KEY, secret int)');
    await servers.target.query('CREATE TABLE shop.new_orders (order_id int PRIMARY KEY)');
    const rules = [
      rule(1, 'include', '%'),
      rule(2, 'add-prefix', '%', { 'rule-target': 'table', value: 'new_' }),
      rule(3, 'rename', '%', { 'rule-target': 'column', column: 'id', value: 'order_id' }),
      rule(4, 'remove-column', '%', { 'rule-target': 'column', column: 'sec%' }),
    ];
    expect(ofDatabases(await (await bot({ mappings: { rules } })).json('check'))).toEqual([]);
  });

  test('a large table is sampled, and `plan` measures it without lowering the LOB limit', async () => {
    await sound();
    await servers.source.query(`INSERT INTO shop.orders (id, body) SELECT seq * 7 + 3, 'y' FROM ${series(30_000)}`);
    await analyse('shop.orders');
    const { json, type } = await bot({ state: 'ready', settings: { TargetMetadata: { LobMaxSize: 500 } } });
    expect((await json('check')).ruledOut.join()).toMatch(/Only a sample was read of shop.orders/);
    expect((await json('plan', 'orders-1')).notes.map(({ id }) => id)).toContain('sizes-estimated');
    // Only a table of gigabytes gets ranges, and one would take minutes to write.
    const sizes = join(servers.source.folder, 'sizes.csv');
    writeFileSync(sizes, 'schema,table,bytes\nshop,orders,4000000000\n');
    const plan = await json('plan', 'orders-1', '--sizes', sizes);
    const { boundaries } = plan.tableMappings.rules.find((each) => each['parallel-load'])['parallel-load'];
    expect(boundaries.flat().join()).toMatch(/^(\d+00,?){2,}$/);
    expect(plan.settings.TargetMetadata?.LobMaxSize).toBeUndefined();
    expect(JSON.stringify(await type('plan orders-1'))).toMatch(/from a sample/);
    // What it measured can hold key values, and so is kept only among the records that expire.
    const store = openSqlite(process.env.DMSBOT_DATA);
    const kept = async (kind) => (await store.list(`${kind}/`)).length;
    expect([await kept('blob'), (await kept('plan-text')) > 1]).toEqual([0, true]);
    store.close();
  });

  const moment = (unit) =>
    `TIMESTAMP '2019-03-07 01:02:03' + ${pick(`seq * INTERVAL '7 ${unit}'`, `INTERVAL seq * 7 ${unit}`)}`;
  const DAY = /^\d{4}-\d\d-\d\d$/;
  test.for([
    ['two columns', 'k bigint, n int DEFAULT 1, PRIMARY KEY (k, n)', 'seq * 70 + 3', /^\d+00$/],
    ['a decimal', 'k numeric(12,2) PRIMARY KEY', 'seq * 70 - 9000.25', /^-?\d*0$/],
    ['a unique column', 'k int NOT NULL UNIQUE', 'seq * 70 + 3', /^\d+00$/],
    ['a date', 'k date PRIMARY KEY', `CAST(${moment('DAY')} AS date)`, DAY],
    ['a time', `k ${pick('timestamptz', 'datetime(3)')} PRIMARY KEY`, moment('HOUR'), DAY],
    ['a UUID', 'k uuid PRIMARY KEY', pick('md5(seq::text)::uuid', 'UUID()'), pick(/^\w{8}(-0+){4}$/)],
    ['few first values', 'k int, n serial, PRIMARY KEY (k, n), UNIQUE (n)', 'seq % 25'],
    ['a nullable column', 'k int UNIQUE', 'seq * 70 + 3'],
    ['text', 'k varchar(40) PRIMARY KEY', "CONCAT(seq, '@example.com')"],
  ])('`plan` cuts a key of %s at round values, or leaves it to a query', async ([, columns, value, form]) => {
    await servers.source.query(`CREATE TABLE shop.orders (${columns});
      INSERT INTO shop.orders (k) SELECT ${value} FROM ${series(2000)}`);
    const { json } = await bot({ state: 'ready' });
    const sizes = join(servers.source.folder, 'sizes.csv');
    writeFileSync(sizes, 'schema,table,bytes\nshop,orders,4000000000\n');
    // First by the key's two ends, and then, on PostgreSQL, by its statistics.
    for (const before of ['SELECT 1', `ANALYZE ${pick('', 'TABLE')} shop.orders`]) {
      await servers.source.query(before);
      const plan = await json('plan', 'orders-1', '--sizes', sizes);
      const cuts = plan.tableMappings.rules.flatMap((each) => each['parallel-load']?.boundaries?.flat() ?? []);
      expect([cuts.length > 1, plan.rangesWanted.length]).toEqual(form ? [true, 0] : [false, 1]);
      for (const [index, cut] of cuts.entries()) {
        expect(cut).toMatch(form);
        const [{ n }] = await servers.source.query(`SELECT COUNT(*) AS n FROM shop.orders WHERE k < '${cut}'`);
        expect(Math.abs(Number(n) / 2000 - (index + 1) / (cuts.length + 1))).toBeLessThan(0.05);
      }
    }
  });

  test.runIf(!isPostgres)(
    'wrong binlog settings are found, and the real retention replaces the configured one',
    async () => {
      await sound();
      await servers.source.query(`SET GLOBAL binlog_row_image = 'MINIMAL', GLOBAL binlog_expire_logs_seconds = 7200`);
      onTestFinished(() =>
        servers.source.query(`SET GLOBAL binlog_row_image = 'FULL', GLOBAL binlog_expire_logs_seconds = 0`),
      );
      const { json, type, skip, tick, world, task, slack } = await bot();
      skip(10);
      expect(ofDatabases(await json('check')).map(({ id }) => id)).toEqual([
        'source-prerequisite-missing',
        'source-log-retention-short',
      ]);
      expect(JSON.stringify(await type('stop orders-1'))).toMatch(/stay stopped for (2h|1h 5\dm)/);

      await tick();
      world.act(task, (now) => task.halt('NORMAL', now));
      skip(65);
      await tick();
      expect(slack.messages.map(wordsOf).join()).toMatch(/5\dm[^.]*logs expire/);
    },
  );

  test('a weak login gives unknown, never none, and `doctor` gives grants that cure it', async () => {
    await sound();
    const { json } = await bot({ login: 'weak' });
    const weak = await json('check');
    expect(weak.unknown.join()).toMatch(/source database, old: the login may not see other sessions/);
    expect(weak.unknown.join()).toMatch(pick(/LOB sizes of 2 tables/, /may not see every table/));
    expect(ofDatabases(weak)).toEqual([]);
    expect(weak.ruledOut.join()).not.toMatch(/No session|no long transaction|LOB limit/);
    expect((await json('sql', 'locks')).unknown).toHaveLength(1);

    const logins = async () => (await json('doctor')).checks.filter(({ id }) => id.startsWith('database-'));
    await both((await logins()).find(({ result }) => result === 'warn').commands[0]);
    expect((await logins()).map(({ result }) => result)).toEqual(['pass', 'pass', 'pass', 'pass']);
    expect((await json('check')).unknown.join()).not.toMatch(/database|LOB/);
  });

  test.for(['http', 'lambda'])('`doctor` tests each write login, on %s and in the terminal', async (runtime) => {
    const logins = (name) => ({ read: `secret:${name}`, write: `secret:${name}-write` });
    const { json, type, aws, slack } = await bot({ runtime, databases: { old: logins('old'), new: logins('new') } });
    const results = async () =>
      (await json('doctor')).checks.filter(({ title }) => title.includes('write login')).map(({ result }) => result);
    aws.secrets.set('old-write', servers.source.url('nobody'));
    expect(await results()).toEqual(['fail', 'unknown']);
    await type('doctor');
    expect(slack.messages.map(wordsOf).join()).toMatch(/write login does not work on old: it refused the user name/);

    aws.secrets.set('old-write', servers.source.url('bot_write')).set('new-write', servers.source.url('bot_write'));
    expect(await results()).toEqual(['pass', 'pass', 'pass', 'fail']);
  });

  test('`doctor` sees a login that leads elsewhere, and a database that refuses costs only its own part', async () => {
    await sound();
    await servers.source.query('CREATE TABLE shop.log (n int)');
    const { json, aws } = await bot();
    aws.secrets.set('new', servers.source.url('bot_read'));
    expect((await json('doctor')).checks).toContainEqual(
      expect.objectContaining({
        result: 'fail',
        title: 'The read login for new reaches another database than DMS does',
      }),
    );
    aws.secrets.set('new', servers.target.url('nobody'));
    const found = await json('check');
    expect(found.unknown).toContain('The target database, new: it refused the user name or password.');
    expect(ofDatabases(found).map(({ id }) => id)).toContain('source-table-without-key');
  });
});
