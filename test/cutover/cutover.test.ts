import { describe, expect, test } from 'vitest';
import { connectionTests } from '../../sandbox/aws/connections.ts';
import { ASKER, buttonOf, SECOND, VIEWER, wordsOf } from '../support/rig.ts';
import { startCutover, VALIDATING } from './rig.ts';

const STOP = 'StopReplicationTask';
const callsTo = ({ aws }, name) => aws.calls.filter(({ action }) => action === `dms:${name}`);

test('a cutover goes from the preview to the close on one message, and the seal outlives it', async () => {
  const rig = await startCutover();
  const preview = await rig.type('cutover begin');
  expect(wordsOf(await rig.click(preview, 'Approve', ASKER))).toContain('two people');
  await rig.click(preview, 'Cancel');

  await rig.walkTo('writes frozen');
  expect(rig.words()).toContain('orders is ready to freeze, not yet safe to switch');
  expect(wordsOf(await rig.type('set orders-1 CommitRate=20k'))).toContain('locked by Cutover of orders');
  await rig.freeze();
  const frozenAt = rig.clock.now();
  await rig.wait(120, 20);
  expect(rig.words()).toMatch(/draining.*Downtime: 1m 5/s);
  expect(rig.writes()).toEqual([]);

  await rig.done('sequences set');
  expect(callsTo(rig, STOP)[0].at - frozenAt).toBeGreaterThan(180_000);
  await rig.done('triggers on');
  await rig.until('SAFE TO SWITCH');
  expect(rig.writes()).toEqual([STOP, STOP, 'start-replication']);
  const [{ input }] = callsTo(rig, 'StartReplicationTask');
  const lastStop = Math.max(...rig.forward.map(({ dates }) => dates.stop));
  expect(input.CdcStartTime * 1000 - lastStop).toBe(1000);
  expect(wordsOf(await rig.type('cutover status', VIEWER))).not.toContain('SAFE TO SWITCH');

  await rig.done('traffic switched');
  const thread = rig.thread().join('\n');
  expect(thread).toContain(`Freeze writes: attested by @${ASKER}`);
  expect(thread).toContain('AUTO_INCREMENT');
  expect(thread).toMatch(/Start the reverse task: done by the bot for orders-back; from 2027-/);
  expect(thread).not.toMatch(/verified/i);

  const closing = wordsOf(await rig.type('cutover close'));
  expect(closing).toMatch(/closed, after \d+m.* of downtime.*Freeze writes.*Still owed.*retention.*Stop orders-back/s);
  expect(rig.words()).toContain('orders is cut over');
  for (const command of ['resume orders-1', 'start orders-2', 'cutover begin'])
    expect(wordsOf(await rig.type(command))).toContain('sealed');
  expect(rig.logs).toEqual([]);
});

test('only operators can begin, waive, roll back or close', async () => {
  const rig = await startCutover();
  for (const command of [
    'cutover begin',
    'cutover rehearse',
    'cutover waive G6 fine',
    'cutover rollback',
    'cutover close',
    'runbook general',
  ])
    expect(wordsOf(await rig.type(command, VIEWER))).toContain('Only an operator');
  expect(wordsOf(await rig.type('cutover begin ordrs'))).toContain('neither a migration here nor an abort-by time');
  expect(wordsOf(await rig.type('cutover rolback'))).toContain('Did you mean `rollback`'.replaceAll('`', ''));
  expect(wordsOf(await rig.type('cutover rollback'))).toContain('no cutover to roll back');
});

describe('G9 is not fooled', () => {
  // biome-ignore format: one way of being fooled to a line
  test.each([
    ['backups are off', 'no automated backups', ({ target }) => Object.assign(target.database, { backupDays: 0 })],
    ['Multi-AZ is asked for and still pending', 'still pending', ({ target }) => Object.assign(target.database, { multiAz: false, pending: { BackupRetentionPeriod: 7 } })],
    ['the endpoint is not matched to RDS', 'cannot be checked for backups', ({ target }) => Object.assign(target, { database: undefined })],
    ['the reverse task has never run', 'has never run', ({ back }) => Object.assign(back, { status: 'ready' })],
    ['the reverse task would load', 'is not CDC-only', ({ back }) => Object.assign(back.is, { type: 'full-load-and-cdc' })],
    ['the reverse task cannot connect', 'cannot reach its target', ({ back }) => connectionTests.set(back.is.target, () => ({ status: 'failed' }))],
    ['the reverse task is running already', 'beside the forward tasks', ({ back, clock }) => back.run(clock.now(), false)],
    ['the reverse task leaves a table out', 'no reverse task for orders_1.items', ({ back }) => Object.assign(back.is.mappings.rules[0]['object-locator'], { 'table-name': 'orders' })],
  ])('%s', async (_how, blocker, spoil) => {
    const rig = await startCutover({ migration: { reverse: ['orders-back'] } });
    rig.world.act(rig.back, () => spoil(rig));
    await rig.wait(10);
    await rig.follow('cutover begin');
    expect(rig.words()).toMatch(/NO-GO: Cutover of orders is blocked by G9/);
    expect(rig.words()).toContain(blocker);
    expect(rig.offers('Done')).toBe(false);
  });
});

test('gates are checked again at the click, and G1 holds the tables that were pinned', async () => {
  const rig = await startCutover();
  await rig.walkTo('writes frozen');
  const [gone] = rig.forward[0].is.tables.splice(1, 1);
  await rig.click(rig.message(), 'Done');
  expect(rig.words()).toMatch(/NO-GO.*G1.*no longer lists orders_1.items/s);
  expect(rig.words()).not.toContain('Downtime');
  expect(rig.thread().at(-1)).toContain('Done was not accepted');

  rig.forward[0].is.tables.push(gone);
  await rig.wait(2);
  expect(rig.offers('Done: writes frozen')).toBe(true);
});

describe('the drain is not fooled', () => {
  // biome-ignore format: one way of being fooled to a line
  test.each([
    ['a stalled reader is quiet too', 'G11', (rig) => [Object.assign(rig.forward[0].is.rates, { capture: 0 }), rig.write(rig.forward[0], 5)]],
    ['the target is stalled', 'G11', (rig) => [Object.assign(rig.forward[0].is.rates, { apply: 0 }), rig.write(rig.forward[0], 5)]],
    ['a job goes on writing', 'G10', (rig) => { for (let minute = 0; minute < 12; minute++) rig.write(rig.forward[1], 1, undefined, minute * 50); }],
    ['the counters are reset by a restart', 'G2', ({ world, forward: [task] }) => [world.act(task, (now) => task.halt('RECOVERABLE_ERROR', now)), world.act(task, (now) => task.run(now, false))]],
    ['the only zeros are from before the freeze', 'G11', ({ world }) => Object.assign(world.quirks, { measure: (name, value) => (name.startsWith('CDCChanges') ? undefined : value) })],
    ['validation still has rows pending', 'G6', ({ forward: [task] }) => Object.assign(task.is.tables[0], { described: { ValidationPendingRecords: 3 } })],
  ])('%s', async (_how, gate, spoil) => {
    const rig = await startCutover({ spec: { rates: { changes: 0 } } });
    await rig.walkTo('writes frozen');
    await rig.freeze();
    spoil(rig);
    await rig.wait(360, 120);
    expect(rig.words()).toMatch(new RegExp(`(fail|unknown): [^·]*\\b${gate} `));
    expect(rig.writes()).toEqual([]);
  });

  test('a late write is counted minutes before any datapoint shows that it is stuck', async () => {
    const rig = await startCutover();
    rig.world.quirks.metricDelay = 180_000;
    await rig.walkTo('writes frozen');
    await rig.freeze();
    await rig.wait(300, 60);
    rig.forward[0].is.rates.apply = 0;
    rig.write(rig.forward[0], 1);
    await rig.wait(240, 40);
    expect(rig.writes()).toEqual([]);
  });
});

describe('marker rows', () => {
  async function atMarkers(options) {
    const rig = await startCutover(options);
    await rig.walkTo('writes frozen');
    await rig.freeze();
    await rig.wait(10);
    await rig.done('no open transactions');
    return rig;
  }

  test('end the drain in seconds, and G10 and G11 are recorded as not measured', async () => {
    const rig = await atMarkers();
    expect(rig.thread().at(-1)).toMatch(/INSERT INTO `orders_1`.`dmsbot_marker`.*INSERT INTO `orders_2`.*AS missing/s);
    rig.writeMarkers();
    await rig.wait(10);
    await rig.done('every marker seen');
    expect(rig.writes()).toEqual([STOP, STOP]);
    expect(rig.words()).toMatch(/Downtime: \d+s/);
    expect(rig.thread().join()).toMatch(/Drain: attested by.*by marker rows.*not measured: G10 Quiet, G11 Drained/);
  });

  test("do not count where a task's filter left its marker out", async () => {
    const rig = await atMarkers();
    rig.writeMarkers(rig.forward.slice(0, 1));
    await rig.wait(10);
    await rig.done('every marker seen');
    expect(rig.words()).toContain('orders-2 has not counted its marker');
    expect(rig.writes()).toEqual([]);
  });

  test('start again, with new text, when a transaction commits after them', async () => {
    const rig = await atMarkers();
    const tokens = () =>
      rig
        .thread()
        .findLast((words) => words.includes('INSERT'))
        .match(/VALUES \('.*'\)/g);
    const first = tokens();
    rig.writeMarkers();
    rig.write(rig.forward[1], 3);
    await rig.wait(10);
    await rig.done('every marker seen');
    expect(rig.thread().at(-1)).toContain('the counters of orders-2 moved');
    expect(rig.writes()).toEqual([]);
    await rig.done('no open transactions');
    expect(tokens().filter((token) => first.includes(token))).toEqual([]);
  });

  test('block the handover if the counters move while the tasks stop', async () => {
    const rig = await atMarkers();
    rig.writeMarkers();
    await rig.wait(10);
    await rig.done('every marker seen');
    rig.forward[0].is.tables[0].changes += 2;
    await rig.done('sequences set');
    await rig.done('triggers on');
    await rig.until('NO-GO');
    expect(rig.words()).toContain('orders-1 captured 2 changes after the marker');
    expect(wordsOf(await rig.type('cutover waive G13 surely fine'))).toContain('cannot be waived');
  });

  test.each([
    ['batch apply', { spec: { settings: { ...VALIDATING, TargetMetadata: { BatchApplyEnabled: true } } } }],
    ['parallel apply', { spec: { settings: { ...VALIDATING, TargetMetadata: { ParallelApplyThreads: 4 } } } }],
    ['no table named dmsbot_marker', { markers: false }],
  ])('are refused with %s', async (reason, options) => {
    const rig = await startCutover(options);
    await rig.walkTo('writes frozen');
    await rig.freeze();
    expect(rig.words()).toMatch(new RegExp(`no marker path: .*${reason}`));
    expect(rig.offers('Done')).toBe(false);
  });
});

describe('the handover is not fooled', () => {
  test('"safe to switch" is taken back when someone restarts a forward task in the console', async () => {
    const rig = await startCutover();
    await rig.walkTo('traffic switched');
    const stale = buttonOf(rig.message(), 'Done');
    rig.world.act(rig.forward[0], (now) => rig.forward[0].start('resume-processing', now));
    await rig.wait(10, 5);
    expect(rig.words()).toContain('NO-GO');
    expect(rig.words()).not.toContain('SAFE TO SWITCH');
    expect(rig.thread().at(-1)).toContain('do not switch');
    await rig.slack.click(ASKER, rig.message(), stale);
    await rig.wait(70);
    expect(rig.words()).toContain('was started after its seal');
    expect(
      rig.slack.messages.some((message) => !message.threadTs && /started again after its cutover/.test(message.text)),
    ).toBe(true);
  });

  test('or when the bot loses sight of DMS', async () => {
    const rig = await startCutover();
    await rig.walkTo('traffic switched');
    rig.aws.faults.push({ on: 'DescribeReplicationTasks', kind: 'deny' });
    await rig.wait(10, 5);
    expect(rig.words()).toContain('NO-GO');
    expect(rig.offers('Done')).toBe(false);
  });

  test('a reverse task that counts changes before the switch blocks it', async () => {
    const rig = await startCutover();
    await rig.walkTo('triggers on');
    rig.write(rig.back, 7);
    await rig.done('triggers on');
    await rig.until('orders-back has counted 7 changes before the switch');
    expect(rig.words()).toContain('NO-GO');
  });

  test("from PostgreSQL the reverse task is a person's step, and a resume from its old checkpoint blocks", async () => {
    const rig = await startCutover({ from: 'oracle', to: 'aurora-postgresql' });
    await rig.walkTo('triggers on');
    await rig.done('triggers on');
    expect(rig.thread().at(-1)).toMatch(/pg_create_logical_replication_slot.*--cdc-start-position/s);
    await rig.done('reverse task started');
    expect(rig.words()).toMatch(/NO-GO.*orders-back is stopped/s);
    rig.world.act(rig.back, (now) => rig.back.start('resume-processing', now));
    await rig.until('replays the forward');
    expect(rig.writes()).toEqual([STOP, STOP]);
  });
});

test('Serverless tasks drain on the metrics that Serverless has', async () => {
  const rig = await startCutover({ spec: { serverless: true } });
  await rig.walkTo('writes frozen');
  await rig.freeze();
  await rig.until('[Done: sequences set]', { step: 60 });
  expect(rig.writes()).toEqual(['StopReplication', 'StopReplication']);
});

test('past the abort-by time it says so once, and offers a rollback', async () => {
  const rig = await startCutover();
  await rig.walkTo('go on', 'cutover begin orders abort-by 2m');
  expect(rig.offers('Roll back')).toBe(false);
  await rig.wait(240, 60);
  expect(rig.words()).toContain('Past the abort-by time');
  expect(rig.offers('Roll back')).toBe(true);
  expect(rig.thread().filter((words) => words.includes('past its abort-by time'))).toHaveLength(1);
});

test('a rehearsal judges real gates, writes and locks nothing, and its timings show in the real run', async () => {
  const rig = await startCutover();
  await rig.follow('cutover rehearse');
  await rig.wait(180, 60);
  await rig.done('go on');
  expect(wordsOf(await rig.type('set orders-1 CommitRate=20k'))).toContain('[Approve]');
  await rig.done('writes frozen');
  expect(rig.words()).toContain('A real cutover would be blocked by G10, G11');
  for (const label of ['note it, go on', 'sequences set', 'triggers on']) await rig.done(label);
  expect(rig.words()).not.toContain('SAFE TO SWITCH');
  for (const label of ['traffic switched', 'cleaned up']) await rig.done(label);
  expect(rig.words()).toContain('Rehearsal of orders: done');
  expect(rig.writes()).toEqual([]);

  await rig.walkTo('go on');
  expect(rig.words()).toContain('In the rehearsal: 3m');
  await rig.click(rig.message(), 'Cancel', SECOND);
  rig.forward[0].is.mappings.rules[0]['rule-name'] = 'changed';
  expect(wordsOf(await rig.type('ready'))).toContain('other settings or mappings than in the rehearsal');
});

test('a bot that is killed at any step resumes at that step, and sends each write once', async () => {
  const rig = await startCutover();
  await rig.follow('cutover begin');
  const stepOf = () => /Step \d+ of \d+/.exec(rig.words())?.[0];
  const killedAt = new Set();
  while (stepOf()) {
    const step = stepOf();
    if (!killedAt.has(step)) {
      killedAt.add(step);
      await rig.kill();
      expect(stepOf()).toBe(step);
      await rig.wait(120, 60);
    } else if (rig.offers('Done: writes frozen')) await rig.freeze();
    else if (rig.offers('Done') && !rig.offers('Done: no open'))
      await rig.click(rig.message(), 'Done').then(() => rig.wait(2));
    else await rig.wait(30, 30);
  }
  expect(killedAt.size).toBeGreaterThanOrEqual(9);
  expect(rig.words()).toContain('orders is cut over');
  expect(rig.writes()).toEqual([STOP, STOP, 'start-replication']);
  expect(
    rig
      .thread()
      .join()
      .match(/Freeze writes: attested/g),
  ).toHaveLength(1);
});
