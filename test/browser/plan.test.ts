import { test } from 'vitest';
import { openDemo } from '../support/demo-page.ts';

const SIZES = ` schema_name |  table_name   |    bytes
-------------+---------------+-------------
 shop        | price_history | 96636764160
 shop        | products      |  3221225472
 shop        | images        |  8589934592
 shop        | reviews       |  2147483648
 shop        | brands        |      819200
(5 rows)`;

const RANGES = [
  'min_key,max_key,row_count,bucket,key_column,key_type,nullable',
  ...Array.from({ length: 7 }, (_, n) => `${n * 9e6 + 1},${(n + 1) * 9e6},8571428,${n + 1},id,bigint,NO`),
].join('\n');

test('a straggler is planned on a phone: sizes, ranges, and the preview', async () => {
  const { page, see, click, type } = await openDemo();
  const form = page.getByRole('dialog');
  async function paste(name, result) {
    await form.getByLabel('Paste the result').fill(result);
    await page.screenshot({ path: `screenshots/${name}.png` });
    await form.getByRole('button', { name: 'Plan' }).click();
    await form.getByText('See the channel').waitFor();
    await form.getByRole('button', { name: 'Close' }).click();
    await form.waitFor({ state: 'hidden' });
  }

  await type('plan catalog-1');
  await click('Table sizes', 'Table sizes');
  await paste('plan-sizes-form', SIZES);
  await see('plan-sized', 'From the sizes given');
  await click('From the sizes given', /^Ranges/);
  await form.getByLabel('Key column').fill('id');
  await form.getByRole('button', { name: 'Get the query' }).click();
  await paste('plan-ranges-form', RANGES);
  await see('plan-ranged', '7 ranges of id');
  await click('7 ranges of id', 'Apply');
  await see('plan-preview', /on catalog-1\?/);
});
