import { test } from 'vitest';
import { openDemo } from '../support/demo-page.ts';

test('an incident is acknowledged, listed, charted and silenced on a phone', async () => {
  const { see, click, type } = await openDemo();
  await click(/orders-2 is .* behind[\s\S]*Snooze/, 'Acknowledge');
  await see('alert-acknowledged', /orders-2 is .* behind[\s\S]*Acknowledged by/);
  await type('silence orders-2 6h batch job');
  await see('silence', 'orders-2 is silenced for 6h');
  await type('alerts');
  await see('alerts', 'open incident');
  await type('chart orders-2');
  await see('chart', 'orders-2 over the last 1h');
});
