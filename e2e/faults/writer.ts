import { type ControlPlane, collectionPath, type Json, objectPath, roleBinding, seededRandom, user } from '../harness';
import { repeatInBackground } from './background';

export const NAMESPACE = 'ledger';
const NAMES = 12;
const PAUSE_MS = 40;

export const binding = (name: string, subject = 'nobody') =>
  roleBinding(NAMESPACE, name, 'ClusterRole/view', [user(subject)]);

/** One write that the API server accepted, or may have. */
export interface Entry {
  /** Unique, and visible in the revision: the subject that it bound, or for a delete the one that it unbound. */
  mark: string;
  sentAt: number;
  answeredAt: number;
  /** False where the connection broke, so that it may or may not have happened. */
  isCertain: boolean;
}

/** The mark of the write that a `changes` item records. */
export const markOf = ({ type, subjects }: Json) => `${type === 'deleted' ? 'unbound' : 'bound'} ${subjects[0].name}`;

/** Creates, edits and deletes a few bindings without rest, and keeps its own account of what it did. */
export function startWriter(plane: ControlPlane, seed: number) {
  const random = seededRandom(seed);
  const ledger: Entry[] = [];
  let serial = 0;

  async function write() {
    const subject = `user-${++serial}`;
    const manifest = binding(`binding-${random.below(NAMES)}`, subject);
    const wantsDelete = random.chance(0.2);
    const found = await plane.admin.request('GET', objectPath(manifest));
    if (found.status !== 200 && found.status !== 404) return;
    const method = found.status === 404 ? 'POST' : wantsDelete ? 'DELETE' : 'PUT';
    const path = method === 'POST' ? collectionPath(manifest) : objectPath(manifest);
    const mark = method === 'DELETE' ? `unbound ${found.body.subjects[0].name}` : `bound ${subject}`;
    const sentAt = Date.now();
    const status = await plane.admin.request(method, path, method === 'DELETE' ? undefined : manifest).then(
      (response) => response.status,
      () => 500,
    );
    if (status < 300 || status >= 500) ledger.push({ mark, sentAt, answeredAt: Date.now(), isCertain: status < 300 });
  }

  // A read that fails has written nothing.
  return { ledger, stop: repeatInBackground(PAUSE_MS, () => write().catch(() => {})) };
}
