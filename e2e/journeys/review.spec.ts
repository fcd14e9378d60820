import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type RolecallServer, roleBinding, scratchFolder, startRolecall, user } from '../harness';
import { expect, expectAccessible, test } from '../harness/browser';

const BASELINE = 'demo/incidents/baseline/default-rbac.yaml';
const T = '2026-12-25T10:30:31.129Z';
const EXPORTER = { cluster: 'reports', subject: 'ServiceAccount/reports/exporter' };
const PHONE = { width: 360, height: 740 };

let app: RolecallServer;

test.beforeAll(async () => {
  const crowd = join(scratchFolder(), 'crowd.json');
  const items = Array.from({ length: 5000 }, (_, n) =>
    roleBinding(`team-${n}`, 'viewers', 'ClusterRole/view', [user(`person-${n}`)]),
  );
  writeFileSync(crowd, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  const of = (incident: string, ...files: string[]) => files.map((file) => `demo/incidents/${incident}/${file}`);
  const clusters = {
    secrets: of('005-secrets-at-a-past-time', 'dump-before.yaml', 'audit.jsonl', 'audit-secret-reads.jsonl'),
    reports: of('007-least-privilege', 'dump.yaml', 'audit-usage.jsonl'),
    crowd: [crowd],
  };
  const args = Object.entries(clusters).flatMap(([name, files]) =>
    [BASELINE, ...files].flatMap((file) => ['--from', `${name}=${file}`]),
  );
  app = await startRolecall({ db: false, args });
});
test.afterAll(() => app?.stop());

test('who could read the secret, and who did, on a phone’s first screen', async ({ page }) => {
  await page.setViewportSize(PHONE);
  const asked = {
    cluster: 'secrets',
    verb: 'get,list',
    resource: 'secrets',
    name: 'db-credentials',
    namespace: 'prod',
    at: T,
  };
  await page.goto(app.page('who-can', { ...asked, indirect: 1, embed: 1 }));
  await expect(page.getByRole('region', { name: 'Who did' }).getByRole('link', { name: 'bob' })).toBeInViewport();
  const path = page.getByRole('row').filter({ hasText: 'creates a pod in prod' });
  await expect(path).toContainText('job-runner');
  await expect(path).toContainText('Assumes that');
  await expectAccessible(page);
});

test('a service account with too much gets its window, its verdicts and roles to download', async ({ page }) => {
  await page.setViewportSize(PHONE);
  await page.goto(app.page('usage', { ...EXPORTER, embed: 1 }));
  await expect(page.getByTestId('summary')).toContainText('used 7 permissions');
  await expect(page.getByTestId('window')).toBeInViewport({ ratio: 1 });
  await expect(page.getByText('3 used permissions would be refused')).toBeInViewport();
  const download = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Minimal roles', exact: true }).click();
  expect(readFileSync(await (await download).path(), 'utf8')).toContain('optional-ca');
  await expectAccessible(page);
});

test('a flagged change leads to its risk, and a risk to its use', async ({ page }) => {
  await page.goto(app.page('changes', { cluster: 'secrets' }));
  await page.getByRole('link', { name: 'The default ClusterRole view was widened.' }).click();
  await expect(page.getByRole('table', { name: 'Findings' })).toContainText('platform/gitops');
  await expectAccessible(page);

  await page.goto(app.page('risks', { cluster: 'reports' }));
  await page.getByRole('link', { name: 'Is it used?' }).first().click();
  await expect(page.getByTestId('summary')).toContainText('reports/exporter holds cluster-admin and edit');
});

test('a cell of the matrix opens its grants', async ({ page }) => {
  await page.goto(app.page('matrix', { cluster: 'secrets', subject: 'ServiceAccount/prod/web' }));
  await page.getByRole('button', { name: 'secrets: get, only for certain names' }).click();
  await expect(page.getByRole('dialog')).toContainText('own-secret');
  await page.keyboard.press('Escape');

  await page.goto(app.page('matrix', { cluster: 'secrets', namespace: 'prod', at: T }));
  await expectAccessible(page);
  await page.getByRole('button', { name: 'User bob: ClusterRole/admin' }).click();
  await expect(page.getByRole('dialog')).toContainText('night-access');
});

test('the graph of a role with 5,000 bindings fits the screen, and its nodes are links', async ({ page }) => {
  await page.goto(app.page('graph', { cluster: 'crowd', role: 'view' }));
  const drawing = page.getByRole('group', { name: 'Subjects, bindings and roles' });
  await expect(drawing.getByRole('link', { name: '4,994 more bindings' })).toBeVisible();
  await expect(drawing).toBeInViewport({ ratio: 0.99 });
  await expectAccessible(page);
  await drawing.getByRole('link', { name: 'User person-0' }).click();
  await expect(page.getByTestId('summary')).toContainText('User person-0 holds');
});
