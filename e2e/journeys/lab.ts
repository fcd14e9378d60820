import {
  account,
  type ControlPlane,
  group,
  namespace,
  type RolecallServer,
  role,
  roleBinding,
  rule,
  serviceAccount,
  startControlPlane,
  startRolecall,
  user,
} from '../harness';
import { test as base } from '../harness/browser';

export { expect, expectAccessible } from '../harness/browser';

/** A real cluster with a little RBAC in the namespace prod, and Rolecall watching it. Journeys in one run share both. */
export const test = base.extend<object, { plane: ControlPlane; app: RolecallServer }>({
  plane: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const plane = await startControlPlane({ controllers: false });
      await plane.admin.create(namespace('prod'));
      await plane.admin.createAll([
        serviceAccount('prod', 'exporter'),
        role('prod', 'secret-reader', [rule('get,list', 'secrets')]),
        role('prod', 'binder', [rule('create', 'pods/binding')]),
        roleBinding('prod', 'readers', 'Role/secret-reader', [user('alice'), account('prod', 'exporter')]),
        roleBinding('prod', 'schedulers', 'Role/binder', [group('ops')]),
      ]);
      await use(plane);
      await plane.stop();
    },
    { scope: 'worker', timeout: 180_000 },
  ],
  app: [
    async ({ plane }, use) => {
      const app = await startRolecall({ kubeconfig: plane.kubeconfig() });
      await use(app);
      await app.stop();
    },
    { scope: 'worker', timeout: 180_000 },
  ],
});
