import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import {
  clusterRole,
  clusterRoleBinding,
  output,
  ROOT,
  type RolecallServer,
  rule,
  scratchFolder,
  startControlPlane,
  startRolecall,
  user,
} from '../harness';
import { expect, test } from '../harness/browser';

// npm passes its own settings down to scripts, and they would tie the install to the checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|config_local)/.test(name)),
);

async function pack() {
  // Next.js links a server package that a page imports under this folder, and npm pack drops the links.
  expect(existsSync(join(ROOT, '.next/node_modules'))).toBe(false);
  const folder = scratchFolder('tarball');
  const listing = await output('npm', ['pack', '--ignore-scripts', '--pack-destination', folder], { cwd: ROOT, env });
  return join(folder, listing.trim().split('\n').at(-1));
}

const fromGit = process.env.ROLECALL_TEST_INSTALL === 'git';

test(`installed from ${fromGit ? 'a git URL' : 'its tarball'}, it answers who-can in the browser`, async ({ page }) => {
  test.setTimeout(900_000);
  const cwd = scratchFolder('installed');
  writeFileSync(join(cwd, 'package.json'), '{}');
  const source = fromGit ? `git+${pathToFileURL(ROOT)}` : await pack();
  await output('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', source], { cwd, env });

  const plane = await startControlPlane({ controllers: false });
  let server: RolecallServer | undefined;
  try {
    await plane.admin.create(clusterRole('binder', [rule('create', 'pods/binding')]));
    server = await startRolecall({ kubeconfig: plane.kubeconfig(), bin: join(cwd, 'node_modules/.bin/rolecall'), cwd });
    await page.goto(server.page('who-can', { verb: 'create', resource: 'pods/binding' }));
    await expect(page.getByRole('link', { name: 'system:masters' }).first()).toBeVisible();
    await plane.admin.create(clusterRoleBinding('binder', 'binder', [user('ann')]));
    await expect(page.getByRole('link', { name: 'ann', exact: true })).toBeVisible();
  } finally {
    await Promise.all([server?.stop(), plane.stop()]);
  }
});
