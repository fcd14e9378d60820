import { roleBinding, startPostgres, startRolecall, user } from '../harness';
import { expect, test } from './lab';

test('a page left open is stale while the database is down, and recovers by itself', async ({
  page,
  plane,
  browserErrors,
}) => {
  const postgres = await startPostgres();
  const app = await startRolecall({ kubeconfig: plane.kubeconfig(), db: await postgres.database() });
  const late = roleBinding('prod', 'during-outage', 'Role/secret-reader', [user('noor')]);
  try {
    await page.goto(app.page('who-can', { verb: 'get', resource: 'secrets', namespace: 'prod' }));
    const connection = page.getByRole('status', { name: 'Connection' });
    const holder = (name: string) => page.getByRole('link', { name, exact: true });
    await expect(connection).toHaveText('Live');
    await expect(holder('alice')).toBeVisible();
    await postgres.stop();
    await expect(connection).toHaveText('Stale');
    await expect(page.getByText('This answer may be out of date')).toBeVisible();
    await expect(holder('alice')).toBeVisible();
    await plane.admin.create(late);
    await postgres.start();
    await expect(holder('noor')).toBeVisible();
    await expect(connection).toHaveText('Live');
    await plane.admin.delete(late);
  } finally {
    await page.close();
    await app.kill();
    await postgres.stop();
  }
  expect(browserErrors.splice(0).filter((error) => !error.includes('status of 503'))).toEqual([]);
});
